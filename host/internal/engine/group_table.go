package engine

import (
	"context"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine/keys"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
)

// groupTable is groups and their accumulators, for one goroutine.
type groupTable struct {
	*grouping
	lease        *spill.Lease
	table        *keys.Table
	cursor       *keys.Cursor
	accumulators []expr.Accumulator
	// values is the keys, if they are of types that the table cannot give back.
	values     []*vec.Builder
	valueBytes int64
	// grown is how many groups the accumulators have, which may be more than there are yet.
	rows, grown int
}

func (g *grouping) newTable() *groupTable {
	t := &groupTable{grouping: g, lease: g.space.Lease(g.Workers)}
	t.free()
	return t
}

// free empties the table and gives its memory back.
func (t *groupTable) free() {
	t.lease.Release()
	t.table = keys.NewTable(t.types)
	t.cursor = t.table.NewCursor()
	t.resetValues()
}

// reset empties the table, and keeps a modest amount of memory for the next groups.
func (t *groupTable) reset() {
	if t.table.Bytes() > t.space.Floor()/2 {
		t.free()
		return
	}
	t.cursor.Empty()
	t.lease.Force(t.table.Bytes())
	t.resetValues()
}

func (t *groupTable) resetValues() {
	t.values, t.accumulators, t.valueBytes, t.rows, t.grown = nil, nil, 0, 0, 0
	if !keys.Decodable(t.types) {
		for _, keyType := range t.types {
			t.values = append(t.values, vec.NewBuilder(keyType))
		}
	}
	for _, e := range t.aggregates {
		t.accumulators = append(t.accumulators, e.Aggregator.New())
	}
}

func (t *groupTable) grow(groups int) {
	if groups > t.grown {
		t.grown = groups
		for _, accumulator := range t.accumulators {
			accumulator.Grow(groups)
		}
	}
}

// insert returns the group of each row, whose first columns are its keys, in a slice that the next call reuses.
func (t *groupTable) insert(rows vec.Batch) []int32 {
	rows.Columns = rows.Columns[:len(t.types)]
	groups, fresh := t.cursor.Insert(rows)
	t.rows += rows.Rows
	if len(fresh) > 0 && t.values != nil {
		for i, c := range narrow(rows, fresh).Columns {
			c = keys.Canonical(c.Flat())
			t.values[i].AppendRange(c, 0, len(fresh))
			t.valueBytes += max(c.Bytes()-192, int64(len(fresh))) // without the column's header
		}
	}
	t.grow(t.table.Len())
	return groups
}

func (t *groupTable) bytes() int64 {
	bytes := t.table.Bytes() + t.valueBytes
	for _, accumulator := range t.accumulators {
		bytes += accumulator.Bytes()
	}
	return bytes + bytes/4 // growing holds the old memory and the new
}

func (t *groupTable) fits() bool { return t.lease.Resize(t.bytes()) }

// addRows adds rows of keys and arguments to all but the DISTINCT aggregates.
func (t *groupTable) addRows(rows vec.Batch) error {
	groups := t.insert(rows)
	for i, e := range t.aggregates {
		if e.Distinct {
			continue
		}
		if args, passed := t.feeds[i].take(rows); passed == nil || len(passed) > 0 {
			if err := update(e, t.accumulators[i], pick(groups, passed), args); err != nil {
				return err
			}
		}
	}
	return nil
}

// addStates adds rows of keys and partial results.
func (t *groupTable) addStates(states vec.Batch) error {
	groups, rest := t.insert(states), states.Columns[len(t.types):]
	for i, e := range t.aggregates {
		count := len(e.Aggregator.State)
		if err := t.accumulators[i].Merge(groups, rest[:count:count]); err != nil {
			return diag.At(e.Span, err)[0]
		}
		rest = rest[count:]
	}
	return nil
}

func groupRange(from, to int) []int32 {
	groups := make([]int32, to-from)
	for i := range groups {
		groups[i] = int32(from + i)
	}
	return groups
}

func (t *groupTable) keysOf(groups []int32) vec.Batch {
	out := vec.Batch{Rows: len(groups)}
	if t.values == nil {
		out.Columns = t.table.Columns(groups)
	}
	for _, builder := range t.values {
		out.Columns = append(out.Columns, builder.Peek().Take(groups))
	}
	return out
}

// states returns some groups as rows of their keys and partial results.
func (t *groupTable) states(from, to int) vec.Batch {
	out := t.keysOf(groupRange(from, to))
	for _, accumulator := range t.accumulators {
		out.Columns = append(out.Columns, accumulator.State(from, to)...)
	}
	return out
}

// stepRows is how many groups are copied out at once: a batch, or fewer if they are large.
func (t *groupTable) stepRows() int {
	groupBytes := t.bytes()/int64(max(t.table.Len(), 1)) + 1
	return int(min(max(t.space.Floor()/2/groupBytes, 64), vec.DefaultBatchRows))
}

func (t *groupTable) emptyInto(ctx context.Context, d *dealer) error {
	for from, step := 0, t.stepRows(); from < t.table.Len(); from += step {
		to := min(from+step, t.table.Len())
		if err := firstError(ctx.Err(), d.addHashed(t.states(from, to), t.table.Hashes()[from:to])); err != nil {
			return err
		}
	}
	t.reset()
	return nil
}

// emitResults gives out the finished groups, and leaves the table empty.
func (t *groupTable) emitResults(emit emitter) error {
	defer t.reset()
	count := t.table.Len()
	if count == 0 {
		return nil
	}
	results, order := vec.Batch{Rows: count}, groupRange(0, count)
	for i, accumulator := range t.accumulators {
		result, err := accumulator.Result(0, count)
		if err != nil {
			return diag.At(t.aggregates[i].Span, err)[0]
		}
		results.Columns = append(results.Columns, result)
	}
	if t.ordered {
		order = t.table.Ordered()
	}
	for from, step := 0, t.stepRows(); from < count; from += step {
		to := min(from+step, count)
		out := t.keysOf(order[from:to])
		if t.ordered {
			out.Columns = append(out.Columns, results.Take(order[from:to]).Columns...)
		} else {
			out.Columns = append(out.Columns, results.Slice(from, to).Columns...)
		}
		if err := emit(out); err != nil {
			return err
		}
	}
	return nil
}
