package parquet

import (
	"math"
	"slices"
	"unicode/utf8"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/host/vec"
)

// maxBoundBytes is where the bounds of strings are cut.
const maxBoundBytes = 128

// bounds returns the least and greatest of the values, or nil if there are none or one is NaN.
func (c *leafChunk) bounds() (low, high []byte) {
	l := c.leaf
	switch {
	case c.count == 0:
		return nil, nil
	case l.physical == meta.Float:
		return floatBounds(cast[float32](c.fixed))
	case l.physical == meta.Double:
		return floatBounds(cast[float64](c.fixed))
	case l.physical == meta.FixedLenByteArray:
		both := toBigEndian([]vec.Int128{c.leastWide, c.greatestWide}, l.width)
		return both.at(0), both.at(1)
	case l.width > 0:
		return cast[byte]([]int64{c.least})[:l.width], cast[byte]([]int64{c.greatest})[:l.width]
	}
	low, high = truncate(c.texts.Low, c.texts.High, l.t.Kind == vec.String)
	return slices.Clone(low), slices.Clone(high)
}

// ends returns the bounds, which must exist, as two rows. Those of strings are whole.
func (c *leafChunk) ends(written *meta.Statistics) *vec.Column {
	t := c.leaf.t
	switch {
	case t.IsBytes():
		return vec.Of(t, string(c.texts.Low), string(c.texts.High))
	case t.IsWide():
		return vec.New(t, []vec.Int128{c.leastWide, c.greatestWide}, nil)
	}
	low, high := written.MinValue, written.MaxValue
	if !t.IsFloat() {
		// A short decimal is written in fewer bytes than its column has, which would lose its sign.
		low, high = cast[byte]([]int64{c.least}), cast[byte]([]int64{c.greatest})
	}
	ends, raw := vec.NewRaw(t, 2, nil)
	copy(raw[:len(raw)/2], low)
	copy(raw[len(raw)/2:], high)
	return ends
}

func integerBounds[T uint8 | int32 | int64](numbers []T) (least, greatest int64) {
	low, high := numbers[0], numbers[0]
	for ; len(numbers) >= 4; numbers = numbers[4:] {
		a, b, c, d := numbers[0], numbers[1], numbers[2], numbers[3]
		low, high = min(low, min(min(a, b), min(c, d))), max(high, max(max(a, b), max(c, d)))
	}
	for _, number := range numbers {
		low, high = min(low, number), max(high, number)
	}
	return int64(low), int64(high)
}

func floatBounds[T float32 | float64](numbers []T) (low, high []byte) {
	least, greatest := T(math.Inf(1)), T(math.Inf(-1))
	for _, value := range numbers {
		if value >= least && value <= greatest {
			continue
		}
		if math.IsNaN(float64(value)) {
			return nil, nil
		}
		least, greatest = min(least, value), max(greatest, value)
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
