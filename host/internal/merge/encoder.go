package merge

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// mostClosing files are made durable at once, which is mostly waiting.
const mostClosing = 16

// encoder encodes the chunks of any files side by side, and adds each to its file in order. One goroutine drives it.
type encoder struct {
	ctx    context.Context
	fail   context.CancelCauseFunc
	create creator
	// encoding and closing hold a token for each chunk or file in flight.
	encoding, closing chan struct{}
	running           sync.WaitGroup
	files             []*table.File
}

type openFile struct {
	writer          table.FileWriter
	chunkRows, rows int64
	size            atomic.Int64
	// idle is closed once all that was asked of the file so far is done.
	idle   chan struct{}
	result *table.File
}

func newEncoder(ctx context.Context, fail context.CancelCauseFunc, workers int, create creator) *encoder {
	return &encoder{ctx: ctx, fail: fail, create: create, encoding: make(chan struct{}, workers+1), closing: make(chan struct{}, mostClosing)}
}

func (e *encoder) start(slot table.Slot) (*openFile, error) {
	writer, err := e.create(e.ctx, slot)
	if err != nil {
		return nil, err
	}
	f := &openFile{writer: writer, chunkRows: int64(max(writer.ChunkRows(), 1)), idle: make(chan struct{}), result: &table.File{}}
	close(f.idle)
	e.files = append(e.files, f.result)
	return f, nil
}

func (e *encoder) send(f *openFile, chunk []vec.Batch) error {
	return e.spawn(f, e.encoding, func() (func() error, error) {
		add, err := f.writer.Encode(chunk)
		return func() error {
			err := add()
			f.size.Store(f.writer.Size())
			return err
		}, err
	})
}

func (e *encoder) end(f *openFile) error {
	return e.spawn(f, e.closing, func() (func() error, error) {
		return func() error {
			err := f.writer.Close()
			if err == nil {
				*f.result = f.writer.File()
			}
			return err
		}, nil
	})
}

// spawn runs prepare as soon as there is a token, and what it returns after the file's earlier work.
func (e *encoder) spawn(f *openFile, tokens chan struct{}, prepare func() (func() error, error)) error {
	select {
	case tokens <- struct{}{}:
	case <-e.ctx.Done():
		return context.Cause(e.ctx)
	}
	before, done := f.idle, make(chan struct{})
	f.idle = done
	e.running.Go(func() {
		defer func() {
			if value := recover(); value != nil {
				e.fail(fmt.Errorf("internal error while writing a file: %v", value))
			}
			<-before
			close(done)
			<-tokens
		}()
		then, err := prepare()
		if <-before; err == nil && e.ctx.Err() == nil {
			err = then()
		}
		if err != nil {
			e.fail(err)
		}
	})
	return nil
}

func (e *encoder) wait() ([]table.File, error) {
	if e.running.Wait(); e.ctx.Err() != nil {
		return nil, context.Cause(e.ctx)
	}
	files := make([]table.File, len(e.files))
	for i, file := range e.files {
		files[i] = *file
	}
	return files, nil
}
