package casts

import (
	"context"
	"math"

	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/vec"
)

// plain converts numbers as Go does, without a call for each.
func plain[A, R kernel.Number](c cast) conversion {
	return conversion{kernel: func(_ context.Context, args []*vec.Column, _ int) (*vec.Column, error) {
		return kernel.Column(c.to, kernel.Convert[A, R](kernel.Values[A](args[0])), args[0].Valid()), nil
	}}
}

// relaid keeps each integer or unscaled value, in the target's width.
func relaid[T int64 | vec.Int128](c cast) conversion {
	return conversion{kernel: func(_ context.Context, args []*vec.Column, _ int) (*vec.Column, error) {
		return kernel.Column(c.to, kernel.Values[T](args[0]), args[0].Valid()), nil
	}}
}

// ranged is checked for an integer result, which must also be within the target's range.
func ranged[A kernel.Value](c cast, f func(A) (int64, bool)) conversion {
	least, greatest := kernel.Range(c.to)
	return checked(c, func(a A) (int64, bool) {
		v, ok := f(a)
		return v, ok && v >= least && v <= greatest
	})
}

func (c cast) fromBool() conversion {
	digit := func(v bool) int64 {
		if v {
			return 1
		}
		return 0
	}
	switch {
	case c.to.IsInteger() || (c.to.Kind == vec.Timestamp && !c.ansi):
		return always(c, digit)
	case c.to.Kind == vec.Decimal && c.to.Precision > c.to.Scale:
		return always(c, func(v bool) vec.Int128 {
			scaled, _ := decimal.Convert(vec.Widen(digit(v)), 0, c.to)
			return scaled
		})
	case c.to.IsNumeric():
		return c.through(vec.Int8.Type())
	}
	return conversion{}
}

func (c cast) fromInteger() conversion {
	switch to := c.to.Kind; {
	case to == vec.Bool:
		return always(c, func(v int64) bool { return v != 0 })
	case c.to.IsInteger() && to < c.from.Kind && c.ansi:
		return c.narrowing()
	case c.to.IsInteger():
		return relaid[int64](c)
	case to == vec.Float32:
		return plain[int64, float32](c)
	case to == vec.Float64 && c.from.Kind == vec.Int32:
		return plain[int32, float64](c)
	case to == vec.Float64:
		return plain[int64, float64](c)
	case to == vec.Decimal:
		return c.rescale(decimal.TypeFor(c.from))
	case to == vec.Timestamp:
		return always(c, secondsToMicros)
	case to == vec.Binary && !c.ansi:
		width := c.from.Width()
		return conversion{kernel: kernel.Text1(c.to, func(dst []byte, v int64) ([]byte, error) {
			for i := width - 1; i >= 0; i-- {
				dst = append(dst, byte(v>>(8*i)))
			}
			return dst, nil
		})}
	}
	return conversion{}
}

// narrowing converts to a smaller integer, and goes row by row only if some value is out of its range.
func (c cast) narrowing() conversion {
	least, greatest := kernel.Range(c.to)
	out := ranged(c, func(v int64) (int64, bool) { return v, true })
	careful := out.kernel
	out.kernel = func(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		if values := kernel.Values[int64](args[0]); kernel.Within(values, least, greatest).Count(rows) == rows {
			return kernel.Column(c.to, values, args[0].Valid()), nil
		}
		return careful(ctx, args, rows)
	}
	return out
}

// secondsToMicros stops at the ends of the range, as Spark does in both modes.
func secondsToMicros(seconds int64) int64 {
	if micros, ok := decimal.Mul64(seconds, textual.MicrosPerSecond).Int64(); ok {
		return micros
	}
	return math.MaxInt64 ^ seconds>>63
}

