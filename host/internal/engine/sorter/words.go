package sorter

import (
	"math"
	"math/bits"

	"github.com/weft/weft/host/vec"
)

// load sets words to numbers from 0 that order the unsettled rows as a key does, and returns how many bits they need.
func (o *orderer) load(key Key) int {
	if o.rows != nil {
		key.Column = key.Column.Take(o.rows)
	}
	if !numberWords(o.words, key.Column) {
		o.rank(key.Column)
	}
	width, ok := squeeze(o.words, key)
	if !ok {
		o.rank(key.Column)
		width, _ = squeeze(o.words, key)
	}
	return width
}

// numberWords writes a word for each value that compares as it does, or reports that a word is too short.
func numberWords(words []uint64, c *vec.Column) bool {
	switch size := c.Type.Width(); {
	case size == 0 || c.Type.Kind == vec.Calendar:
		return false
	case c.Type.Kind == vec.Bool:
		for row, value := range c.Raw() {
			words[row] = uint64(value)
		}
	case c.Type.Kind == vec.Float32:
		for row, value := range vec.Values[float32](c) {
			words[row] = floatWord(float64(value), uint64(math.Float32bits(value))<<32) >> 32
		}
	case c.Type.Kind == vec.Float64:
		for row, value := range vec.Values[float64](c) {
			words[row] = floatWord(value, math.Float64bits(value))
		}
	case size == 16:
		for row, value := range vec.Values[vec.Int128](c) {
			if words[row] = value.Lo ^ sign; value.Hi != int64(value.Lo)>>63 {
				return false
			}
		}
	case size == 8:
		integerWords(words, vec.Values[int64](c))
	case size == 4:
		integerWords(words, vec.Values[int32](c))
	case size == 2:
		integerWords(words, vec.Values[int16](c))
	default:
		integerWords(words, vec.Values[int8](c))
	}
	return true
}

func integerWords[T int8 | int16 | int32 | int64](words []uint64, values []T) {
	words = words[:len(values)]
	for row, value := range values {
		words[row] = uint64(value) ^ sign
	}
}

// rank sets words to the place of each value among the column's distinct ones.
func (o *orderer) rank(c *vec.Column) {
	if !c.Type.IsBytes() {
		c = vec.NewStrings(vec.Binary.Type(), Encode([]Key{{Column: c}}, c.Len()), nil)
	}
	values := c.Strings()
	var rank uint64
	var previous string
	for _, row := range o.radix.order(values) {
		if value := values.At(int(row)); value != previous {
			rank, previous = rank+1, value
		}
		o.words[row] = rank
	}
}

// squeeze makes words count from 0 in the key's direction, with NULL at its end. It fails if none is free for NULL.
func squeeze(words []uint64, key Key) (width int, ok bool) {
	valid := key.Column.Valid()
	low, high := span(words, valid)
	if low > high {
		return 0, true
	}
	greatest, null, flip, base := high-low, uint64(0), uint64(0), low
	if key.Descending {
		flip, base = math.MaxUint64, ^high
	}
	if valid != nil {
		if greatest++; greatest == 0 {
			return 0, false
		}
		if key.NullsFirst {
			base--
		} else {
			null = greatest
		}
	}
	for row, word := range words {
		words[row] = (word ^ flip) - base
	}
	fillNulls(words, valid, null)
	return bits.Len64(greatest), true
}

func fillNulls(words []uint64, valid vec.Bitmap, null uint64) {
	for i, marks := range valid {
		for nulls := ^marks; nulls != 0; nulls &= nulls - 1 {
			if row := i<<6 + bits.TrailingZeros64(nulls); row < len(words) {
				words[row] = null
			}
		}
	}
}

func span(words []uint64, valid vec.Bitmap) (low, high uint64) {
	low = math.MaxUint64
	if valid == nil {
		for _, word := range words {
			low, high = min(low, word), max(high, word)
		}
		return low, high
	}
	for row, word := range words {
		if valid.Has(row) {
			low, high = min(low, word), max(high, word)
		}
	}
	return low, high
}
