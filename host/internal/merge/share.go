package merge

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/internal/merge/flow"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// Share is one attempt of one task of a job that a Lead has spread. It does one step, and is then closed.
type Share struct {
	w     *Writer
	brief Brief
	// Watch, if set, is shown the target's input. Calls run side by side.
	Watch func([]vec.Batch)
	// ranks has the number of the first row of each slot, if rows are numbered.
	ranks      map[string]int64
	report     Report
	hasReceipt bool
}

// Emit takes rows for a later step.
type Emit = func(vec.Batch) error

// OpenShare starts a task of the job, which must be the Lead's own but for its Engine.
func OpenShare(ctx context.Context, job Job, brief Brief) (*Share, error) {
	if job.Rules != nil && job.Rules.Truncations != nil {
		spec := *job.Rules
		spec.Truncations = &plan.Truncations{Times: func() []int64 { return brief.Truncations }}
		job.Rules = &spec
	}
	w, err := Open(ctx, job)
	if err != nil {
		return nil, err
	}
	s := &Share{w: w, brief: brief, ranks: map[string]int64{}, report: Report{Attempt: brief.Run + "-" + uuid.NewString()}}
	if job.Base == nil {
		s.announceFiles(w.stored.out.files)
	}
	return s, nil
}

// Close takes the step's error. With one, or with a refusal to report, it deletes what was written.
func (s *Share) Close(err error) (Report, error) {
	if err == nil && s.report.Refusal == "" {
		if err = s.finish(); err == nil {
			s.w.stop()
			return s.report, nil
		}
	}
	if err != nil && s.w.ctx.Err() != nil {
		err = context.Cause(s.w.ctx) // a file that fails stops the rest
	}
	if s.w.Abort(); s.hasReceipt {
		_ = s.w.job.Place.Store.Delete(context.WithoutCancel(s.w.ctx), s.receiptLocation()) // or else a vacuum does
	}
	return s.report, err
}

func (s *Share) finish() error {
	l := s.w.stored.out.layout
	stored, err := s.w.stored.out.close()
	if err != nil {
		return err
	}
	remembered, err := s.w.remembered.out.close()
	if err != nil {
		return err
	}
	for _, file := range stored {
		sent := l.send(file)
		sent.Rank = s.ranks[l.slotOf(file)]
		s.report.Stored = append(s.report.Stored, sent)
	}
	for _, file := range remembered {
		s.report.Remembered = append(s.report.Remembered, file.Own.(memoryFile))
	}
	return s.leaveReceipt()
}

func (s *Share) run(op *plan.Op, encode flow.Encode) error {
	return flow.Run(s.w.ctx, op, s.w.job.Engine, flow.ChunkRows, encode)
}

// leading scans as many of a dataset's first columns as a schema has.
func leading(rows format.Dataset, schema vec.Schema) *plan.Op {
	return flow.Pick(plan.NewScan("", rows), format.AllColumns(schema))
}

// take hands rows to encode, and counts and checks them on the way if they are the target's input.
func (s *Share) take(rows *plan.Op, encode flow.Encode) error {
	if !s.brief.Input {
		return s.run(rows, encode)
	}
	return s.run(rows, func(batches []vec.Batch) (func() error, error) {
		for i := 0; i < len(batches) && s.w.job.Operation == table.InsertOverwrite && len(s.w.job.Keys) > 0; i++ {
			if err := s.w.checkKeys(batches[i]); err != nil {
				return nil, err
			}
		}
		if s.Watch != nil {
			s.Watch(batches)
		}
		add, err := encode(batches)
		return func() error {
			for _, batch := range batches {
				s.report.Rows, s.report.Bytes = s.report.Rows+int64(batch.Rows), s.report.Bytes+spill.Size(batch)
			}
			return add()
		}, err
	})
}

// Label gives each row, in the table's columns, with the name of its slot.
func (s *Share) Label(rows format.Dataset, emit Emit) error {
	l := s.w.stored.out.layout
	return s.run(leading(rows, l.schema), flow.InOrder(func(batch vec.Batch) error {
		slots, numbers, err := l.slotsOf(s.w.ctx, batch)
		if err != nil {
			return err
		}
		names := vec.NewBuilder(vec.Binary.Type())
		for _, slot := range slots {
			names.AppendString(l.name(slot))
		}
		if numbers == nil {
			numbers = make([]int32, batch.Rows)
		}
		batch.Columns = append(slices.Clip(batch.Columns), names.Finish().Take(numbers))
		return emit(batch)
	}))
}

// Write writes rows, which start with the table's columns, to the files of their slots.
func (s *Share) Write(rows format.Dataset) error {
	out := s.w.stored.out
	if !s.brief.Numbered {
		return s.take(leading(rows, out.layout.schema), out.encode)
	}
	own := format.AllColumns(out.layout.schema)
	return s.take(plan.NewScan("", rows), func(batches []vec.Batch) (func() error, error) {
		picked := make([]vec.Batch, len(batches))
		for i, batch := range batches {
			picked[i] = batch.Pick(own)
		}
		add, err := out.encode(picked)
		return func() error {
			for _, batch := range batches {
				s.rank(batch.Columns[len(own)].Strings(), vec.Values[int64](batch.Columns[len(own)+1]))
			}
			return add()
		}, err
	})
}

func (s *Share) rank(slots *vec.Strings, numbers []int64) {
	for row, number := range numbers {
		if _, seen := s.ranks[slots.At(row)]; !seen {
			s.ranks[string(slots.Bytes(row))] = number
		}
	}
}

// choose gives a side only some files.
func (s *Share) choose(files Files) (*side, error) {
	chosen, all := s.w.remembered, s.w.memory.files()
	if !files.Remembered {
		var err error
		if all, err = s.w.job.Base.Files(s.w.ctx); err != nil {
			return nil, err
		}
		chosen = s.w.stored
	}
	positions, picked := make(map[string]int, len(all)), make([]table.File, len(files.Paths))
	for i, file := range all {
		positions[file.Path] = i
	}
	for i, path := range files.Paths {
		at, found := positions[string(path)]
		if !found {
			return nil, fmt.Errorf("the file %s has left %s since the run began", path, s.w.job.Place.Name)
		}
		picked[i] = all[at]
	}
	chosen.setFiles(picked)
	chosen.first = files.First
	return chosen, nil
}

// Copy writes the rows of some files again.
func (s *Share) Copy(files Files) error {
	side, err := s.choose(files)
	if err != nil {
		return err
	}
	return side.rewrite(nil, everyFile(side.files))
}

// Rewrite takes keys, each with the number of a file that holds it, and writes those files again without them. It
// must be given all such keys of a file.
func (s *Share) Rewrite(files Files, keys format.Dataset) error {
	columns := s.w.matchedBy()
	schema := s.w.job.Definition.Schema.Pick(columns)
	own, changed := format.AllColumns(schema), s.w.space.NewStore(leaseParts).NewBuffer()
	holds := make([]bool, len(files.Paths))
	err := s.run(plan.NewScan("", keys), flow.InOrder(func(batch vec.Batch) error {
		for _, number := range vec.Values[int32](batch.Columns[len(own)]) {
			holds[number] = true
		}
		return changed.Add(batch.Pick(own))
	}))
	if err != nil || changed.Rows == 0 {
		return err
	}
	side, err := s.choose(files)
	if err != nil {
		return err
	}
	s.report.Rewritten = slices.DeleteFunc(everyFile(side.files), func(i int) bool { return !holds[i] })
	return side.rewrite(s.w.newKeySet(changed, flow.Scan(schema, changed), own, columns), s.report.Rewritten)
}
