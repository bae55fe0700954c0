package engine

import (
	"context"
	"errors"
	"math"
	"sync"

	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
)

// A row's position is its morsel's number, then so many bits for its place in the morsel.
const rowBits = 35

// drain runs a stream to its end on all workers, and closes it. Position is that of the batch's first row: the others
// follow it by one, and positions grow with the stream's order but have gaps.
func (o *operator) drain(ctx context.Context, in stream, take func(w *worker, batch vec.Batch, position int64) error) error {
	return o.runMorsels(ctx, in, func(w *worker, number int64, m morsel) error {
		position := number << rowBits
		return m(w, func(batch vec.Batch) error {
			first := position
			if position += int64(batch.Rows); position>>rowBits != number {
				return errors.New("too many rows: the limits are 2^35 from one piece of input, and 2^28 pieces")
			}
			return take(w, batch, first)
		})
	})
}

// parallel does count tasks on all workers.
func (o *operator) parallel(ctx context.Context, count int, task func(w *worker, i int) error) error {
	return o.drain(ctx, numbered(count, func(w *worker, i int, _ emitter) error { return task(w, i) }), nil)
}

// crew is the workers of one pipeline.
type crew struct {
	taking sync.Mutex // held while a morsel is taken
	ended  bool

	mutex    sync.Mutex
	taken    int64
	numbers  []int64 // of each worker's morsel
	cancels  []context.CancelFunc
	failure  error
	failedAt int64
}

// runMorsels gives each morsel of a stream to run, which must run it, and closes the stream. A failure stops later
// morsels at once and lets earlier ones finish, so that the error is the one that a single worker would have met.
func (o *operator) runMorsels(ctx context.Context, in stream, run func(w *worker, number int64, m morsel) error) error {
	c := &crew{numbers: make([]int64, o.Workers), cancels: make([]context.CancelFunc, o.Workers), failedAt: math.MaxInt64}
	workers := make([]worker, o.Workers)
	for id := range workers {
		workers[id].id = id
		workers[id].ctx, c.cancels[id] = context.WithCancel(ctx)
		defer c.cancels[id]()
	}
	var group sync.WaitGroup
	for id := range workers {
		group.Go(func() {
			w := &workers[id]
			for m := c.take(w, o, in); m != nil; m = c.take(w, o, in) {
				c.fail(w, w.run(o, func() error { return run(w, c.numbers[id], m) }))
			}
		})
	}
	group.Wait()
	return firstError(c.failure, o.guard(in.close), ctx.Err())
}

func (c *crew) take(w *worker, o *operator, in stream) (m morsel) {
	c.taking.Lock()
	defer c.taking.Unlock()
	c.mutex.Lock()
	c.numbers[w.id] = c.taken
	c.taken++
	stopped := c.ended || c.failure != nil || w.ctx.Err() != nil
	c.mutex.Unlock()
	if stopped {
		return nil
	}
	c.fail(w, o.guard(func() (err error) { m, err = in.next(w.ctx); return err }))
	c.ended = m == nil
	return m
}

func (c *crew) fail(w *worker, err error) {
	if err == nil {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.failure == nil || (c.numbers[w.id] < c.failedAt && !errors.Is(err, context.Canceled)) {
		c.failure, c.failedAt = err, c.numbers[w.id]
	}
	for id, number := range c.numbers {
		if number > c.numbers[w.id] {
			c.cancels[id]()
		}
	}
}

// drainInOrder runs a stream on all workers, hands its batches to take one at a time and in order, and closes it.
// Workers that are ahead queue a bounded number of bytes, then wait.
func (o *operator) drainInOrder(ctx context.Context, in stream, take func(w *worker, batch vec.Batch) error) error {
	return o.runMorsels(ctx, in, o.newSequencer(take).run)
}

// batchByBatch returns the same rows with a morsel for each batch.
func (o *operator) batchByBatch(ctx context.Context, in stream) stream {
	return o.pipe(ctx, func(ctx context.Context, emit emitter) error {
		return o.drainInOrder(ctx, in, func(w *worker, batch vec.Batch) error {
			defer w.enter(w.enter(nil)) // emit waits for the reader
			return emit(batch)
		})
	})
}

func (o *operator) newSequencer(take func(w *worker, batch vec.Batch) error) *sequencer {
	const queuedPerWorker = 32 << 20
	return &sequencer{
		take: take, room: min(queuedPerWorker, o.space.Floor()) * int64(o.Workers),
		waiting: map[int64]*backlog{}, moved: make(chan struct{}),
	}
}

// sequencer puts the batches of morsels back in order. Only the worker that owns the head morsel calls take.
type sequencer struct {
	take func(w *worker, batch vec.Batch) error
	// keepsViews says that take holds batches only briefly, and reads views as well as copies.
	keepsViews bool

	mutex   sync.Mutex
	head    int64
	room    int64
	waiting map[int64]*backlog // of morsels that ended before their turn
	moved   chan struct{}      // closed, and replaced, when head moves
}

type backlog struct {
	batches []vec.Batch
	bytes   int64
}

func (q *sequencer) run(w *worker, number int64, m morsel) error {
	own := &backlog{}
	var views spill.Views
	err := m(w, func(batch vec.Batch) error {
		var size int64
		if q.keepsViews {
			batch, size = views.Keep(batch)
		} else {
			batch = spill.Detach(batch)
			size = spill.Size(batch)
		}
		own.batches = append(own.batches, batch)
		return q.offer(w, number, own, size, false)
	})
	if err != nil {
		// The rows before the error come first: they may be all that a limit needs.
		return firstError(q.offer(w, number, own, 0, true), err)
	}
	const entry = 128
	if err := q.offer(w, number, own, entry, false); err != nil {
		return err
	}
	for own = q.finish(number, own); own != nil; own = q.finish(number, nil) {
		if err := q.flush(w, own); err != nil {
			return err
		}
	}
	return nil
}

// offer accounts for more bytes in a backlog, and flushes it if its turn has come. It waits for that turn if told to,
// or while the queue is full.
func (q *sequencer) offer(w *worker, number int64, own *backlog, bytes int64, wait bool) error {
	own.bytes += bytes
	for ; ; bytes = 0 {
		q.mutex.Lock()
		q.room -= bytes
		first, full, moved := q.head == number, q.room < 0, q.moved
		q.mutex.Unlock()
		if first {
			return q.flush(w, own)
		}
		if !full && !wait {
			return nil
		}
		if err := w.await(moved); err != nil {
			return err
		}
	}
}

func (q *sequencer) flush(w *worker, b *backlog) error {
	batches, bytes := b.batches, b.bytes
	*b = backlog{}
	for i, batch := range batches {
		batches[i] = vec.Batch{}
		if err := q.take(w, batch); err != nil {
			return err
		}
	}
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.room += bytes
	return nil
}

// finish files the backlog of a morsel that has ended, or with none, moves past the head, whose backlog the caller has
// flushed. It returns the backlog that the caller must flush next, if any.
func (q *sequencer) finish(number int64, own *backlog) *backlog {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if own != nil {
		if q.head == number {
			return own
		}
		q.waiting[number] = own
		return nil
	}
	q.head++
	close(q.moved)
	q.moved = make(chan struct{})
	next := q.waiting[q.head]
	delete(q.waiting, q.head)
	return next
}
