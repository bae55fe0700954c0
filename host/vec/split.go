package vec

// Fit returns how many rows, starting at from, take at most maxBytes once flat. It is at least 1 if there is a row.
func (b Batch) Fit(from int, maxBytes int64) int {
	rows := b.Rows - from
	for rows > 1 {
		var size int64
		for _, c := range b.Columns {
			size += c.flatBytes(from, from+rows)
		}
		if size <= maxBytes {
			break
		}
		rows = max(1, min(rows/2, int(int64(rows)*maxBytes/size)))
	}
	return rows
}

// flatBytes estimates the size of some rows without flattening them: a view may repeat one huge value many times.
func (c *Column) flatBytes(from, to int) (size int64) {
	switch {
	case !c.Type.IsBytes() && !c.Type.IsNested():
		return int64(to-from) * int64(c.Type.Width())
	case c.picks != nil:
		for _, row := range c.picks[from:to] {
			if row >= 0 {
				size += c.base.flatBytes(int(row), int(row)+1)
			}
		}
		return size
	case c.base != nil:
		return int64(to-from) * c.base.flatBytes(0, 1)
	case c.Type.IsBytes():
		return int64(4*(to-from) + c.strings.Offsets[to] - c.strings.Offsets[from])
	case c.offsets != nil:
		size, from, to = 4*int64(to-from), c.offsets[from], c.offsets[to]
	}
	for _, child := range c.children {
		size += child.flatBytes(from, to)
	}
	return size
}
