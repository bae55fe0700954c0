package vec

import "strings"

// DefaultBatchRows keeps a column of 8-byte values within the allocator's size classes and the first-level cache.
const DefaultBatchRows = 4096

// Batch is columns of equal length. It may have rows and no column.
type Batch struct {
	Columns []*Column
	Rows    int
}

func (b Batch) mapped(rows int, change func(*Column) *Column) Batch {
	out := Batch{make([]*Column, len(b.Columns)), rows}
	for i, c := range b.Columns {
		out.Columns[i] = change(c)
	}
	return out
}

// View returns the given rows, with NULLs for -1, and copies no value until one is read.
func (b Batch) View(rows []int32) Batch {
	// Columns that came through one filter or join share their row numbers, which are then composed once.
	type composition struct {
		first *int32
		rows  []int32
	}
	recent := make([]composition, 0, 8)
	return b.mapped(len(rows), func(c *Column) *Column {
		if len(c.picks) == 0 {
			return c.View(rows)
		}
		for _, known := range recent[max(len(recent)-16, 0):] {
			if known.first == &c.picks[0] {
				return c.base.View(known.rows)
			}
		}
		composed := compose(c.picks, rows)
		recent = append(recent, composition{&c.picks[0], composed})
		return c.base.View(composed)
	})
}

// Take returns a flat copy of the given rows, with NULLs for -1.
func (b Batch) Take(rows []int32) Batch { return b.View(rows).Flat() }

// Flat returns the batch with flat columns.
func (b Batch) Flat() Batch { return b.mapped(b.Rows, (*Column).Flat) }

// Slice returns rows from to to-1, sharing b's memory.
func (b Batch) Slice(from, to int) Batch {
	return b.mapped(to-from, func(c *Column) *Column { return c.Slice(from, to) })
}

// Pick returns the columns at the positions.
func (b Batch) Pick(positions []int) Batch {
	out := Batch{make([]*Column, len(positions)), b.Rows}
	for i, position := range positions {
		out.Columns[i] = b.Columns[position]
	}
	return out
}

// Bytes estimates the batch's memory.
func (b Batch) Bytes() int64 {
	var size int64
	for _, c := range b.Columns {
		size += c.Bytes()
	}
	return size
}

// Text shows one row in a message, as name=value pairs.
func (b Batch) Text(schema Schema, row int) string {
	parts := make([]string, len(b.Columns))
	for i, c := range b.Columns {
		parts[i] = schema[i].Name + "=" + c.Text(row)
	}
	return strings.Join(parts, ", ")
}

// ConcatBatches returns a flat copy of the batches, all of one schema, end to end.
func ConcatBatches(schema Schema, batches []Batch) Batch {
	out := Batch{Columns: make([]*Column, len(schema))}
	for _, b := range batches {
		out.Rows += b.Rows
	}
	parts := make([]*Column, len(batches))
	for i, field := range schema {
		for j, b := range batches {
			parts[j] = b.Columns[i]
		}
		out.Columns[i] = Concat(field.Type, parts...)
	}
	return out
}
