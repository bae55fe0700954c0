package maths

import (
	"fmt"
	"math"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func roundingFunctions() []expr.Function {
	const params = "x[, digits]"
	return []expr.Function{
		declare("round", params, 1, 2, "Rounds to digits after the point, a half away from zero.", rounder(decimal.HalfUp)),
		declare("bround", params, 1, 2, "Rounds to digits after the point, a half to the even neighbour.", rounder(decimal.HalfEven)),
		declare("ceil", params, 1, 2, "Rounds up.", directed(decimal.Ceiling, math.Ceil), "ceiling"),
		declare("floor", params, 1, 2, "Rounds down.", directed(decimal.Floor, math.Floor)),
		unary("rint", "The nearest whole double, a half going to the even one.", math.RoundToEven),
	}
}

func directed(mode decimal.Rounding, whole func(float64) float64) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		long := vec.Int64.Type()
		switch t := b.Args[0].Type; {
		case len(b.Args) == 2:
			if b.Args[1].Type.Kind != vec.Int32 {
				return nil, coerce.Mismatch(b, 1, "an int")
			}
			if err := coerce.Arg(b, 0, vec.Decimal); err != nil {
				return nil, err
			}
			return rounder(mode)(b)
		case t.IsInteger():
			return b.Env.Cast(b.Args[0], long)
		case t.Kind == vec.Decimal && t.Scale == 0:
			return b.Args[0], nil
		case t.Kind == vec.Decimal:
			return roundDecimals(b, 0, mode), nil
		}
		err := coerce.Args(b, vec.Float64)
		return b.TotalCall(long, kernel.Map1(long, func(x float64) int64 { return kernel.Saturate(whole(x)) })), err
	}
}

func rounder(mode decimal.Rounding) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		if err := coerce.Numeric(b, 0); err != nil {
			return nil, err
		}
		digits, isNull, err := digitsOf(b)
		if err != nil {
			return nil, err
		}
		call := roundTo(b, digits, mode)
		if isNull {
			call.Kernel = kernel.Null(call.Type)
		}
		return call, nil
	}
}

func digitsOf(b *expr.Binding) (digits int, isNull bool, err error) {
	if len(b.Args) == 1 {
		return 0, false, nil
	}
	if err := coerce.Arg(b, 1, vec.Int32); err != nil {
		return 0, false, err
	}
	value, err := b.Constant(1)
	count, _ := value.(int32)
	return int(count), value == nil, err
}

func roundTo(b *expr.Binding, digits int, mode decimal.Rounding) *expr.Expr {
	switch t := b.Args[0].Type; {
	case t.Kind == vec.Decimal:
		return roundDecimals(b, digits, mode)
	case t.Kind == vec.Float64:
		return b.TotalCall(t, kernel.Map1(t, func(x float64) float64 { return roundDouble(x, digits, mode) }))
	case t.Kind == vec.Float32:
		return b.TotalCall(t, kernel.Map1(t, func(x float32) float32 { return roundShortest(x, digits, mode, decimal.ToFloat32) }))
	case digits >= 0:
		return b.TotalCall(t, kernel.Retype(t))
	}
	return roundIntegers(b, digits, mode)
}

func roundDouble(x float64, digits int, mode decimal.Rounding) float64 {
	// Away from a half, the error in scaling cannot change the outcome, and the division of exact operands rounds well.
	if digits >= 0 && digits <= 22 {
		factor := math.Pow10(digits)
		scaled := x * factor
		if nearest := math.RoundToEven(scaled); math.Abs(scaled) < 1e12 && math.Abs(scaled-nearest) < 0.499 {
			return nearest/factor + 0 // Spark's result is never -0.
		}
	}
	return roundShortest(x, digits, mode, decimal.ToFloat64)
}

// roundShortest rounds the digits with which a double is written, so that 2.675 goes up though it is held as less.
func roundShortest[T kernel.Float](x T, digits int, mode decimal.Rounding, toFloat func(vec.Int128, int) T) T {
	if math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) {
		return x
	}
	unscaled, scale := decimal.Shortest(float64(x))
	if scale <= digits {
		return x + 0
	}
	rounded, _ := decimal.Rescale(vec.Widen(unscaled), scale, digits, mode)
	return toFloat(rounded, digits)
}

// roundUnscaled rounds to digits, and returns the result at that scale, or at 0 if it is negative.
func roundUnscaled(v vec.Int128, scale, digits int, mode decimal.Rounding) (vec.Int128, bool) {
	v, ok := decimal.Rescale(v, scale, digits, mode)
	if digits < 0 {
		return decimal.Rescale(v, digits, 0, mode)
	}
	return v, ok
}

func roundingOverflow(b *expr.Binding, v vec.Int128, t vec.Type) error {
	return fmt.Errorf("arithmetic overflow: %s of %s does not fit %s", b.Name, v.AppendDecimal(nil, b.Args[0].Type.Scale), t)
}

func roundDecimals(b *expr.Binding, digits int, mode decimal.Rounding) *expr.Expr {
	from := b.Args[0].Type
	digits = min(digits, from.Scale)
	whole := from.Precision - from.Scale + 1
	t := decimal.Bounded(whole+digits, digits)
	if digits < 0 {
		t = decimal.Bounded(max(whole, 1-digits), 0)
	}
	call := b.Call(t, kernel.Try1(t, func(v vec.Int128) (vec.Int128, error) {
		rounded, ok := roundUnscaled(v, from.Scale, digits, mode)
		if !ok {
			return v, roundingOverflow(b, v, t)
		}
		return rounded, nil
	}))
	if shrink := decimal.Shrinker(from.Scale, t); shrink != nil && digits >= 0 && mode == decimal.HalfUp {
		call.Kernel = kernel.Each(t, shrink, call.Kernel)
	}
	call.Total = digits >= 0 || t.Precision < vec.MaxPrecision
	return call
}

func roundIntegers(b *expr.Binding, digits int, mode decimal.Rounding) *expr.Expr {
	t, ansi := b.Args[0].Type, b.Env.ANSI
	least, greatest := kernel.Range(t)
	call := b.Call(t, kernel.Try1(t, func(v int64) (int64, error) {
		wide, _ := roundUnscaled(vec.Widen(v), 0, digits, mode)
		rounded, fits := wide.Int64()
		if ansi && (!fits || rounded < least || rounded > greatest) {
			return 0, roundingOverflow(b, vec.Widen(v), t)
		}
		return rounded, nil
	}))
	call.Total = !ansi
	return call
}
