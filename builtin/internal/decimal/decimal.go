// Package decimal computes exactly with decimals of up to 38 digits, without allocating, and holds Spark's rules for
// their result types. A value is an unscaled vec.Int128. A false result means that it does not fit.
package decimal

import (
	"math/bits"

	"github.com/weft/weft/host/vec"
)

// Rounding says where a value between two results goes.
type Rounding uint8

// The ways to round.
const (
	HalfUp   Rounding = iota // to the nearer, and a tie away from zero
	HalfEven                 // to the nearer, and a tie to the even one
	Down                     // toward zero
	Floor
	Ceiling
)

// Pow10 returns 10^n, for n from 0 to 38.
func Pow10(n int) vec.Int128 { return vec.Int128{Lo: powers[n][0], Hi: int64(powers[n][1])} }

// Pow10Int64 returns 10^n, for n from 0 to 18.
func Pow10Int64(n int) int64 { return int64(powers[n][0]) }

// Abs returns v without its sign.
func Abs(v vec.Int128) vec.Int128 {
	if v.Hi < 0 {
		return v.Neg()
	}
	return v
}

// Fits reports whether v has at most precision digits.
func Fits(v vec.Int128, precision int) bool {
	v, limit := Abs(v), &powers[precision]
	return uint64(v.Hi) < limit[1] || (uint64(v.Hi) == limit[1] && v.Lo < limit[0])
}

// Digits returns the number of digits in v, which is 1 for zero.
func Digits(v vec.Int128) int {
	digits := 1
	for !Fits(v, digits) && digits <= vec.MaxPrecision {
		digits++
	}
	return digits
}

// Plus returns a + b, two values of one scale, and whether it fits 128 bits.
func Plus(a, b vec.Int128) (vec.Int128, bool) {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	hi := a.Hi + b.Hi + int64(carry)
	return vec.Int128{Lo: lo, Hi: hi}, (a.Hi^hi)&(b.Hi^hi) >= 0
}

// Mul64 returns the whole product of a and b.
func Mul64(a, b int64) vec.Int128 {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return vec.Int128{Lo: lo, Hi: int64(hi) - (a>>63)&b - (b>>63)&a}
}

// Rescale returns v, which has the scale from, at the scale to, and whether that has at most 38 digits. Either scale
// may be negative.
func Rescale(v vec.Int128, from, to int, mode Rounding) (vec.Int128, bool) {
	if small, ok := v.Int64(); ok && to >= from && to-from <= vec.MaxNarrowPrecision {
		return Mul64(small, Pow10Int64(to-from)), true
	} else if ok && to < from && from-to <= vec.MaxNarrowPrecision {
		return vec.Widen(Div64(small, Pow10Int64(from-to), mode)), true
	}
	return rescale(magnitude(v), v.Hi < 0, to-from, mode)
}

// Convert returns v, which has the given scale, as a value of type t, rounding half up.
func Convert(v vec.Int128, scale int, t vec.Type) (vec.Int128, bool) {
	v, ok := Rescale(v, scale, t.Scale, HalfUp)
	return v, ok && Fits(v, t.Precision)
}

// Div64 returns a / b rounded. The divisor must be positive.
func Div64(a, b int64, mode Rounding) int64 {
	quotient, rest := a/b, a%b
	step := int64(1)
	if rest < 0 {
		rest, step = -rest, -1
	}
	if rest != 0 && mode.goesAway(a < 0, quotient&1 != 0, rest > b-rest, rest == b-rest) {
		quotient += step
	}
	return quotient
}

// goesAway reports whether an inexact quotient is rounded away from zero.
func (mode Rounding) goesAway(negative, odd, pastHalf, atHalf bool) bool {
	switch mode {
	case HalfUp:
		return pastHalf || atHalf
	case HalfEven:
		return pastHalf || (atHalf && odd)
	case Floor:
		return negative
	case Ceiling:
		return !negative
	}
	return false
}

