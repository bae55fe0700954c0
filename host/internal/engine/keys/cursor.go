package keys

import (
	"slices"

	"github.com/weft/weft/host/vec"
)

// Cursor is one goroutine's way into a table. Many may find keys at once, while none inserts.
// The slices that it returns are reused by its next call.
type Cursor struct {
	table          *Table
	encoder        Encoder
	numbers, fresh []int32
	touched        int32

	// When all columns are views, a row's code combines its row numbers in their bases, and each code is looked up
	// once for as long as the bases stay the same.
	bases          []*vec.Column
	known          []int32 // by code: 0, or the key's number + knownOffset
	codes, unknown []int32
}

const (
	knownOffset = 2
	mostCodes   = 1 << 17
)

// NewCursor returns a cursor on the table.
func (t *Table) NewCursor() *Cursor { return &Cursor{table: t, encoder: *NewEncoder(t.types)} }

// Insert returns the number of each row's key, and the rows that brought new keys, in the order of their numbers.
func (c *Cursor) Insert(batch vec.Batch) (numbers, fresh []int32) {
	c.fresh = c.fresh[:0]
	numbers = c.lookUp(batch, true)
	return numbers, c.fresh
}

// Find returns the number of each row's key, or -1.
func (c *Cursor) Find(batch vec.Batch) []int32 { return c.lookUp(batch, false) }

func (c *Cursor) lookUp(batch vec.Batch, insert bool) []int32 {
	if len(batch.Columns) == 0 && batch.Rows > 1 {
		c.codes = resize(c.codes, batch.Rows)
		number := c.lookUpRows(vec.Batch{Rows: 1}, insert)[0]
		for row := range c.codes {
			c.codes[row] = number
		}
		return c.codes
	}
	if !c.encodeCodes(batch) {
		return c.lookUpRows(batch, insert)
	}
	codes, known := c.codes, c.known
	c.unknown = c.unknown[:0]
	for row, code := range codes {
		if known[code] == 0 {
			known[code], c.unknown = 1, append(c.unknown, int32(row))
		}
	}
	if len(c.unknown) > 0 {
		for i, number := range c.lookUpRows(batch.Take(c.unknown), insert) {
			known[codes[c.unknown[i]]] = number + knownOffset
		}
		for i, row := range c.fresh {
			c.fresh[i] = c.unknown[row]
		}
	}
	for row, code := range codes {
		codes[row] = known[code] - knownOffset
	}
	return codes
}

func (c *Cursor) lookUpRows(batch vec.Batch, insert bool) []int32 {
	t := c.table
	c.numbers = resize(c.numbers, batch.Rows)
	c.encoder.encode(batch)
	if insert {
		t.Reserve(batch.Rows)
	}
	switch {
	case t.direct != nil:
		t.findDirect(&c.encoder, c.numbers)
	case t.slots != nil:
		c.encoder.hash(batch.Rows)
		t.probe(c, c.numbers, insert)
	default:
		for row := range c.numbers {
			c.numbers[row] = -1
		}
	}
	return c.numbers
}

// encodeCodes sets the codes of the rows, if that is worth while: the bases are small, or have come before.
func (c *Cursor) encodeCodes(batch vec.Batch) bool {
	bases, count := make([]*vec.Column, len(batch.Columns)), 1
	for i, column := range batch.Columns {
		base, _, ok := column.Encoded()
		if !ok {
			base, ok = column.Constant()
		}
		if !ok || base.Len() >= mostCodes/count {
			return false
		}
		bases[i], count = base, count*(base.Len()+1)
	}
	if !slices.Equal(bases, c.bases) {
		c.bases, c.known = bases, c.known[:0]
		if count > batch.Rows/2 {
			return false
		}
	}
	if len(c.known) == 0 {
		c.known = resize(c.known, count)
		clear(c.known)
	}
	c.codes = resize(c.codes, batch.Rows)
	clear(c.codes)
	for _, column := range batch.Columns {
		if base, picks, ok := column.Encoded(); ok {
			codes, radix := c.codes[:len(picks)], int32(base.Len()+1)
			for row, pick := range picks {
				codes[row] = codes[row]*radix + pick + 1
			}
		}
	}
	return true
}
