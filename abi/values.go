package abi

import (
	"math"
	"math/bits"
	"unicode/utf8"
)

// checkValues looks inside a column whose buffers and children are known to be sound.
func checkValues(c *Column, t Type) error {
	switch c.Kind {
	case String:
		return checkStrings(c)
	case Decimal:
		return checkDecimals(c, t)
	case Map:
		return checkKeys(c)
	}
	return nil
}

func checkStrings(c *Column) error {
	// One pass over all the bytes is far faster than a call for each value.
	sound := utf8.Valid(c.Data)
	for _, o := range c.Offsets {
		if int(o) < len(c.Data) && !utf8.RuneStart(c.Data[o]) {
			sound = false
		}
	}
	for i := 0; !sound && i < c.Len; i++ {
		if !utf8.Valid(c.Data[c.Offsets[i]:c.Offsets[i+1]]) {
			return problem("value ", i, " is not valid UTF-8")
		}
	}
	return nil
}

func checkDecimals(c *Column, t Type) error {
	limitHi, limitLo := uint64(0), uint64(1)
	for range t.Precision {
		carry, lo := bits.Mul64(limitLo, 10)
		limitHi, limitLo = limitHi*10+carry, lo
	}
	for i := range c.Len {
		lo, hi := long(c.Data, 2*i), long(c.Data, 2*i+1)
		if int64(hi) < 0 {
			var borrow uint64
			lo, borrow = bits.Sub64(0, lo, 0)
			hi = -hi - borrow
		}
		if (hi > limitHi || hi == limitHi && lo >= limitLo) && !c.IsNull(i) {
			return problem("value ", i, " has too many digits for ", t.String())
		}
	}
	return nil
}

func checkKeys(c *Column) error {
	keys := &c.Children[0]
	var key []byte
	lastSeenIn := map[string]int{}
	for i := range c.Len {
		lo, hi := int(c.Offsets[i]), int(c.Offsets[i+1])
		if len(lastSeenIn) > 1<<12 {
			lastSeenIn = map[string]int{}
		}
		for k := lo; k < hi; k++ {
			if keys.IsNull(k) {
				return problem("map ", i, " has a NULL key")
			}
			if hi-lo == 1 {
				break
			}
			key = appendKey(key[:0], keys, k)
			if lastSeenIn[string(key)] == i+1 {
				return problem("map ", i, " has the same key twice")
			}
			lastSeenIn[string(key)] = i + 1
		}
	}
	return nil
}

// appendKey appends bytes that are equal just when the values are.
func appendKey(key []byte, c *Column, i int) []byte {
	if c.IsNull(i) {
		return append(key, 0)
	}
	key = append(key, 1)
	lo, hi := i, i+1
	if c.Kind.hasOffsets() {
		lo, hi = int(c.Offsets[i]), int(c.Offsets[i+1])
		key = appendWord(key, uint32(hi-lo))
	}
	switch c.Kind {
	case Boolean:
		return append(key, c.Data[i>>3]>>(i&7)&1)
	case String, Binary:
		return append(key, c.Data[lo:hi]...)
	case Float32:
		return appendFloatKey(key, float64(math.Float32frombits(word(c.Data, i))))
	case Float64:
		return appendFloatKey(key, math.Float64frombits(long(c.Data, i)))
	}
	for child := range c.Children {
		for j := lo; j < hi; j++ {
			key = appendKey(key, &c.Children[child], j)
		}
	}
	width := c.Kind.Width()
	return append(key, c.Data[i*width:(i+1)*width]...)
}

// appendFloatKey makes all NaNs one key, and both zeros, as Spark does.
func appendFloatKey(key []byte, f float64) []byte {
	if math.IsNaN(f) {
		f = math.NaN()
	} else if f == 0 {
		f = 0
	}
	return appendLong(key, math.Float64bits(f))
}
