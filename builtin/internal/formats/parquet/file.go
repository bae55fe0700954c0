package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
)

// File is a Parquet file whose footer has been read. It holds nothing open.
type File struct {
	source format.File
	size   int64
	footer footer
	fields []*node
	warn   func(message string)
	warned sync.Map // of messages
}

// Open reads a file's footer. Warn, which may be nil, is told once of each column that loses nanoseconds.
func Open(ctx context.Context, file format.File, warn func(message string)) (*File, error) {
	in, err := file.Store.Open(ctx, file.Location)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	f := &File{source: file, size: in.Size(), warn: warn}
	if err := f.load(in); err != nil {
		return nil, fmt.Errorf("%s: cannot be read as Parquet: %w", f.name(), err)
	}
	return f, nil
}

func (f *File) name() string {
	if f.source.Name == "" {
		return f.source.Location
	}
	return f.source.Name
}

// Rows returns the number of rows in the file.
func (f *File) Rows() int64 { return f.footer.Rows }

// Metadata returns the value of a key in the footer.
func (f *File) Metadata(key string) (value string, found bool) {
	for _, pair := range f.footer.KeyValues {
		if pair.Key == key {
			return pair.Value, true
		}
	}
	return "", false
}

func (f *File) warnOnce(column *node, message string) {
	if _, told := f.warned.LoadOrStore(column.path+message, true); !told && f.warn != nil {
		f.warn(fmt.Sprintf("%s: column %s: %s", f.name(), column.path, message))
	}
}

func (f *File) load(in store.File) error {
	data, err := readFooter(in)
	if err != nil {
		return err
	}
	if _, err := decodeThrift(data, &f.footer); err != nil {
		return fmt.Errorf("the footer is damaged: %w", err)
	}
	parser := schemaParser{elements: f.footer.Schema}
	if f.fields, err = parser.parse(); err != nil {
		return err
	}
	var rows int64
	for i, group := range f.footer.RowGroups {
		if group.Rows < 0 || group.Rows > math.MaxInt64-rows || (len(group.Columns) != parser.leaves && group.Rows > 0) {
			return fmt.Errorf("the footer is damaged: row group %d does not fit the schema", i)
		}
		rows += group.Rows
	}
	// Some writers leave the total at zero.
	if f.footer.Rows != rows && f.footer.Rows != 0 {
		return fmt.Errorf("the footer is damaged: it counts %d rows, and its row groups %d", f.footer.Rows, rows)
	}
	f.footer.Rows = rows
	return nil
}

func readFooter(in store.File) ([]byte, error) {
	const trailer, usualFooter = 8, 16 << 10
	size := in.Size()
	if size < int64(len(magic))+trailer {
		return nil, fmt.Errorf("it has only %d bytes", size)
	}
	tail := make([]byte, min(size, usualFooter))
	if err := readAt(in, tail, size-int64(len(tail))); err != nil {
		return nil, err
	}
	end := len(tail) - trailer
	switch string(tail[end+4:]) {
	case magic:
	case encryptedMagic:
		return nil, errors.New("it is encrypted")
	default:
		return nil, errors.New("it does not end in PAR1, so it is cut short or of another format")
	}
	length := int64(binary.LittleEndian.Uint32(tail[end:]))
	switch {
	case length > size-trailer-int64(len(magic)):
		return nil, errors.New("the footer is damaged: it is longer than the file")
	case length > maxFooterBytes:
		return nil, fmt.Errorf("the footer has %d bytes, more than the limit of %d", length, maxFooterBytes)
	}
	data := make([]byte, length)
	if length <= int64(end) {
		copy(data, tail[end-len(data):])
		return data, nil
	}
	return data, readAt(in, data, size-trailer-length)
}

func readAt(in io.ReaderAt, into []byte, offset int64) error {
	n, err := in.ReadAt(into, offset)
	if n == len(into) {
		return nil
	}
	if errors.Is(err, io.EOF) {
		return errCutShort
	}
	return err
}
