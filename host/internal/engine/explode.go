package engine

import (
	"context"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func (o *operator) explode(ctx context.Context, spec *plan.Explode) (stream, error) {
	in, err := o.input(ctx, 0)
	return in.mapped(func(w *worker, batch vec.Batch, emit emitter) error {
		if spec.Collection == nil {
			return inSlices(batch, max(1, o.BatchRows/len(spec.Stack)), func(part vec.Batch) error {
				return stack(w.ctx, spec.Stack, part, emit)
			})
		}
		collection, err := expr.Eval(w.ctx, spec.Collection, batch)
		if err != nil {
			return err
		}
		return o.emitElements(spec, batch, collection, emit)
	}), err
}

// emitElements gives a batch at a time, since one collection may be far longer than that.
func (o *operator) emitElements(spec *plan.Explode, batch vec.Batch, collection *vec.Column, emit emitter) error {
	offsets := collection.Offsets()
	var owners, elements []int32
	flush := func() error {
		if len(owners) == 0 {
			return nil
		}
		out := batch.View(owners)
		if spec.Position {
			out.Columns = append(out.Columns, elementPositions(offsets, owners, elements))
		}
		for i := range collection.Type.Fields {
			out.Columns = append(out.Columns, collection.Child(i).View(elements))
		}
		owners, elements = nil, nil
		return emit(out)
	}
	for row := range batch.Rows {
		from, to := offsets[row], offsets[row+1]
		if from == to && spec.KeepEmpty {
			from, to = -1, 0
		}
		for element := from; element < to; element++ {
			owners, elements = append(owners, int32(row)), append(elements, int32(element))
			if len(owners) < o.BatchRows {
				continue
			}
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

func elementPositions(offsets []int, owners, elements []int32) *vec.Column {
	values, valid := make([]int32, len(owners)), vec.AllValid(len(owners))
	for i, element := range elements {
		if values[i] = element - int32(offsets[owners[i]]); element < 0 {
			valid.Clear(i)
		}
	}
	return vec.New(vec.Int32.Type(), values, valid)
}

// stack gives each row once for each list of expressions.
func stack(ctx context.Context, rows [][]*expr.Expr, batch vec.Batch, emit emitter) error {
	owners, picks := make([]int32, 0, batch.Rows*len(rows)), make([]int32, 0, batch.Rows*len(rows))
	for row := range batch.Rows {
		for i := range rows {
			owners, picks = append(owners, int32(row)), append(picks, int32(i*batch.Rows+row))
		}
	}
	out := batch.View(owners)
	for position, first := range rows[0] {
		parts := make([]*vec.Column, len(rows))
		for i, row := range rows {
			var err error
			if parts[i], err = expr.Eval(ctx, row[position], batch); err != nil {
				return err
			}
		}
		out.Columns = append(out.Columns, vec.Concat(first.Type, parts...).View(picks))
	}
	return emit(out)
}
