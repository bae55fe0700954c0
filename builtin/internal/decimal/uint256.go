package decimal

import (
	"math/bits"

	"github.com/weft/weft/host/vec"
)

// uint256 holds intermediate magnitudes, with the least significant word first.
type uint256 [4]uint64

// powers holds every power of ten that fits.
var powers = func() (table [78]uint256) {
	table[0][0] = 1
	for i := 1; i < len(table); i++ {
		table[i], _ = table[i-1].mul(uint256{10})
	}
	return table
}()

func magnitude(v vec.Int128) uint256 {
	v = Abs(v)
	return uint256{v.Lo, uint64(v.Hi)}
}

// signed returns x with a sign, and whether it has at most 38 digits.
func (x uint256) signed(negative bool) (vec.Int128, bool) {
	v := vec.Int128{Lo: x[0], Hi: int64(x[1])}
	if negative {
		v = v.Neg()
	}
	return v, x.less(powers[vec.MaxPrecision])
}

func (x uint256) words() int {
	n := len(x)
	for n > 0 && x[n-1] == 0 {
		n--
	}
	return n
}

func (x uint256) less(y uint256) bool {
	var borrow uint64
	for i := range x {
		_, borrow = bits.Sub64(x[i], y[i], borrow)
	}
	return borrow != 0
}

func (x uint256) add(y uint256) uint256 {
	var carry uint64
	for i := range x {
		x[i], carry = bits.Add64(x[i], y[i], carry)
	}
	return x
}

func (x uint256) sub(y uint256) uint256 {
	var borrow uint64
	for i := range x {
		x[i], borrow = bits.Sub64(x[i], y[i], borrow)
	}
	return x
}

// mul returns x * y, and whether it fits.
func (x uint256) mul(y uint256) (uint256, bool) {
	var out [8]uint64
	n := y.words()
	for i := range x.words() {
		var carry uint64
		for j := range n {
			hi, lo := bits.Mul64(x[i], y[j])
			lo, first := bits.Add64(lo, carry, 0)
			lo, second := bits.Add64(lo, out[i+j], 0)
			out[i+j], carry = lo, hi+first+second
		}
		out[i+n] = carry
	}
	return uint256(out[:4]), out[4]|out[5]|out[6]|out[7] == 0
}

func (x uint256) divRound(y uint256, negative bool, mode Rounding) uint256 {
	quotient, rest := x.divMod(y)
	if other := y.sub(rest); rest != (uint256{}) && mode.goesAway(negative, quotient[0]&1 != 0, other.less(rest), other == rest) {
		return quotient.add(uint256{1})
	}
	return quotient
}

// divMod is long division in base 2^64 (Knuth's algorithm D).
func (x uint256) divMod(y uint256) (quotient, rest uint256) {
	m, n := x.words(), y.words()
	if n == 1 {
		for i := m - 1; i >= 0; i-- {
			quotient[i], rest[0] = bits.Div64(rest[0], x[i], y[0])
		}
		return quotient, rest
	}
	shift := bits.LeadingZeros64(y[n-1])
	u, v := x.shifted(shift), y.shifted(shift)
	for j := m - n; j >= 0; j-- {
		digit := ^uint64(0)
		if u[j+n] < v[n-1] {
			digit, _ = bits.Div64(u[j+n], u[j+n-1], v[n-1])
		}
		quotient[j] = subtractMultiple(u[j:j+n+1], v[:n+1], digit)
	}
	for i := range n {
		rest[i] = u[i]>>shift | u[i+1]<<(64-shift)
	}
	return quotient, rest
}

func (x uint256) shifted(shift int) (out [5]uint64) {
	for i, word := range x {
		out[i] |= word << shift
		out[i+1] = word >> (64 - shift)
	}
	return out
}

// subtractMultiple takes digit * v from u, lowering the digit, which may be a little high, until u is not negative.
func subtractMultiple(u, v []uint64, digit uint64) uint64 {
	var carry, borrow uint64
	for i := range u {
		hi, lo := bits.Mul64(v[i], digit)
		lo, over := bits.Add64(lo, carry, 0)
		u[i], borrow = bits.Sub64(u[i], lo, borrow)
		carry = hi + over
	}
	for ; borrow != 0; digit-- {
		carry = 0
		for i := range u {
			u[i], carry = bits.Add64(u[i], v[i], carry)
		}
		borrow -= carry
	}
	return digit
}
