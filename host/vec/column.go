package vec

import "sync/atomic"

// Column is a run of values of one type. Constructors keep the slices that they are given, and accessors return the
// column's own: neither may be changed afterwards. What a fixed-width or string column holds under a NULL is
// unspecified, so a kernel that can fail must skip those rows.
//
// A column is flat, a constant, or a view (row numbers into a flat column: a dictionary, or a filter's selection).
// Accessors flatten it on first use, so only fast paths need to ask which, through Constant and Encoded.
type Column struct {
	Type Type
	rows int

	valid    Bitmap
	values   fixedValues
	strings  Strings
	offsets  []int
	children []*Column

	base  *Column // of a view or a constant
	picks []int32 // nil for a constant
	flat  atomic.Pointer[Column]
	marks atomic.Pointer[Bitmap] // what Valid returns
	notes atomic.Pointer[note]
}

// New returns a column of a fixed-width type. T must be the Go type of t's kind.
func New[T Fixed](t Type, values []T, valid Bitmap) *Column {
	held := fixed[T](values)
	return &Column{Type: t, rows: len(values), valid: valid, values: &held}
}

// NewStrings returns a string or binary column.
func NewStrings(t Type, values Strings, valid Bitmap) *Column {
	return &Column{Type: t, rows: values.Len(), valid: valid, strings: values}
}

// NewList returns an array column from its elements, or a map column from its keys and values. Row i holds the
// children's rows offsets[i] to offsets[i+1]. Elements that no row holds, or a NULL row does, are dropped.
func NewList(t Type, offsets []int, valid Bitmap, children ...*Column) *Column {
	rows := len(offsets) - 1
	c := &Column{Type: t, rows: rows, valid: valid, offsets: offsets, children: children}
	for row := 0; valid != nil && row < rows; row++ {
		if offsets[row] != offsets[row+1] && !valid.Has(row) {
			return c.Take(validRows(valid, rows))
		}
	}
	if offsets[0] != 0 || offsets[rows] != children[0].rows {
		return c.sliceFlat(0, rows)
	}
	return c
}

// NewStruct returns a struct column. Its fields become NULL where it is.
func NewStruct(t Type, rows int, valid Bitmap, fields []*Column) *Column {
	children := make([]*Column, len(fields))
	for i, field := range fields {
		children[i] = field.Masked(valid)
	}
	return &Column{Type: t, rows: rows, valid: valid, children: children}
}

// Nulls returns a constant column of NULLs.
func Nulls(t Type, rows int) *Column {
	b := NewBuilder(t)
	b.AppendNull()
	return b.Finish().Repeat(0, rows)
}

// Len returns the number of rows.
func (c *Column) Len() int { return c.rows }

// Valid marks the rows that are not NULL. It copies none of a view's values.
func (c *Column) Valid() Bitmap {
	if c.base == nil {
		return c.valid
	}
	return c.viewValid()
}

func (c *Column) viewValid() Bitmap {
	if known := c.marks.Load(); known != nil {
		return *known
	}
	var valid Bitmap
	if c.picks != nil {
		valid = c.base.valid.take(c.picks)
	} else if !c.base.valid.Has(0) {
		valid = NoneValid(c.rows)
	}
	c.marks.Store(&valid)
	return valid
}

// IsNull reports whether a row is NULL. In a loop, use Valid.
func (c *Column) IsNull(row int) bool {
	flat, at := c.locate(row)
	return at < 0 || !flat.valid.Has(at)
}

// NullCount returns the number of NULL rows.
func (c *Column) NullCount() int { return c.rows - c.Valid().Count(c.rows) }

// Values returns the values of a fixed-width column. T must be the Go type of its kind.
func Values[T Fixed](c *Column) []T { return *c.Flat().values.(*fixed[T]) }

// Strings returns the values of a string or binary column.
func (c *Column) Strings() *Strings { return &c.Flat().strings }

