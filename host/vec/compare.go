package vec

import (
	"cmp"
	"encoding/binary"
	"math"
	"strings"
)

// CompareFloats orders as Spark does: NaN equals itself and is the greatest, and -0 equals 0.
func CompareFloats[T float32 | float64](a, b T) int { return cmp.Compare(-b, -a) }

// Comparator returns a function that orders row i of a against row j of b, two columns of one type, as Spark sorts
// ascending: NULL first, strings by their bytes, nested values element by element.
func Comparator(a, b *Column) func(i, j int) int {
	a, b = a.Flat(), b.Flat()
	compare := valueComparator(a, b)
	if a.valid == nil && b.valid == nil {
		return compare
	}
	return func(i, j int) int {
		left, right := a.valid.Has(i), b.valid.Has(j)
		if left && right {
			return compare(i, j)
		}
		return bit(left) - bit(right)
	}
}

func orderedComparator[T int8 | int16 | int32 | int64](a fixed[T], b []T) func(i, j int) int {
	return func(i, j int) int { return cmp.Compare(a[i], b[j]) }
}

func comparatorBy[T Fixed](a fixed[T], b []T, compare func(a, b T) int) func(i, j int) int {
	return func(i, j int) int { return compare(a[i], b[j]) }
}

func valueComparator(a, b *Column) func(i, j int) int {
	switch values := a.values.(type) {
	case *fixed[bool]:
		return comparatorBy(*values, Values[bool](b), func(a, b bool) int { return bit(a) - bit(b) })
	case *fixed[int8]:
		return orderedComparator(*values, Values[int8](b))
	case *fixed[int16]:
		return orderedComparator(*values, Values[int16](b))
	case *fixed[int32]:
		return orderedComparator(*values, Values[int32](b))
	case *fixed[int64]:
		return orderedComparator(*values, Values[int64](b))
	case *fixed[float32]:
		return comparatorBy(*values, Values[float32](b), CompareFloats)
	case *fixed[float64]:
		return comparatorBy(*values, Values[float64](b), CompareFloats)
	case *fixed[Int128]:
		return comparatorBy(*values, Values[Int128](b), Int128.Compare)
	case *fixed[Interval]:
		return comparatorBy(*values, Values[Interval](b), func(a, b Interval) int {
			return cmp.Or(cmp.Compare(a.Months, b.Months), cmp.Compare(a.Days, b.Days), cmp.Compare(a.Micros, b.Micros))
		})
	}
	if a.Type.IsBytes() {
		return func(i, j int) int { return strings.Compare(a.strings.At(i), b.strings.At(j)) }
	}
	return nestedComparator(a, b)
}

func nestedComparator(a, b *Column) func(i, j int) int {
	children := make([]func(i, j int) int, len(a.children))
	for k := range children {
		children[k] = Comparator(a.children[k], b.children[k])
	}
	compareChildren := func(i, j int) int {
		for _, compare := range children {
			if order := compare(i, j); order != 0 {
				return order
			}
		}
		return 0
	}
	if a.offsets == nil {
		return compareChildren
	}
	return func(i, j int) int {
		left, right := a.offsets[i+1]-a.offsets[i], b.offsets[j+1]-b.offsets[j]
		for k := range min(left, right) {
			if order := compareChildren(a.offsets[i]+k, b.offsets[j]+k); order != 0 {
				return order
			}
		}
		return cmp.Compare(left, right)
	}
}

// KeyEncoder returns a function that appends bytes which stand for a row of c. Two rows of one type get the same bytes
// exactly when Comparator finds them equal, and no row's bytes start with another's. The bytes are not for storing.
func KeyEncoder(c *Column) func(dst []byte, row int) []byte {
	c = c.Flat()
	encode := valueEncoder(c)
	return func(dst []byte, row int) []byte {
		if !c.valid.Has(row) {
			return append(dst, 0)
		}
		return encode(append(dst, 1), row)
	}
}

func floatEncoder[T float32 | float64](values []T) func([]byte, int) []byte {
	return func(dst []byte, row int) []byte {
		value := float64(values[row])
		if value == 0 {
			value = 0
		} else if math.IsNaN(value) {
			value = math.NaN()
		}
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(value))
	}
}

func valueEncoder(c *Column) func([]byte, int) []byte {
	switch {
	case c.Type.Kind == Float32:
		return floatEncoder(Values[float32](c))
	case c.Type.Kind == Float64:
		return floatEncoder(Values[float64](c))
	case c.values != nil:
		raw, width := c.values.raw(), c.values.width()
		return func(dst []byte, row int) []byte { return append(dst, raw[row*width:(row+1)*width]...) }
	case c.Type.IsBytes():
		return func(dst []byte, row int) []byte {
			value := c.strings.Bytes(row)
			return append(binary.AppendUvarint(dst, uint64(len(value))), value...)
		}
	}
	children := make([]func([]byte, int) []byte, len(c.children))
	for k, child := range c.children {
		children[k] = KeyEncoder(child)
	}
	return func(dst []byte, row int) []byte {
		from, to := row, row+1
		if c.offsets != nil {
			from, to = c.offsets[row], c.offsets[row+1]
			dst = binary.AppendUvarint(dst, uint64(to-from))
		}
		for element := from; element < to; element++ {
			for _, encode := range children {
				dst = encode(dst, element)
			}
		}
		return dst
	}
}
