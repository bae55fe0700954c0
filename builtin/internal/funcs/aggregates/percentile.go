package aggregates

import (
	"fmt"
	"math"
	"slices"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func percentiles() []expr.Function {
	return []expr.Function{
		unary("median", "The middle value, or the mean of the two middle ones.", func(b *expr.Binding) (*expr.Expr, error) {
			return ranking(b, []float64{0.5}, false)
		}),
		{
			Name: "percentile", Signatures: []string{"percentile(expr, fraction[, frequency])", "percentile(expr, fractions[, frequency])"},
			Summary: "The exact percentile, interpolated between values; an array of fractions gives an array.",
			MinArgs: 2, MaxArgs: 3, Bind: bindPercentile,
		},
	}
}

func bindPercentile(b *expr.Binding) (*expr.Expr, error) {
	wanted, several := double, b.Args[1].Type.Kind == vec.Array
	if several {
		wanted = vec.ArrayOf(double)
	}
	if err := coerce.To(b, 1, wanted); err != nil {
		return nil, err
	}
	if len(b.Args) == 3 {
		if !b.Args[2].Type.IsInteger() {
			return nil, coerce.Mismatch(b, 2, "an integer")
		}
	}
	value, err := b.Constant(1)
	if err != nil {
		return nil, err
	}
	items, isArray := value.([]any)
	if !isArray {
		items = []any{value}
	}
	fractions := make([]float64, len(items))
	for i, item := range items {
		fraction, ok := item.(float64)
		if !ok || math.IsNaN(fraction) || fraction < 0 || fraction > 1 {
			return nil, b.Errorf(1, "a fraction must be from 0 to 1")
		}
		fractions[i] = fraction
	}
	return ranking(b, fractions, several)
}

func ranking(b *expr.Binding, fractions []float64, several bool) (*expr.Expr, error) {
	if err := coerce.Numeric(b, 0, vec.YearMonth, vec.DayTime); err != nil {
		return nil, err
	}
	t := double
	if input := b.Args[0].Type; input.IsInterval() {
		t = input.Kind.Type()
	}
	if several {
		t = vec.ArrayOf(t)
	}
	return b.Aggregate(t, expr.Aggregator{
		State: []vec.Type{vec.ArrayOf(double), vec.ArrayOf(bigint)},
		New:   func() expr.Accumulator { return &ranker{newLists(double), t, fractions} },
	}), nil
}

// ranker numbers each value by its frequency.
type ranker struct {
	lists
	t         vec.Type
	fractions []float64
}

func (r *ranker) Update(groups []int32, args []*vec.Column) error {
	values := vec.New(double, doubles(args[0]), args[0].Valid())
	if len(args) < 3 {
		r.add(groups, rowsWithValues(values), values, slices.Repeat([]int64{1}, len(groups)))
		return nil
	}
	rows, frequencies := rowsWithValues(values.Masked(args[2].Valid())), kernel.Values[int64](args[2])
	for _, row := range rows {
		if frequencies[row] < 0 {
			return fmt.Errorf("percentile: the frequency %d is negative", frequencies[row])
		}
	}
	r.add(groups, slices.DeleteFunc(rows, func(row int32) bool { return frequencies[row] == 0 }), values, frequencies)
	return nil
}

func doubles(c *vec.Column) []float64 {
	switch c.Type.Kind {
	case vec.Float64:
		return vec.Values[float64](c)
	case vec.Float32:
		return kernel.Convert[float32, float64](vec.Values[float32](c))
	case vec.Decimal:
		values := make([]float64, c.Len())
		for i, unscaled := range kernel.Values[vec.Int128](c) {
			values[i] = decimal.ToFloat64(unscaled, c.Type.Scale)
		}
		return values
	case vec.YearMonth:
		return kernel.Convert[int32, float64](vec.Values[int32](c))
	}
	return kernel.Convert[int64, float64](kernel.Values[int64](c))
}

func (r *ranker) Merge(groups []int32, state []*vec.Column) error {
	owners, values, frequencies := unpacked(groups, state)
	r.add(owners, rowsWithValues(values), values, vec.Values[int64](frequencies))
	return nil
}

// ranked is a value, with its frequency or, once sorted, the number of values up to and including it.
type ranked struct {
	value float64
	count int64
}

func (r *ranker) Result(from, to int) (*vec.Column, error) {
	rows, offsets := r.members(from, to)
	values, out := vec.Values[float64](r.values.Peek()), vec.NewBuilder(r.t)
	var sorted []ranked
	for i := range to - from {
		sorted = sorted[:0]
		for _, row := range rows[offsets[i]:offsets[i+1]] {
			sorted = append(sorted, ranked{values[row], r.numbers[row]})
		}
		if len(sorted) == 0 || len(r.fractions) == 0 {
			out.AppendNull()
			continue
		}
		slices.SortFunc(sorted, func(a, b ranked) int { return vec.CompareFloats(a.value, b.value) })
		for k := 1; k < len(sorted); k++ {
			if sorted[k].count += sorted[k-1].count; sorted[k].count < 0 {
				return nil, fmt.Errorf("percentile: the frequencies add up to more than %d", int64(math.MaxInt64))
			}
		}
		r.appendResult(out, sorted)
	}
	return out.Finish(), nil
}

func (r *ranker) appendResult(out *vec.Builder, sorted []ranked) {
	if r.t.Kind == vec.Array {
		defer out.EndRow()
		out = out.Child(0)
	}
	for _, fraction := range r.fractions {
		switch value := interpolated(sorted, fraction); out.Type().Kind {
		case vec.YearMonth:
			vec.Append(out, int32(value))
		case vec.DayTime:
			vec.Append(out, int64(value))
		default:
			vec.Append(out, value)
		}
	}
}

func interpolated(sorted []ranked, fraction float64) float64 {
	at := func(place float64) float64 {
		i, _ := slices.BinarySearchFunc(sorted, place+1, func(r ranked, count float64) int {
			return vec.CompareFloats(float64(r.count), count)
		})
		return sorted[min(i, len(sorted)-1)].value
	}
	place := float64(sorted[len(sorted)-1].count-1) * fraction
	below, above := math.Floor(place), math.Ceil(place)
	lower, higher := at(below), at(above)
	if lower == higher || below == above {
		return lower
	}
	// The conversions stop the compiler from fusing the products with the sum, which would round differently.
	return float64((above-place)*lower) + float64((place-below)*higher)
}
