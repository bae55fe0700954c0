package operators

import (
	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

type decimalOp func(a vec.Int128, aScale int, b vec.Int128, bScale int, t vec.Type) (vec.Int128, bool)

func (a arithmetic) decimals() *expr.Expr {
	left, right := a.types()
	switch a.op {
	case plus, minus:
		return a.decimalSum(decimal.AddType(left, right))
	case times:
		return a.decimalProduct(decimal.MulType(left, right))
	case over:
		t := decimal.DivType(left, right)
		return a.call(t, t.Precision == vec.MaxPrecision || a.mayDivideByZero(), a.decimalKernel(t, decimal.Div))
	case integral:
		t := vec.Int64.Type()
		return a.call(t, true, a.decimalKernel(t, wholeQuotient))
	case pmod:
		t := decimal.RemType(left, right)
		return a.call(t, true, a.decimalKernel(t, positiveRemainder))
	}
	t := decimal.RemType(left, right)
	return a.call(t, a.mayDivideByZero(), a.decimalKernel(t, decimal.Rem))
}

func (a arithmetic) decimalKernel(t vec.Type, compute decimalOp) expr.Kernel {
	left, right := a.types()
	divides := a.op.divides()
	return kernel.Try2(t, func(x, y vec.Int128) (vec.Int128, error) {
		if divides && y == (vec.Int128{}) {
			return y, a.failure(errDivideByZero)
		}
		result, ok := compute(x, left.Scale, y, right.Scale, t)
		if !ok {
			return result, a.overflow(t, x, y)
		}
		return result, nil
	})
}

// A result type of fewer than 38 digits was not cut, and so holds every result.
func (a arithmetic) decimalSum(t vec.Type) *expr.Expr {
	left, right := a.types()
	sign, compute := int64(1), decimal.Add
	if a.op == minus {
		sign, compute = -1, difference
	}
	careful, mayFail := a.decimalKernel(t, compute), t.Precision == vec.MaxPrecision
	if t.Scale < max(left.Scale, right.Scale) || t.Scale-min(left.Scale, right.Scale) > vec.MaxNarrowPrecision {
		return a.call(t, mayFail, careful)
	}
	x, y := decimal.Pow10Int64(t.Scale-left.Scale), sign*decimal.Pow10Int64(t.Scale-right.Scale)
	if left.IsWide() || right.IsWide() {
		return a.call(t, mayFail, kernel.Zip(t, addSmall(x, y), careful))
	}
	if t.IsWide() {
		return a.TotalCall(t, kernel.Zip(t, addScaledWidening(x, y), nil))
	}
	return a.TotalCall(t, kernel.Zip(t, addScaled(x, y), nil))
}

func (a arithmetic) decimalProduct(t vec.Type) *expr.Expr {
	left, right := a.types()
	switch {
	case !t.IsWide():
		return a.TotalCall(t, kernel.Zip(t, multiply[int64], nil))
	case !left.IsWide() && !right.IsWide():
		return a.TotalCall(t, kernel.Zip(t, multiplyWidening, nil))
	}
	careful, mayFail := a.decimalKernel(t, decimal.Mul), t.Precision == vec.MaxPrecision
	switch {
	case t.Scale != left.Scale+right.Scale:
		return a.call(t, true, careful)
	case !right.IsWide():
		return a.call(t, mayFail, kernel.Zip(t, multiplySmallByNarrow, careful))
	case !left.IsWide():
		return a.call(t, mayFail, kernel.Zip(t, multiplyNarrowBySmall, careful))
	}
	return a.call(t, mayFail, kernel.Zip(t, multiplySmall, careful))
}

func difference(a vec.Int128, aScale int, b vec.Int128, bScale int, t vec.Type) (vec.Int128, bool) {
	return decimal.Add(a, aScale, b.Neg(), bScale, t)
}

// wholeQuotient is later cut to 64 bits: Spark wraps it in both modes.
func wholeQuotient(a vec.Int128, aScale int, b vec.Int128, bScale int, _ vec.Type) (vec.Int128, bool) {
	return decimal.Quotient(a, aScale, b, bScale, vec.DecimalOf(vec.MaxPrecision, 0), decimal.Down)
}

func positiveRemainder(a vec.Int128, aScale int, b vec.Int128, bScale int, t vec.Type) (vec.Int128, bool) {
	rest, ok := decimal.Rem(a, aScale, b, bScale, t)
	if !ok || rest.Hi >= 0 || b.Hi < 0 {
		return rest, ok
	}
	return decimal.Add(rest, t.Scale, b, bScale, t)
}
