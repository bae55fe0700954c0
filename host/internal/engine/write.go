package engine

import (
	"context"

	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// chunker cuts rows into chunks, has several encoded at once, and adds them to a stage in order.
type chunker struct {
	*operator
	ctx    context.Context
	cancel context.CancelCauseFunc
	stage  plan.Stage
	// free holds a token for each chunk that may yet be in flight, and added is closed when the latest is done.
	free, added chan struct{}

	batches        []vec.Batch
	views          spill.Views
	rows, maxRows  int
	bytes, maxSize int64
}

func (o *operator) write(ctx context.Context, stage plan.Stage) error {
	const largestChunk = 128 << 20
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	c := &chunker{
		operator: o, ctx: ctx, cancel: cancel, stage: stage, free: make(chan struct{}, o.Workers+1), added: make(chan struct{}),
		maxRows: max(stage.ChunkRows(), 1), maxSize: min(largestChunk, max(o.space.Floor(), 64<<10)),
	}
	// With one chunk more than there are workers, none idles while a chunk is being added.
	for range o.Workers + 1 {
		c.free <- struct{}{}
	}
	close(c.added)
	in, err := o.input(ctx, 0)
	if err != nil {
		return err
	}
	q := o.newSequencer(c.take)
	q.keepsViews = true
	if err = o.runMorsels(ctx, in, q.run); err == nil && c.rows > 0 {
		err = c.send(&worker{ctx: ctx})
	}
	if err != nil {
		cancel(err)
	}
	<-c.added
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return (&worker{ctx: ctx}).run(o, stage.Close)
}

func (c *chunker) take(w *worker, batch vec.Batch) error {
	for from := 0; from < batch.Rows; {
		part := batch.Slice(from, from+min(batch.Rows-from, c.maxRows-c.rows))
		from += part.Rows
		c.batches, c.rows, c.bytes = append(c.batches, part), c.rows+part.Rows, c.bytes+c.views.Size(part)
		if c.rows == c.maxRows || c.bytes >= c.maxSize {
			if err := c.send(w); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *chunker) send(w *worker) error {
	if err := w.await(c.free); err != nil {
		return err
	}
	batches, rows, before, added := c.batches, c.rows, c.added, make(chan struct{})
	c.batches, c.rows, c.bytes, c.views, c.added = nil, 0, 0, spill.Views{}, added
	go func() {
		defer close(added)
		encoder := &worker{ctx: c.ctx}
		if err := encoder.run(c.operator, func() error { return c.encode(encoder, batches, rows, before) }); err != nil {
			c.cancel(err)
		}
		<-before
		c.free <- struct{}{}
	}()
	if c.Workers == 1 {
		return w.await(added)
	}
	return nil
}

func (c *chunker) encode(w *worker, batches []vec.Batch, rows int, before <-chan struct{}) error {
	add, err := c.stage.Encode(batches)
	if err != nil {
		return err
	}
	if err := firstError(w.await(before), w.ctx.Err()); err != nil {
		return err
	}
	c.counts.out.Add(int64(rows))
	return add()
}