// Add returns a + b, of the given scales, as a value of type t.
func Add(a vec.Int128, aScale int, b vec.Int128, bScale int, t vec.Type) (vec.Int128, bool) {
	if aScale == t.Scale && bScale == t.Scale {
		sum, ok := Plus(a, b)
		return sum, ok && Fits(sum, t.Precision)
	}
	x, y, scale := aligned(a, aScale, b, bScale)
	switch {
	case (a.Hi < 0) == (b.Hi < 0):
		return finish(x.add(y), a.Hi < 0, scale, t)
	case x.less(y):
		return finish(y.sub(x), b.Hi < 0, scale, t)
	}
	return finish(x.sub(y), a.Hi < 0, scale, t)
}

// Mul returns a * b, of the given scales, as a value of type t.
func Mul(a vec.Int128, aScale int, b vec.Int128, bScale int, t vec.Type) (vec.Int128, bool) {
	x, xSmall := a.Int64()
	y, ySmall := b.Int64()
	if xSmall && ySmall {
		if aScale+bScale == t.Scale {
			product := Mul64(x, y)
			return product, Fits(product, t.Precision)
		}
		return Convert(Mul64(x, y), aScale+bScale, t)
	}
	product, _ := magnitude(a).mul(magnitude(b))
	return finish(product, a.Hi^b.Hi < 0, aScale+bScale, t)
}

// Div returns a / b, of the given scales, as a value of type t, rounding half up. The divisor must not be zero.
func Div(a vec.Int128, aScale int, b vec.Int128, bScale int, t vec.Type) (vec.Int128, bool) {
	x, xSmall := a.Int64()
	y, ySmall := b.Int64()
	if shift := t.Scale - aScale + bScale; xSmall && ySmall && shift >= 0 && shift <= vec.MaxNarrowPrecision {
		quotient := smallQuotient(x, y, shift)
		return quotient, Fits(quotient, t.Precision)
	}
	return Quotient(a, aScale, b, bScale, t, HalfUp)
}

// Quotient is Div with a choice of rounding.
func Quotient(a vec.Int128, aScale int, b vec.Int128, bScale int, t vec.Type, mode Rounding) (vec.Int128, bool) {
	x, y, ok := magnitude(a), magnitude(b), true
	if shift := t.Scale - aScale + bScale; shift >= 0 {
		x, ok = x.mul(powers[shift])
	} else {
		y, _ = y.mul(powers[-shift])
	}
	negative := a.Hi^b.Hi < 0
	out, fits := x.divRound(y, negative, mode).signed(negative)
	return out, ok && fits && Fits(out, t.Precision)
}

// Rem returns a % b, of the given scales, as a value of type t. It has a's sign. The divisor must not be zero.
func Rem(a vec.Int128, aScale int, b vec.Int128, bScale int, t vec.Type) (vec.Int128, bool) {
	x, y, scale := aligned(a, aScale, b, bScale)
	_, rest := x.divMod(y)
	return finish(rest, a.Hi < 0, scale, t)
}

// Compare orders two values of the given scales.
func Compare(a vec.Int128, aScale int, b vec.Int128, bScale int) int {
	x, y, _ := aligned(a, aScale, b, bScale)
	switch {
	case a.Hi^b.Hi < 0:
		return a.Compare(b)
	case x == y:
		return 0
	case x.less(y) == (a.Hi < 0):
		return 1
	}
	return -1
}

func aligned(a vec.Int128, aScale int, b vec.Int128, bScale int) (x, y uint256, scale int) {
	x, y = magnitude(a), magnitude(b)
	if aScale < bScale {
		x, _ = x.mul(powers[bScale-aScale])
	} else if bScale < aScale {
		y, _ = y.mul(powers[aScale-bScale])
	}
	return x, y, max(aScale, bScale)
}

func finish(x uint256, negative bool, scale int, t vec.Type) (vec.Int128, bool) {
	out, ok := rescale(x, negative, t.Scale-scale, HalfUp)
	return out, ok && Fits(out, t.Precision)
}

// rescale multiplies by 10^shift. Past the table of powers, the greatest of them gives the same outcome.
func rescale(x uint256, negative bool, shift int, mode Rounding) (vec.Int128, bool) {
	ok := true
	if shift > 0 {
		x, ok = x.mul(powers[min(shift, len(powers)-1)])
	} else if shift < 0 {
		x = x.divRound(powers[min(-shift, len(powers)-1)], negative, mode)
	}
	out, fits := x.signed(negative)
	return out, ok && fits
}
