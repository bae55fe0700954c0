package jointable

import (
	"github.com/weft/weft/host/internal/engine/keys"
	"github.com/weft/weft/host/vec"
)

// Cursor is one goroutine's way into a table.
type Cursor struct {
	table   *Table
	general *keys.Cursor
	packer  packer
	search  search
	found   []int64
	touched byte
	// known, once dictionary has come twice, is -1 for a NULL and then the number of each of its entries.
	dictionary *vec.Column
	known      []int32
}

// NewCursor returns a cursor on the table.
func (t *Table) NewCursor() *Cursor {
	c := &Cursor{table: t}
	if t.general != nil {
		c.general = t.general.NewCursor()
	}
	return c
}

// Find sets the number of each row's key, or -1.
func (c *Cursor) Find(rows vec.Batch, numbers []int32) {
	if c.general != nil {
		copy(numbers, c.general.Find(rows))
	} else if !c.findByCodes(rows, numbers) {
		c.findWords(rows, numbers)
	}
}

func (c *Cursor) findWords(rows vec.Batch, numbers []int32) {
	if words := c.packer.pack(c.table.packing, rows); c.table.direct != nil {
		c.table.direct.find(words, numbers)
	} else {
		c.table.hashed.find(&c.search, words, numbers)
	}
	for i := range c.table.packing.hashOf {
		c.confirm(c.table.rows.Columns[i], rows.Columns[i], numbers)
	}
}

// confirm drops the matches whose values differ in a column.
func (c *Cursor) confirm(own, sought *vec.Column, numbers []int32) {
	if !own.Type.IsBytes() {
		found := Integers(own.Take(numbers), &c.found)
		for row, value := range Integers(sought, &c.packer.wide) {
			numbers[row] |= -int32(bit(value != found[row]))
		}
		return
	}
	held, values := own.Strings(), sought.Strings()
	// Loops that only load let cache misses overlap.
	c.found = resize(c.found, len(numbers))
	for row, number := range numbers {
		c.found[row] = int64(held.Offsets[number&^(number>>31)])
	}
	var touched byte
	for _, start := range c.found {
		if int(start) < len(held.Data) {
			touched += held.Data[start]
		}
	}
	c.touched = touched
	for row, number := range numbers {
		if number >= 0 && held.At(int(number)) != values.At(row) {
			numbers[row] = -1
		}
	}
}

// findByCodes looks up each entry of a dictionary once, for all the batches that share it.
func (c *Cursor) findByCodes(rows vec.Batch, numbers []int32) bool {
	const entriesPerRow = 32
	base, codes, ok := rows.Columns[0].Encoded()
	if !ok || len(rows.Columns) > 1 {
		return false
	}
	if base != c.dictionary {
		c.dictionary, c.known = base, c.known[:0]
		return false
	}
	if len(c.known) == 0 {
		if base.Len() > entriesPerRow*rows.Rows {
			return false
		}
		c.known = resize(c.known, base.Len()+1)
		c.known[0] = -1
		c.findWords(alone(base), c.known[1:])
	}
	known := c.known
	for row, code := range codes {
		numbers[row] = known[code+1]
	}
	return true
}
