package engine

import (
	"context"
	"math"
	"slices"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// aggregation feeds rows to a grouping. A DISTINCT aggregate first has a grouping of its own, by the groups and its
// arguments, whose results are its rows: so it is parallel and spills even when there is one group.
type aggregation struct {
	*plan.Aggregate
	inputs   *groupInputs
	main     *grouping
	distinct []*grouping // by aggregate, or nil
}

func (o *operator) aggregate(ctx context.Context, spec *plan.Aggregate) (stream, error) {
	inputs := newGroupInputs(o.inputs[0].Schema, spec)
	a := &aggregation{spec, inputs, o.newGrouping(typesOf(spec.Groups), spec.Aggregates, inputs.feeds), make([]*grouping, len(spec.Aggregates))}
	a.main.ordered = o.orderMatters || o.limited
	if len(spec.Groups) == 0 {
		a.main.locals[0].insert(vec.Batch{Rows: 1})
	}
	for i, e := range spec.Aggregates {
		if !e.Distinct {
			continue
		}
		types := typesOf(slices.Concat(spec.Groups, e.Args))
		if e.Aggregator.Ordered {
			a.distinct[i] = o.newGrouping(types, []*expr.Expr{firstPosition()}, []feed{{args: []argument{{column: len(types)}}, filter: -1}})
		} else {
			a.distinct[i] = o.newGrouping(types, nil, nil)
		}
	}
	in, err := o.input(ctx, 0)
	if err == nil {
		err = o.drain(ctx, in, a.add)
	}
	for i := range a.distinct {
		if err == nil && a.distinct[i] != nil {
			err = a.addDistinct(ctx, i)
		}
	}
	if err != nil {
		return stream{}, err
	}
	return a.main.finish(ctx)
}

func typesOf(exprs []*expr.Expr) []vec.Type {
	types := make([]vec.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type
	}
	return types
}

func (a *aggregation) add(w *worker, batch vec.Batch, position int64) error {
	rows, err := a.inputs.of(w.ctx, batch, position)
	if err != nil {
		return err
	}
	for i, distinct := range a.distinct {
		if distinct == nil {
			continue
		}
		args, passed := a.inputs.feeds[i].take(rows)
		both := vec.Batch{Columns: rows.Columns[:len(a.Groups)], Rows: rows.Rows}
		if passed != nil {
			both = both.View(passed)
		}
		if both.Columns = slices.Concat(both.Columns, args); both.Rows > 0 {
			if err := distinct.add(w, both); err != nil {
				return err
			}
		}
	}
	return a.main.add(w, vec.Batch{Columns: rows.Columns[:a.inputs.shared], Rows: rows.Rows})
}

func positions(first int64, count int) *vec.Column {
	values := make([]int64, count)
	for i := range values {
		values[i] = first + int64(i)
	}
	return vec.New(vec.Int64.Type(), values, nil)
}

// pick returns the values at some rows, or with nil rows, all of them.
func pick(values, rows []int32) []int32 {
	if rows == nil {
		return values
	}
	picked := make([]int32, len(rows))
	for i, row := range rows {
		picked[i] = values[row]
	}
	return picked
}

func update(e *expr.Expr, accumulator expr.Accumulator, groups []int32, args []*vec.Column) error {
	if err := accumulator.Update(groups, args); err != nil {
		return diag.At(e.Span, err)[0]
	}
	return nil
}

func (a *aggregation) addDistinct(ctx context.Context, i int) error {
	rows, err := a.distinct[i].finish(ctx)
	if err != nil {
		return err
	}
	count := len(a.Groups)
	return a.main.drain(ctx, rows, func(w *worker, all vec.Batch, _ int64) error {
		return inSlices(all, a.main.BatchRows, func(batch vec.Batch) error {
			t := a.main.locals[w.id]
			if err := update(a.Aggregates[i], t.accumulators[i], t.insert(batch), batch.Columns[count:]); err != nil {
				return err
			}
			return firstError(a.main.makeRoom(w), w.ctx.Err())
		})
	})
}

// firstPosition is the aggregate that keeps the place where a distinct value first came.
func firstPosition() *expr.Expr {
	return &expr.Expr{Op: expr.Aggregate, Type: vec.Int64.Type(), Aggregator: &expr.Aggregator{
		State: []vec.Type{vec.Int64.Type()}, New: func() expr.Accumulator { return new(least) },
	}}
}

type least []int64

func (l *least) Grow(groups int) {
	for len(*l) < groups {
		*l = append(*l, math.MaxInt64)
	}
}

func (l *least) Update(groups []int32, args []*vec.Column) error {
	for row, value := range vec.Values[int64](args[0]) {
		(*l)[groups[row]] = min((*l)[groups[row]], value)
	}
	return nil
}

func (l *least) Merge(groups []int32, state []*vec.Column) error { return l.Update(groups, state) }

func (l *least) State(from, to int) []*vec.Column {
	return []*vec.Column{vec.New(vec.Int64.Type(), slices.Clone((*l)[from:to]), nil)}
}

func (l *least) Result(from, to int) (*vec.Column, error) { return l.State(from, to)[0], nil }

func (l *least) Bytes() int64 { return 8 * int64(cap(*l)) }
