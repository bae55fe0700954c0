package lists

import (
	"github.com/weft/weft/host/vec"
)

// Pool holds the elements, or keys, of several columns of one type end to end, so that one position names any of them.
type Pool struct {
	Elements *vec.Column
	// Valid marks the rows in which no column is NULL.
	Valid vec.Bitmap

	readers []*Reader
	starts  []int
}

// NewPool returns the pool of one or more columns.
func NewPool(columns []*vec.Column) *Pool {
	p, start := &Pool{}, 0
	var parts []*vec.Column
	for _, column := range columns {
		if _, constant := column.Constant(); !constant {
			column = column.Flat()
		}
		reader := Read(column)
		p.readers, p.starts, p.Valid = append(p.readers, reader), append(p.starts, start), p.Valid.And(reader.Valid(column.Len()))
		parts, start = append(parts, reader.Base.Child(0)), start+reader.Base.Child(0).Len()
	}
	if p.Elements = parts[0]; len(parts) > 1 {
		p.Elements = vec.Concat(parts[0].Type, parts...)
	}
	return p
}

// Span returns where a row of column i starts and ends in Elements.
func (p *Pool) Span(i, row int) (from, to int) {
	from, to, _ = p.readers[i].Span(row)
	return p.starts[i] + from, p.starts[i] + to
}

// Size returns the number of a row's elements in all the columns.
func (p *Pool) Size(row int) (size int) {
	for i := range p.readers {
		from, to := p.Span(i, row)
		size += to - from
	}
	return size
}

// Values returns the values of map column i, at the positions that their keys have in Elements, or NULL for -1.
func (p *Pool) Values(i int, positions []int32) *vec.Column {
	picks := make([]int32, len(positions))
	for k, at := range positions {
		picks[k] = max(at-int32(p.starts[i]), -1)
	}
	return p.readers[i].Base.Child(1).Take(picks)
}
