package engine

import (
	"context"
	"sync"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine/keys"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
)

const (
	// mostLocalGroups bounds a worker's table whatever the budget.
	mostLocalGroups = 2 << 20
	// cachedGroups fit a core's cache. So few are merged in one step, and a worker whose rows seldom share a group
	// keeps no more.
	cachedGroups = 32 << 10
	// fewestToSplit is the size below which partitioning again cannot help: the groups themselves are large.
	fewestToSplit = 16
)

// grouping is a parallel hash aggregation. Each worker fills a table of its own, and empties it into partitions when
// it is too large. Each partition is then merged alone, and split again if it is too large. Groups come out in the
// order of their hashes, and so in one order however the work was divided.
type grouping struct {
	*operator
	types      []vec.Type
	aggregates []*expr.Expr
	locals     []*groupTable
	partitions *spill.Partitions
	emptied    sync.Once
	bypass     *bypass // or nil
}

func (o *operator) newGrouping(types []vec.Type, aggregates []*expr.Expr) *grouping {
	g := &grouping{operator: o, types: types, aggregates: aggregates}
	for range o.Workers {
		g.locals = append(g.locals, g.newTable())
	}
	return g
}

// groupTable is groups and their accumulators, for one goroutine.
type groupTable struct {
	*grouping
	lease        *spill.Lease
	table        *keys.Table
	cursor       *keys.Cursor
	values       []*vec.Builder
	accumulators []expr.Accumulator
	valueBytes   int64
	rows, most   int
}

func (g *grouping) newTable() *groupTable {
	t := &groupTable{grouping: g, lease: g.space.Lease(g.Workers), most: mostLocalGroups}
	t.reset()
	return t
}

func (t *groupTable) reset() {
	t.lease.Release()
	t.table = keys.NewTable(t.types)
	t.cursor, t.values, t.accumulators, t.valueBytes, t.rows = t.table.NewCursor(), nil, nil, 0, 0
	for _, keyType := range t.types {
		t.values = append(t.values, vec.NewBuilder(keyType))
	}
	for _, e := range t.aggregates {
		t.accumulators = append(t.accumulators, e.Aggregator.New())
	}
}

// insert returns each row's group, in a slice that the next call reuses.
func (t *groupTable) insert(groupKeys vec.Batch) []int32 {
	groups, fresh := t.cursor.Insert(groupKeys)
	t.rows += groupKeys.Rows
	if len(fresh) == 0 {
		return groups
	}
	for i, c := range narrow(groupKeys, fresh).Columns {
		c = keys.Canonical(c.Flat())
		t.values[i].AppendRange(c, 0, len(fresh))
		t.valueBytes += max(c.Bytes()-192, int64(len(fresh))) // without the column's header
	}
	for _, accumulator := range t.accumulators {
		accumulator.Grow(t.table.Len())
	}
	return groups
}

func (t *groupTable) fits() bool {
	bytes := t.table.Bytes() + t.valueBytes
	for _, accumulator := range t.accumulators {
		bytes += accumulator.Bytes()
	}
	return t.lease.Resize(bytes + bytes/4) // growing holds the old memory and the new
}

func (t *groupTable) keyValues() vec.Batch {
	out := vec.Batch{Rows: t.table.Len()}
	for _, builder := range t.values {
		out.Columns = append(out.Columns, builder.Peek())
	}
	return out
}

// states returns some groups as rows of their keys and partial results.
func (t *groupTable) states(from, to int) vec.Batch {
	out := t.keyValues().Slice(from, to)
	for _, accumulator := range t.accumulators {
		out.Columns = append(out.Columns, accumulator.State(from, to)...)
	}
	return out
}

func (t *groupTable) merge(states vec.Batch) error {
	groups := t.insert(vec.Batch{Columns: states.Columns[:len(t.types)], Rows: states.Rows})
	rest := states.Columns[len(t.types):]
	for i, e := range t.aggregates {
		count := len(e.Aggregator.State)
		if err := t.accumulators[i].Merge(groups, rest[:count:count]); err != nil {
			return diag.At(e.Span, err)[0]
		}
		rest = rest[count:]
	}
	return nil
}

func (t *groupTable) emptyInto(ctx context.Context, partitions *spill.Partitions) error {
	for from := 0; from < t.table.Len(); from += spill.ScatterRows {
		to := min(from+spill.ScatterRows, t.table.Len())
		if err := firstError(ctx.Err(), partitions.Scatter(t.states(from, to), t.table.Hashes()[from:to])); err != nil {
			return err
		}
	}
	t.reset()
	return nil
}

