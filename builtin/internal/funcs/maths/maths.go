// Package maths holds rounding, powers, logarithms, trigonometry and number bases.
package maths

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Functions returns the mathematical functions.
func Functions() []expr.Function {
	return slices.Concat(roundingFunctions(), powerFunctions(), trigonometricFunctions(), integerFunctions(), []expr.Function{
		declare("sign", "x", 1, 1, "-1, 0 or 1 for a number or an interval.", bindSign, "signum"),
		declare("rand", "", 0, 0, "A random double from 0 up to 1.", random(rand.Float64), "random"),
		declare("randn", "", 0, 0, "A random double from the standard normal distribution.", random(rand.NormFloat64)),
	})
}

type binder = func(*expr.Binding) (*expr.Expr, error)

func declare(name, params string, fewest, most int, summary string, bind binder, aliases ...string) expr.Function {
	return expr.Function{
		Name: name, Aliases: aliases, Family: "Mathematics", Signatures: []string{name + "(" + params + ")"}, Summary: summary,
		MinArgs: fewest, MaxArgs: most, Bind: bind,
	}
}

func double() vec.Type { return vec.Float64.Type() }

// ofDoubles binds a kernel that takes doubles, gives one and cannot fail.
func ofDoubles(k expr.Kernel) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		err := coerce.Args(b, vec.Float64)
		return b.TotalCall(double(), k), err
	}
}

func constant(name, summary string, value float64) expr.Function {
	return declare(name, "", 0, 0, summary, func(*expr.Binding) (*expr.Expr, error) { return expr.Lit(double(), value), nil })
}

func unary(name, summary string, f func(float64) float64) expr.Function {
	return declare(name, "x", 1, 1, summary, ofDoubles(kernel.Map1(double(), f)))
}

func binary(name, params, summary string, f func(x, y float64) float64, aliases ...string) expr.Function {
	return declare(name, params, 2, 2, summary, ofDoubles(kernel.Map2(double(), f)), aliases...)
}

// logarithm binds a function that is NULL at its asymptote and below.
func logarithm(f func(float64) float64, asymptote float64) binder {
	return ofDoubles(kernel.Try1(double(), func(x float64) (float64, error) {
		if x <= asymptote {
			return 0, kernel.ErrNull
		}
		return f(x), nil
	}))
}

func bindLog(b *expr.Binding) (*expr.Expr, error) {
	if len(b.Args) == 1 {
		return logarithm(log, 0)(b)
	}
	return ofDoubles(kernel.Try2(double(), func(base, x float64) (float64, error) {
		if base <= 0 || x <= 0 {
			return 0, kernel.ErrNull
		}
		return log(x) / log(base), nil
	}))(b)
}

func powerFunctions() []expr.Function {
	return []expr.Function{
		constant("e", "Euler's number.", math.E),
		unary("sqrt", "The square root; NaN below 0.", math.Sqrt),
		unary("cbrt", "The cube root.", math.Cbrt),
		unary("exp", "e to the power x.", exp),
		unary("expm1", "exp(x) - 1, accurate near 0.", math.Expm1),
		binary("pow", "x, y", "x to the power y.", pow, "power"),
		binary("hypot", "x, y", "The square root of x*x + y*y.", hypot),
		declare("ln", "x", 1, 1, "The natural logarithm; NULL unless x is positive.", logarithm(log, 0)),
		declare("log", "[base, ]x", 1, 2, "The logarithm to a base, by default e; NULL unless both are positive.", bindLog),
		declare("log10", "x", 1, 1, "The logarithm to base 10; NULL unless x is positive.", logarithm(log10, 0)),
		declare("log2", "x", 1, 1, "The logarithm to base 2; NULL unless x is positive.", logarithm(func(x float64) float64 { return log(x) / math.Ln2 }, 0)),
		declare("log1p", "x", 1, 1, "ln(1 + x), accurate near 0; NULL unless x is above -1.", logarithm(math.Log1p, -1)),
	}
}

func trigonometricFunctions() []expr.Function {
	return []expr.Function{
		constant("pi", "The ratio of a circle's circumference to its diameter.", math.Pi),
		unary("degrees", "Radians as degrees.", func(x float64) float64 { return x * (180 / math.Pi) }),
		unary("radians", "Degrees as radians.", func(x float64) float64 { return x * (math.Pi / 180) }),
		unary("sin", "The sine of an angle in radians.", sin),
		unary("cos", "The cosine of an angle in radians.", cos),
		unary("tan", "The tangent of an angle in radians.", tan),
		unary("cot", "1 / tan(x).", func(x float64) float64 { return 1 / tan(x) }),
		unary("sec", "1 / cos(x).", func(x float64) float64 { return 1 / cos(x) }),
		unary("csc", "1 / sin(x).", func(x float64) float64 { return 1 / sin(x) }),
		unary("asin", "The inverse sine, in radians.", asin),
		unary("acos", "The inverse cosine, in radians.", acos),
		unary("atan", "The inverse tangent, in radians.", atan),
		// Adding 0 makes -0 positive.
		binary("atan2", "y, x", "The angle of the point (x, y), in radians.", func(y, x float64) float64 { return atan2(y+0, x+0) }),
		unary("sinh", "The hyperbolic sine.", sinh),
		unary("cosh", "The hyperbolic cosine.", cosh),
		unary("tanh", "The hyperbolic tangent.", tanh),
		unary("asinh", "The inverse hyperbolic sine.", asinh),
		unary("acosh", "The inverse hyperbolic cosine.", acosh),
		unary("atanh", "The inverse hyperbolic tangent.", func(x float64) float64 { return 0.5 * (math.Log1p(x) - math.Log1p(-x)) }),
	}
}

func bindSign(b *expr.Binding) (*expr.Expr, error) {
	if err := coerce.Arg(b, 0, vec.Float64, vec.YearMonth, vec.DayTime); err != nil {
		return nil, err
	}
	if b.Args[0].Type.IsInterval() {
		return b.TotalCall(double(), kernel.Map1(double(), func(v int64) float64 { return float64(min(max(v, -1), 1)) })), nil
	}
	return b.TotalCall(double(), kernel.Map1(double(), func(x float64) float64 {
		if x == 0 || math.IsNaN(x) {
			return x
		}
		return math.Copysign(1, x)
	})), nil
}

func random(draw func() float64) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		call := b.TotalCall(double(), func(_ context.Context, _ []*vec.Column, rows int) (*vec.Column, error) {
			out := make([]float64, rows)
			for row := range out {
				out[row] = draw()
			}
			return vec.New(double(), out, nil), nil
		})
		call.Volatile = true
		return call, nil
	}
}
