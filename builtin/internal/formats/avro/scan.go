package avro

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
)

const (
	// splitBytes is about how much of a file a split takes, in whole blocks.
	splitBytes = 512 << 10
	// A batch ends early once it has passed either of these.
	batchWeight = 1 << 21
	batchBytes  = 8 << 20
)

type scan struct {
	*dataset
	request   format.Request
	in        store.File
	next, end int64
	readers   sync.Pool
}

type block struct {
	offset, rows int64
	data         []byte
}

func (d *dataset) Scan(ctx context.Context, request format.Request) (format.Scan, error) {
	return d.scanBlocks(ctx, request, d.start, d.size)
}

func (d *dataset) scanBlocks(ctx context.Context, request format.Request, from, to int64) (format.Scan, error) {
	if request.BatchRows <= 0 {
		request.BatchRows = vec.DefaultBatchRows
	}
	in, err := d.file.Store.Open(ctx, d.file.Location)
	if err != nil {
		return nil, err
	}
	if in.Size() != d.size {
		_ = in.Close() // nothing was read
		return nil, fmt.Errorf("%s: the file changed while it was being read", d.file.Name)
	}
	return &scan{dataset: d, request: request, in: in, next: from, end: to}, nil
}

func (s *scan) Close() error { return s.in.Close() }

func (s *scan) located(offset int64, err error) error {
	return fmt.Errorf("%s: the block at byte %d: %w", s.file.Name, offset, err)
}

func (s *scan) Next() (format.Split, error) {
	if s.next == s.end {
		return nil, io.EOF
	}
	blocks, needed, err := s.cut(splitBytes)
	if err == nil && len(blocks) == 0 {
		blocks, _, err = s.cut(needed)
	}
	if err == nil && len(blocks) == 0 {
		err = errCutShort
	}
	if err != nil {
		return nil, s.located(s.next, err)
	}
	return func(ctx context.Context, emit func(vec.Batch) error) error {
		r, _ := s.readers.Get().(*reader)
		if r == nil {
			r = s.newReader()
		}
		for _, b := range blocks {
			if err := r.read(ctx, b, emit); err != nil {
				return err
			}
		}
		if err := r.flush(emit); err != nil {
			return err
		}
		s.readers.Put(r)
		return nil
	}, nil
}

// cut returns the whole blocks within the next bytes, and the length of the block after them if that is known.
func (s *scan) cut(length int64) (blocks []block, needed int64, err error) {
	data := make([]byte, min(length, s.end-s.next))
	if n, err := s.in.ReadAt(data, s.next); n < len(data) {
		return nil, 0, err
	}
	for {
		c := cursor{data: data}
		rows, size := c.long(), c.long()
		switch needed = int64(c.at) + size + syncBytes; {
		case errors.Is(c.err, errOverrun):
			return blocks, 2 * binary.MaxVarintLen64, nil
		case c.err != nil || rows < 0 || size < 0:
			return nil, 0, errors.New("its header is damaged")
		case size > s.end-s.next:
			return nil, 0, errCutShort
		case size > maxBlockBytes:
			return nil, 0, errTooLarge
		case needed > int64(len(data)):
			return blocks, needed, nil
		case [syncBytes]byte(data[needed-syncBytes:]) != s.sync:
			return nil, 0, errors.New("it is damaged: the file's marker does not follow it")
		}
		blocks = append(blocks, block{s.next, rows, data[c.at : needed-syncBytes]})
		data, s.next = data[needed:], s.next+needed
	}
}

// reader decodes blocks into batches, on one goroutine at a time.
type reader struct {
	*scan
	cursor     cursor
	decompress transform
	buffer     []byte
	steps      []step
	// builders are nil for the columns that are skipped.
	builders            []*vec.Builder
	rows, bytes, weight int
}

func (s *scan) newReader() *reader {
	fields := s.root.children
	r := &reader{scan: s, decompress: s.codec.decompressor(), builders: make([]*vec.Builder, len(fields))}
	for _, position := range s.request.Columns {
		r.builders[position] = vec.NewBuilder(fields[position].t)
	}
	for i, field := range fields {
		if r.builders[i] == nil {
			r.steps = append(r.steps, skip(field))
		} else {
			r.steps = append(r.steps, columnDecoder{s.dataset, s.Schema()[i].Name}.decode(field, r.builders[i]))
		}
	}
	return r
}

func (r *reader) read(ctx context.Context, b block, emit func(vec.Batch) error) (err error) {
	if r.buffer, err = r.decompress(r.buffer[:0], b.data); err != nil {
		return r.located(b.offset, fmt.Errorf("it cannot be decompressed: %w", err))
	}
	c := &r.cursor
	if c.reset(r.buffer); !c.claim(b.rows) {
		return r.located(b.offset, c.err)
	}
	for row := range b.rows {
		start := c.at
		c.weight = int64(r.root.weight)
		for i, s := range r.steps {
			if s(c); c.err != nil {
				return r.located(b.offset, fmt.Errorf("row %d, column %s: %w", row+1, vec.QuoteName(r.Schema()[i].Name), c.err))
			}
		}
		r.rows, r.bytes, r.weight = r.rows+1, r.bytes+c.at-start, r.weight+int(c.weight)
		if r.rows == r.request.BatchRows || r.bytes > batchBytes || r.weight > batchWeight {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := r.flush(emit); err != nil {
				return err
			}
		}
	}
	if c.at < len(c.data) {
		return r.located(b.offset, errors.New("it is damaged: bytes follow its last row"))
	}
	return nil
}

func (r *reader) flush(emit func(vec.Batch) error) error {
	if r.rows == 0 {
		return nil
	}
	batch := vec.Batch{Columns: make([]*vec.Column, len(r.builders)), Rows: r.rows}
	for i, b := range r.builders {
		if b == nil {
			continue
		}
		var bytes int
		if batch.Columns[i] = b.Finish(); b.Type().IsBytes() {
			bytes = min(batch.Columns[i].Strings().Size()*9/8, batchBytes)
		}
		b.Reserve(r.rows, bytes)
	}
	r.rows, r.bytes, r.weight = 0, 0, 0
	return emit(batch.Pick(r.request.Columns))
}
