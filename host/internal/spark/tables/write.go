package tables

import (
	"context"
	"slices"
	"strings"

	"github.com/weft/weft/host/internal/merge"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/vec"
)

// write has rows written to new files. Those of one partition and bucket are brought together first.
func (w *writer) write(ctx context.Context, rows step.Relation) (err error) {
	ordered := w.Ordered()
	by := w.shape.SlotColumns
	if w.shape.Divided && (ordered || len(by) == 0) {
		by = []int{len(w.shape.Columns)}
		rows, err = w.job.Work(ctx, w.complete(step.Work{
			Action: labelAction, Purpose: "find each row's partition and bucket", Inputs: []step.Input{{Relation: rows}},
			Ordered: ordered, Numbered: ordered, Outputs: []vec.Schema{with(w.shape.Columns, "slot", vec.Binary)},
		}, params{}))
	}
	input := step.Input{Relation: rows}
	switch {
	case err != nil || !w.shape.Divided:
	case ordered:
		input.Keys = by
	default:
		// Unlike a plain shuffle, this shares a large partition among several tasks.
		input.Relation, err = w.shuffle(ctx, rows, "REBALANCE(", by)
	}
	if err != nil {
		return err
	}
	work := step.Work{Action: writeAction, Purpose: "write data files", Inputs: []step.Input{input}, Ordered: ordered}
	_, _, err = w.run(ctx, work, params{Brief: merge.Brief{Numbered: ordered && w.shape.Divided}})
	return err
}

// shuffle deals rows by a hint, which is given up to its columns.
func (w *writer) shuffle(ctx context.Context, rows step.Relation, hint string, by []int) (step.Relation, error) {
	columns, keys := sparksql.Columns(rows.Schema), make([]string, len(by))
	for i, column := range by {
		keys[i] = columns[column]
	}
	return w.job.Query(ctx, w.op, sparksql.Concat("SELECT /*+ ", hint, strings.Join(keys, ", "), ") */ * FROM ", rows.View), rows.Schema)
}

func with(schema vec.Schema, name string, kind vec.Kind) vec.Schema {
	return append(slices.Clip(schema), vec.Field{Name: name, Type: kind.Type()})
}
