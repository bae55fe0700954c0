package engine

import (
	"context"
	"slices"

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
	by, computed := sortColumns(keys)
	s := sorter.New(o.space, sorter.Spec{By: by, Computed: len(computed), Limit: limit})
	err := o.drain(ctx, in, func(w *worker, batch vec.Batch, position int64) error {
		values, err := withColumns(w.ctx, batch, nil, computed)
		if err != nil {
			return err
		}
		batch.Columns = slices.Concat(values.Columns, batch.Columns)
		return s.Add(w.ctx, w.id, batch, position)
	})
	if err != nil {
		return stream{}, err
	}
	return o.finishSort(ctx, s)
}

// sortColumns returns keys as columns of a batch that starts with the values of the computed ones.
func sortColumns(keys []expr.SortKey) (by []sorter.By, computed []*expr.Expr) {
	for _, key := range keys {
		by = append(by, sorter.By{Column: len(computed), Descending: key.Descending, NullsFirst: key.NullsFirst})
		if key.Expr.Op != expr.Column {
			computed = append(computed, key.Expr)
		}
	}
	for i, key := range keys {
		if key.Expr.Op == expr.Column {
			by[i].Column = len(computed) + key.Expr.Index
		}
	}
	return by, computed
}

// finishSort returns the rows of a sorter that has them all, with a morsel for each of its ranges.
func (o *operator) finishSort(ctx context.Context, s *sorter.Sorter) (stream, error) {
	for tasks := s.Tasks(); len(tasks) > 0; tasks = s.Tasks() {
		if err := o.parallel(ctx, len(tasks), func(w *worker, i int) error { return tasks[i](w.ctx, w.id) }); err != nil {
			return stream{}, err
		}
	}
	ranges := s.Ranges()
	return numbered(len(ranges), func(w *worker, i int, emit emitter) error { return ranges[i](w.id, emit) }).onClose(s.Close), nil
}
