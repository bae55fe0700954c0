package profile

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"

	"github.com/weft/weft/host/vec"
)

// endsOf returns the least and the greatest value of a flat column that has one, in Spark's order.
func endsOf(c *vec.Column) *vec.Column {
	valid, first := c.Valid(), 0
	for !valid.Has(first) {
		first++
	}
	least, greatest := first, first
	switch kind := c.Type.Kind; {
	case kind == vec.Int32 || kind == vec.Date:
		least, greatest = endsOfNumbers(vec.Values[int32](c), valid, first)
	case kind == vec.Float64:
		least, greatest = endsOfNumbers(vec.Values[float64](c), valid, first)
	case c.Type.Width() == 8:
		least, greatest = endsOfNumbers(vec.Values[int64](c), valid, first)
	default:
		compare := vec.Comparator(c, c)
		for row := first + 1; row < c.Len(); row++ {
			switch {
			case !valid.Has(row):
			case compare(row, greatest) > 0:
				greatest = row
			case compare(row, least) < 0:
				least = row
			}
		}
	}
	return c.Take([]int32{int32(least), int32(greatest)})
}

func endsOfNumbers[T int32 | int64 | float64](values []T, valid vec.Bitmap, first int) (least, greatest int) {
	least, greatest = first, first
	low, high := values[first], values[first]
	for row, v := range values {
		if (v >= low && v <= high) || !valid.Has(row) {
			continue
		}
		if v < low || math.IsNaN(float64(low)) {
			least, low = row, v
		}
		if v > high || math.IsNaN(float64(v)) {
			greatest, high = row, v
		}
	}
	return least, greatest
}

// ownValue returns a value that shares no memory with its column.
func ownValue(c *vec.Column, row int) any {
	switch c.Type.Kind {
	case vec.String:
		return strings.Clone(c.Strings().At(row))
	case vec.Binary:
		return append([]byte{}, c.Strings().Bytes(row)...)
	}
	return c.Value(row)
}

func textOf(c *vec.Column, row int, hide func(string) string) string {
	if !c.Type.IsBytes() {
		return hide(c.Text(row))
	}
	// Secrets are hidden before cutting or hexadecimal digits would disguise them.
	text := hide(c.Strings().At(row))
	if c.Type.Kind == vec.Binary {
		return vec.Of(c.Type, []byte(text)).Text(0)
	}
	if len(text) > longestValue {
		return strings.ToValidUTF8(text[:longestValue], "") + "..."
	}
	return strings.Clone(text)
}

func boundOf(c *vec.Column, row int, hide func(string) string) *Bound {
	bound := &Bound{Text: textOf(c, row, hide)}
	if !c.Type.IsBytes() && bound.Text == c.Text(row) {
		bound.Order = orderOf(c.Value(row))
	}
	return bound
}

// orderOf returns bytes that sort as a number does. The texts of booleans sort rightly without.
func orderOf(value any) []byte {
	const sign = 1 << 63
	word := func(bits uint64) []byte { return binary.BigEndian.AppendUint64(nil, bits) }
	switch v := value.(type) {
	case int8:
		return orderOf(int64(v))
	case int16:
		return orderOf(int64(v))
	case int32:
		return orderOf(int64(v))
	case int64:
		return word(uint64(v) ^ sign)
	case vec.Int128:
		return append(orderOf(v.Hi), word(v.Lo)...)
	case float32:
		return orderOf(float64(v))
	case float64:
		switch {
		case math.IsNaN(v):
			return bytes.Repeat([]byte{0xff}, 8)
		case v < 0:
			return word(^math.Float64bits(v))
		}
		return word(math.Float64bits(v) | sign)
	}
	return nil
}
