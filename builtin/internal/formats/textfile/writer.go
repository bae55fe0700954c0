package textfile

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// Layout says how a text format spells a file.
type Layout struct {
	// Head is what stands before the rows, in the file's encoding.
	Head []byte
	// Rows appends a batch's text, in the file's encoding. It is called from many goroutines.
	Rows func(dst []byte, batch vec.Batch) ([]byte, error)
}

type writer struct {
	Layout
	out                  io.Writer
	codec                *codec
	started              bool
	buffers, compressors sync.Pool
}

// NewWriter returns a writer that spells and compresses its chunks in parallel.
func NewWriter(out io.Writer, compression string, layout Layout) (format.Writer, error) {
	codec, err := codecNamed(compression)
	if err != nil {
		return nil, &format.OptionError{Key: "compression", Err: err}
	}
	return &writer{Layout: layout, out: out, codec: codec}, nil
}

func (w *writer) ChunkRows() int { return 4 * vec.DefaultBatchRows }

func (w *writer) Encode(batches []vec.Batch) (add func() error, err error) {
	buffer, ok := w.buffers.Get().(*[]byte)
	if !ok {
		buffer = new([]byte)
	}
	text := (*buffer)[:0]
	for _, batch := range batches {
		if text, err = w.Rows(text, batch); err != nil {
			return nil, err
		}
	}
	*buffer = text
	if text, err = w.compress(text); err != nil {
		return nil, err
	}
	return func() error {
		defer w.buffers.Put(buffer)
		if err := w.start(false); err != nil {
			return err
		}
		_, err := w.out.Write(text)
		return err
	}, nil
}

func (w *writer) compress(text []byte) (_ []byte, err error) {
	if w.codec == nil {
		return text, nil
	}
	c, ok := w.compressors.Get().(compressor)
	if !ok {
		if c, err = w.codec.writer(); err != nil {
			return nil, err
		}
	}
	defer w.compressors.Put(c)
	packed := bytes.NewBuffer(make([]byte, 0, len(text)/3))
	c.Reset(packed)
	_, err = c.Write(text)
	err = errors.Join(err, c.Close())
	return packed.Bytes(), err
}

// start writes the head. At the end it does so even if that is empty, since no bytes are not a compressed file.
func (w *writer) start(atEnd bool) error {
	started := w.started
	w.started = true
	if started || (len(w.Head) == 0 && !atEnd) {
		return nil
	}
	head, err := w.compress(w.Head)
	if err == nil {
		_, err = w.out.Write(head)
	}
	return err
}

func (w *writer) Close() error { return w.start(true) }
