package engine

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
)

const (
	// mostLocalGroups bounds a worker's table whatever the budget.
	mostLocalGroups = 2 << 20
	// cachedGroups fit a core's cache. So few are merged in one step, and a worker keeps no more unless it must.
	cachedGroups = 32 << 10
	// fewestToSplit is the size below which partitioning again cannot help: the groups themselves are large.
	fewestToSplit = 16
	// groupBits of the hashes divide few groups, a small budget, or a partition that is too large.
	groupBits = 6
)

// grouping is a parallel hash aggregation. Each worker fills a table of its own. When that outgrows the cache, the
// worker empties it into partitions or, if its rows seldom share a group, sends them there as they are. Each partition
// is then merged alone, and split again if it is too large.
type grouping struct {
	*operator
	types      []vec.Type
	aggregates []*expr.Expr
	feeds      []feed
	// ordered makes groups come out in the order of their hashes, and so in one order however the work was divided.
	ordered bool
	locals  []*groupWorker

	partitioned  sync.Once
	states, rows *spill.Partitions
	// room is the memory that may still go to partitions for the sake of speed alone.
	room atomic.Int64
}

// groupWorker is one worker's part of a grouping.
type groupWorker struct {
	*groupTable
	stateDealer, rowDealer *dealer
	// most is how many groups the table may hold before the worker thinks again.
	most int
	// passing is true while rows pass the table by.
	passing bool
	// sample is a fixed share of the different hashes among the dealt rows and states.
	sample map[uint64]struct{}
	dealt  int
	// merged is the groups of the last partition, and mergedBytes their size. The next will be much the same.
	merged      int
	mergedBytes int64
}

func (o *operator) newGrouping(types []vec.Type, aggregates []*expr.Expr, feeds []feed) *grouping {
	g := &grouping{operator: o, types: types, aggregates: aggregates, feeds: feeds}
	for range o.Workers {
		g.locals = append(g.locals, &groupWorker{groupTable: g.newTable(), most: cachedGroups, sample: map[uint64]struct{}{}})
	}
	g.room.Store(o.Budget.Limit() / 4)
	return g
}

// add takes rows of keys and arguments.
func (g *grouping) add(w *worker, rows vec.Batch) error {
	t := g.locals[w.id]
	if !t.passing {
		if err := t.addRows(rows); err != nil {
			return err
		}
		return g.makeRoom(w)
	}
	hashes := t.rowDealer.encoder.Hash(rows.Pick(t.rowDealer.keyAt))
	rows = spill.Detach(rows)
	if !t.worthDealing(hashes, spill.Size(rows)) {
		t.passing, t.most = false, mostLocalGroups
	}
	return t.rowDealer.addHashed(rows, hashes)
}

// worthDealing notes what goes to the partitions for speed, and reports whether more should. A large table is better
// once each key has gone there many times, or when memory is short.
func (t *groupWorker) worthDealing(hashes []uint64, bytes int64) bool {
	const sampled, mostRepeats = 1024, 24
	if t.room.Load() <= 0 {
		return false
	}
	for _, hash := range hashes {
		if hash%sampled == 0 {
			t.sample[hash] = struct{}{}
		}
	}
	t.dealt += len(hashes)
	return t.room.Add(-bytes) > 0 && t.dealt/mostRepeats < max(len(t.sample)*sampled, cachedGroups)
}

// makeRoom empties the worker's table if it is too large, and decides what becomes of the next rows.
func (g *grouping) makeRoom(w *worker) error {
	const goodReduction = 3
	t := g.locals[w.id]
	groups, fits := t.table.Len(), t.fits()
	if groups < t.most && fits {
		return nil
	}
	switch worth := t.worthDealing(t.table.Hashes(), t.bytes()/2); {
	case worth && fits:
		t.passing = t.rows < goodReduction*groups
	case fits && t.most == cachedGroups && t.rows >= groups+groups/64:
		t.most = mostLocalGroups
		return nil
	case t.rows < groups+groups/64:
		t.most = cachedGroups
	default:
		t.most = mostLocalGroups
	}
	g.partition(spill.MostBits)
	err := t.emptyInto(w.ctx, t.stateDealer)
	if fits && !t.passing && groups < 2*cachedGroups {
		t.grow(groups) // at once, as it will fill again
	}
	return err
}

