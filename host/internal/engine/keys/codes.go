package keys

import (
	"math"

	"github.com/weft/weft/host/vec"
)

const mostCodes = 1 << 17

// digit is one column's part of a code: 0 for NULL, and otherwise one more than the row in base or, without a base,
// than the distance from low. It is below radix.
type digit struct {
	base  *vec.Column
	low   int64
	radix int
}

type integer interface{ int8 | int16 | int32 | int64 }

// integers returns a column's memory as signed numbers of its width. Equal numbers are equal values, whatever the type.
func integers[T integer](c *vec.Column) []T { return as[T](c.Raw()) }

// encodeCodes sets the codes of the rows, if that is worth while: there are few, or the digits have come before.
func (c *Cursor) encodeCodes(batch vec.Batch) bool {
	if batch.Rows == 0 || c.table.direct != nil {
		return false
	}
	if c.digits == nil {
		c.digits = make([]digit, len(batch.Columns))
	}
	count, changed := 1, false
	for i, column := range batch.Columns {
		d, ok := digitOf(column, c.digits[i], mostCodes/count)
		if !ok {
			return false
		}
		if d != c.digits[i] {
			c.digits[i], c.known, changed = d, c.known[:0], true
		}
		count *= d.radix
	}
	if changed && count > batch.Rows/2 {
		return false
	}
	if len(c.known) == 0 {
		c.known = resize(c.known, count)
		clear(c.known)
	}
	c.codes = resize(c.codes, batch.Rows)
	clear(c.codes)
	for i, column := range batch.Columns {
		switch d := c.digits[i]; {
		case d.base != nil:
			_, picks, _ := column.Encoded()
			addDigits(c.codes, picks, nil, digit{radix: d.radix})
		case column.Type.Width() == 8:
			addDigits(c.codes, integers[int64](column), column.Valid(), d)
		case column.Type.Width() == 4:
			addDigits(c.codes, integers[int32](column), column.Valid(), d)
		case column.Type.Width() == 2:
			addDigits(c.codes, integers[int16](column), column.Valid(), d)
		default:
			addDigits(c.codes, integers[int8](column), column.Valid(), d)
		}
	}
	return true
}

func addDigits[T integer](codes []int32, values []T, valid vec.Bitmap, d digit) {
	codes = codes[:len(values)]
	radix, below := int32(d.radix), int32(d.low)-1
	if valid == nil {
		for row, value := range values {
			codes[row] = codes[row]*radix + int32(value) - below
		}
		return
	}
	for row, value := range values {
		codes[row] = codes[row]*radix + (int32(value)-below)&-int32(valid[row>>6]>>(row&63)&1)
	}
}

// digitOf returns a digit for a column, with a radix of at most most. It keeps to the last one where it can.
func digitOf(c *vec.Column, last digit, most int) (digit, bool) {
	const smallBase = 256
	if one, ok := c.Constant(); ok {
		return digit{base: one, radix: 1}, true
	}
	base, _, viewed := c.Encoded()
	viewed = viewed && base.Len() < most
	if !viewed || (base.Len() > smallBase && base != last.base) {
		if d, ok := rangeOf(c, last, most); ok {
			return d, true
		}
	}
	if !viewed {
		return digit{}, false
	}
	return digit{base: base, radix: base.Len() + 1}, true
}

func rangeOf(c *vec.Column, last digit, most int) (d digit, ok bool) {
	var low, high int64
	switch c.Type.Width() {
	case 8:
		low, high = bounds(integers[int64](c), c.Valid(), most)
	case 4:
		low, high = bounds(integers[int32](c), c.Valid(), most)
	case 2:
		low, high = bounds(integers[int16](c), c.Valid(), most)
	case 1:
		low, high = bounds(integers[int8](c), c.Valid(), most)
	default:
		return d, false
	}
	fits := func(low, high int64) bool { return most > 1 && uint64(high-low) < uint64(most-1) }
	if last.base == nil && last.radix > 1 {
		if from, to := min(low, last.low), max(high, last.low+int64(last.radix-2)); fits(from, to) {
			low, high = from, to
		}
	}
	if low > high {
		return digit{radix: 1}, true
	}
	return digit{low: low, radix: int(high-low) + 2}, fits(low, high)
}

// bounds returns the least and greatest valid value. It gives up soon after they are more than most apart.
func bounds[T integer](values []T, valid vec.Bitmap, most int) (low, high int64) {
	const block = 64
	low, high = math.MaxInt64, math.MinInt64
	for from := 0; from < len(values) && (low > high || uint64(high-low) <= uint64(most)); from += block {
		some := values[from:min(from+block, len(values))]
		if valid == nil || valid[from/block] == math.MaxUint64 {
			for _, value := range some {
				low, high = min(low, int64(value)), max(high, int64(value))
			}
			continue
		}
		for i, value := range some {
			if valid.Has(from + i) {
				low, high = min(low, int64(value)), max(high, int64(value))
			}
		}
	}
	return low, high
}
