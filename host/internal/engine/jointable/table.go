// Package jointable finds the rows of a join's build side by their keys. What it makes never changes, so many
// goroutines may search it.
package jointable

import (
	"context"
	"slices"

	"github.com/weft/weft/host/internal/engine/keys"
	"github.com/weft/weft/host/vec"
)

// Crew is the goroutines that build a table.
type Crew struct {
	Workers int
	// Run does count tasks, in any order.
	Run func(count int, task func(ctx context.Context, i int) error) error
}

// Alone returns the crew of only the calling goroutine.
func Alone(ctx context.Context) Crew {
	return Crew{1, func(count int, task func(context.Context, int) error) (err error) {
		for i := 0; i < count && err == nil; i++ {
			err = task(ctx, i)
		}
		return err
	}}
}

// parts returns how many goroutines share so many rows: a power of two, and few, as each looks at all of the keys.
func (c Crew) parts(rows int) int {
	const most, fewestRows = 8, 16 << 10
	parts := 1
	for 2*parts <= min(c.Workers, most, rows/fewestRows) {
		parts *= 2
	}
	return parts
}

// eachBlock visits some rows in slices that fit the cache.
func eachBlock(ctx context.Context, rows vec.Batch, from, to int, visit func(first int, block vec.Batch)) error {
	for ; from < to && ctx.Err() == nil; from += vec.DefaultBatchRows {
		visit(from, rows.Slice(from, min(from+vec.DefaultBatchRows, to)))
	}
	return ctx.Err()
}

// share has the crew visit all rows. Each part of them gets its own visitor.
func (c Crew) share(rows vec.Batch, visitor func(part int) func(first int, block vec.Batch)) error {
	parts := c.parts(rows.Rows)
	return c.Run(parts, func(ctx context.Context, i int) error {
		return eachBlock(ctx, rows, rows.Rows*i/parts, rows.Rows*(i+1)/parts, visitor(i))
	})
}

// Table gives each key a number.
type Table struct {
	// Keys counts the different keys.
	Keys int
	// The rows of key k are Members[Starts[k]:Starts[k+1]], ascending. Both are nil when key k has just row k.
	Starts, Members []int32

	// Integers that pack into a word have direct or hashed, and the number of a key is its first row.
	packing packing
	direct  direct
	hashed  *hashed
	general *keys.Table
}

// New indexes flat columns of keys. A NULL matches nothing, unless its column is nullSafe. With list, Starts and Members
// are never nil.
func New(crew Crew, rows vec.Batch, nullSafe []bool, list bool) (*Table, error) {
	t, packs := &Table{}, len(rows.Columns) > 0
	var matchable vec.Bitmap
	for i, c := range rows.Columns {
		hasNulls := c.NullCount() > 0
		if packs = packs && IsInteger(c.Type) && (!hasNulls || !nullSafe[i]); hasNulls && !nullSafe[i] {
			matchable = matchable.And(c.Valid())
		}
	}
	if packs {
		if err := t.indexWords(crew, rows); err != nil {
			return nil, err
		}
	}
	if t.direct == nil && t.hashed == nil {
		return t, crew.Run(1, func(ctx context.Context, _ int) error { return t.indexAny(ctx, rows, matchable, list) })
	}
	if !list && t.Keys == matchable.Count(rows.Rows) {
		return t, nil
	}
	numbers := make([]int32, rows.Rows)
	err := crew.share(rows, func(int) func(int, vec.Batch) {
		cursor := t.NewCursor()
		return func(first int, block vec.Batch) { cursor.Find(block, numbers[first:first+block.Rows]) }
	})
	if err == nil {
		t.listMembers(numbers, rows.Rows, matchable)
	}
	return t, err
}

// indexWords leaves the table as it is if the keys do not suit.
func (t *Table) indexWords(crew Crew, rows vec.Batch) error {
	byPart := make([][]span, crew.parts(rows.Rows))
	err := crew.share(rows, func(part int) func(int, vec.Batch) {
		var wide []int64
		byPart[part] = slices.Repeat([]span{emptySpan()}, len(rows.Columns))
		return func(_ int, block vec.Batch) {
			for i, c := range block.Columns {
				byPart[part][i] = byPart[part][i].with(spanOf(c, &wide))
			}
		}
	})
	if err != nil {
		return err
	}
	for _, spans := range byPart[1:] {
		for i, s := range spans {
			byPart[0][i] = byPart[0][i].with(s)
		}
	}
	const slotsPerRow, fewSlots = 6, 1 << 10
	var fits bool
	switch t.packing, fits = newPacking(byPart[0]); {
	case !fits:
	case t.packing.size <= uint64(slotsPerRow*rows.Rows+fewSlots):
		t.direct, t.Keys, err = newDirect(crew, t.packing, rows)
	default:
		t.hashed, t.Keys, err = newHashed(crew, t.packing, rows)
	}
	return err
}

func (t *Table) indexAny(ctx context.Context, rows vec.Batch, matchable vec.Bitmap, list bool) error {
	types := make([]vec.Type, len(rows.Columns))
	for i, c := range rows.Columns {
		types[i] = c.Type
	}
	t.general = keys.NewTable(types)
	cursor, numbers := t.general.NewCursor(), make([]int32, 0, rows.Rows)
	err := eachBlock(ctx, rows, 0, rows.Rows, func(first int, block vec.Batch) {
		found, _ := cursor.Insert(block)
		if numbers = append(numbers, found...); first == 0 && t.general.Len() == block.Rows {
			t.general.Reserve(rows.Rows - block.Rows) // the keys look unique
		}
	})
	if t.Keys = t.general.Len(); err == nil && (list || matchable != nil || t.Keys < rows.Rows) {
		t.listMembers(numbers, t.Keys, matchable)
	}
	return err
}

// listMembers takes each row's number, which is below count.
func (t *Table) listMembers(numbers []int32, count int, matchable vec.Bitmap) {
	// Counting two places ahead lets the filling below leave each key's start in its own place.
	starts := make([]int32, count+2)
	for row, number := range numbers {
		if matchable.Has(row) {
			starts[number+2]++
		}
	}
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	members := make([]int32, len(numbers))
	for row, number := range numbers {
		if matchable.Has(row) {
			members[starts[number+1]] = int32(row)
			starts[number+1]++
		}
	}
	t.Starts, t.Members = starts[:count+1], members
}

// Bytes returns the memory held.
func (t *Table) Bytes() int64 {
	bytes := 4 * int64(len(t.Starts)+len(t.Members)+len(t.direct))
	if t.hashed != nil {
		bytes += 8 * int64(len(t.hashed.slots)+len(t.hashed.words))
	} else if t.general != nil {
		bytes += t.general.Bytes()
	}
	return bytes
}

// Cursor is one goroutine's way into a table.
type Cursor struct {
	table   *Table
	general *keys.Cursor
	packer  packer
	search  search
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
}

// findByCodes looks up each entry of a dictionary once, for all the batches that share it.
func (c *Cursor) findByCodes(rows vec.Batch, numbers []int32) bool {
	const entriesPerRow = 8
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
