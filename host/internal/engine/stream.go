package engine

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/weft/weft/host/vec"
)

// The contract between operators.
//
// An operator's output is a stream: morsels in the order of their rows. Workers take morsels in turn and run them side
// by side, each pushing its batches through every streaming operator to the end of the pipeline. An operator opens its
// inputs with o.input, and makes its own stream in one of these ways:
//
//	in.mapped(step)           each batch on its own, on all workers
//	o.drain, o.drainInOrder   all input first; then numbered(...) for the results
//	o.pipe(produce)           straight-line code on a goroutine of its own, usually around drainInOrder
//	concat(...)               streams end to end; afterAll(in, tail) when the tail needs all of in to have run
//
// Whoever opens a stream hands it on or closes it, and all of the above take theirs over. Errors, panics, row counts,
// busy time, cancellation and the size of batches are seen to between operators. A morsel may wait for earlier morsels
// but never for later ones, which is why no plan deadlocks.

// emitter takes a batch of any size, to keep. Its error must be returned as it is.
type emitter = func(vec.Batch) error

// morsel makes one stretch of a stream's rows.
type morsel func(w *worker, emit emitter) error

type stream struct {
	// next returns the next morsel, or nil at the end. Calls come one at a time.
	next func(ctx context.Context) (morsel, error)
	// close is called once, when no morsel is running. Some that were handed out may never have run.
	close func() error
}

// worker is the goroutine that runs a morsel.
type worker struct {
	ctx context.Context
	// id is below Options.Workers. No two morsels of one stream run at once under the same id.
	id int

	current *operator
	since   time.Time
}

// enter charges the time so far to the current operator, which it returns, and from now on to o, which may be nil.
func (w *worker) enter(o *operator) *operator {
	now, previous := time.Now(), w.current
	if previous != nil {
		previous.counts.busy.Add(int64(now.Sub(w.since)))
	}
	w.current, w.since = o, now
	return previous
}

// run does work as o. A panic is blamed on the operator that the worker was in.
func (w *worker) run(o *operator, work func() error) error {
	w.enter(o)
	err := catch(work)
	if last := w.enter(nil); last != nil {
		o = last
	}
	return o.blame(err)
}

// await waits, at no operator's cost, for a channel to give a value or be closed.
func (w *worker) await(ready <-chan struct{}) error {
	defer w.enter(w.enter(nil))
	select {
	case <-ready:
		return nil
	case <-w.ctx.Done():
		return w.ctx.Err()
	}
}

// input opens one of the operator's inputs. Its batches have from 1 to BatchRows rows.
func (o *operator) input(ctx context.Context, i int) (stream, error) {
	from := o.inputs[i]
	open := from.open
	if from.shared != nil {
		open = from.shared.open
	}
	in, err := open(ctx)
	return in.mapped(func(_ *worker, batch vec.Batch, emit emitter) error {
		o.counts.in.Add(int64(batch.Rows))
		return emit(batch)
	}), err
}

func (o *operator) open(ctx context.Context) (stream, error) {
	var s stream
	o.opened.Store(true)
	if err := o.guard(func() (err error) { s, err = o.start(ctx); return err }); err != nil {
		return stream{}, err
	}
	return stream{
		next: func(ctx context.Context) (m morsel, err error) {
			if err := o.guard(func() (err error) { m, err = s.next(ctx); return err }); err != nil || m == nil {
				return nil, err
			}
			return o.metered(m), nil
		},
		close: func() error { return o.guard(s.close) },
	}, nil
}

func (o *operator) metered(m morsel) morsel {
	return func(w *worker, emit emitter) error {
		reader := w.enter(o)
		err := m(w, func(batch vec.Batch) error {
			inner := w.enter(reader)
			err := inSlices(batch, o.BatchRows, func(slice vec.Batch) error {
				if err := w.ctx.Err(); err != nil {
					return err
				}
				o.counts.out.Add(int64(slice.Rows))
				return emit(slice)
			})
			w.enter(inner)
			return reader.blame(err)
		})
		w.enter(reader)
		return o.blame(err)
	}
}

// inSlices emits a batch in parts of from 1 to so many rows.
func inSlices(batch vec.Batch, rows int, emit emitter) error {
	if batch.Rows > 0 && batch.Rows <= rows {
		return emit(batch)
	}
	for from := 0; from < batch.Rows; from += rows {
		if err := emit(batch.Slice(from, min(from+rows, batch.Rows))); err != nil {
			return err
		}
	}
	return nil
}

