package merge

import (
	"errors"
	"maps"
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

// Survey passes the input on, and reports where its keys may lie.
func (s *Share) Survey(rows format.Dataset, emit Emit) error {
	columns := s.w.matchedBy()
	slots, ends := s.w.stored.newKeyedSlots(columns), make([]*vec.Column, len(columns))
	s.report.Nulls = make([]bool, len(columns))
	err := s.take(leading(rows, s.w.inputSchema()), flow.InOrder(func(batch vec.Batch) error {
		for i, c := range batch.Pick(columns).Columns {
			switch s.report.Nulls[i] = s.report.Nulls[i] || c.NullCount() > 0; {
			case !hasBounds(c.Type):
			case ends[i] == nil:
				ends[i] = extremes(c)
			default:
				ends[i] = extremes(vec.Concat(c.Type, ends[i], extremes(c)))
			}
		}
		if slots.narrows() {
			if err := slots.add(s.w.ctx, batch); err != nil {
				return err
			}
		}
		return emit(batch)
	}))
	for _, c := range ends {
		s.report.Ends = append(s.report.Ends, packValue(c))
	}
	s.report.Slots = slices.Collect(maps.Keys(slots.seen))
	return err
}

// Read gives the rows of some files, or for an insert overwrite only their keys, each with its file's number. If it
// is given the whole input, it leaves out the rows of other keys.
func (s *Share) Read(files Files, input format.Dataset, emit Emit) error {
	side, err := s.choose(files)
	if err != nil {
		return err
	}
	w, columns := s.w, s.w.matchedBy()
	keysOf := func(scan *plan.Op) *plan.Op { return flow.Pick(scan, append(slices.Clip(columns), len(scan.Schema)-1)) }
	rows := side.scan(everyFile(side.files), nil)
	if input == nil {
		if w.job.Operation != table.Merge {
			rows = keysOf(rows)
		}
		return s.run(rows, flow.InOrder(emit))
	}
	if err := s.run(leading(input, w.inputSchema()), flow.InOrder(w.input.Add)); err != nil {
		return err
	}
	wanted := w.newKeySet(w.input, flow.Scan(w.inputSchema(), w.input), columns, columns)
	if w.job.Operation == table.Merge {
		rows, err = side.rowsOf(wanted)
	} else {
		var candidates []int
		if candidates, err = side.candidates(wanted); err == nil {
			rows, err = wanted.sift(plan.Semi, keysOf(side.scan(candidates, wanted.ranges)), format.AllColumns(wanted.rows.Schema))
		}
	}
	if err != nil || rows == nil {
		return err
	}
	return s.run(rows, flow.InOrder(emit))
}

// Match gives those of the stored keys, with their files' numbers, that are among the incoming ones.
func (s *Share) Match(incoming, stored format.Dataset, emit Emit) error {
	w := s.w
	schema := w.job.Definition.Schema.Pick(w.matchedBy())
	if err := s.run(leading(incoming, schema), flow.InOrder(w.input.Add)); err != nil {
		return err
	}
	own := format.AllColumns(schema)
	rows, err := w.newKeySet(w.input, flow.Scan(schema, w.input), own, own).sift(plan.Semi, plan.NewScan("", stored), own)
	if err != nil {
		return err
	}
	return s.run(rows, flow.InOrder(emit))
}

// Decisions takes what Decide does not write itself.
type Decisions struct {
	// Stored and Remembered take the key of each row that goes, with its file's number.
	Stored, Remembered Emit
	// Rows, if set, takes the table's new rows.
	Rows Emit
}

// Decide merges some whole keys. Stored and remembered are as Read gives them, or nil.
func (s *Share) Decide(incoming, stored, remembered format.Dataset, to Decisions) error {
	w := s.w
	if err := s.take(leading(incoming, w.inputSchema()), flow.InOrder(w.input.Add)); err != nil {
		return err
	}
	in := bykey.Inputs{Incoming: flow.Scan(w.inputSchema(), w.input)}
	if stored != nil {
		in.Stored = plan.NewScan("", stored)
	}
	if remembered != nil {
		in.Remembered = plan.NewScan("", remembered)
	}
	write := w.stored.out.encode
	if to.Rows != nil {
		write = flow.InOrder(to.Rows)
	}
	var err error
	s.report.Counts, err = bykey.Run(w.ctx, w.job.Rules, in, w.job.Engine, func(d bykey.Decision) (func() error, error) {
		stored, err := passOn(d.Table, write, to.Stored)
		if err != nil {
			return nil, err
		}
		remembered, err := passOn(d.Memory, w.remembered.out.encode, to.Remembered)
		return inTurn(stored, remembered), err
	})
	// The lead picks the least of all tasks' keys, which is the one that a single writer would name.
	if refused, ok := errors.AsType[*rules.KeyError](err); ok {
		s.report.Refusal = refused.Error()
		for _, c := range refused.Key.Columns {
			s.report.RefusedKey = append(s.report.RefusedKey, spill.Pack(c))
		}
		return nil
	}
	return err
}

func passOn(e bykey.Edit, write flow.Encode, changed Emit) (func() error, error) {
	add, err := write([]vec.Batch{e.Add})
	return func() error {
		if e.Keys.Rows > 0 {
			e.Keys.Columns = append(slices.Clip(e.Keys.Columns), vec.New(vec.Int32.Type(), e.Places, nil))
			if err := changed(e.Keys); err != nil {
				return err
			}
		}
		return add()
	}, err
}
