package format

import (
	"context"
	"io"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
)

// Format is a kind of file.
type Format struct {
	Name string
	// Extensions are in lower case, with the dot. The first is the one written.
	Extensions []string
	// Recognise reports whether a file's first bytes are surely of this format. It may be nil.
	Recognise func(head []byte) bool
	// Untyped marks a text format. Its Open applies ReadOptions.Schema and Types itself, as it parses; for any other
	// the caller converts the columns that the file has.
	Untyped bool
	// Open returns a file's rows. An untyped format reads all of it, unless it is given a schema.
	Open func(ctx context.Context, file File, options ReadOptions) (Dataset, error)
	// OpenTogether, if set, is Open for several files, whose types it infers as one: a column has the same type in
	// each dataset that has it.
	OpenTogether func(ctx context.Context, files []File, options ReadOptions) ([]Dataset, error)
	// Project, if set, is Open for a table's file.
	Project func(ctx context.Context, file File, projection Projection) (Dataset, error)
	// Create starts a file, or says why the schema or options cannot be written.
	Create func(w io.Writer, schema vec.Schema, options WriteOptions) (Writer, error)
}

// File is a file to read.
type File struct {
	Store    store.Store
	Location string
	// Name is how messages show the file.
	Name string
}

// ReadOptions say how to read a file.
type ReadOptions struct {
	Settings expr.Settings
	// Schema, if not nil, is exactly the columns to read, matched by name, or by position without a header.
	Schema vec.Schema
	// Types fixes the types of some columns; the rest are inferred.
	Types vec.Schema
	CSV   CSV
	// Workers is how many goroutines inference may use.
	Workers int
	// Warn, if set, reports what was detected and left out, such as title rows.
	Warn func(message string)
}

// CSV holds the options of delimited text. What is unset is detected when reading, and has its default when writing.
type CSV struct {
	Delimiter, Encoding, Decimal string
	Quote, Escape, Null          *string
	Header                       *bool
	SkipRows                     *int
	DateFormat, TimestampFormat  string
	RecordSeparator              string
}

// WriteOptions say how to write a file.
type WriteOptions struct {
	Settings expr.Settings
	// Compression names a codec; "" is the format's default.
	Compression string
	CSV         CSV
	// Mappings give field ids and physical names, for a format that has Project.
	Mappings []Mapping
	// BloomFilters are the positions of the columns to index, and Metadata is stored beside the rows, in a format that
	// has a place for them.
	BloomFilters []int
	Metadata     map[string]string
}

// Writer writes one file in chunks, which are encoded in parallel and added in order.
type Writer interface {
	// ChunkRows is how many rows the writer would like in a chunk. A caller short of memory gives fewer.
	ChunkRows() int
	// Encode prepares a chunk, and is safe for concurrent use. The caller then runs each chunk's add, one at a time,
	// in the order of the rows.
	Encode(batches []vec.Batch) (add func() error, err error)
	// Close ends the file. It does not close the io.Writer under it.
	Close() error
}

// OptionError says that an option's value cannot be used, so that the error can point at it.
type OptionError struct {
	// Key is the option as users write it, such as "compression" or "delimiter".
	Key string
	Err error
}

func (e *OptionError) Error() string { return e.Err.Error() }

func (e *OptionError) Unwrap() error { return e.Err }
