package aggregates

import "github.com/weft/weft/host/vec"

// held is copies of rows, in columns of any types.
type held []*vec.Builder

func newHeld(types []vec.Type) held {
	h := make(held, len(types))
	for i, t := range types {
		h[i] = vec.NewBuilder(t)
	}
	return h
}

func (h held) rows() int { return h[0].Len() }

// peek returns the columns, which are good until the next change.
func (h held) peek() []*vec.Column {
	columns := make([]*vec.Column, len(h))
	for i, b := range h {
		columns[i] = b.Peek()
	}
	return columns
}

func (h held) add(columns []*vec.Column, rows []int32) {
	if len(rows) == 0 {
		return
	}
	for i, b := range h {
		b.AppendRange(columns[i].View(rows), 0, len(rows))
	}
}

// keep drops all but the given rows.
func (h held) keep(rows []int32) {
	for _, b := range h {
		b.AppendRange(b.Finish().View(rows), 0, len(rows))
	}
}

func (h held) bytes() int64 {
	size := vec.Batch{Columns: h.peek()}.Bytes()
	return size + size/4 // the room that appending leaves
}