// partition makes the first partitions, unless they are made.
func (g *grouping) partition(bits int) {
	const leastPiece = 2 << 10
	g.partitioned.Do(func() {
		if g.space.Floor()>>bits < 2*leastPiece {
			bits = groupBits
		}
		g.states = spill.NewPartitionsByBits(g.space.NewStore(2), 0, bits)
		g.rows = spill.NewPartitionsByBits(g.space.NewStore(2), 0, bits)
		for _, t := range g.locals {
			t.stateDealer, t.rowDealer = g.dealerTo(g.states), g.dealerTo(g.rows)
		}
	})
}

func (g *grouping) dealerTo(partitions *spill.Partitions) *dealer {
	return g.newDealer(g.types, format.AllColumns(make(vec.Schema, len(g.types))), partitions)
}

// finish returns the stream of keys and results, once all rows are added.
func (g *grouping) finish(ctx context.Context) (stream, error) {
	groups := 0
	for _, t := range g.locals {
		groups += t.table.Len()
	}
	if g.states == nil && groups <= cachedGroups {
		return numbered(1, func(_ *worker, _ int, emit emitter) error { return g.mergeLocals(emit) }).onClose(g.freeLocals), nil
	}
	g.partition(groupBits)
	err := g.parallel(ctx, len(g.locals), func(w *worker, i int) error {
		t := g.locals[i]
		return firstError(t.rowDealer.flush(), t.emptyInto(w.ctx, t.stateDealer), t.stateDealer.flush())
	})
	return numbered(len(g.states.Buffers), func(w *worker, i int, emit emitter) error {
		return g.mergePartition(w, g.states.Buffers[i], g.rows.Buffers[i], g.states.Used, emit)
	}).onClose(g.states.Close).onClose(g.rows.Close).onClose(g.freeLocals), err
}

func (g *grouping) freeLocals() {
	for _, t := range g.locals {
		t.free()
	}
}

func (g *grouping) mergeLocals(emit emitter) error {
	all := g.locals[0]
	for _, t := range g.locals[1:] {
		if t.table.Len() > 0 {
			if err := all.addStates(t.states(0, t.table.Len())); err != nil {
				return err
			}
		}
		t.free()
	}
	return all.emitResults(emit)
}

// mergePartition finishes the groups in a partition of states and, unless it is nil, one of rows. Their hashes agree in
// the used bits.
func (g *grouping) mergePartition(w *worker, states, rows *spill.Buffer, used int, emit emitter) error {
	t, most := g.locals[w.id], states.Rows
	if rows != nil {
		most += rows.Rows
	}
	if most == 0 {
		return nil
	}
	if t.mergedBytes < g.space.Floor()/2 {
		t.grow(int(min(most, int64(t.merged+t.merged/16))))
	}
	var deeper *dealer
	splitIfLarge := func(err error) error {
		if err != nil || t.fits() || t.table.Len() < fewestToSplit || used+groupBits > 64 {
			return firstError(err, w.ctx.Err())
		}
		if deeper == nil {
			deeper = g.dealerTo(spill.NewPartitionsByBits(g.space.NewStore(4*g.Workers), used, groupBits))
		}
		return t.emptyInto(w.ctx, deeper)
	}
	err := states.Each(func(batch vec.Batch) error {
		if deeper == nil {
			return splitIfLarge(t.addStates(batch))
		}
		// The next level merges them anyway, so they need not pass through the table.
		return firstError(deeper.add(batch), w.ctx.Err())
	})
	if states.Drop(); err == nil && rows != nil {
		err = rows.Each(func(batch vec.Batch) error { return splitIfLarge(t.addRows(batch)) })
		rows.Drop()
	}
	if err != nil {
		t.free()
		return err
	}
	if deeper == nil {
		t.merged, t.mergedBytes = t.table.Len(), t.bytes()
		return t.emitResults(emit)
	}
	defer deeper.partitions.Close()
	err = firstError(t.emptyInto(w.ctx, deeper), deeper.flush())
	for _, buffer := range deeper.partitions.Buffers {
		if err == nil {
			err = g.mergePartition(w, buffer, nil, deeper.partitions.Used, emit)
		}
	}
	return err
}
