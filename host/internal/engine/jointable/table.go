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

	// With direct or hashed, the number of a key is its first row.
	packing packing
	direct  direct
	hashed  *hashed
	// rows confirm what a hash finds.
	rows vec.Batch
	// general serves any keys, but is built by one goroutine.
	general *keys.Table
}

// New indexes flat columns of keys. A NULL matches nothing, unless its column is nullSafe. With list, Starts and Members
// are never nil.
func New(crew Crew, rows vec.Batch, nullSafe []bool, list bool) (*Table, error) {
	t, simple := &Table{}, len(rows.Columns) > 0
	var matchable vec.Bitmap
	for i, c := range rows.Columns {
		hasNulls := c.NullCount() > 0
		if simple = simple && (IsInteger(c.Type) || c.Type.IsBytes()) && (!hasNulls || !nullSafe[i]); hasNulls && !nullSafe[i] {
			matchable = matchable.And(c.Valid())
		}
	}
	if simple {
		if done, err := t.indexSimple(crew, rows, matchable, list); done || err != nil {
			return t, err
		}
	}
	t = &Table{}
	return t, crew.Run(1, func(ctx context.Context, _ int) error { return t.indexAny(ctx, rows, matchable, list) })
}

// indexSimple takes integers and strings. It gives up if the hashes of two keys are alike.
func (t *Table) indexSimple(crew Crew, rows vec.Batch, matchable vec.Bitmap, list bool) (done bool, err error) {
	if err := t.choosePacking(crew, rows); err != nil {
		return false, err
	}
	const slotsPerRow, fewSlots = 6, 1 << 10
	if t.packing.hashOf == nil && t.packing.size <= uint64(slotsPerRow*rows.Rows+fewSlots) {
		t.direct, t.Keys, err = newDirect(crew, t.packing, rows)
	} else if t.hashed, t.Keys, err = newHashed(crew, t.packing, rows); t.hashed == nil {
		return false, err
	}
	if err != nil || (!list && t.Keys == matchable.Count(rows.Rows)) {
		return true, err
	}
	numbers := make([]int32, rows.Rows)
	err = crew.share(rows, func(int) func(int, vec.Batch) {
		cursor := t.NewCursor()
		return func(first int, block vec.Batch) { cursor.Find(block, numbers[first:first+block.Rows]) }
	})
	for row, number := range numbers {
		if err != nil || (number < 0 && matchable.Has(row)) {
			return false, err
		}
	}
	t.listMembers(numbers, rows.Rows, matchable)
	return true, nil
}

func (t *Table) choosePacking(crew Crew, rows vec.Batch) error {
	t.packing, t.rows = packing{hashOf: typesOf(rows)}, rows
	if slices.ContainsFunc(t.packing.hashOf, vec.Type.IsBytes) {
		return nil
	}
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
	if p, fits := newPacking(byPart[0]); fits {
		t.packing = p
	}
	return nil
}

func typesOf(rows vec.Batch) []vec.Type {
	types := make([]vec.Type, len(rows.Columns))
	for i, c := range rows.Columns {
		types[i] = c.Type
	}
	return types
}

func (t *Table) indexAny(ctx context.Context, rows vec.Batch, matchable vec.Bitmap, list bool) error {
	t.general = keys.NewTable(typesOf(rows))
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