// rescale converts values that fit the decimal type from to the target decimal.
func (c cast) rescale(from vec.Type) conversion {
	to := c.to
	convert := func(v vec.Int128) (vec.Int128, bool) { return decimal.Convert(v, from.Scale, to) }
	quickened := func(careful conversion) conversion {
		if shrink := decimal.Shrinker(from.Scale, to); shrink != nil {
			careful.kernel = kernel.Each(to, shrink, careful.kernel)
		}
		return careful
	}
	switch gained := (to.Precision - to.Scale) - (from.Precision - from.Scale); {
	case gained < 0 || (gained == 0 && to.Scale < from.Scale):
		return quickened(checked(c, convert))
	case to.Scale == from.Scale && c.from.IsWide():
		return relaid[vec.Int128](c)
	case to.Scale == from.Scale:
		return relaid[int64](c)
	case to.Scale > from.Scale && !to.IsWide():
		factor := decimal.Pow10Int64(to.Scale - from.Scale)
		return conversion{kernel: kernel.Each(to, func(out, values []int64) bool {
			for i, v := range values {
				out[i] = v * factor
			}
			return true
		}, nil)}
	}
	return quickened(always(c, func(v vec.Int128) vec.Int128 {
		v, _ = convert(v)
		return v
	}))
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func fitsLong(v float64) bool { return v >= math.MinInt64 && v <= math.MaxInt64 }

func (c cast) fromFloat() conversion {
	switch to := c.to.Kind; {
	case to == vec.Float64:
		return plain[float32, float64](c)
	case to == vec.Float32:
		return plain[float64, float32](c)
	case !c.to.IsNumeric() && to != vec.Bool && to != vec.Timestamp:
		return conversion{}
	case c.from.Kind == vec.Float32:
		return c.through(vec.Float64.Type())
	case to == vec.Bool:
		return always(c, func(v float64) bool { return v != 0 })
	case to == vec.Decimal:
		return c.finite().then(checked(c, func(v float64) (vec.Int128, bool) { return decimal.FromFloat(v, c.to) }))
	case to == vec.Timestamp:
		return checked(c, func(v float64) (int64, bool) {
			micros := v * textual.MicrosPerSecond
			return kernel.Saturate(micros), fitsLong(micros) || (!c.ansi && isFinite(v))
		})
	case c.ansi:
		return ranged(c, func(v float64) (int64, bool) { return kernel.Saturate(v), fitsLong(v) })
	case to == vec.Int64:
		return always(c, kernel.Saturate)
	}
	return always(c, func(v float64) int64 { return min(max(kernel.Saturate(v), math.MinInt32), math.MaxInt32) })
}

// finite makes NaN and the infinities NULL, in either mode.
func (c cast) finite() conversion {
	c.to, c.try = c.from, true
	return checked(c, func(v float64) (float64, bool) { return v, isFinite(v) })
}

func (c cast) fromDecimal() conversion {
	scale := c.from.Scale
	whole := func(v vec.Int128) (int64, bool) {
		v, _ = decimal.Rescale(v, scale, 0, decimal.Down)
		return v.Int64()
	}
	switch to := c.to.Kind; {
	case to == vec.Bool:
		return always(c, func(v vec.Int128) bool { return v != vec.Int128{} })
	case to == vec.Decimal:
		return c.rescale(c.from)
	case to == vec.Float32:
		return always(c, func(v vec.Int128) float32 { return decimal.ToFloat32(v, scale) })
	case to == vec.Float64 && !c.from.IsWide():
		careful := kernel.Map1(c.to, func(v int64) float64 { return decimal.ToFloat64(vec.Widen(v), scale) })
		return conversion{kernel: kernel.Each(c.to, func(out []float64, values []int64) bool {
			return decimal.ToFloat64s(out, values, scale)
		}, careful)}
	case to == vec.Float64:
		return always(c, func(v vec.Int128) float64 { return decimal.ToFloat64(v, scale) })
	case c.to.IsInteger() && c.ansi:
		return ranged(c, whole)
	case c.to.IsInteger():
		return always(c, func(v vec.Int128) int64 {
			wrapped, _ := whole(v)
			return wrapped
		})
	case to == vec.Timestamp:
		// Spark wraps here in both modes, so only the low word counts.
		return always(c, func(v vec.Int128) int64 {
			if scale <= 6 {
				return int64(v.Lo) * decimal.Pow10Int64(6-scale)
			}
			v, _ = decimal.Rescale(v, scale, 6, decimal.Down)
			return int64(v.Lo)
		})
	}
	return conversion{}
}
