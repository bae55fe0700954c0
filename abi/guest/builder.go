package guest

import (
	"math"
	"slices"
	"strconv"
	"unsafe"

	"github.com/weft/weft/abi"
)

// Builder collects an output column. Its buffers are reused from batch to batch, so appending soon stops
// allocating. A method that does not suit the column's type panics, which fails the run.
type Builder struct {
	field    abi.Field
	storage  abi.Kind
	length   int
	validity []byte // covers the values up to the last NULL
	offsets  []int32
	data     []byte
	children []*Builder
	finished []abi.Column // the children's, kept to spare an allocation
}

func newBuilder(f abi.Field) *Builder {
	b := &Builder{field: f, storage: storageOf(f.Type.Kind)}
	if b.storage == abi.String || b.storage == abi.Array || b.storage == abi.Map {
		b.offsets = []int32{0}
	}
	for _, child := range f.Type.Children {
		if child.Name == "" {
			child.Name = f.Name
		}
		b.children = append(b.children, newBuilder(child))
	}
	return b
}

// Len is the number of values appended since the last batch was sent.
func (b *Builder) Len() int { return b.length }

// Type is the column's type.
func (b *Builder) Type() abi.Type { return b.field.Type }

func (b *Builder) require(storage abi.Kind) {
	if b.storage != storage {
		panic(misuse{&b.field})
	}
}

// grow appends n values of zero bytes, and returns them.
func (b *Builder) grow(n, width int) []byte {
	start := len(b.data)
	b.data = slices.Grow(b.data, n*width)[:start+n*width]
	b.length += n
	clear(b.data[start:])
	return b.data[start:]
}

func extend[T any](b *Builder, storage abi.Kind, n int) []T {
	b.require(storage)
	return cast[T](b.grow(n, storage.Width()), n)
}

// Int8s appends n zeros to a tinyint column, and returns them to be filled before the next append.
func (b *Builder) Int8s(n int) []int8 { return extend[int8](b, abi.Int8, n) }

// Int16s is like Int8s, for a smallint column.
func (b *Builder) Int16s(n int) []int16 { return extend[int16](b, abi.Int16, n) }

// Int32s is like Int8s, for an int or date column.
func (b *Builder) Int32s(n int) []int32 { return extend[int32](b, abi.Int32, n) }

// Int64s is like Int8s, for a bigint or timestamp column.
func (b *Builder) Int64s(n int) []int64 { return extend[int64](b, abi.Int64, n) }

// Float32s is like Int8s, for a float column.
func (b *Builder) Float32s(n int) []float32 { return extend[float32](b, abi.Float32, n) }

// Float64s is like Int8s, for a double column.
func (b *Builder) Float64s(n int) []float64 { return extend[float64](b, abi.Float64, n) }

// Decimals is like Int8s, for a decimal column.
func (b *Builder) Decimals(n int) []Int128 { return extend[Int128](b, abi.Decimal, n) }

// appendWord appends the low bytes of v as one value. It is inlined, and calls cost much in WebAssembly.
func (b *Builder) appendWord(v uint64, width int) {
	start := len(b.data)
	b.data = append(b.data, 0, 0, 0, 0, 0, 0, 0, 0)
	*(*uint64)(unsafe.Pointer(&b.data[start])) = v
	b.data = b.data[:start+width]
	b.length++
}

// AppendInt appends to a column of any integer type, a date or a timestamp. It panics if the value does not fit.
func (b *Builder) AppendInt(v int64) {
	switch {
	case b.storage == abi.Int64:
		b.appendWord(uint64(v), 8)
	case b.storage == abi.Int32 && int64(int32(v)) == v:
		b.appendWord(uint64(v), 4)
	case b.storage == abi.Int16 && int64(int16(v)) == v:
		b.appendWord(uint64(v), 2)
	case b.storage == abi.Int8 && int64(int8(v)) == v:
		b.appendWord(uint64(v), 1)
	default:
		panic(b.failure("of type " + b.field.Type.String() + " cannot hold the integer " + strconv.FormatInt(v, 10)))
	}
}

// AppendFloat appends to a double column, or rounds the value for a float column.
func (b *Builder) AppendFloat(v float64) {
	if b.storage == abi.Float32 {
		b.appendWord(uint64(math.Float32bits(float32(v))), 4)
		return
	}
	b.require(abi.Float64)
	b.appendWord(math.Float64bits(v), 8)
}

// AppendBool appends to a boolean column.
func (b *Builder) AppendBool(v bool) {
	b.require(abi.Boolean)
	if b.length%8 == 0 {
		b.data = append(b.data, 0)
	}
	if v {
		b.data[b.length/8] |= 1 << (b.length % 8)
	}
	b.length++
}

// AppendString appends to a string or binary column.
func (b *Builder) AppendString(v string) {
	b.require(abi.String)
	b.data = append(b.data, v...)
	b.offsets = append(b.offsets, int32(len(b.data)))
	b.length++
}

// AppendBytes appends to a string or binary column.
func (b *Builder) AppendBytes(v []byte) {
	b.require(abi.String)
	b.data = append(b.data, v...)
	b.offsets = append(b.offsets, int32(len(b.data)))
	b.length++
}

// AppendBuffers is the fastest way to fill a string or binary column. For each value, fill appends its
// bytes to data and then the new length of data to offsets; it returns both.
func (b *Builder) AppendBuffers(fill func(offsets []int32, data []byte) ([]int32, []byte)) {
	b.require(abi.String)
	b.offsets, b.data = fill(b.offsets, b.data)
	b.length = len(b.offsets) - 1
}

