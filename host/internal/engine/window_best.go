package engine

import (
	"math"
	"slices"

	"github.com/weft/weft/host/internal/engine/keys"
	"github.com/weft/weft/host/internal/engine/sorter"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
)

// contenders is the rows that may be the first of their key, judged by a word of the first order key alone. That
// takes one lookup for each row, and leaves ties to the sort.
type contenders struct {
	by      sorter.By
	columns []int
	types   []vec.Type
	lease   *spill.Lease
	// futile is set once it is clear that too few rows are dropped.
	futile bool

	table  *keys.Table
	cursor *keys.Cursor
	best   []uint64 // by key
	parts  []contest
	// kept counts the rows of parts, and seen all that were offered.
	kept, seen int
	bytes      int64
	words      []uint64
	rows       []int32
}

// contest is rows, which end in a column of positions, with the key and the word of each.
type contest struct {
	vec.Batch
	groups []int32
	words  []uint64
}

func (c contest) take(rows []int32) contest {
	out := contest{vec.Batch{Rows: len(rows)}, make([]int32, len(rows)), make([]uint64, len(rows))}
	for _, column := range c.Columns {
		// A small dictionary stays one, so that the sort moves codes.
		if base, _, isView := column.Encoded(); isView && column.Type.IsBytes() && base.Len() <= len(rows) {
			out.Columns = append(out.Columns, column.View(rows))
		} else {
			out.Columns = append(out.Columns, column.Take(rows))
		}
	}
	for i, row := range rows {
		out.groups[i], out.words[i] = c.groups[row], c.words[row]
	}
	return out
}

// add reports whether it can take more.
func (c *contenders) add(batch vec.Batch, position int64) bool {
	if c.table == nil {
		c.table = keys.NewTable(c.types)
		c.cursor = c.table.NewCursor()
	}
	groups, fresh := c.cursor.Insert(batch.Pick(c.columns))
	for range fresh {
		c.best = append(c.best, math.MaxUint64)
	}
	c.words = c.by.Of(batch).Prefixes(c.words)
	best := c.best
	for row, word := range c.words {
		best[groups[row]] = min(best[groups[row]], word)
	}
	if rows := c.unbeaten(groups, c.words); len(rows) > 0 {
		part := contest{batch, groups, c.words}.take(rows)
		positions := make([]int64, len(rows))
		for i, row := range rows {
			positions[i] = position + int64(row)
		}
		part.Columns = append(part.Columns, vec.New(vec.Int64.Type(), positions, nil))
		c.keep(part)
	}
	const slack, fairSample, maxRows = 64 << 10, 512 << 10, 1 << 30
	if c.kept > 4*len(best)+slack {
		c.compact()
		c.futile = c.kept > 2*len(best)+slack/2
	}
	if c.seen += batch.Rows; c.seen > fairSample && len(best) > c.seen/16*15 {
		c.futile = true
	}
	return !c.futile && c.kept < maxRows && c.lease.Resize(c.bytes+c.table.Bytes()+8*int64(cap(best)))
}

func (c *contenders) keep(part contest) {
	c.parts, c.kept = append(c.parts, part), c.kept+part.Rows
	c.bytes += spill.Size(part.Batch) + 12*int64(part.Rows)
}

// unbeaten returns the rows that have the best word of their key. Without a branch, the cache misses overlap.
func (c *contenders) unbeaten(groups []int32, words []uint64) []int32 {
	c.rows = slices.Grow(c.rows[:0], len(words))[:len(words)]
	rows, best, count := c.rows, c.best, 0
	for row, word := range words {
		step := 0
		if word == best[groups[row]] {
			step = 1
		}
		rows[count] = int32(row)
		count += step
	}
	return rows[:count]
}

// compact drops the rows that were beaten.
func (c *contenders) compact() {
	parts := c.parts
	c.parts, c.kept, c.bytes = nil, 0, 0
	for i, part := range parts {
		parts[i] = contest{}
		if rows := c.unbeaten(part.groups, part.words); len(rows) == part.Rows {
			c.keep(part)
		} else if len(rows) > 0 {
			c.keep(part.take(rows))
		}
	}
}

// handOn emits the unbeaten rows, and starts afresh.
func (c *contenders) handOn(emit emitter) error {
	c.compact()
	parts := c.parts
	c.lease.Release()
	*c = contenders{by: c.by, columns: c.columns, types: c.types, lease: c.lease, futile: c.futile}
	for i, part := range parts {
		parts[i] = contest{}
		if err := emit(part.Batch); err != nil {
			return err
		}
	}
	return nil
}
