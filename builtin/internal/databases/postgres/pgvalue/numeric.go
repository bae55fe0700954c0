package pgvalue

import (
	"encoding/binary"
	"math/bits"

	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/host/vec"
)

const (
	signPlus          = 0x0000
	signMinus         = 0x4000
	signNaN           = 0xC000
	signPlusInfinity  = 0xD000
	signMinusInfinity = 0xF000

	// A numeric is made of groups of four decimal digits.
	groupDigits = 4
	groupBase   = 10000
)

// numeric is the sum of group i times 10000^(weight-i).
type numeric struct {
	weight, scale int
	sign          uint16
	groups        []byte
}

func (n *numeric) parse(value []byte) bool {
	if len(value) < 8 || len(value) != 8+2*int(u16(value)) {
		return false
	}
	n.weight, n.sign, n.scale, n.groups = int(int16(u16(value[2:]))), u16(value[4:]), int(u16(value[6:])), value[8:]
	return true
}

func (n *numeric) group(i int) uint64 {
	if i < 0 || 2*i >= len(n.groups) {
		return 0
	}
	return uint64(u16(n.groups[2*i:]))
}

func (n *numeric) appendText(dst []byte) []byte {
	switch n.sign {
	case signNaN:
		return append(dst, "NaN"...)
	case signPlusInfinity:
		return append(dst, "Infinity"...)
	case signMinusInfinity:
		return append(dst, "-Infinity"...)
	case signMinus:
		dst = append(dst, '-')
	}
	start := len(dst)
	for i := 0; i <= n.weight; i++ {
		dst = appendGroup(dst, n.group(i))
	}
	whole := dst[start:]
	for len(whole) > 0 && whole[0] == '0' {
		whole = whole[1:]
	}
	if dst = append(dst[:start], whole...); len(whole) == 0 {
		dst = append(dst, '0')
	}
	if n.scale == 0 {
		return dst
	}
	dst = append(dst, '.')
	end := len(dst) + n.scale
	for i := n.weight + 1; len(dst) < end; i++ {
		dst = appendGroup(dst, n.group(i))
	}
	return dst[:end]
}

func appendGroup(dst []byte, g uint64) []byte {
	return append(dst, '0'+byte(g/1000), '0'+byte(g/100%10), '0'+byte(g/10%10), '0'+byte(g%10))
}

// unscaled returns the number times 10^scale, if that is whole and has at most 38 digits.
func (n *numeric) unscaled(scale int) (v vec.Int128, ok bool) {
	if n.sign != signPlus && n.sign != signMinus {
		return v, false
	}
	// exponent is the power of ten, in the result, of the last digit taken.
	exponent, ok := groupDigits*(n.weight+1)+scale, true
	for i := 0; ok && 2*i < len(n.groups); i++ {
		if exponent >= groupDigits {
			v, ok = multiplyAdd(v, groupBase, n.group(i))
			exponent -= groupDigits
		} else if exponent > 0 {
			kept, dropped := uint64(decimal.Pow10Int64(exponent)), uint32(decimal.Pow10Int64(groupDigits-exponent))
			group := uint32(n.group(i))
			v, ok = multiplyAdd(v, kept, uint64(group/dropped))
			exponent, ok = 0, ok && group%dropped == 0
		} else {
			ok = n.group(i) == 0
		}
	}
	for ; ok && exponent > 0; exponent -= vec.MaxNarrowPrecision {
		v, ok = multiplyAdd(v, uint64(decimal.Pow10Int64(min(exponent, vec.MaxNarrowPrecision))), 0)
	}
	if n.sign == signMinus {
		v = v.Neg()
	}
	return v, ok
}

// multiplyAdd returns v*factor + add for a v that is not negative, and whether that fits.
func multiplyAdd(v vec.Int128, factor, add uint64) (vec.Int128, bool) {
	carried, lo := bits.Mul64(v.Lo, factor)
	over, hi := bits.Mul64(uint64(v.Hi), factor)
	lo, carry := bits.Add64(lo, add, 0)
	hi, carry = bits.Add64(hi, carried, carry)
	return vec.Int128{Lo: lo, Hi: int64(hi)}, over|carry|hi>>63 == 0
}

func decodeNumericText(to *vec.Builder, value []byte) error {
	var n numeric
	if !n.parse(value) {
		return errMalformed
	}
	var room [128]byte
	to.AppendBytes(n.appendText(room[:0]))
	return nil
}

func decimalDecoder(t vec.Type) Decoder {
	wide := t.IsWide()
	return func(to *vec.Builder, value []byte) error {
		var n numeric
		if !n.parse(value) {
			return errMalformed
		}
		v, ok := n.unscaled(t.Scale)
		switch {
		case !ok || !decimal.Fits(v, t.Precision):
			return unfit(string(n.appendText(nil)), t)
		case wide:
			vec.Append(to, v)
		default:
			vec.Append(to, int64(v.Lo))
		}
		return nil
	}
}

func integerDecoder(t vec.Type) Decoder {
	unused := 64 - 8*t.Width()
	return func(to *vec.Builder, value []byte) error {
		var n numeric
		if !n.parse(value) {
			return errMalformed
		}
		wide, whole := n.unscaled(0)
		v, fits := wide.Int64()
		switch {
		case !whole || !fits || v<<unused>>unused != v:
			return unfit(string(n.appendText(nil)), t)
		case t.Kind == vec.Int8:
			vec.Append(to, int8(v))
		case t.Kind == vec.Int16:
			vec.Append(to, int16(v))
		case t.Kind == vec.Int32:
			vec.Append(to, int32(v))
		default:
			vec.Append(to, v)
		}
		return nil
	}
}

// appendNumeric writes the binary form of v / 10^scale.
func appendNumeric(dst []byte, v vec.Int128, scale int) []byte {
	sign := uint16(signPlus)
	if v.Hi < 0 {
		v, sign = v.Neg(), signMinus
	}
	// The last group holds the digits after the last whole group of the fraction, and then zeros.
	padding := -scale & (groupDigits - 1)
	factor := uint64(decimal.Pow10Int64(padding))
	var groups [12]uint16
	first := len(groups)
	for hi, lo, divisor := uint64(v.Hi), v.Lo, groupBase/factor; hi|lo != 0; factor, divisor = 1, groupBase {
		var rest uint64
		lo, rest = bits.Div64(hi%divisor, lo, divisor)
		hi /= divisor
		first--
		groups[first] = uint16(rest * factor)
	}
	count := len(groups) - first
	for _, word := range [...]uint16{uint16(count), uint16(count - 1 - (scale+padding)/groupDigits), sign, uint16(scale)} {
		dst = binary.BigEndian.AppendUint16(dst, word)
	}
	for _, group := range groups[first:] {
		dst = binary.BigEndian.AppendUint16(dst, group)
	}
	return dst
}
