package engine

import (
	"context"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine/sorter"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func (o *operator) sort(ctx context.Context, spec *plan.Sort) (stream, error) {
	in, err := o.input(ctx, 0)
	if err != nil {
		return stream{}, err
	}
	return o.sorted(ctx, in, spec.Keys, o.wanted)
}

// sorted drains a stream and returns its rows in a stable order, spilling as needed. Unless limit is negative, only
// so many of the first rows are sure to be there.
func (o *operator) sorted(ctx context.Context, in stream, keys []expr.SortKey, limit int64) (stream, error) {
	s := sorter.New(o.space, limit)
	err := o.drain(ctx, in, func(w *worker, batch vec.Batch, position int64) error {
		columns := make([]sorter.Key, len(keys))
		for i, key := range keys {
			column, err := expr.Eval(w.ctx, key.Expr, batch)
			if err != nil {
				return err
			}
			columns[i] = sorter.Key{Column: column, Descending: key.Descending, NullsFirst: key.NullsFirst}
		}
		return s.Add(w.ctx, w.id, batch, columns, position)
	})
	if err == nil {
		err = o.parallel(ctx, o.Workers, func(w *worker, i int) error { return s.Flush(w.ctx, i) })
	}
	for err == nil {
		merges := s.Passes()
		if len(merges) == 0 {
			ranges := s.Ranges()
			return numbered(len(ranges), func(_ *worker, i int, emit emitter) error { return ranges[i](emit) }).onClose(s.Close), nil
		}
		err = o.parallel(ctx, len(merges), func(w *worker, i int) error { return merges[i](w.ctx) })
	}
	return stream{}, err
}
