package textual

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"

	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/host/vec"
)

// ParseDecimal reads a number, which may have an exponent, as a value of type t, rounding half up. It is false for a
// number that does not fit, too.
func ParseDecimal(s string, t vec.Type) (vec.Int128, bool) {
	s, negative := cutSign(trim(s))
	whole, fraction := s[:leadingDigits(s)], ""
	if s = s[len(whole):]; s != "" && s[0] == '.' {
		fraction = s[1 : 1+leadingDigits(s[1:])]
		s = s[1+len(fraction):]
	}
	exponent, ok := parseExponent(s)
	if !ok || len(whole)+len(fraction) == 0 || exponent-len(fraction) >= vec.MaxPrecision {
		return vec.Int128{}, false
	}
	value, ok := leadingValue(whole, fraction, len(whole)+exponent+t.Scale)
	if negative {
		value = value.Neg()
	}
	return value, ok && decimal.Fits(value, t.Precision)
}

func parseExponent(s string) (int, bool) {
	if s == "" {
		return 0, true
	}
	digits, negative := cutSign(s[1:])
	exponent, ok := signedDigits(digits, negative)
	return int(exponent), ok && digits != "" && s[0]|0x20 == 'e' && exponent > math.MinInt32 && exponent <= math.MaxInt32
}

// leadingValue returns the first keep digits of whole and fraction, filled with zeros and rounded by the next digit.
func leadingValue(whole, fraction string, keep int) (value vec.Int128, ok bool) {
	count, significant := len(whole)+len(fraction), 0
	for i := range min(count, keep+1) {
		var digit uint64
		if i < len(whole) {
			digit = uint64(whole[i] - '0')
		} else {
			digit = uint64(fraction[i-len(whole)] - '0')
		}
		if i == keep {
			return decimal.Plus(value, vec.Int128{Lo: digit / 5})
		}
		if significant > 0 || digit != 0 {
			if significant++; significant > vec.MaxPrecision {
				return value, false
			}
		}
		hi, lo := bits.Mul64(value.Lo, 10)
		lo, carry := bits.Add64(lo, digit, 0)
		value = vec.Int128{Lo: lo, Hi: value.Hi*10 + int64(hi+carry)}
	}
	if keep > count {
		return decimal.Rescale(value, count, keep, decimal.Down)
	}
	return value, true
}

// AppendScientific writes a decimal as Java's toString does, which is how a cast does it in legacy mode: plainly, but
// with an exponent if it is below a millionth. The plain form is vec.Int128's AppendDecimal.
func AppendScientific(dst []byte, v vec.Int128, scale int) []byte {
	if scale <= 6 {
		return v.AppendDecimal(dst, scale)
	}
	var buffer [48]byte
	digits := len(bytes.TrimPrefix(v.AppendDecimal(buffer[:0], 0), []byte("-")))
	exponent := digits - 1 - scale
	if exponent >= -6 {
		return v.AppendDecimal(dst, scale)
	}
	return strconv.AppendInt(append(v.AppendDecimal(dst, digits-1), 'E'), int64(exponent), 10)
}
