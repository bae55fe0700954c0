package merge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/internal/merge/bykey"
	"github.com/weft/weft/host/internal/merge/flow"
	"github.com/weft/weft/host/internal/merge/rules"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

func (w *Writer) readStored(_ context.Context, file table.File) (format.Dataset, error) {
	return w.job.Base.Read([]table.File{file}), nil
}

func (w *Writer) seesEveryKey() bool {
	return w.job.Operation == table.Merge && (w.job.Rules.DeleteMissing || w.job.Rules.Truncates())
}

// startsMarking reports whether the table gains ziw_is_deleted. Every row is then written again with false in it,
// since a NULL would hide it from those who read the rows that are not deleted.
func (w *Writer) startsMarking() bool {
	job := &w.job
	return job.Operation == table.Merge && job.Base != nil && job.Rules.Deleted != rules.None &&
		job.Base.Definition().Schema.Index(job.Definition.Schema[job.Rules.Deleted].Name) < 0
}

// merge writes the new rows of each key that changes, then the other rows of the files that held such a key.
func (w *Writer) merge() error {
	spec, schema := w.job.Rules, w.job.Definition.Schema
	if w.startsMarking() {
		w.stored.remove(everyFile(w.stored.files))
	}
	switch {
	case w.input.Rows > 0 || spec.Truncates():
	case !spec.DeleteMissing:
		return w.stored.rewrite(nil, w.stored.fold())
	case !w.job.AllowEmpty:
		return errors.New("the input is empty, so delete_missing would delete every key; set allow_empty = true if that is meant")
	}
	if spec.Flagged {
		schema = append(slices.Clip(schema), vec.Field{Type: vec.Bool.Type()})
	}
	in := bykey.Inputs{Incoming: flow.Scan(schema, w.input)}
	wanted := w.newKeySet(w.input, in.Incoming, spec.Keys, spec.Keys)
	var err error
	if in.Stored, err = w.stored.rowsOf(wanted); err == nil && spec.Remembers() {
		in.Remembered, err = w.remembered.rowsOf(wanted)
	}
	if err != nil {
		return err
	}
	store := w.space.NewStore(leaseParts)
	w.stored.changed, w.remembered.changed = store.NewBuffer(), store.NewBuffer()
	if w.result.Counts, err = bykey.Run(w.ctx, spec, in, w.job.Engine, w.decide); err != nil {
		return err
	}
	wanted.release()
	w.input.Drop()
	for _, s := range []*side{w.stored, w.remembered} {
		keys := schema.Pick(spec.Keys)
		changed := w.newKeySet(s.changed, flow.Scan(keys, s.changed), format.AllColumns(keys), spec.Keys)
		if err := s.rewrite(changed, s.fold()); err != nil {
			return err
		}
		changed.release()
	}
	return nil
}

func (w *Writer) decide(d bykey.Decision) (func() error, error) {
	stored, err := w.stored.edit(d.Table)
	if err != nil {
		return nil, err
	}
	remembered, err := w.remembered.edit(d.Memory)
	return func() error {
		if err := stored(); err != nil {
			return err
		}
		return remembered()
	}, err
}

// insertOverwrite writes the input, then the other rows of the files that held one of its keys or partitions.
func (w *Writer) insertOverwrite() error {
	if w.input.Rows == 0 {
		return nil
	}
	s, columns := w.stored, w.job.Keys
	if len(columns) == 0 {
		columns = s.out.layout.partitions
	} else if err := w.input.Each(w.checkKeys); err != nil {
		return err
	}
	incoming := flow.Scan(w.job.Definition.Schema, w.input)
	wanted := w.newKeySet(w.input, incoming, columns, columns)
	candidates, err := s.candidates(wanted)
	if err != nil {
		return err
	}
	var whole, unsure []int
	for _, i := range candidates {
		if len(w.job.Keys) == 0 && len(s.files[i].Partition) == len(columns) {
			whole = append(whole, i)
		} else {
			unsure = append(unsure, i)
		}
	}
	holders, err := s.holding(wanted, unsure)
	if err != nil {
		return err
	}
	if err := flow.Run(w.ctx, incoming, w.job.Engine, flow.ChunkRows, s.out.encode); err != nil {
		return err
	}
	s.remove(holders)
	rewritten := s.fold(whole...)
	s.remove(whole)
	return s.rewrite(wanted, rewritten)
}

func (w *Writer) checkKeys(batch vec.Batch) error {
	keys := batch.Pick(w.job.Keys)
	if slices.ContainsFunc(keys.Columns, func(c *vec.Column) bool { return c.Valid() == nil }) {
		return nil
	}
	for row := range keys.Rows {
		if !slices.ContainsFunc(keys.Columns, func(c *vec.Column) bool { return c.Valid().Has(row) }) {
			return fmt.Errorf("a row's natural key is all NULL: %s", keys.Text(w.job.Definition.Schema.Pick(w.job.Keys), row))
		}
	}
	return nil
}

// side is the stored or the remembered rows: their files, and what becomes of each.
type side struct {
	w     *Writer
	read  func(context.Context, table.File) (format.Dataset, error)
	out   *output
	files []table.File
	goes  []bool
	// changed holds the keys whose rows a merge replaces.
	changed *spill.Buffer
}

func (w *Writer) newSide(read func(context.Context, table.File) (format.Dataset, error), out *output) *side {
	return &side{w: w, read: read, out: out}
}

func (s *side) setFiles(files []table.File) { s.files, s.goes = files, make([]bool, len(files)) }

func (s *side) remove(numbers []int) {
	for _, i := range numbers {
		s.goes[i] = true
	}
}

func (s *side) removed() (files []table.File) {
	for i, file := range s.files {
		if s.goes[i] {
			files = append(files, file)
		}
	}
	return files
}

func everyFile(files []table.File) []int {
	numbers := make([]int, len(files))
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// rowsOf returns the rows that a merge of the keys must see, each with its file's number, or nil if there is none.
func (s *side) rowsOf(wanted *keySet) (*plan.Op, error) {
	if len(s.files) == 0 {
		return nil, nil
	}
	if s.w.seesEveryKey() {
		return s.scan(everyFile(s.files), nil), nil
	}
	candidates, err := s.candidates(wanted)
	if err != nil {
		return nil, err
	}
	// Reading all of a small file costs less than opening it twice.
	large := slices.DeleteFunc(slices.Clone(candidates), s.isSmall)
	if large, err = s.holding(wanted, large); err != nil {
		return nil, err
	}
	numbers := append(slices.DeleteFunc(candidates, func(i int) bool { return !s.isSmall(i) }), large...)
	if len(numbers) == 0 {
		return nil, nil
	}
	// A scan that is told the keys decodes the other columns only for their rows.
	filters := wanted.ranges
	if inMemory, err := wanted.load(); err != nil {
		return nil, err
	} else if inMemory {
		filters = append(slices.Clip(filters), wanted.test(plan.Semi, s.w.job.Definition.Schema, wanted.columns))
	}
	return wanted.sift(plan.Semi, s.scan(numbers, filters), wanted.columns)
}

func (s *side) edit(e bykey.Edit) (func() error, error) {
	add, err := s.out.encode([]vec.Batch{e.Add})
	return func() error {
		for _, file := range e.Places {
			s.goes[file] = true
		}
		if e.Keys.Rows > 0 {
			if err := s.changed.Add(e.Keys); err != nil {
				return err
			}
		}
		return add()
	}, err
}
