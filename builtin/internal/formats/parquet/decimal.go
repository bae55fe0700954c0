package parquet

import (
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/weft/weft/host/vec"
)

func (c *converter) decimal(v values, valid vec.Bitmap) (*vec.Column, error) {
	t := c.stored
	if !c.isByteArray() {
		return narrowDecimals(t, v.int64s(), valid)
	}
	if v.width > 0 && v.width <= 8 {
		return narrowDecimals(t, shortIntegers(v), valid)
	}
	wide := vec.Unset[vec.Int128](v.len())
	for i := range wide {
		var fits bool
		if wide[i], fits = fromBigEndian(v.at(i)); !fits {
			return nil, fmt.Errorf("a value has more digits than its type %s allows", t)
		}
	}
	return wideDecimals(t, wide, valid)
}

// shortIntegers reads big-endian numbers of one width, of at most 8 bytes.
func shortIntegers(v values) []int64 {
	out, spare := vec.Unset[int64](v.len()), uint(64-8*v.width)&63
	for i := range out {
		if rest := v.data[i*v.width:]; len(rest) >= 8 {
			out[i] = int64(binary.BigEndian.Uint64(rest)) >> spare
		} else {
			value, _ := fromBigEndian(rest[:v.width])
			out[i] = int64(value.Lo)
		}
	}
	return out
}

func tooManyDigits(t vec.Type, value vec.Int128) error {
	return fmt.Errorf("the value %s has more digits than its type %s allows", value.AppendDecimal(nil, t.Scale), t)
}

func narrowDecimals(t vec.Type, unscaled []int64, valid vec.Bitmap) (*vec.Column, error) {
	if t.IsWide() {
		return wideDecimals(t, mapped(unscaled, vec.Widen), valid)
	}
	greatest := powerOfTen(t.Precision).Lo - 1
	for _, value := range unscaled {
		if uint64(value)+greatest > 2*greatest {
			return nil, tooManyDigits(t, vec.Widen(value))
		}
	}
	return vec.New(t, unscaled, valid), nil
}

func wideDecimals(t vec.Type, unscaled []vec.Int128, valid vec.Bitmap) (*vec.Column, error) {
	above := powerOfTen(t.Precision)
	below := above.Neg()
	for _, value := range unscaled {
		if value.Compare(above) >= 0 || value.Compare(below) <= 0 {
			return nil, tooManyDigits(t, value)
		}
	}
	if t.IsWide() {
		return vec.New(t, unscaled, valid), nil
	}
	return vec.New(t, mapped(unscaled, func(value vec.Int128) int64 { return int64(value.Lo) }), valid), nil
}

// times multiplies, wrapping at 128 bits.
func times(a, b vec.Int128) vec.Int128 {
	hi, lo := bits.Mul64(a.Lo, b.Lo)
	return vec.Int128{Lo: lo, Hi: int64(hi) + a.Hi*int64(b.Lo) + b.Hi*int64(a.Lo)}
}

func powerOfTen(exponent int) vec.Int128 {
	power := vec.Widen(1)
	for range exponent {
		power = times(power, vec.Widen(10))
	}
	return power
}

// fromBigEndian reads a two's complement number of any length, and reports whether it fits.
func fromBigEndian(value []byte) (vec.Int128, bool) {
	if len(value) == 0 {
		return vec.Int128{}, true
	}
	if high := len(value) - 8; high > 0 && high <= 8 {
		return vec.Int128{Lo: binary.BigEndian.Uint64(value[high:]), Hi: int64(binary.BigEndian.Uint64(value)) >> (64 - 8*high)}, true
	}
	sign := int64(int8(value[0])) >> 7
	for len(value) > 16 && value[0] == byte(sign) {
		value = value[1:]
	}
	if len(value) > 16 {
		return vec.Int128{}, false
	}
	var full [16]byte
	binary.BigEndian.PutUint64(full[:], uint64(sign))
	binary.BigEndian.PutUint64(full[8:], uint64(sign))
	copy(full[16-len(value):], value)
	out := vec.Int128{Lo: binary.BigEndian.Uint64(full[8:]), Hi: int64(binary.BigEndian.Uint64(full[:]))}
	return out, out.Hi>>63 == sign
}

func toBigEndian(unscaled []vec.Int128, width int) values {
	out := makeValues(width, len(unscaled))
	var full [16]byte
	for _, value := range unscaled {
		binary.BigEndian.PutUint64(full[:], uint64(value.Hi))
		binary.BigEndian.PutUint64(full[8:], value.Lo)
		out.data = append(out.data, full[16-width:]...)
	}
	return out
}

// decimalBytes returns the fewest bytes that hold a precision, which Iceberg requires.
func decimalBytes(precision int) int { return powerOfTen(precision).Big().BitLen()/8 + 1 }
