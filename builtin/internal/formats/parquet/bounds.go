package parquet

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"unicode/utf8"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/host/vec"
)

// maxBoundBytes is where the bounds of strings are cut.
const maxBoundBytes = 128

// findBounds returns the least and greatest of the values, or nil if there are none or one is NaN.
func findBounds(l *outputLeaf, runs []values) (low, high []byte) {
	runs = slices.DeleteFunc(slices.Clone(runs), func(v values) bool { return v.len() == 0 })
	if len(runs) == 0 {
		return nil, nil
	}
	switch l.physical {
	case meta.Boolean:
		return integerBounds[uint8](runs)
	case meta.Int32:
		return integerBounds[int32](runs)
	case meta.Int64:
		return integerBounds[int64](runs)
	case meta.Float:
		return floatBounds[float32](runs)
	case meta.Double:
		return floatBounds[float64](runs)
	case meta.FixedLenByteArray:
		return byteBounds(runs, 0x80)
	}
	low, high = byteBounds(runs, 0)
	return truncate(low, high, l.t.Kind == vec.String)
}

func integerBounds[T uint8 | int32 | int64](runs []values) (low, high []byte) {
	least := cast[T](runs[0].data)[0]
	greatest := least
	for _, run := range runs {
		for _, value := range cast[T](run.data) {
			least, greatest = min(least, value), max(greatest, value)
		}
	}
	return cast[byte]([]T{least}), cast[byte]([]T{greatest})
}

func floatBounds[T float32 | float64](runs []values) (low, high []byte) {
	least, greatest := T(math.Inf(1)), T(math.Inf(-1))
	for _, run := range runs {
		for _, value := range cast[T](run.data) {
			if value >= least && value <= greatest {
				continue
			}
			if math.IsNaN(float64(value)) {
				return nil, nil
			}
			least, greatest = min(least, value), max(greatest, value)
		}
	}
	// The bounds must cover both zeros.
	if least == 0 {
		least = T(math.Copysign(0, -1))
	}
	if greatest == 0 {
		greatest = 0
	}
	return cast[byte]([]T{least}), cast[byte]([]T{greatest})
}

// byteBounds orders values by their bytes, with sign flipped in the first.
func byteBounds(runs []values, sign byte) (low, high []byte) {
	compare := func(a, b []byte) int {
		if len(a) > 0 && len(b) > 0 && a[0] != b[0] {
			return cmp.Compare(a[0]^sign, b[0]^sign)
		}
		return bytes.Compare(a, b)
	}
	low, high = runs[0].at(0), runs[0].at(0)
	for _, run := range runs {
		for i := range run.len() {
			if value := run.at(i); compare(value, high) > 0 {
				high = value
			} else if compare(value, low) < 0 {
				low = value
			}
		}
	}
	return append([]byte{}, low...), append([]byte{}, high...)
}

// truncate shortens bounds that are long, rounding the upper one up. Text stays valid.
func truncate(low, high []byte, text bool) (shortLow, shortHigh []byte) {
	prefix := func(bound []byte) []byte {
		end := maxBoundBytes
		for text && !utf8.RuneStart(bound[end]) {
			end--
		}
		return slices.Clone(bound[:end])
	}
	if len(low) > maxBoundBytes {
		low = prefix(low)
	}
	if len(high) <= maxBoundBytes {
		return low, high
	}
	for high = prefix(high); len(high) > 0; {
		last, size := rune(high[len(high)-1]), 1
		if text {
			last, size = utf8.DecodeLastRune(high)
		}
		if high = high[:len(high)-size]; text && utf8.ValidRune(last+1) {
			return low, utf8.AppendRune(high, last+1)
		} else if !text && last < math.MaxUint8 {
			return low, append(high, byte(last+1))
		}
	}
	return nil, nil
}
