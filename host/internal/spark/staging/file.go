package staging

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/google/uuid"
	"github.com/klauspost/compress/s2"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
)

const (
	// A file is an S2 stream of parts. The extension holds the version of that format.
	extension = ".rows1"
	// fileBytes ends a file, so that many tasks can read what one has written.
	fileBytes = 64 << 20
	blockSize = 256 << 10
)

// File is some rows in a staging folder. Bytes is their size as Arrow.
type File struct {
	Location    string
	Rows, Bytes int64
}

// Writer puts rows into files, under names that no other writer has.
type Writer struct {
	*Encoder
	files *rolling
}

// NewWriter returns a writer, which must be closed or aborted. It makes no file without rows.
func NewWriter(ctx context.Context, to store.Store, folder string, schema vec.Schema) *Writer {
	files := &rolling{create: func() (string, store.Writer, error) {
		location := store.Join(folder, uuid.NewString()+extension)
		file, err := to.Create(ctx, location, false)
		return location, file, err
	}}
	return &Writer{NewEncoder(files, schema), files}
}

// Close returns the files, in order.
func (w *Writer) Close() ([]File, error) {
	if err := w.Flush(); err != nil {
		return nil, err
	}
	return w.files.all, w.files.finish()
}

// Abort drops the file that is being written. After Close it does nothing.
func (w *Writer) Abort() {
	if w.files.file != nil {
		w.files.file.Abort()
	}
}

// rolling takes one part in each Write.
type rolling struct {
	create     func() (string, store.Writer, error)
	file       store.Writer
	compressed *s2.Writer
	all        []File
}

func (r *rolling) Write(part []byte) (int, error) {
	if r.file == nil {
		location, file, err := r.create()
		if err != nil {
			return 0, err
		}
		r.file, r.all = file, append(r.all, File{Location: location})
		r.compressed = s2.NewWriter(file, s2.WriterConcurrency(1), s2.WriterBlockSize(blockSize))
	}
	last := &r.all[len(r.all)-1]
	last.Rows, last.Bytes = last.Rows+rowsOf(part), last.Bytes+int64(len(part))
	written, err := r.compressed.Write(part)
	if err == nil && last.Bytes >= fileBytes {
		err = r.finish()
	}
	return written, err
}

// rowsOf reads the second word of the content of a wire.PartBatch.
func rowsOf(part []byte) int64 { return int64(binary.LittleEndian.Uint32(part[12:])) }

func (r *rolling) finish() error {
	file := r.file
	if r.file = nil; file == nil {
		return nil
	}
	defer file.Abort()
	if err := r.compressed.Close(); err != nil {
		return err
	}
	return file.Commit()
}

// Dataset returns the rows of files, in order.
func Dataset(from store.Store, files []File, schema vec.Schema) format.Dataset {
	return &dataset{from, files, schema}
}

type dataset struct {
	from   store.Store
	files  []File
	schema vec.Schema
}

func (d *dataset) Schema() vec.Schema { return d.schema }

func (d *dataset) EstimateRows() (rows int64) {
	for _, file := range d.files {
		rows += file.Rows
	}
	return rows
}

func (d *dataset) Scan(_ context.Context, request format.Request) (format.Scan, error) {
	left := d.files
	return Splits(func() (format.Split, error) {
		if len(left) == 0 {
			return nil, io.EOF
		}
		file := left[0]
		left = left[1:]
		return func(ctx context.Context, emit func(vec.Batch) error) error {
			return d.read(ctx, file, func(batch vec.Batch) error { return Deliver(batch, request, emit) })
		}, nil
	}), nil
}

func (d *dataset) read(ctx context.Context, file File, emit func(vec.Batch) error) error {
	opened, err := d.from.Open(ctx, file.Location)
	if err != nil {
		return fmt.Errorf("reading staged rows: %w", err)
	}
	defer opened.Close()
	buffered := bufio.NewReaderSize(io.NewSectionReader(opened, 0, opened.Size()), int(min(opened.Size(), batchBytes)))
	parts := Parts{From: s2.NewReader(buffered, s2.ReaderMaxBlockSize(blockSize))}
	for left := file.Rows; left > 0; {
		var batch vec.Batch
		_, content, err := parts.Next()
		if err == nil {
			batch, err = Decode(content, d.schema)
		}
		if err != nil {
			return fmt.Errorf("reading the staged rows in %s: %w", file.Location, err)
		}
		if err := cmp.Or(ctx.Err(), emit(batch)); err != nil {
			return err
		}
		left -= int64(batch.Rows)
	}
	return nil
}

// Splits is a scan that holds nothing open.
type Splits func() (format.Split, error)

// Next calls the function.
func (s Splits) Next() (format.Split, error) { return s() }

// Close does nothing.
func (Splits) Close() error { return nil }

// Deliver emits a batch as a request asks for it.
func Deliver(batch vec.Batch, request format.Request, emit func(vec.Batch) error) error {
	batch, size := batch.Pick(request.Columns), cmp.Or(request.BatchRows, vec.DefaultBatchRows)
	for from := 0; from < batch.Rows; from += size {
		if err := emit(batch.Slice(from, min(from+size, batch.Rows))); err != nil {
			return err
		}
	}
	return nil
}
