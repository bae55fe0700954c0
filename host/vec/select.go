package vec

// Repeat returns a constant column that holds one row of c, count times.
func (c *Column) Repeat(row, count int) *Column {
	one, at := c.locate(row)
	if one.rows != 1 || at != 0 {
		rows := []int32{int32(at)}
		one = one.takeFlat(rows, one.valid.take(rows))
	}
	return &Column{Type: c.Type, rows: count, base: one}
}

// View returns the given rows, with NULL for -1, and copies no value until one is read.
func (c *Column) View(rows []int32) *Column {
	if rows == nil {
		rows = []int32{}
	}
	if c.base == nil {
		return &Column{Type: c.Type, rows: len(rows), base: c, picks: rows}
	}
	if c.picks != nil {
		return c.base.View(compose(c.picks, rows))
	}
	if !HasNull(rows) {
		return c.Repeat(0, len(rows))
	}
	picks := Unset[int32](len(rows))
	for i, row := range rows {
		picks[i] = min(row, 0)
	}
	return c.base.View(picks)
}

// Take returns a flat copy of the given rows, with NULL for -1. The caller may reuse rows afterwards.
func (c *Column) Take(rows []int32) *Column { return c.View(rows).Flat() }

func (c *Column) takeFlat(rows []int32, valid Bitmap) *Column {
	out := &Column{Type: c.Type, rows: len(rows), valid: valid}
	switch {
	case c.values != nil:
		out.values = c.values.take(rows)
	case c.Type.IsBytes():
		out.strings = c.strings.take(rows)
	case c.offsets != nil:
		out.offsets = takeOffsets(c.offsets, rows)
		elements := make([]int32, 0, out.offsets[len(rows)])
		for _, row := range rows {
			if row < 0 {
				continue
			}
			for element := c.offsets[row]; element < c.offsets[row+1]; element++ {
				elements = append(elements, int32(element))
			}
		}
		rows = elements
	}
	for _, child := range c.children {
		out.children = append(out.children, child.Take(rows))
	}
	return out
}

// Slice returns rows from to to-1. It shares c's memory, and so keeps all of it alive.
func (c *Column) Slice(from, to int) *Column {
	switch {
	case from == 0 && to == c.rows:
		return c
	case c.picks != nil:
		return c.base.View(c.picks[from:to])
	case c.base != nil:
		return c.Repeat(0, to-from)
	}
	return c.sliceFlat(from, to)
}

func (c *Column) sliceFlat(from, to int) *Column {
	out := &Column{Type: c.Type, rows: to - from, valid: c.valid.slice(from, to)}
	switch {
	case c.values != nil:
		out.values = c.values.slice(from, to)
	case c.Type.IsBytes():
		out.strings = Strings{c.strings.Offsets[from : to+1], c.strings.Data}
	case c.offsets != nil:
		out.offsets = make([]int, to-from+1)
		for i := range out.offsets {
			out.offsets[i] = c.offsets[from+i] - c.offsets[from]
		}
		from, to = c.offsets[from], c.offsets[to]
	}
	for _, child := range c.children {
		out.children = append(out.children, child.Slice(from, to))
	}
	return out
}

// Concat returns a flat copy of the columns, all of type t, end to end.
func Concat(t Type, columns ...*Column) *Column {
	rows, bytes := 0, 0
	for _, c := range columns {
		rows += c.rows
		if t.IsBytes() {
			bytes += c.Strings().Size()
		}
	}
	b := NewBuilder(t)
	b.Reserve(rows, bytes)
	for _, c := range columns {
		b.AppendRange(c.Flat(), 0, c.rows)
	}
	return b.Finish()
}

// Owners returns, for each element of an array or map column, the row that holds it.
func (c *Column) Owners() []int32 {
	offsets := c.Offsets()
	owners := make([]int32, offsets[c.rows])
	for row := range c.rows {
		for element := offsets[row]; element < offsets[row+1]; element++ {
			owners[element] = int32(row)
		}
	}
	return owners
}

// TrueRows returns the rows in which a boolean column is true.
func (c *Column) TrueRows() []int32 { return c.Trues().Rows(c.rows) }

// Trues marks the rows in which a boolean column is true. The result is not nil.
func (c *Column) Trues() Bitmap { return BitmapOf(Values[bool](c)).And(c.Valid()) }

func bit(value bool) int {
	if value {
		return 1
	}
	return 0
}
