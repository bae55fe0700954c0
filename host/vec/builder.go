package vec

import "math/bits"

// Builder makes a column of any type, row by row or range by range. Kernels that know their length fill a slice instead.
type Builder struct {
	t        Type
	rows     int
	valid    Bitmap // reaches only to the last NULL; bits past it are set
	values   fixedValues
	strings  Strings
	offsets  []int
	children []*Builder
}

// NewBuilder returns an empty builder.
func NewBuilder(t Type) *Builder {
	b := &Builder{t: t}
	for _, field := range t.Fields {
		b.children = append(b.children, NewBuilder(field.Type))
	}
	b.reset()
	return b
}

func (b *Builder) reset() {
	b.rows, b.valid, b.values = 0, nil, newFixed(b.t)
	if b.t.IsBytes() {
		b.strings = MakeStrings(0, 0)
	} else if b.t.Kind == Array || b.t.Kind == Map {
		b.offsets = []int{0}
	}
}

// Type returns the type being built.
func (b *Builder) Type() Type { return b.t }

// Len returns the number of rows so far.
func (b *Builder) Len() int { return b.rows }

// Reserve makes room for more rows and, in a string or binary column, bytes.
func (b *Builder) Reserve(rows, bytes int) {
	if b.values != nil {
		b.values.reserve(rows)
	} else if b.t.IsBytes() {
		b.strings.Offsets = Grow(b.strings.Offsets, rows)
		b.strings.Data = Grow(b.strings.Data, bytes)
	}
}

// Append adds a fixed-width value. T must be the Go type of the builder's kind.
func Append[T Fixed](b *Builder, value T) {
	values := b.values.(*fixed[T])
	*values = append(*values, value)
	b.rows++
}

// AppendString adds a string or binary value.
func (b *Builder) AppendString(value string) {
	b.strings.Append(value)
	b.rows++
}

// AppendBytes adds a string or binary value.
func (b *Builder) AppendBytes(value []byte) {
	b.strings.AppendBytes(value)
	b.rows++
}

// Child returns the builder of an array's elements (0), a map's keys (0) or values (1), or a struct's field.
func (b *Builder) Child(i int) *Builder { return b.children[i] }

// EndRow adds an array, map or struct made of what was added to the children since the last row.
func (b *Builder) EndRow() {
	if b.offsets != nil {
		b.offsets = append(b.offsets, b.children[0].rows)
	}
	b.rows++
}

// AppendNull adds a NULL. Nothing may have been added to the children since the last row.
func (b *Builder) AppendNull() {
	switch {
	case b.values != nil:
		b.values.appendZeros(1)
	case b.t.IsBytes():
		b.strings.End()
	case b.t.Kind == Struct:
		for _, child := range b.children {
			child.AppendNull()
		}
	}
	b.markNull(b.rows)
	b.EndRow()
}

func (b *Builder) cover(rows int) {
	for len(b.valid) < words(rows) {
		b.valid = append(b.valid, ^uint64(0))
	}
}

func (b *Builder) markNull(row int) {
	b.cover(row + 1)
	b.valid.Clear(row)
}

// AppendRow adds one row of a column of the builder's type.
func (b *Builder) AppendRow(c *Column, row int) {
	if flat, at := c.locate(row); at >= 0 {
		b.AppendRange(flat, at, at+1)
	} else {
		b.AppendNull()
	}
}

// AppendRange adds rows from to to-1 of a column of the builder's type.
func (b *Builder) AppendRange(c *Column, from, to int) {
	c = c.Flat()
	for start := from; c.valid != nil && start < to; start = start&^63 + 64 {
		for nulls := ^c.valid[start>>6] >> (start & 63); nulls != 0; nulls &= nulls - 1 {
			row := start + bits.TrailingZeros64(nulls)
			if row >= to {
				break
			}
			b.markNull(b.rows + row - from)
		}
	}
	b.rows += to - from
	switch {
	case b.values != nil:
		b.values.appendRange(c.values, from, to)
	case b.t.IsBytes():
		b.strings.appendRange(&c.strings, from, to)
	case b.offsets != nil:
		shift := b.children[0].rows - c.offsets[from]
		for _, end := range c.offsets[from+1 : to+1] {
			b.offsets = append(b.offsets, end+shift)
		}
		from, to = c.offsets[from], c.offsets[to]
	}
	for i, child := range b.children {
		child.AppendRange(c.children[i], from, to)
	}
}

// Peek returns the rows so far without ending the builder. The column is good only until the next change.
func (b *Builder) Peek() *Column { return b.column((*Builder).Peek) }

// Finish returns the column, and leaves the builder empty for another.
func (b *Builder) Finish() *Column {
	c := b.column((*Builder).Finish)
	b.reset()
	return c
}

func (b *Builder) column(ofChild func(*Builder) *Column) *Column {
	if b.valid != nil {
		b.cover(b.rows)
	}
	c := &Column{Type: b.t, rows: b.rows, valid: b.valid, values: b.values, strings: b.strings, offsets: b.offsets}
	for _, child := range b.children {
		c.children = append(c.children, ofChild(child))
	}
	return c
}
