package table

import (
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// Definition is a table's columns and layout. Its lists name columns exactly as Schema spells them.
type Definition struct {
	// Schema has the partition columns too, in their places.
	Schema vec.Schema
	// Required are the columns that another writer declared NOT NULL. A FileWriter refuses a NULL in one.
	Required []string
	// PartitionBy are the columns that have one value in each file.
	PartitionBy []string
	// Buckets, unless it is 0, is how many buckets Spark's hash of BucketBy deals rows into. A file holds one.
	Buckets  int
	BucketBy []string
	// IndexColumns get bloom filters.
	IndexColumns []string
	Compression  string
	CSV          format.CSV
	Comment      string
	Labels       map[string]string
}

// File is a data file of a table.
type File struct {
	// Path tells the file from the table's others. It is the location from the table's folder, or a whole location if
	// the file lies elsewhere.
	Path string
	Size int64
	// Rows is -1 if unknown. It may count deleted rows.
	Rows int64
	// Partition has the value of each of PartitionBy, as vec.Column.Value gives it. It is nil for a file that was written
	// under another partitioning.
	Partition []any
	// Bucket is -1 if the file may hold rows of any.
	Bucket int
	// Hidden is as in Slot. It is "" for a file that was written under another partitioning.
	Hidden string
	// Stats, if set, returns what is known of a column, by its exact name.
	Stats func(column string) Stats
	// Own is the format's own description of the file.
	Own any
}

// Stats is what is known of one column in a file. The zero Stats knows nothing.
type Stats struct {
	// Min and Max are one row of the column's type, or nil. They bound its values, NULL and NaN aside, and need not be
	// among them.
	Min, Max *vec.Column
	// Nulls counts the NULLs, if NullsKnown.
	Nulls      int64
	NullsKnown bool
	// NoNaN promises that a float column holds no NaN.
	NoNaN bool
}
