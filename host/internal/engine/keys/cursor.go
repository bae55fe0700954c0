package keys

import "github.com/weft/weft/host/vec"

// Cursor is one goroutine's way into a table. Many may find keys at once, while none inserts.
// The slices that it returns are reused by its next call.
type Cursor struct {
	table          *Table
	encoder        Encoder
	numbers, fresh []int32
	touched        int32

	// When each column is a view or has a small range, a row has a code, which is looked up once for as long as the
	// digits stay the same.
	digits         []digit
	known          []int32 // by code: 0, or the key's number + knownOffset
	codes, unknown []int32

	// heads are the rows whose keys differ from the row before, and runs gives each row's place among them.
	heads, runs []int32
}

const knownOffset = 2

// NewCursor returns a cursor on the table.
func (t *Table) NewCursor() *Cursor { return &Cursor{table: t, encoder: *NewEncoder(t.types)} }

// Empty makes the table forget its keys. It must have no other cursor, and must not be frozen.
func (c *Cursor) Empty() {
	c.table.empty()
	c.known = c.known[:0]
}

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
	c.numbers = resize(c.numbers, batch.Rows)
	if translate(c.numbers, codes, known) {
		return c.numbers
	}
	for row, code := range codes {
		if known[code] == 0 {
			known[code], c.unknown = 1, append(c.unknown, int32(row))
		}
	}
	for i, number := range c.lookUpRows(batch.Take(c.unknown), insert) {
		known[codes[c.unknown[i]]] = number + knownOffset
	}
	for i, row := range c.fresh {
		c.fresh[i] = c.unknown[row]
	}
	translate(codes, codes, known)
	return codes
}

// translate sets the number of each code, or stops at one that is not known.
func translate(numbers, codes, known []int32) bool {
	numbers = numbers[:len(codes)]
	for row, code := range codes {
		number := known[code]
		if number == 0 {
			return false
		}
		numbers[row] = number - knownOffset
	}
	return true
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
	case t.slots != nil && c.comesInRuns():
		return c.lookUpRuns(insert)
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

// comesInRuns guesses from the first encoded rows whether many have the key of the row before.
func (c *Cursor) comesInRuns() bool {
	const sample = 64
	e, repeats := &c.encoder, 0
	if e.hasTails || e.width == 0 || len(c.numbers) < sample {
		return false
	}
	for row := 1; row < sample; row++ {
		if difference(e.words[(row-1)*e.width:], e.words[row*e.width:][:e.width]) == 0 {
			repeats++
		}
	}
	return repeats > sample/2
}

// lookUpRuns looks up only the first row of each run of equal keys.
func (c *Cursor) lookUpRuns(insert bool) []int32 {
	c.heads, c.runs = resize(c.heads, len(c.numbers)), resize(c.runs, len(c.numbers))
	words, width, heads, runs, count := c.encoder.words, c.encoder.width, c.heads, c.runs, 1
	heads[0], runs[0] = 0, 0
	for row := 1; row < len(runs); row++ {
		differs := words[row*width] ^ words[(row-1)*width]
		for i := 1; i < width; i++ {
			differs |= words[row*width+i] ^ words[(row-1)*width+i]
		}
		heads[count] = int32(row)
		count += int((differs | -differs) >> 63)
		runs[row] = int32(count - 1)
	}
	gatherKeys(words, words, heads[:count], width)
	c.encoder.hash(count)
	c.table.probe(c, c.numbers[:count], insert)
	for i, run := range c.fresh {
		c.fresh[i] = heads[run]
	}
	numbers := c.numbers
	for row, run := range runs {
		runs[row] = numbers[run]
	}
	return runs
}
