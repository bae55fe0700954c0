package pgvalue

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/weft/weft/host/vec"
)

const (
	// copyHeader is the signature, no flag and no extension.
	copyHeader = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	copyEnd    = "\xff\xff"
	// maxBatchBytes ends a batch of wide rows early.
	maxBatchBytes = 4 << 20
)

// CopyReader turns the messages of COPY TO in binary format, each of which is one row, into batches.
type CopyReader struct {
	names    []string
	decoders []Decoder
	builders []*vec.Builder
	emit     func(vec.Batch) error

	batchRows, rows, bytes int
	begun                  bool
}

// NewCopyReader returns a reader of the named columns, which gives emit batches of at most batchRows rows.
func NewCopyReader(names []string, types []Type, batchRows int, emit func(vec.Batch) error) *CopyReader {
	r := &CopyReader{names: names, emit: emit, batchRows: batchRows}
	for _, t := range types {
		r.decoders, r.builders = append(r.decoders, t.Decode), append(r.builders, vec.NewBuilder(t.Weft))
	}
	return r
}

// Write takes one message.
func (r *CopyReader) Write(message []byte) (_ int, err error) {
	row := message
	if !r.begun {
		if row, r.begun = bytes.CutPrefix(row, []byte(copyHeader)); !r.begun {
			return 0, errors.New("the server's answer is not in the binary format of COPY")
		}
	}
	if len(row) == 0 || string(row) == copyEnd {
		return len(message), nil
	}
	if len(row) < 2 || int(u16(row)) != len(r.builders) {
		return 0, fmt.Errorf("the server sent a row that does not have %d columns", len(r.builders))
	}
	row = row[2:]
	for i, to := range r.builders {
		if row, err = decodeField(to, r.decoders[i], row); err != nil {
			return 0, fmt.Errorf("column %q: %w", r.names[i], err)
		}
	}
	if len(row) > 0 {
		return 0, errMalformed
	}
	if r.rows, r.bytes = r.rows+1, r.bytes+len(message); r.rows == r.batchRows || r.bytes >= maxBatchBytes {
		err = r.flush(true)
	}
	return len(message), err
}

// Flush emits the last rows.
func (r *CopyReader) Flush() error { return r.flush(false) }

func (r *CopyReader) flush(more bool) error {
	if r.rows == 0 {
		return nil
	}
	batch := vec.Batch{Columns: make([]*vec.Column, len(r.builders)), Rows: r.rows}
	for i, builder := range r.builders {
		column, size := builder.Finish(), 0
		if column.Type.IsBytes() {
			size = min(column.Strings().Size(), maxBatchBytes)
		}
		// The next batch is likely to be much like this one.
		if batch.Columns[i] = column; more {
			builder.Reserve(r.rows, size+size/16)
		}
	}
	r.rows, r.bytes = 0, 0
	return r.emit(batch)
}
