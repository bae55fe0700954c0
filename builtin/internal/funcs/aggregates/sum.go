package aggregates

import (
	"fmt"
	"math"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func sums() []expr.Function {
	return []expr.Function{
		unary("sum", "The sum of the values.", summing(sumOf, false)),
		unary("try_sum", "The sum of the values, or NULL if it overflows.", summing(sumOf, true)),
		unary("avg", "The mean of the values.", summing(meanOf, false), "mean"),
		unary("try_avg", "The mean of the values, or NULL if it overflows.", summing(meanOf, true)),
	}
}

// ending turns an exact total into a result. Only the total is checked for overflow, not the steps to it, so that
// success does not depend on the order of rows.
type ending struct {
	t    vec.Type
	mean bool
	// exact gives a result that is not a double, and whether it fits.
	exact func(sum vec.Int128, count int64) (vec.Int128, bool)
	// nullOnOverflow is set where an overflow is no error.
	nullOnOverflow bool
}

func summing(end func(input vec.Type, wrap bool) ending, try bool) func(*expr.Binding) (*expr.Expr, error) {
	return func(b *expr.Binding) (*expr.Expr, error) {
		if err := coerce.Numeric(b, 0, vec.YearMonth, vec.DayTime); err != nil {
			return nil, err
		}
		input, legacy := b.Args[0].Type, !b.Env.ANSI
		e := end(input, legacy && !try)
		e.nullOnOverflow = try || (legacy && !input.IsInterval())
		if input.IsFloat() {
			return b.Aggregate(double, expr.Aggregator{
				State: []vec.Type{double, double, bigint},
				New:   func() expr.Accumulator { return &floatSum{mean: e.mean} },
			}), nil
		}
		name := b.Name
		if !input.IsWide() {
			return b.Aggregate(e.t, expr.Aggregator{
				State: []vec.Type{bigint, bigint, bigint},
				New:   func() expr.Accumulator { return &narrowSum{name: name, ending: e} },
			}), nil
		}
		return b.Aggregate(e.t, expr.Aggregator{
			State: []vec.Type{bigint, bigint, bigint, bigint},
			New:   func() expr.Accumulator { return &exactSum{name: name, ending: e} },
		}), nil
	}
}

func sumOf(input vec.Type, wrap bool) ending {
	t := input
	switch {
	case input.Kind == vec.Decimal:
		t = decimal.Bounded(input.Precision+10, input.Scale)
		return ending{t: t, exact: func(sum vec.Int128, _ int64) (vec.Int128, bool) { return sum, decimal.Fits(sum, t.Precision) }}
	case input.IsInteger() && wrap:
		return ending{t: bigint, exact: func(sum vec.Int128, _ int64) (vec.Int128, bool) { return vec.Widen(int64(sum.Lo)), true }}
	case input.IsInteger():
		t = bigint
	}
	return ending{t: t, exact: func(sum vec.Int128, _ int64) (vec.Int128, bool) { return sum, inRange(sum, t) }}
}

func inRange(value vec.Int128, t vec.Type) bool {
	least, greatest := kernel.Range(t)
	narrow, ok := value.Int64()
	return ok && narrow >= least && narrow <= greatest
}

// maxDoubleDigits is the precision up to which Spark takes a decimal's mean in doubles.
const maxDoubleDigits = 15

func meanOf(input vec.Type, _ bool) ending {
	e := ending{t: double, mean: true}
	switch {
	case input.IsInterval():
		e.t = input.Kind.Type()
		e.exact = func(sum vec.Int128, count int64) (vec.Int128, bool) {
			return vec.Widen(decimal.Div64(int64(sum.Lo), count, decimal.HalfUp)), inRange(sum, input)
		}
	case input.Kind == vec.Decimal:
		t := decimal.Bounded(input.Precision+4, input.Scale+4)
		e.t = t
		e.exact = func(sum vec.Int128, count int64) (vec.Int128, bool) {
			if t.Precision <= maxDoubleDigits {
				return decimal.FromFloat(decimal.ToFloat64(sum, 0)/float64(count)/math.Pow10(input.Scale), t)
			}
			return decimal.Div(sum, input.Scale, vec.Widen(count), 0, t)
		}
	}
	return e
}

func (e *ending) column(name string, totals []total) (*vec.Column, error) {
	if e.exact == nil {
		return results(double, totals, func(t *total) (float64, bool) {
			return decimal.ToFloat64(t.sum, 0) / float64(t.count), t.count > 0
		}), nil
	}
	values, valid := make([]vec.Int128, len(totals)), vec.AllValid(len(totals))
	for i, t := range totals {
		ok := t.count > 0 && t.carries == 0
		if ok {
			values[i], ok = e.exact(t.sum, t.count)
		}
		if !ok {
			if t.count > 0 && !e.nullOnOverflow {
				return nil, fmt.Errorf("%s: arithmetic overflow: the result does not fit %s; try_%[1]s gives NULL instead", name, e.t)
			}
			valid.Clear(i)
		}
	}
	if valid.Count(len(totals)) == len(totals) {
		valid = nil
	}
	if e.t.IsWide() {
		return vec.New(e.t, values, valid), nil
	}
	narrow := make([]int64, len(values))
	for i, value := range values {
		narrow[i] = int64(value.Lo)
	}
	return kernel.Column(e.t, narrow, valid), nil
}