// Offsets returns where each row of an array or map starts in its children, then where the last ends. They run from 0
// to the children's length, and a NULL row is empty.
func (c *Column) Offsets() []int { return c.Flat().offsets }

// Child returns an array's elements (0), a map's keys (0) or values (1), or a struct's field.
func (c *Column) Child(i int) *Column { return c.Flat().children[i] }

// Constant returns the one-row flat column that a constant repeats.
func (c *Column) Constant() (one *Column, ok bool) {
	if c.base == nil || c.picks != nil {
		return nil, false
	}
	return c.base, true
}

// Encoded returns the parts of a view: row i is base's row rows[i], or NULL for -1. The base is flat; it may hold
// NULLs, duplicates, and rows that the view leaves out.
func (c *Column) Encoded() (base *Column, rows []int32, ok bool) {
	if c.picks == nil {
		return nil, nil, false
	}
	return c.base, c.picks, true
}

// Flat returns the column with its values laid out in order. The result does not keep a view's base alive.
func (c *Column) Flat() *Column {
	if c.base == nil {
		return c
	}
	return c.flatten()
}

func (c *Column) flatten() *Column {
	flat := c.flat.Load()
	switch {
	case flat != nil:
		return flat
	case c.picks != nil:
		flat = c.base.takeFlat(c.picks, c.viewValid())
	case c.base.values != nil && c.base.valid.Has(0):
		flat = &Column{Type: c.Type, rows: c.rows, values: c.base.values.repeat(c.rows)}
	default:
		flat = c.base.takeFlat(make([]int32, c.rows), c.viewValid())
	}
	c.flat.Store(flat)
	return flat
}

// locate returns the flat column and the row in it that hold a row, without flattening. The row is -1 for some NULLs.
func (c *Column) locate(row int) (*Column, int) {
	switch {
	case c.base == nil:
		return c, row
	case c.picks == nil:
		return c.base, 0
	}
	return c.base, int(c.picks[row])
}

// Retype returns the same values under a type of the same layout, such as a date as an int, or a struct renamed.
func (c *Column) Retype(t Type) *Column {
	if c.base != nil {
		return &Column{Type: t, rows: c.rows, base: c.base.Retype(t), picks: c.picks}
	}
	out := &Column{Type: t, rows: c.rows, valid: c.valid, values: c.values, strings: c.strings, offsets: c.offsets}
	for i, child := range c.children {
		out.children = append(out.children, child.Retype(t.Fields[i].Type))
	}
	return out
}

// Masked returns the column with NULL also in the rows that valid does not mark.
func (c *Column) Masked(valid Bitmap) *Column {
	if valid == nil {
		return c
	}
	c = c.Flat()
	valid = c.valid.And(valid)
	switch c.Type.Kind {
	case Array, Map:
		return NewList(c.Type, c.offsets, valid, c.children...)
	case Struct:
		return NewStruct(c.Type, c.rows, valid, c.children)
	}
	return &Column{Type: c.Type, rows: c.rows, valid: valid, values: c.values, strings: c.strings}
}

// Bytes estimates the memory of the column's own rows. A view counts its whole base.
func (c *Column) Bytes() int64 {
	const header = 200
	if c.base != nil {
		return header + c.base.Bytes() + 4*int64(len(c.picks))
	}
	size := int64(header + 8*(len(c.valid)+len(c.offsets)+len(c.strings.Offsets)))
	if c.values != nil {
		size += int64(c.rows * c.values.width())
	} else if c.Type.IsBytes() {
		size += int64(c.strings.Size())
	}
	for _, child := range c.children {
		size += child.Bytes()
	}
	return size
}

// validRows numbers the rows, with -1 for those that valid does not mark.
func validRows(valid Bitmap, count int) []int32 {
	rows := make([]int32, count)
	for row := range rows {
		rows[row] = -1
		if valid.Has(row) {
			rows[row] = int32(row)
		}
	}
	return rows
}