// wrapped returns the stream with each morsel changed. Calls to change come one at a time, in order.
func (s stream) wrapped(change func(morsel) morsel) stream {
	return stream{close: s.close, next: func(ctx context.Context) (morsel, error) {
		m, err := s.next(ctx)
		if m == nil || err != nil {
			return nil, err
		}
		return change(m), nil
	}}
}

// mapped returns the stream of what step emits for each batch. Step runs on many workers at once.
func (s stream) mapped(step func(w *worker, batch vec.Batch, emit emitter) error) stream {
	return s.wrapped(func(m morsel) morsel {
		return func(w *worker, emit emitter) error {
			return m(w, func(batch vec.Batch) error { return step(w, batch, emit) })
		}
	})
}

// onClose returns the stream with something more to free when it is closed.
func (s stream) onClose(free func()) stream {
	return stream{next: s.next, close: func() error {
		defer free()
		return s.close()
	}}
}

// numbered returns a stream of count morsels.
func numbered(count int, run func(w *worker, i int, emit emitter) error) stream {
	given := 0
	return stream{close: func() error { return nil }, next: func(context.Context) (morsel, error) {
		if given == count {
			return nil, nil
		}
		i := given
		given++
		return func(w *worker, emit emitter) error { return run(w, i, emit) }, nil
	}}
}

// concat returns count streams end to end. Each is opened once all morsels before it have run, and the stream before
// it is closed, so only one holds memory at a time.
func concat(count int, open func(ctx context.Context, i int) (stream, error)) stream {
	var current *stream
	var running sync.WaitGroup
	opened := 0
	closeCurrent := func() error {
		if s := current; s != nil {
			current = nil
			return s.close()
		}
		return nil
	}
	return stream{close: closeCurrent, next: func(ctx context.Context) (morsel, error) {
		for current != nil || opened < count {
			if current == nil {
				s, err := open(ctx, opened)
				if err != nil {
					return nil, err
				}
				current, opened = &s, opened+1
			}
			m, err := current.next(ctx)
			if err != nil {
				return nil, err
			}
			if m != nil {
				running.Add(1)
				return func(w *worker, emit emitter) error {
					defer running.Done()
					return m(w, emit)
				}, nil
			}
			running.Wait() // drain runs every morsel that it takes
			if err := firstError(closeCurrent(), ctx.Err()); err != nil {
				return nil, err
			}
		}
		return nil, nil
	}}
}

// afterAll returns in, and then, once all of it has run and it is closed, the stream that tail opens.
func afterAll(in stream, tail func(ctx context.Context) (stream, error)) stream {
	unopened := true
	both := concat(2, func(ctx context.Context, i int) (stream, error) {
		if i == 0 {
			unopened = false
			return in, nil
		}
		return tail(ctx)
	})
	return stream{next: both.next, close: func() error {
		if unopened {
			return in.close()
		}
		return both.close()
	}}
}

// pipe returns the stream of what produce emits, on a goroutine of its own that runs a few batches ahead. Emit may be
// called from any goroutine, one at a time. Closing the stream cancels produce and waits for it.
func (o *operator) pipe(ctx context.Context, produce func(ctx context.Context, emit emitter) error) stream {
	ctx, cancel := context.WithCancel(ctx)
	batches := make(chan vec.Batch, o.Workers)
	var failure error
	go func() {
		defer close(batches)
		failure = o.guard(func() error {
			return produce(ctx, func(batch vec.Batch) error {
				select {
				case batches <- batch:
					return nil
				case <-ctx.Done():
					return ctx.Err()
				}
			})
		})
	}()
	return stream{
		next: func(ctx context.Context) (morsel, error) {
			select {
			case batch, ok := <-batches:
				if !ok {
					return nil, failure
				}
				return func(_ *worker, emit emitter) error { return emit(batch) }, nil
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		},
		close: func() error {
			cancel()
			for range batches {
			}
			return nil
		},
	}
}

func firstError(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func isEnd(err error) bool {
	return err == io.EOF //nolint:errorlint // only the bare value is the end; a wrapped one is a cut file
}
