package jointable

import (
	"math"
	"math/bits"
	"slices"

	"github.com/weft/weft/host/internal/engine/keys"
	"github.com/weft/weft/host/vec"
)

// absent is the word of a key that no row of the table can have.
const absent = math.MaxUint64

// IsInteger reports whether the values of a type are held as integers of up to 64 bits, in their order.
func IsInteger(t vec.Type) bool {
	switch t.Kind {
	case vec.Date, vec.YearMonth, vec.Timestamp, vec.TimestampNTZ, vec.DayTime, vec.Decimal:
		return !t.IsWide()
	}
	return t.IsInteger()
}

// Integers returns the values of a column whose type IsInteger. Narrow ones are copied to scratch.
func Integers(c *vec.Column, scratch *[]int64) []int64 {
	switch c.Type.Width() {
	case 1:
		return widen(vec.Values[int8](c), scratch)
	case 2:
		return widen(vec.Values[int16](c), scratch)
	case 4:
		return widen(vec.Values[int32](c), scratch)
	}
	return vec.Values[int64](c)
}

func widen[T int8 | int16 | int32](values []T, scratch *[]int64) []int64 {
	wide := resize(*scratch, len(values))
	for i, value := range values {
		wide[i] = int64(value)
	}
	*scratch = wide
	return wide
}

func resize[T any](s []T, length int) []T { return slices.Grow(s[:0], length)[:length] }

func bit(value bool) int {
	if value {
		return 1
	}
	return 0
}

// span is the least and the greatest of some integers.
type span struct{ low, high int64 }

func emptySpan() span { return span{math.MaxInt64, math.MinInt64} }

func (s span) with(other span) span { return span{min(s.low, other.low), max(s.high, other.high)} }

// width is the distance between the ends.
func (s span) width() uint64 { return uint64(s.high - s.low) }

// orZero stands in for an empty span with one that has a width.
func (s span) orZero() span {
	if s.low > s.high {
		return span{}
	}
	return s
}

func spanOf(c *vec.Column, scratch *[]int64) span {
	low, high, valid := int64(math.MaxInt64), int64(math.MinInt64), c.Valid()
	for row, value := range Integers(c, scratch) {
		if valid.Has(row) {
			low, high = min(low, value), max(high, value)
		}
	}
	return span{low, high}
}

// packing makes one word of several integers, each a digit whose base is the size of its span.
type packing struct {
	spans []span
	// size is above every word.
	size uint64
	// hashOf, in place of spans, is the types of keys that do not pack. Their words are hashes.
	hashOf []vec.Type
}

func newPacking(spans []span) (p packing, fits bool) {
	p.size = 1
	for _, s := range spans {
		s = s.orZero()
		carry, size := bits.Mul64(p.size, s.width()+1)
		if carry != 0 || size == 0 {
			return p, false
		}
		p.spans, p.size = append(p.spans, s), size
	}
	return p, true
}

// packer holds one goroutine's memory for packing.
type packer struct {
	words   []uint64
	wide    []int64
	encoder *keys.Encoder
}

func (k *packer) pack(p packing, rows vec.Batch) []uint64 {
	if k.words = resize(k.words, rows.Rows); p.hashOf != nil {
		return k.hash(p.hashOf, rows)
	}
	for i, c := range rows.Columns {
		if values := Integers(c, &k.wide); i == 0 {
			firstDigits(k.words, values, p.spans[i])
		} else {
			nextDigits(k.words, values, p.spans[i])
		}
		blankNulls(k.words, c.Valid())
	}
	return k.words
}

func (k *packer) hash(types []vec.Type, rows vec.Batch) []uint64 {
	if k.encoder == nil {
		k.encoder = keys.NewEncoder(types)
	}
	for row, hash := range k.encoder.Hash(rows) {
		k.words[row] = min(hash, absent-1)
	}
	for _, c := range rows.Columns {
		blankNulls(k.words, c.Valid())
	}
	return k.words
}

func firstDigits(words []uint64, values []int64, s span) {
	low, width := s.low, s.width()
	for row, value := range values[:len(words)] {
		digit := uint64(value - low)
		words[row] = digit | -uint64(bit(digit > width))
	}
}

func nextDigits(words []uint64, values []int64, s span) {
	low, width := s.low, s.width()
	for row, value := range values[:len(words)] {
		word, digit := words[row], uint64(value-low)
		words[row] = (word*(width+1) + digit) | -uint64(bit(digit > width)|bit(word == absent))
	}
}

func blankNulls(words []uint64, valid vec.Bitmap) {
	for i, marks := range valid {
		for nulls := ^marks; nulls != 0; nulls &= nulls - 1 {
			row := i<<6 + bits.TrailingZeros64(nulls)
			if row >= len(words) {
				return
			}
			words[row] = absent
		}
	}
}
