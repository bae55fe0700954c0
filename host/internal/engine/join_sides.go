package engine

import (
	"context"
	"sync/atomic"

	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
)

// fewestToReconsider is the size of a build side below which its table is cheap, whatever the other side is.
const fewestToReconsider = 64 << 10

// heldRows is a buffer with a store of its own.
type heldRows struct {
	*spill.Buffer
	store *spill.Store
	// spilled may be read while rows are added.
	spilled *atomic.Bool
}

func (o *operator) newHeldRows(parts int) heldRows {
	store := o.space.NewStore(parts)
	return heldRows{store.NewBuffer(), store, new(atomic.Bool)}
}

func (h heldRows) add(_ *worker, batch vec.Batch) error {
	err := h.Add(batch)
	h.spilled.Store(h.Spilled)
	return err
}

func (h heldRows) close() {
	h.Drop()
	h.store.Close()
}

func (h heldRows) stream() stream { return replay(h.Buffer).onClose(h.close) }

// mayChangeSides reports whether the probe side could be much smaller than a build side of so many rows.
func (j *joiner) mayChangeSides(buildRows int64) bool {
	if j.sidesFixed || buildRows < fewestToReconsider {
		return false
	}
	probe := j.inputs[j.probe.input]
	return !probe.isWholeSource() || probe.estimate < float64(buildRows)
}

// reconsider checks the estimates against the facts, given all rows of the build side. If the probe side ends within
// half as many, the two change places. Only row counts decide, so the output's order does not depend on the budget.
// It returns the rows to build on.
func (j *joiner) reconsider(ctx context.Context, build heldRows) (heldRows, error) {
	in, err := j.openSide(ctx, &j.probe)
	if err != nil {
		return build, err
	}
	ahead := j.newHeldRows(4)
	// A failure is left for the rest to give, as a limit may never get that far.
	rest, ended, _ := j.readAhead(ctx, in, ahead, func(rows int64) bool { return rows > build.Rows/2 })
	if ended && ahead.Rows <= build.Rows/2 {
		j.build, j.probe = j.probe, j.build
		build, ahead = ahead, build
	}
	all := followedBy(ahead.stream(), rest)
	j.opened = &all
	return build, nil
}

// readAhead runs a stream until it has given enough rows, and returns the rest of it, which repeats any failure.
func (o *operator) readAhead(ctx context.Context, in stream, into heldRows, enough func(rows int64) bool) (rest stream, ended bool, failure error) {
	// What next opens must outlive the workers that read ahead.
	opening, cancel := context.WithCancel(ctx)
	var rows atomic.Int64
	start := stream{close: func() error { return nil }, next: func(context.Context) (morsel, error) {
		if enough(rows.Load()) {
			return nil, nil
		}
		m, err := in.next(opening)
		if m == nil || err != nil {
			ended = err == nil
			return nil, err
		}
		return func(w *worker, emit emitter) error {
			err := m(w, func(batch vec.Batch) error {
				rows.Add(int64(batch.Rows))
				return emit(batch)
			})
			if err != nil {
				cancel()
			}
			return err
		}, nil
	}}
	failure = o.drainInOrder(ctx, start, into.add)
	if rest = in.onClose(cancel); failure != nil || ended {
		rest.next = func(context.Context) (morsel, error) { return nil, failure }
	}
	return rest, ended && failure == nil, failure
}

// followedBy returns two streams that are already open, end to end.
func followedBy(first, second stream) stream {
	taken := false
	both := afterAll(first, func(context.Context) (stream, error) {
		taken = true
		return second, nil
	})
	return stream{next: both.next, close: func() error {
		if taken {
			return both.close()
		}
		return firstError(both.close(), second.close())
	}}
}

// openProbe hands over the probe side, which reconsider may have opened.
func (j *joiner) openProbe(ctx context.Context) (stream, error) {
	if in := j.opened; in != nil {
		j.opened = nil
		return *in, nil
	}
	return j.openSide(ctx, &j.probe)
}

// closeProbe closes a probe side that a failure kept from being handed over.
func (j *joiner) closeProbe() {
	if j.opened != nil {
		_ = j.opened.close() // the failure is the one to report
	}
}
