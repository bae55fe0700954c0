package aggregates

import (
	"slices"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func counts() []expr.Function {
	return []expr.Function{
		{
			Name: "count", Signatures: []string{"count(*)", "count([DISTINCT] expr, ...)"},
			Summary: "The number of rows in which no argument is NULL.", MinArgs: 1, MaxArgs: expr.Variadic,
			Bind: func(b *expr.Binding) (*expr.Expr, error) { return counting(b, withoutNulls), nil },
		},
		unary("count_if", "The number of rows in which the condition is true.", func(b *expr.Binding) (*expr.Expr, error) {
			return counting(b, whereTrue), coerce.Args(b, vec.Bool)
		}),
	}
}

func withoutNulls(args []*vec.Column) vec.Bitmap {
	var counted vec.Bitmap
	for _, arg := range args {
		if one, constant := arg.Constant(); constant && !one.IsNull(0) {
			continue
		}
		// A view's values need not be gathered to be counted.
		if base, rows, ok := arg.Encoded(); ok && base.Valid() == nil && !vec.HasNull(rows) {
			continue
		}
		counted = counted.And(arg.Valid())
	}
	return counted
}

func whereTrue(args []*vec.Column) vec.Bitmap {
	counted := vec.NoneValid(args[0].Len())
	for _, row := range args[0].TrueRows() {
		counted.Set(int(row))
	}
	return counted
}

func counting(b *expr.Binding, counted func([]*vec.Column) vec.Bitmap) *expr.Expr {
	return b.Aggregate(bigint, expr.Aggregator{
		State: []vec.Type{bigint},
		New:   func() expr.Accumulator { return &counter{counted: counted} },
	})
}

type counter struct {
	counted func(args []*vec.Column) vec.Bitmap
	counts  []int64
}

func (c *counter) Grow(groups int) { c.counts = grown(c.counts, groups) }

func (c *counter) Update(groups []int32, args []*vec.Column) error {
	counts, counted := c.counts, c.counted(args)
	if len(counts) == 1 {
		counts[0] += int64(counted.Count(len(groups)))
		return nil
	}
	if counted == nil {
		for _, group := range groups {
			counts[group]++
		}
		return nil
	}
	for row, group := range groups {
		if counted.Has(row) {
			counts[group]++
		}
	}
	return nil
}

func (c *counter) Merge(groups []int32, state []*vec.Column) error {
	for row, count := range vec.Values[int64](state[0]) {
		c.counts[groups[row]] += count
	}
	return nil
}

func (c *counter) State(from, to int) []*vec.Column {
	return []*vec.Column{vec.New(bigint, slices.Clone(c.counts[from:to]), nil)}
}

func (c *counter) Result(from, to int) (*vec.Column, error) { return c.State(from, to)[0], nil }

func (c *counter) Bytes() int64 { return 8 * int64(cap(c.counts)) }
