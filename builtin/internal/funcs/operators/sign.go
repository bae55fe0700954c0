package operators

import (
	"fmt"
	"math"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func bindNegative(b *expr.Binding) (*expr.Expr, error) {
	if err := coerce.Numeric(b, 0, vec.YearMonth, vec.DayTime, vec.Calendar); err != nil {
		return nil, err
	}
	switch t := b.Args[0].Type; t.Kind {
	case vec.Float32:
		return b.TotalCall(t, kernel.Map1(t, func(v float32) float32 { return -v })), nil
	case vec.Float64:
		return b.TotalCall(t, kernel.Map1(t, func(v float64) float64 { return -v })), nil
	case vec.Decimal:
		return b.TotalCall(t, kernel.Map1(t, vec.Int128.Neg)), nil
	case vec.Calendar:
		return b.Call(t, kernel.Try1(t, func(v vec.Interval) (vec.Interval, error) {
			negated, ok := combineCalendars(minus, vec.Interval{}, v)
			if !ok && b.Env.ANSI {
				return v, signOverflow(b, v)
			}
			return negated, nil
		})), nil
	}
	return changeIntegerSign(b, -1), nil
}

func bindAbs(b *expr.Binding) (*expr.Expr, error) {
	if err := coerce.Numeric(b, 0, vec.YearMonth, vec.DayTime); err != nil {
		return nil, err
	}
	switch t := b.Args[0].Type; t.Kind {
	case vec.Float32:
		return b.TotalCall(t, kernel.Map1(t, func(v float32) float32 { return float32(math.Abs(float64(v))) })), nil
	case vec.Float64:
		return b.TotalCall(t, kernel.Map1(t, math.Abs)), nil
	case vec.Decimal:
		return b.TotalCall(t, kernel.Map1(t, decimal.Abs)), nil
	}
	return changeIntegerSign(b, 0), nil
}

// changeIntegerSign negates the negative values, and the others too if always is -1.
func changeIntegerSign(b *expr.Binding, always int64) *expr.Expr {
	t := b.Args[0].Type
	least, _ := kernel.Range(t)
	wraps := !b.Env.ANSI && t.IsInteger()
	change := func(v int64) int64 { return v ^ (v>>63 | always) - (v>>63 | always) }
	careful := kernel.Try1(t, func(v int64) (int64, error) {
		if v == least && !wraps {
			return 0, signOverflow(b, v)
		}
		return change(v), nil
	})
	call := b.Call(t, kernel.Each(t, func(out, values []int64) bool {
		for i, v := range values {
			if v == least {
				return false
			}
			out[i] = change(v)
		}
		return true
	}, careful))
	call.Total = wraps
	return call
}

func signOverflow(b *expr.Binding, value any) error {
	t := b.Args[0].Type
	return fmt.Errorf("arithmetic overflow: %s(%s) does not fit %s", b.Name, show(t, value), t)
}