// AppendEach appends a value to a string or binary column for each of another's: NULL for NULL, and else what convert
// appends to out. It allocates and copies nothing for a row.
func (b *Builder) AppendEach(from *Column, convert func(out, value []byte) []byte) {
	b.require(abi.String)
	offsets, data := from.Buffers()
	first, out := b.length, b.data
	b.offsets = append(b.offsets, make([]int32, from.length)...)
	ends := b.offsets[first+1:]
	for i := range ends {
		if !from.IsNull(i) {
			out = convert(out, data[offsets[i]:offsets[i+1]:offsets[i+1]])
		}
		ends[i] = int32(len(out))
	}
	b.data, b.length = out, first+len(ends)
	if first == 0 {
		b.CopyNulls(from)
		return
	}
	for i := range ends {
		if from.IsNull(i) {
			b.SetNull(first + i)
		}
	}
}

// Child builds an array's elements (0), a map's keys (0) or values (1), or a struct's field.
func (b *Builder) Child(i int) *Builder { return b.children[i] }

// End appends an array, map or struct made of what was appended to the children since the last one.
func (b *Builder) End() {
	if b.storage == abi.Array || b.storage == abi.Map {
		b.offsets = append(b.offsets, int32(b.children[0].length))
	} else {
		b.require(abi.Struct)
	}
	b.length++
}

// AppendNull appends a NULL to a column of any type.
func (b *Builder) AppendNull() {
	switch b.storage {
	case abi.Boolean:
		b.AppendBool(false)
	case abi.String:
		b.AppendString("")
	case abi.Struct:
		for _, child := range b.children {
			child.AppendNull()
		}
		b.End()
	case abi.Array, abi.Map:
		b.End()
	default:
		b.grow(1, b.storage.Width())
	}
	b.SetNull(b.length - 1)
}

func (b *Builder) coverValidity(values int) {
	for len(b.validity)*8 < values {
		b.validity = append(b.validity, 0xff)
	}
}

// SetNull makes value i, which has been appended, NULL.
func (b *Builder) SetNull(i int) {
	if i >= b.length {
		panic(b.failure("has no value " + strconv.Itoa(i) + " to make NULL"))
	}
	b.coverValidity(i + 1)
	b.validity[uint(i)/8] &^= 1 << (uint(i) % 8)
}

// CopyNulls makes each value NULL where any of the columns is. They must be as long as the builder.
func (b *Builder) CopyNulls(columns ...*Column) {
	for _, c := range columns {
		if c.length != b.length {
			panic(b.failure("has " + strconv.Itoa(b.length) + " values, so it cannot take NULLs from a column of " + strconv.Itoa(c.length)))
		}
		if len(c.validity) == 0 {
			continue
		}
		b.coverValidity(b.length)
		last := len(c.validity) - 1
		for i, bits := range c.validity[:last] {
			b.validity[i] &= bits
		}
		// The bits past the last row stay set, for values that are appended later.
		b.validity[last] &= c.validity[last] | 0xff<<(b.length-8*last)
	}
}

// AppendFrom appends value i of a column of the same type, NULL or not.
func (b *Builder) AppendFrom(c *Column, i int) {
	if t, u := &b.field.Type, &c.field.Type; t.Kind != u.Kind || t.Scale != u.Scale || len(b.children) != len(c.children) {
		panic(b.failure("of type " + t.String() + " cannot take a value of type " + u.String()))
	}
	switch {
	case c.IsNull(i):
		b.AppendNull()
	case b.storage == abi.Boolean:
		b.AppendBool(c.Bool(i))
	case b.storage == abi.String:
		b.AppendBytes(c.Bytes(i))
	case b.storage >= abi.Array:
		start, end := i, i+1
		if b.storage != abi.Struct {
			start, end = c.Range(i)
		}
		for k, child := range b.children {
			for j := start; j < end; j++ {
				child.AppendFrom(c.children[k], j)
			}
		}
		b.End()
	default:
		width := b.storage.Width()
		copy(b.grow(1, width), c.data[i*width:(i+1)*width])
	}
}

func (b *Builder) failure(text string) error {
	return failure("output column " + strconv.Quote(b.field.Name) + " " + text)
}

// finish appends a view of the column to columns. It stays valid until the next append after reset.
func (b *Builder) finish(columns []abi.Column, want int) []abi.Column {
	if b.length != want {
		panic(b.failure("has " + strconv.Itoa(b.length) + " values where " + strconv.Itoa(want) + " are needed"))
	}
	if len(b.validity) > 0 {
		b.coverValidity(b.length)
	}
	if b.offsets != nil {
		want = int(b.offsets[b.length])
	}
	if b.storage == abi.String && want != len(b.data) {
		panic(b.failure("has " + strconv.Itoa(len(b.data)) + " bytes, but its offsets end at " + strconv.Itoa(want)))
	}
	b.finished = b.finished[:0]
	for _, child := range b.children {
		b.finished = child.finish(b.finished, want)
	}
	return append(columns, abi.Column{Kind: b.field.Type.Kind, Len: b.length, Validity: b.validity, Offsets: b.offsets, Data: b.data, Children: b.finished})
}

func (b *Builder) reset() {
	b.length, b.validity, b.data = 0, b.validity[:0], b.data[:0]
	if b.offsets != nil {
		b.offsets = b.offsets[:1]
	}
	for _, child := range b.children {
		child.reset()
	}
}
