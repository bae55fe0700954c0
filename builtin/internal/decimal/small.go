package decimal

import (
	"math/bits"

	"github.com/weft/weft/host/vec"
)

// The short ways for values that fit 64 bits, as most do.

// Shrinker returns a loop that does Convert for many values of one scale, and reports whether all were small and fit.
// It returns nil unless t has the same scale, or one up to 18 digits smaller.
func Shrinker(scale int, t vec.Type) func(out, values []vec.Int128) bool {
	if dropped := scale - t.Scale; dropped < 0 || dropped > vec.MaxNarrowPrecision {
		return nil
	}
	divisor, limit := uint64(Pow10Int64(scale-t.Scale)), uint64(Pow10Int64(min(t.Precision, vec.MaxNarrowPrecision)))
	return func(out, values []vec.Int128) bool {
		for i, v := range values {
			small, ok := v.Int64()
			rounded := (abs(small) + divisor/2) / divisor
			if !ok || rounded >= limit {
				return false
			}
			out[i] = vec.Widen(int64(rounded) ^ v.Hi - v.Hi)
		}
		return true
	}
}

func abs(v int64) uint64 { return uint64(v ^ v>>63 - v>>63) }

// smallQuotient returns a * 10^shift / b, rounded half up. The shift is 0 to 18.
func smallQuotient(a, b int64, shift int) vec.Int128 {
	hi, lo := bits.Mul64(abs(a), uint64(Pow10Int64(shift)))
	divisor := abs(b)
	lo, carry := bits.Add64(lo, divisor/2, 0)
	hi += carry
	lo, _ = bits.Div64(hi%divisor, lo, divisor)
	quotient := vec.Int128{Lo: lo, Hi: int64(hi / divisor)}
	if a^b < 0 {
		return quotient.Neg()
	}
	return quotient
}
