package vec

import (
	"cmp"
	"encoding/binary"
	"math/big"
	"math/bits"
	"strconv"
)

// Int128 is the unscaled value of a wide decimal, laid out as in Arrow.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Widen returns v as an Int128.
func Widen(v int64) Int128 { return Int128{uint64(v), v >> 63} }

// Int128FromBig returns v, and whether its magnitude fits 127 bits.
func Int128FromBig(v *big.Int) (Int128, bool) {
	if v.BitLen() > 127 {
		return Int128{}, false
	}
	var magnitude [16]byte
	v.FillBytes(magnitude[:])
	out := Int128{binary.BigEndian.Uint64(magnitude[8:]), int64(binary.BigEndian.Uint64(magnitude[:]))}
	if v.Sign() < 0 {
		out = out.Neg()
	}
	return out, true
}

// Int64 returns v, and whether it fits.
func (v Int128) Int64() (int64, bool) { return int64(v.Lo), v.Hi == int64(v.Lo)>>63 }

// Neg returns -v.
func (v Int128) Neg() Int128 {
	lo, borrow := bits.Sub64(0, v.Lo, 0)
	return Int128{lo, -v.Hi - int64(borrow)}
}

// Compare returns -1, 0 or 1.
func (v Int128) Compare(other Int128) int {
	if v.Hi != other.Hi {
		return cmp.Compare(v.Hi, other.Hi)
	}
	return cmp.Compare(v.Lo, other.Lo)
}

// Big returns v as a new big.Int.
func (v Int128) Big() *big.Int {
	out := big.NewInt(v.Hi)
	return out.Add(out.Lsh(out, 64), new(big.Int).SetUint64(v.Lo))
}

// AppendDecimal appends v / 10^scale in plain notation, with exactly scale digits after the point.
func (v Int128) AppendDecimal(dst []byte, scale int) []byte {
	if v.Hi < 0 {
		dst, v = append(dst, '-'), v.Neg()
	}
	var buffer [40]byte
	digits := buffer[:0]
	if v.Hi == 0 {
		digits = strconv.AppendUint(digits, v.Lo, 10)
	} else {
		high, low := bits.Div64(uint64(v.Hi), v.Lo, 1e19)
		digits = strconv.AppendUint(digits, high, 10)
		digits = digits[:len(digits)+19]
		for i := range 19 {
			digits[len(digits)-1-i] = '0' + byte(low%10)
			low /= 10
		}
	}
	whole := max(len(digits)-scale, 0)
	if dst = append(dst, digits[:whole]...); whole == 0 {
		dst = append(dst, '0')
	}
	if scale > 0 {
		dst = append(dst, '.')
		for range scale - len(digits) {
			dst = append(dst, '0')
		}
	}
	return append(dst, digits[whole:]...)
}

// Interval is a value of the Calendar kind.
type Interval struct {
	Months, Days int32
	Micros       int64
}
