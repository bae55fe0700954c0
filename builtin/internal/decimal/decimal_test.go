package decimal_test

import (
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/host/vec"
)

type number struct {
	value vec.Int128
	t     vec.Type
}

func (n number) rat() *big.Rat {
	return new(big.Rat).SetFrac(n.value.Big(), decimal.Pow10(n.t.Scale).Big())
}

func draw(t *rapid.T) number {
	digits := rapid.StringMatching(`-?([0-9]{1,38}|[0-9]{30,38}|9{1,38}|[15]0{0,37})`).Draw(t, "digits")
	whole, _ := new(big.Int).SetString(digits, 10)
	value, _ := vec.Int128FromBig(whole)
	precision := rapid.IntRange(decimal.Digits(value), vec.MaxPrecision).Draw(t, "precision")
	return number{value, vec.DecimalOf(precision, rapid.IntRange(0, precision).Draw(t, "scale"))}
}

func TestArithmeticAgreesWithRationals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			checkArithmetic(t, draw(t), draw(t))
		}
	})
}

func checkArithmetic(t *rapid.T, a, b number) {
	check := func(name string, op func(vec.Int128, int, vec.Int128, int, vec.Type) (vec.Int128, bool), result vec.Type, exact *big.Rat) {
		// FloatString rounds half up.
		want, _ := new(big.Int).SetString(new(big.Rat).Mul(exact, new(big.Rat).SetInt(decimal.Pow10(result.Scale).Big())).FloatString(0), 10)
		fits := want.CmpAbs(decimal.Pow10(result.Precision).Big()) < 0
		if got, ok := op(a.value, a.t.Scale, b.value, b.t.Scale, result); ok != fits || (ok && got.Big().Cmp(want) != 0) {
			t.Fatalf("%s %s %s as %s: got %s, %t; want %s, %t", a.rat(), name, b.rat(), result, got.Big(), ok, want, fits)
		}
	}
	x, y := a.rat(), b.rat()
	check("+", decimal.Add, decimal.AddType(a.t, b.t), new(big.Rat).Add(x, y))
	check("*", decimal.Mul, decimal.MulType(a.t, b.t), new(big.Rat).Mul(x, y))
	if y.Sign() != 0 {
		quotient := new(big.Rat).Quo(x, y)
		check("/", decimal.Div, decimal.DivType(a.t, b.t), quotient)
		whole := new(big.Rat).SetInt(new(big.Int).Quo(quotient.Num(), quotient.Denom()))
		check("%", decimal.Rem, decimal.RemType(a.t, b.t), new(big.Rat).Sub(x, whole.Mul(whole, y)))
	}
	if got := decimal.Compare(a.value, a.t.Scale, b.value, b.t.Scale); got != x.Cmp(y) {
		t.Fatalf("comparing %s with %s gave %d", x, y, got)
	}
	if want, _ := x.Float64(); decimal.ToFloat64(a.value, a.t.Scale) != want {
		t.Fatalf("%s is not the double %g", x, want)
	}
}

func TestRounding(t *testing.T) {
	tenths := []int64{25, 35, -25, 21, -21, 20}
	for mode, want := range map[decimal.Rounding][]int64{
		decimal.HalfUp: {3, 4, -3, 2, -2, 2}, decimal.HalfEven: {2, 4, -2, 2, -2, 2}, decimal.Down: {2, 3, -2, 2, -2, 2},
		decimal.Floor: {2, 3, -3, 2, -3, 2}, decimal.Ceiling: {3, 4, -2, 3, -2, 2},
	} {
		for i, v := range tenths {
			for _, scale := range []int{1, 30} {
				scaled, _ := decimal.Rescale(vec.Widen(v), 1, scale, mode)
				if got, ok := decimal.Rescale(scaled, scale, 0, mode); !ok || got != vec.Widen(want[i]) {
					t.Errorf("mode %d, scale %d: %d tenths gave %s, want %d", mode, scale, v, got.Big(), want[i])
				}
			}
		}
	}
}