// results returns the finished groups, and leaves the table empty.
func (t *groupTable) results() (vec.Batch, error) {
	defer t.reset()
	out := t.keyValues()
	if out.Rows == 0 {
		return out, nil
	}
	for i, accumulator := range t.accumulators {
		result, err := accumulator.Result(0, out.Rows)
		if err != nil {
			return vec.Batch{}, diag.At(t.aggregates[i].Span, err)[0]
		}
		out.Columns = append(out.Columns, result)
	}
	return out.View(t.table.Ordered()), nil
}

// add finds the groups of some rows in the worker's table, and lets update add the rows to its accumulators.
func (g *grouping) add(w *worker, groupKeys vec.Batch, update func(groups []int32, to []expr.Accumulator) error) error {
	t := g.locals[w.id]
	if err := update(t.insert(groupKeys), t.accumulators); err != nil {
		return err
	}
	if t.table.Len() < t.most && t.fits() {
		return nil
	}
	if t.most = mostLocalGroups; t.rows < t.table.Len()+t.table.Len()/4 {
		t.most = cachedGroups
	}
	return t.emptyInto(w.ctx, g.firstPartitions())
}

// keyColumns returns where the keys are in states, and in rows from the bypass.
func (g *grouping) keyColumns() []int { return format.AllColumns(make(vec.Schema, len(g.types))) }

func (g *grouping) firstPartitions() *spill.Partitions {
	g.emptied.Do(func() { g.partitions = spill.NewPartitions(g.space.NewStore(2), 0) })
	return g.partitions
}

// finish returns the stream of keys and results, once all rows are added.
func (g *grouping) finish(ctx context.Context) (stream, error) {
	groups := 0
	for _, t := range g.locals {
		groups += t.table.Len()
	}
	if g.partitions == nil && groups <= cachedGroups {
		return numbered(1, func(_ *worker, _ int, emit emitter) error { return g.mergeLocals(emit) }), nil
	}
	partitions := g.firstPartitions()
	err := g.parallel(ctx, len(g.locals), func(w *worker, i int) error {
		if g.bypass != nil {
			if err := g.bypass.dealers[i].flush(); err != nil {
				return err
			}
		}
		return g.locals[i].emptyInto(w.ctx, partitions)
	})
	out := numbered(spill.Fanout, func(w *worker, i int, emit emitter) error {
		if g.bypass == nil {
			return g.mergePartition(w, partitions.Buffers[i], nil, 1, emit)
		}
		return g.mergePartition(w, partitions.Buffers[i], g.bypass.partitions.Buffers[i], 1, emit)
	}).onClose(partitions.Close)
	if g.bypass != nil {
		out = out.onClose(g.bypass.partitions.Close)
	}
	return out, err
}

func (g *grouping) mergeLocals(emit emitter) error {
	all := g.locals[0]
	for _, t := range g.locals[1:] {
		if t.table.Len() > 0 {
			if err := all.merge(t.states(0, t.table.Len())); err != nil {
				return err
			}
		}
		t.reset()
	}
	return all.emitResults(emit)
}

func (t *groupTable) emitResults(emit emitter) error {
	out, err := t.results()
	if err != nil {
		return err
	}
	return emit(out)
}

// mergePartition finishes the groups in a partition of states and, unless it is nil, one of rows from the bypass.
func (g *grouping) mergePartition(w *worker, states, rows *spill.Buffer, level int, emit emitter) error {
	if states.Rows == 0 && (rows == nil || rows.Rows == 0) {
		return nil
	}
	t := g.newTable()
	t.table.Reserve(int(min(states.Rows/int64(g.Workers), g.space.Floor()/256, 4*cachedGroups)))
	var parts *spill.Partitions
	splitIfLarge := func(err error) error {
		if err != nil || t.fits() || t.table.Len() < fewestToSplit || level == spill.Levels {
			return firstError(err, w.ctx.Err())
		}
		if parts == nil {
			parts = spill.NewPartitions(g.space.NewStore(4*g.Workers), level)
		}
		return t.emptyInto(w.ctx, parts)
	}
	var rest *dealer
	err := states.Each(func(batch vec.Batch) error {
		if parts == nil {
			return splitIfLarge(t.merge(batch))
		}
		// The next level merges them anyway, so they need not pass through the table.
		if rest == nil {
			rest = g.newDealer(g.types, g.keyColumns(), parts)
		}
		return firstError(rest.add(batch), w.ctx.Err())
	})
	if err == nil && rest != nil {
		err = rest.flush()
	}
	if states.Drop(); err == nil && rows != nil {
		err = rows.Each(func(batch vec.Batch) error { return splitIfLarge(g.bypass.feed(w.ctx, t, batch)) })
		rows.Drop()
	}
	if err != nil {
		return err
	}
	if parts == nil {
		return t.emitResults(emit)
	}
	defer parts.Close()
	err = t.emptyInto(w.ctx, parts)
	for _, buffer := range parts.Buffers {
		if err == nil {
			err = g.mergePartition(w, buffer, nil, level+1, emit)
		}
	}
	return err
}
