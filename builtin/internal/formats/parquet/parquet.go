// Package parquet reads and writes Parquet files, alone and as the data files of tables.
//
// Reading runs footer → schema tree (node) → pages (pageStream) → physical values of the rows that filters leave
// (sieve) → columns. Writing runs the other way, with its own page writer. Values are cast in place, so a machine must be
// little-endian.
package parquet

import (
	"bytes"
	"context"
	"io"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	createdBy      = "weft version 1.0.0"
)

// The limits of a file.
const (
	maxFooterBytes = 256 << 20
	maxPageBytes   = 1 << 30
	maxPageValues  = 1 << 26
)

// Format returns the Parquet format.
func Format() format.Format {
	return format.Format{
		Name:       "parquet",
		Extensions: []string{".parquet", ".parq", ".pq"},
		Recognise: func(head []byte) bool {
			// A page header or a footer follows, and both start with 0x15; a line of text does not.
			return bytes.HasPrefix(head, []byte(magic+"\x15"))
		},
		Open: func(ctx context.Context, file format.File, options format.ReadOptions) (format.Dataset, error) {
			opened, err := Open(ctx, file, options.Warn)
			if err != nil {
				return nil, err
			}
			return opened.Dataset(), nil
		},
		Project: func(ctx context.Context, file format.File, projection Projection) (format.Dataset, error) {
			opened, err := Open(ctx, file, nil)
			if err != nil {
				return nil, err
			}
			return opened.Project(projection), nil
		},
		Create: func(w io.Writer, schema vec.Schema, options format.WriteOptions) (format.Writer, error) {
			writer, err := NewWriter(w, schema, WriteOptions{options.Compression, options.Mappings, options.BloomFilters, options.Metadata})
			if err != nil {
				return nil, err
			}
			return writer, nil
		},
	}
}

// Mapping says how a table's field is known in its files.
type Mapping = format.Mapping

// mappingAt returns the mapping of a schema's field, with its name filled in.
func mappingAt(mappings []Mapping, schema vec.Schema, i int) Mapping {
	var m Mapping
	if i < len(mappings) {
		m = mappings[i]
	}
	if m.Name == "" {
		m.Name = schema[i].Name
	}
	return m
}
