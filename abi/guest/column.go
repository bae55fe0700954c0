package guest

import (
	"unsafe"

	"github.com/weft/weft/abi"
)

// Column is a view of an input column in the current batch. The slices that it returns, and the result
// of View, are overwritten by the next batch: copy what you keep. The value under a NULL is arbitrary.
// A method that does not suit the column's type panics, which fails the run.
type Column struct {
	field    abi.Field
	source   abi.Source
	storage  abi.Kind
	length   int
	validity []byte
	offsets  []int32
	data     []byte
	children []*Column
}

// Int128 is a decimal times ten to the power of its scale, in two's complement.
type Int128 struct {
	Lo uint64
	Hi int64
}

// storageOf maps a kind to the one whose accessors it shares.
func storageOf(k abi.Kind) abi.Kind {
	switch k {
	case abi.Date:
		return abi.Int32
	case abi.Timestamp, abi.TimestampNTZ:
		return abi.Int64
	case abi.Binary:
		return abi.String
	}
	return k
}

func newColumn(f abi.Field, source abi.Source) *Column {
	c := &Column{field: f, source: source, storage: storageOf(f.Type.Kind)}
	for _, child := range f.Type.Children {
		c.children = append(c.children, newColumn(child, source))
	}
	return c
}

// A misuse is a panic value that costs nothing to make, so that the methods that raise it are inlined.
type misuse struct{ field *abi.Field }

func (m misuse) Error() string {
	return "the method does not suit column \"" + m.field.Name + "\" of type " + m.field.Type.String()
}

// Name is the column's name, as the input spells it.
func (c *Column) Name() string { return c.field.Name }

// Type is the column's type; its String is what Plan.Write takes.
func (c *Column) Type() abi.Type { return c.field.Type }

// Len is the number of values.
func (c *Column) Len() int { return c.length }

// IsNull reports whether value i is NULL.
func (c *Column) IsNull(i int) bool {
	return len(c.validity) != 0 && c.validity[uint(i)/8]>>(uint(i)%8)&1 == 0
}

// RowError is an error that makes weft show a row of this column's input. The row is counted in the
// current batch, not in a child.
func (c *Column) RowError(row int, text string) error {
	return &abi.Error{Text: text, HasRow: true, Row: row, Input: c.source.Input}
}

func cast[T any](data []byte, n int) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), n)
}

func values[T any](c *Column, storage abi.Kind) []T {
	if c.storage != storage {
		panic(misuse{&c.field})
	}
	return cast[T](c.data, c.length)
}

// Int8s is the values of a tinyint column.
func (c *Column) Int8s() []int8 { return values[int8](c, abi.Int8) }

// Int16s is the values of a smallint column.
func (c *Column) Int16s() []int16 { return values[int16](c, abi.Int16) }

// Int32s is the values of an int column, or a date column's days since 1970.
func (c *Column) Int32s() []int32 { return values[int32](c, abi.Int32) }

// Int64s is the values of a bigint column, or a timestamp column's microseconds since 1970.
func (c *Column) Int64s() []int64 { return values[int64](c, abi.Int64) }

// Float32s is the values of a float column.
func (c *Column) Float32s() []float32 { return values[float32](c, abi.Float32) }

// Float64s is the values of a double column.
func (c *Column) Float64s() []float64 { return values[float64](c, abi.Float64) }

// Decimals is the values of a decimal column.
func (c *Column) Decimals() []Int128 { return values[Int128](c, abi.Decimal) }

// Int is value i of a column of any integer type, a date or a timestamp.
func (c *Column) Int(i int) int64 {
	switch c.storage {
	case abi.Int8:
		return int64(c.Int8s()[i])
	case abi.Int16:
		return int64(c.Int16s()[i])
	case abi.Int32:
		return int64(c.Int32s()[i])
	}
	return c.Int64s()[i]
}

// Bool is value i of a boolean column.
func (c *Column) Bool(i int) bool {
	if c.storage != abi.Boolean {
		panic(misuse{&c.field})
	}
	return c.data[uint(i)/8]>>(uint(i)%8)&1 != 0
}

// Bytes is value i of a string or binary column, without a copy.
func (c *Column) Bytes(i int) []byte {
	if c.storage != abi.String {
		panic(misuse{&c.field})
	}
	end := c.offsets[i+1]
	return c.data[c.offsets[i]:end:end]
}

// String is a copy of value i of a string or binary column, which is safe to keep.
func (c *Column) String(i int) string { return string(c.Bytes(i)) }

// View is String without the copy. It must not outlive the batch, as a map's key would.
func (c *Column) View(i int) string {
	b := c.Bytes(i)
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Buffers is a whole string or binary column: value i is data[offsets[i]:offsets[i+1]].
func (c *Column) Buffers() (offsets []int32, data []byte) {
	if c.storage != abi.String {
		panic(misuse{&c.field})
	}
	return c.offsets, c.data
}

// Child is an array's elements (0), a map's keys (0) or values (1), or a struct's field.
func (c *Column) Child(i int) *Column { return c.children[i] }

// Range says where the array or map in row i lies in the children.
func (c *Column) Range(i int) (start, end int) {
	if c.storage != abi.Array && c.storage != abi.Map {
		panic(misuse{&c.field})
	}
	return int(c.offsets[i]), int(c.offsets[i+1])
}
