package merge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/merge/bykey"
	"github.com/weft/weft/host/internal/merge/flow"
	"github.com/weft/weft/host/internal/merge/rules"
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

func (w *Writer) checkEmpty() error {
	job := &w.job
	if job.Operation == table.Merge && job.Rules.DeleteMissing && w.result.Rows == 0 && !job.Rules.Truncates() && !job.AllowEmpty {
		return errors.New("the input is empty, so delete_missing would delete every key; set allow_empty = true if that is meant")
	}
	return nil
}

func (w *Writer) inputSchema() vec.Schema {
	if w.job.Operation == table.Merge && w.job.Rules.Flagged {
		return append(slices.Clip(w.job.Definition.Schema), vec.Field{Type: vec.Bool.Type()})
	}
	return w.job.Definition.Schema
}

// matchedBy returns the columns by which incoming rows replace stored ones.
func (w *Writer) matchedBy() []int {
	switch {
	case w.job.Operation == table.Merge:
		return w.job.Rules.Keys
	case len(w.job.Keys) > 0:
		return w.job.Keys
	}
	return w.stored.out.layout.partitions
}

// merge writes the new rows of each key that changes, then the other rows of the files that held such a key.
func (w *Writer) merge() error {
	spec, schema := w.job.Rules, w.job.Definition.Schema
	if w.startsMarking() {
		w.stored.remove(everyFile(w.stored.files))
	}
	if err := w.checkEmpty(); err != nil {
		return err
	}
	if w.result.Rows == 0 && !w.seesEveryKey() {
		return w.stored.rewrite(nil, w.stored.fold())
	}
	in := bykey.Inputs{Incoming: flow.Scan(w.inputSchema(), w.input)}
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
	return inTurn(stored, remembered), err
}

func inTurn(first, second func() error) func() error {
	return func() error {
		if err := first(); err != nil {
			return err
		}
		return second()
	}
}

// insertOverwrite writes the input, then the other rows of the files that held one of its keys or partitions.
func (w *Writer) insertOverwrite() error {
	if w.input.Rows == 0 {
		return nil
	}
	s, columns := w.stored, w.matchedBy()
	if len(w.job.Keys) > 0 {
		if err := w.input.Each(w.checkKeys); err != nil {
			return err
		}
	}
	incoming := flow.Scan(w.job.Definition.Schema, w.input)
	wanted := w.newKeySet(w.input, incoming, columns, columns)
	candidates, err := s.candidates(wanted)
	if err != nil {
		return err
	}
	whole, unsure := w.replacedWhole(candidates)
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

// replacedWhole parts an insert overwrite's candidates into those whose partition goes, and those that must be read.
func (w *Writer) replacedWhole(candidates []int) (whole, unsure []int) {
	for _, i := range candidates {
		if len(w.job.Keys) == 0 && len(w.stored.files[i].Partition) == len(w.matchedBy()) {
			whole = append(whole, i)
		} else {
			unsure = append(unsure, i)
		}
	}
	return whole, unsure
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
