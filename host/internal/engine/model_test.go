package engine

import (
	"context"
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine/keys"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func eval(e *expr.Expr, batch vec.Batch) *vec.Column {
	return must(expr.Eval(context.Background(), e, batch))
}

func passing(conditions []*expr.Expr, batch vec.Batch) []int32 {
	return must(expr.Select(context.Background(), conditions, batch))
}

// model computes one operator in the plainest way, from the whole of each input.
func model(op *plan.Op, in []vec.Batch) vec.Batch {
	switch spec := op.Spec.(type) {
	case *plan.Scan:
		err := format.Each(context.Background(), spec.Dataset, format.Request{Columns: spec.Columns}, func(b vec.Batch) error {
			in = append(in, b)
			return nil
		})
		return vec.ConcatBatches(op.Schema, must(in, err))
	case *plan.Filter:
		return in[0].Take(passing(spec.Conditions, in[0]))
	case *plan.Project:
		return must(evaluate(context.Background(), spec.Exprs, in[0]))
	case *plan.Limit:
		return in[0].Slice(0, min(in[0].Rows, int(spec.Rows)))
	case *plan.Sort:
		return modelSort(spec, in[0])
	case *plan.Aggregate:
		return modelAggregate(spec, op.Schema, in[0])
	case *plan.Join:
		return modelJoin(spec, in[0], in[1])
	}
	return vec.ConcatBatches(op.Schema, in)
}

func modelSort(spec *plan.Sort, in vec.Batch) vec.Batch {
	rows := passing(nil, in)
	for _, key := range slices.Backward(spec.Keys) {
		c := eval(key.Expr, in)
		compare := vec.Comparator(c, c)
		slices.SortStableFunc(rows, func(a, b int32) int {
			null := c.IsNull(int(a)) || c.IsNull(int(b))
			if (null && !key.NullsFirst) || (!null && key.Descending) {
				a, b = b, a
			}
			return compare(int(a), int(b))
		})
	}
	return in.Take(rows)
}

// classes parts rows into those that are equal in all columns.
func classes(columns []*vec.Column, rows []int32) (all [][]int32) {
	var compares []func(i, j int) int
	for _, c := range columns {
		compares = append(compares, vec.Comparator(c, c))
	}
	for _, row := range rows {
		at := slices.IndexFunc(all, func(class []int32) bool {
			return !slices.ContainsFunc(compares, func(compare func(i, j int) int) bool { return compare(int(class[0]), int(row)) != 0 })
		})
		if at < 0 {
			at, all = len(all), append(all, nil)
		}
		all[at] = append(all[at], row)
	}
	return all
}

func firsts(classes [][]int32) (rows []int32) {
	for _, class := range classes {
		rows = append(rows, class[0])
	}
	return rows
}

func modelAggregate(spec *plan.Aggregate, schema vec.Schema, in vec.Batch) vec.Batch {
	groupKeys := must(evaluate(context.Background(), spec.Groups, in))
	groups := classes(groupKeys.Columns, passing(nil, in))
	out := groupKeys.Take(firsts(groups))
	if len(spec.Groups) == 0 {
		groups, out.Rows = [][]int32{passing(nil, in)}, 1
	}
	for i, c := range out.Columns {
		out.Columns[i] = keys.Canonical(c)
	}
	for _, e := range spec.Aggregates {
		results := vec.NewBuilder(schema[len(out.Columns)].Type)
		for _, group := range groups {
			rows := in.View(group)
			arg := eval(e.Args[0], rows.View(passing(e.Filter.Conjuncts(), rows)))
			if e.Distinct {
				arg = keys.Canonical(arg.Take(firsts(classes([]*vec.Column{arg}, passing(nil, vec.Batch{Rows: arg.Len()})))))
			}
			accumulator := e.Aggregator.New()
			accumulator.Grow(1)
			err := accumulator.Update(make([]int32, arg.Len()), []*vec.Column{arg, positions(0, arg.Len())})
			results.AppendRow(must(must(accumulator, err).Result(0, 1)), 0)
		}
		out.Columns = append(out.Columns, results.Finish())
	}
	return out
}

func modelJoin(spec *plan.Join, left, right vec.Batch) vec.Batch {
	beside := func(l, r []int32) vec.Batch {
		return vec.Batch{Columns: slices.Concat(left.View(l).Columns, right.View(r).Columns), Rows: len(l)}
	}
	var lefts, rights, chosen []int32
	all, used := passing(nil, right), make([]bool, right.Rows)
	for row := range int32(left.Rows) {
		matches := passing(spec.Conditions, beside(slices.Repeat([]int32{row}, right.Rows), all))
		for _, match := range matches {
			lefts, rights, used[match] = append(lefts, row), append(rights, match), true
		}
		if len(matches) == 0 && (spec.Kind == plan.Left || spec.Kind == plan.Full) {
			lefts, rights = append(lefts, row), append(rights, -1)
		}
		if (len(matches) > 0) == (spec.Kind == plan.Semi) {
			chosen = append(chosen, row)
		}
	}
	if spec.Kind == plan.Semi || spec.Kind == plan.Anti {
		return left.Take(chosen)
	}
	for _, row := range all {
		if !used[row] && (spec.Kind == plan.Right || spec.Kind == plan.Full) {
			lefts, rights = append(lefts, -1), append(rights, row)
		}
	}
	return beside(lefts, rights).Flat()
}
