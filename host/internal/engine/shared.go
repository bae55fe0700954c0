package engine

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
)

// sharedRows is the output of an operator with several readers. The first to ask runs it to its end into a buffer, so
// no reader ever waits for another.
type sharedRows struct {
	fill    func() error
	store   *spill.Store
	buffer  *spill.Buffer
	readers atomic.Int64
}

// newSharedRows takes the run's context, since a reader that stops early must not stop the rows of the others.
func newSharedRows(ctx context.Context, o *operator) *sharedRows {
	s := &sharedRows{store: o.space.NewStore(2)}
	s.buffer = s.store.NewBuffer()
	s.readers.Store(int64(o.readers))
	s.fill = sync.OnceValue(func() error {
		in, err := o.open(ctx)
		if err != nil {
			return err
		}
		return o.drainInOrder(ctx, in, func(_ *worker, batch vec.Batch) error { return s.buffer.Add(batch) })
	})
	return s
}

func (s *sharedRows) open(context.Context) (stream, error) {
	if err := s.fill(); err != nil {
		return stream{}, err
	}
	return replay(s.buffer).onClose(func() {
		if s.readers.Add(-1) == 0 {
			s.buffer.Drop()
			s.store.Close()
		}
	}), nil
}

// replay returns the stream of a buffer's batches.
func replay(buffer *spill.Buffer) stream {
	return numbered(buffer.Len(), func(w *worker, i int, emit emitter) error {
		batch, err := buffer.Get(i)
		if err = firstError(err, w.ctx.Err()); err != nil {
			return err
		}
		return emit(batch)
	})
}
