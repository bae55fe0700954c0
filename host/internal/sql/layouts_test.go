package sql_test

import (
	"context"
	"fmt"
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// layout evaluates an expression on the input's rows, laid out in one of the ways that kernels have paths for.
type layout struct {
	name string
	eval func(e *expr.Expr) ([]any, error)
}

// cycle returns count row numbers that go round the batch's rows.
func cycle(batch vec.Batch, count int) []int32 {
	rows := make([]int32, count)
	for i := range rows {
		rows[i] = int32(i % batch.Rows)
	}
	return rows
}

// evalRounds evaluates e on a batch that repeats its first rows, and returns their values if the repeats agree.
func evalRounds(e *expr.Expr, batch vec.Batch, rows int) ([]any, error) {
	result, err := expr.Eval(context.Background(), e, batch)
	if err != nil {
		return nil, err
	}
	values := make([]any, result.Len())
	for row := range values {
		if values[row] = result.Value(row); values[row] != values[row%rows] {
			return nil, fmt.Errorf("internal error: row %d gave both %#v and %#v", row%rows+1, values[row%rows], values[row])
		}
	}
	return values[:rows], nil
}

func rowLayouts(batch vec.Batch) []layout {
	whole := func(name string, laid vec.Batch) layout {
		return layout{name, func(e *expr.Expr) ([]any, error) { return evalRounds(e, laid, batch.Rows) }}
	}
	byRow := func(name string, lay func(c *vec.Column, position, row int) *vec.Column) layout {
		return layout{name, func(e *expr.Expr) (values []any, err error) {
			read := e.Columns()
			for row := range batch.Rows {
				var laid vec.Batch
				for position, c := range batch.Columns {
					laid.Columns = append(laid.Columns, lay(c, slices.Index(read, position), row))
				}
				laid.Rows = laid.Columns[0].Len()
				value, err := evalRounds(e, laid, 1)
				if err != nil {
					return nil, err
				}
				values = append(values, value...)
			}
			return values, nil
		}}
	}
	constantWhere := func(constant func(position int) bool) func(*vec.Column, int, int) *vec.Column {
		return func(c *vec.Column, position, row int) *vec.Column {
			if position < 0 || constant(position) {
				return c.Repeat(row, 3)
			}
			return c.Repeat(row, 3).Flat()
		}
	}
	n := batch.Rows
	return []layout{
		whole("flat", batch),
		whole("selection", batch.Take(cycle(batch, 2*n)).View(cycle(batch, n))),
		whole("dictionary", batch.View(cycle(batch, 3*n))),
		whole("slice", batch.Take(cycle(batch, 8*n)).Slice(n, 8*n)),
		whole("long enough for vector loops", batch.Take(cycle(batch, n+300))),
		byRow("single rows", func(c *vec.Column, _, row int) *vec.Column { return c.Slice(row, row+1) }),
		byRow("constants", constantWhere(func(int) bool { return true })),
		byRow("even columns constant", constantWhere(func(position int) bool { return position%2 == 0 })),
		byRow("odd columns constant", constantWhere(func(position int) bool { return position%2 == 1 })),
	}
}

func aggregateLayouts(batch vec.Batch) []layout {
	inParts := func(name string, laid vec.Batch, partRows int) layout {
		return layout{name, func(e *expr.Expr) ([]any, error) {
			var failure error
			var replace func(part *expr.Expr) *expr.Expr
			replace = func(part *expr.Expr) *expr.Expr {
				if part.Op != expr.Aggregate {
					return part.Rewrite(replace)
				}
				result, err := accumulate(part, laid, partRows)
				if err != nil {
					failure = err
					return part
				}
				return expr.LitOf(result)
			}
			if e = replace(e); failure != nil {
				return nil, failure
			}
			return evalRounds(e, vec.Batch{Rows: 1}, 1)
		}}
	}
	return []layout{
		inParts("one batch", batch, batch.Rows),
		inParts("selection", batch.View(cycle(batch, batch.Rows)), batch.Rows),
		inParts("merged parts", batch, 5),
		inParts("merged rows", batch, 1),
	}
}

// accumulate computes an aggregate as the second of three groups. With several parts, their states are merged.
func accumulate(call *expr.Expr, batch vec.Batch, partRows int) (*vec.Column, error) {
	args, err := aggregateArguments(call, batch)
	if err != nil {
		return nil, err
	}
	total := call.Aggregator.New()
	total.Grow(3)
	for from := 0; from < args.Rows; from += partRows {
		rows, part := args.Slice(from, min(from+partRows, args.Rows)), total
		if partRows < batch.Rows {
			part = call.Aggregator.New()
			part.Grow(2)
		}
		if err = part.Update(slices.Repeat([]int32{1}, rows.Rows), rows.Columns); err == nil && part != total {
			err = total.Merge([]int32{2, 1}, part.State(0, 2))
		}
		if err != nil {
			return nil, err
		}
	}
	return total.Result(1, 2)
}

// aggregateArguments does the engine's part: FILTER, DISTINCT and the rows' places.
func aggregateArguments(call *expr.Expr, batch vec.Batch) (vec.Batch, error) {
	rows, err := expr.Select(context.Background(), call.Filter.Conjuncts(), batch)
	if err != nil {
		return vec.Batch{}, err
	}
	if len(rows) < batch.Rows {
		batch = batch.View(rows)
	}
	args, keys := vec.Batch{Rows: batch.Rows}, make([][]byte, batch.Rows)
	for _, arg := range call.Args {
		column, err := expr.Eval(context.Background(), arg, batch)
		if err != nil {
			return args, err
		}
		args.Columns = append(args.Columns, column)
		for row := 0; call.Distinct && row < batch.Rows; row++ {
			keys[row] = vec.KeyEncoder(column)(keys[row], row)
		}
	}
	places, firsts := make([]int64, batch.Rows), []int32{}
	for row, key := range keys {
		places[row] = int64(row)
		if !slices.ContainsFunc(keys[:row], func(other []byte) bool { return slices.Equal(key, other) }) {
			firsts = append(firsts, int32(row))
		}
	}
	if call.Aggregator.Ordered {
		args.Columns = append(args.Columns, vec.New(vec.Int64.Type(), places, nil))
	}
	if call.Distinct {
		args = args.View(firsts)
	}
	return args, nil
}
