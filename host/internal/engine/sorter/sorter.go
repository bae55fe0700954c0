// Package sorter is a stable, parallel sort of batches.
//
// Workers Add rows, then do Tasks until there are none, and then emit Ranges side by side. Rows that fit in memory
// are sorted as columns (resident.go). Beyond that, and under a small limit, they go into runs with encoded keys, which
// may lie on disk and are merged (external.go).
package sorter

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
)

// By is a column of the batches to order by.
type By struct {
	Column                 int
	Descending, NullsFirst bool
}

// Of returns the key of a batch.
func (b By) Of(batch vec.Batch) Key { return Key{batch.Columns[b.Column], b.Descending, b.NullsFirst} }

// Spec describes a sort.
type Spec struct {
	By []By
	// Computed is how many of the first columns are only keys, and do not come out.
	Computed int
	// Unless Limit is negative, only so many of the first rows are sure to come out.
	Limit int64
	// Rows that are equal in the first GroupKeys keys are a group. Unless Top is 0, only so many of the first rows of
	// each group are sure to come out.
	GroupKeys, Top int
}

// limited reports whether so few rows are wanted that the others are best dropped as they come.
func (s Spec) limited() bool { return s.Limit >= 0 && s.Limit <= runRows/2 }

func (s Spec) keys(batch vec.Batch) []Key {
	keys := make([]Key, len(s.By))
	for i, by := range s.By {
		keys[i] = by.Of(batch)
	}
	return keys
}

// Task is work for any worker.
type Task func(ctx context.Context, worker int) error

// Range emits one stretch of the sorted rows.
type Range func(worker int, emit func(vec.Batch) error) error

// Sorter holds the rows of one sort.
type Sorter struct {
	Spec
	space *spill.Space
	ended bool

	held     []held // by worker
	resident *resident

	external atomic.Bool
	store    *spill.Store
	pending  []pending // by worker
	mutex    sync.Mutex
	runs     []*run
}

// New returns an empty sorter.
func New(space *spill.Space, spec Spec) *Sorter {
	s := &Sorter{Spec: spec, space: space, store: space.NewStore(2)}
	for range space.Workers {
		s.held = append(s.held, held{lease: space.Lease(space.Workers)})
		s.pending = append(s.pending, pending{lease: space.Lease(space.Workers)})
	}
	s.external.Store(spec.limited())
	return s
}

// Close frees the rows.
func (s *Sorter) Close() {
	if s.resident != nil {
		*s.resident = resident{}
	}
	s.runs = nil
	s.store.Close()
	for _, h := range s.held {
		h.lease.Release()
	}
}

// Add takes a batch. Rows with equal keys come out by position, which counts up from that of the batch's first row.
func (s *Sorter) Add(ctx context.Context, worker int, batch vec.Batch, position int64) error {
	if batch.Rows == 0 {
		return nil
	}
	if s.Resident() {
		if s.held[worker].add(batch, position, s.space.Floor()) {
			return nil
		}
		s.external.Store(true)
		return s.release(ctx, worker)
	}
	if err := s.release(ctx, worker); err != nil {
		return err
	}
	return s.addToRun(ctx, worker, batch, position)
}

// Resident reports whether all rows so far are held in memory as they came.
func (s *Sorter) Resident() bool { return !s.external.Load() }

// Tasks ends the input, and returns work that must be done, side by side, before it is asked again.
func (s *Sorter) Tasks() (tasks []Task) {
	if s.ended {
		return s.passes()
	}
	if s.ended = true; s.Resident() {
		var batches []heldBatch
		for i, h := range s.held {
			batches, s.held[i] = append(batches, h.batches...), held{lease: h.lease}
		}
		s.resident, tasks = newResident(s.Spec, s.space, batches)
		return tasks
	}
	for owner := range s.pending {
		tasks = append(tasks, func(ctx context.Context, _ int) error {
			if err := s.release(ctx, owner); err != nil {
				return err
			}
			return s.flush(ctx, owner)
		})
	}
	return tasks
}

// Ranges returns the sorted rows, once there are no more tasks.
func (s *Sorter) Ranges() []Range {
	if s.Resident() {
		return s.resident.ranges()
	}
	return s.merges()
}

// WholeGroups reports whether each of the ranges holds only whole groups, and is small enough to keep in memory.
func (s *Sorter) WholeGroups() bool { return s.Resident() && s.resident.whole }
