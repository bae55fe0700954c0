package sorter

import (
	"math"
	"slices"

	"github.com/weft/weft/host/vec"
)

// Prefixes returns a word for each row, in the memory of old. Of two rows of any batches, one with a lesser word comes
// first. Equal words say nothing.
func (k Key) Prefixes(old []uint64) []uint64 {
	c := k.Column
	words := sized(old, c.Len())
	switch {
	case c.Type.IsBytes():
		values := c.Strings()
		for row := range words {
			words[row] = wordAt(values.Bytes(row), 0)
		}
	case c.Type.IsWide():
		for row, value := range vec.Values[vec.Int128](c) {
			if words[row] = value.Lo ^ sign; value.Hi != int64(value.Lo)>>63 {
				words[row] = ^uint64(value.Hi >> 63)
			}
		}
	case !numberWords(words, c):
		clear(words)
	}
	for row := 0; k.Descending && row < len(words); row++ {
		words[row] = ^words[row]
	}
	if k.NullsFirst {
		fillNulls(words, c.Valid(), 0)
	} else {
		fillNulls(words, c.Valid(), math.MaxUint64)
	}
	return words
}

// cutoff tells, by the first key alone, most of the rows that are past a limit, which saves encoding them.
type cutoff struct {
	// least holds the least prefixes so far. Once known, bound has the limit's worth of them at or below it.
	least, words []uint64
	bound        uint64
	known        bool
	rows         []int32
}

// within returns the rows that may be among the first so many.
func (c *cutoff) within(key Key, limit int) []int32 {
	c.words, c.rows = key.Prefixes(c.words), c.rows[:0]
	// Backwards, as the latest rows of a growing key are often wanted, and then come sorted.
	for _, word := range slices.Backward(c.words) {
		if word < c.bound || !c.known {
			if c.least = append(c.least, word); len(c.least) >= 2*limit {
				slices.Sort(c.least)
				c.least, c.bound, c.known = c.least[:limit], c.least[limit-1], true
			}
		}
	}
	for row, word := range c.words {
		if word <= c.bound || !c.known {
			c.rows = append(c.rows, int32(row))
		}
	}
	return c.rows
}
