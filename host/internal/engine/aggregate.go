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
	main     *grouping
	distinct []*grouping // by aggregate, or nil
}

func (o *operator) aggregate(ctx context.Context, spec *plan.Aggregate) (stream, error) {
	a := &aggregation{spec, o.newGrouping(typesOf(spec.Groups), spec.Aggregates), make([]*grouping, len(spec.Aggregates))}
	a.main.bypass = a.main.newBypass(spec.Groups)
	if len(spec.Groups) == 0 {
		a.main.locals[0].insert(vec.Batch{Rows: 1})
	}
	for i, e := range spec.Aggregates {
		if !e.Distinct {
			continue
		}
		var carried []*expr.Expr
		if e.Aggregator.Ordered {
			carried = append(carried, firstPosition())
		}
		a.distinct[i] = o.newGrouping(typesOf(slices.Concat(spec.Groups, e.Args)), carried)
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
	if a.main.bypass.wants(a.main.locals[w.id]) {
		return a.main.bypass.add(w, batch)
	}
	groupKeys, err := evaluate(w.ctx, a.Groups, batch)
	if err != nil {
		return err
	}
	return a.main.add(w, groupKeys, func(groups []int32, accumulators []expr.Accumulator) error {
		for i, e := range a.Aggregates {
			args, rows, err := arguments(w.ctx, e, batch, position)
			switch {
			case err != nil || args.Rows == 0:
			case e.Distinct && rows != nil:
				err = a.noteDistinct(w, i, groupKeys.View(rows), args)
			case e.Distinct:
				err = a.noteDistinct(w, i, groupKeys, args)
			default:
				err = update(e, accumulators[i], pick(groups, rows), args.Columns)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// arguments returns what an aggregate takes from a batch, and the rows that passed its filter, or nil for all.
func arguments(ctx context.Context, e *expr.Expr, batch vec.Batch, position int64) (args vec.Batch, rows []int32, err error) {
	count := batch.Rows
	if e.Filter != nil {
		if rows, err = expr.Select(ctx, e.Filter.Conjuncts(), batch); err != nil || len(rows) == 0 {
			return vec.Batch{}, nil, err
		}
		batch = narrow(batch, rows)
	}
	if args, err = evaluate(ctx, e.Args, batch); err != nil || !e.Aggregator.Ordered {
		return args, rows, err
	}
	places := positions(position, count)
	if rows != nil {
		places = places.View(rows)
	}
	args.Columns = append(args.Columns, places)
	return args, rows, nil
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

func (a *aggregation) noteDistinct(w *worker, i int, groupKeys, args vec.Batch) error {
	count := len(a.Aggregates[i].Args)
	both := vec.Batch{Columns: slices.Concat(groupKeys.Columns, args.Columns[:count]), Rows: args.Rows}
	return a.distinct[i].add(w, both, func(groups []int32, carried []expr.Accumulator) error {
		if len(carried) == 0 {
			return nil
		}
		return carried[0].Update(groups, args.Columns[count:])
	})
}

func (a *aggregation) addDistinct(ctx context.Context, i int) error {
	rows, err := a.distinct[i].finish(ctx)
	if err != nil {
		return err
	}
	count := len(a.Groups)
	return a.main.drain(ctx, rows, func(w *worker, all vec.Batch, _ int64) error {
		return inSlices(all, a.main.BatchRows, func(batch vec.Batch) error {
			groupKeys := vec.Batch{Columns: batch.Columns[:count], Rows: batch.Rows}
			return a.main.add(w, groupKeys, func(groups []int32, accumulators []expr.Accumulator) error {
				return firstError(w.ctx.Err(), update(a.Aggregates[i], accumulators[i], groups, batch.Columns[count:]))
			})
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
