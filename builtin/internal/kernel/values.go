package kernel

import (
	"math"
	"slices"

	"github.com/weft/weft/host/vec"
)

// Value is the Go types that a row's function takes and gives. Int128 serves for a decimal of any precision.
type Value interface{ vec.Fixed | string }

// Integer is the Go types of the integer kinds.
type Integer interface{ int8 | int16 | int32 | int64 }

// Float is the Go types of the floating-point kinds.
type Float interface{ float32 | float64 }

// Number is Integer and Float.
type Number interface{ Integer | Float }

// Values returns a column's values, which must not be changed. Strings share the column's memory. An integer of any
// width may be read as int64, and that or any decimal as Int128.
func Values[T Value](c *vec.Column) []T {
	if one, constant := c.Constant(); constant {
		return slices.Repeat(Values[T](one), c.Len())
	}
	var out []T
	switch p := any(&out).(type) {
	case *[]bool:
		*p = vec.Values[bool](c)
	case *[]int8:
		*p = vec.Values[int8](c)
	case *[]int16:
		*p = vec.Values[int16](c)
	case *[]int32:
		*p = vec.Values[int32](c)
	case *[]int64:
		*p = longs(c)
	case *[]float32:
		*p = vec.Values[float32](c)
	case *[]float64:
		*p = vec.Values[float64](c)
	case *[]vec.Int128:
		*p = wides(c)
	case *[]vec.Interval:
		*p = vec.Values[vec.Interval](c)
	case *[]string:
		values := c.Strings()
		*p = make([]string, c.Len())
		for row := range *p {
			(*p)[row] = values.At(row)
		}
	}
	return out
}

// Convert returns the values converted as Go does it.
func Convert[A, R Number](values []A) []R {
	out := vec.Unset[R](len(values))
	for i, value := range values {
		out[i] = R(value)
	}
	return out
}

func longs(c *vec.Column) []int64 {
	switch c.Type.Kind {
	case vec.Int8:
		return Convert[int8, int64](vec.Values[int8](c))
	case vec.Int16:
		return Convert[int16, int64](vec.Values[int16](c))
	case vec.Int32, vec.Date, vec.YearMonth:
		return Convert[int32, int64](vec.Values[int32](c))
	}
	return vec.Values[int64](c)
}

func wides(c *vec.Column) []vec.Int128 {
	if c.Type.IsWide() {
		return vec.Values[vec.Int128](c)
	}
	out := vec.Unset[vec.Int128](c.Len())
	for row, value := range longs(c) {
		out[row] = vec.Widen(value)
	}
	return out
}

// Column is the reverse of Values: int64 and Int128 values are cut to the width of t. It may keep the slice.
func Column[T Value](t vec.Type, values []T, valid vec.Bitmap) *vec.Column {
	switch v := any(values).(type) {
	case []bool:
		return vec.New(t, v, valid)
	case []int8:
		return vec.New(t, v, valid)
	case []int16:
		return vec.New(t, v, valid)
	case []int32:
		return vec.New(t, v, valid)
	case []int64:
		return ofLongs(t, v, valid)
	case []float32:
		return vec.New(t, v, valid)
	case []float64:
		return vec.New(t, v, valid)
	case []vec.Int128:
		return ofWides(t, v, valid)
	case []vec.Interval:
		return vec.New(t, v, valid)
	}
	return ofStrings(t, any(values).([]string), valid)
}

func ofLongs(t vec.Type, values []int64, valid vec.Bitmap) *vec.Column {
	switch {
	case t.Kind == vec.Int8:
		return vec.New(t, Convert[int64, int8](values), valid)
	case t.Kind == vec.Int16:
		return vec.New(t, Convert[int64, int16](values), valid)
	case t.Kind == vec.Int32 || t.Kind == vec.Date || t.Kind == vec.YearMonth:
		return vec.New(t, Convert[int64, int32](values), valid)
	case t.IsWide():
		return vec.New(t, wides(vec.New(vec.Int64.Type(), values, nil)), valid)
	}
	return vec.New(t, values, valid)
}

func ofWides(t vec.Type, values []vec.Int128, valid vec.Bitmap) *vec.Column {
	if t.IsWide() {
		return vec.New(t, values, valid)
	}
	out := vec.Unset[int64](len(values))
	for row, value := range values {
		out[row] = int64(value.Lo)
	}
	return ofLongs(t, out, valid)
}

func ofStrings(t vec.Type, values []string, valid vec.Bitmap) *vec.Column {
	size := 0
	for _, value := range values {
		size += len(value)
	}
	out := vec.MakeStrings(len(values), size)
	for _, value := range values {
		out.Append(value)
	}
	return vec.NewStrings(t, out, valid)
}

// Range returns the least and greatest value of an integer type. For a date or a year-month interval it is int's, and
// for any other type bigint's.
func Range(t vec.Type) (least, greatest int64) {
	bits := 64
	switch t.Kind {
	case vec.Int8:
		bits = 8
	case vec.Int16:
		bits = 16
	case vec.Int32, vec.Date, vec.YearMonth:
		bits = 32
	}
	least = -1 << (bits - 1)
	return least, ^least
}

// Saturate converts as Java does: toward zero, stopping at the ends of the range, with 0 for NaN.
func Saturate(v float64) int64 {
	switch {
	case v >= math.MaxInt64:
		return math.MaxInt64
	case v <= math.MinInt64:
		return math.MinInt64
	case math.IsNaN(v):
		return 0
	}
	return int64(v)
}
