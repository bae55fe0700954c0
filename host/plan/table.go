package plan

import (
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/table"
)

// TableRef says which table to read: the one of a Name, or else the one in the folder at a Path.
type TableRef struct {
	Name, Path diag.Text
	// Format, if set, is the only table format that a Path may have.
	Format string
	// Version is a number, or table.Latest.
	Version int64
}

// Sync describes a target that is a table, wherever that is stored. Columns are named as the user wrote them.
type Sync struct {
	// Table is "schema.table". Path, if set, moves it, and Format is "" for the default.
	Table, Path diag.Text
	Format      string
	// Connection, if set, names the database that holds the table, and StagingSchema where weft keeps its own there.
	Connection    diag.Text
	StagingSchema string
	// Reference writes into another pipeline's table, whose Properties then stand, apart from Mode.
	Reference bool
	// Mapping gives, for columns of that table, the input's columns that fill them.
	Mapping []Mapped
	// Side marks a table kept beside a node's output, such as its history. A full refresh does not rebuild it.
	Side bool
	// History also appends the input to the table of this name and "_history".
	History bool

	Properties
	// AllowEmpty lets an empty input delete every key.
	AllowEmpty bool
	// Truncations is set if the target can follow those of its source. Otherwise one fails the run.
	Truncations *Truncations
	// OnNewColumn, OnMissingColumn and OnTypeMismatch are as the target's keys, and "" for their defaults.
	OnNewColumn, OnMissingColumn, OnTypeMismatch string

	// Options, if set, are the keys that all this was read from, at which errors point.
	Options Value
}

// Mapped fills a table's column from an input's.
type Mapped struct{ Column, From string }

// Who manages a table.
const (
	ManagedByWeft   = "weft"
	UserWithData    = "user_with_data"
	UserWithoutData = "user_without_data"
)

// Granularities returns the lengths that the periods of SCD 2 may have.
func Granularities() []string { return []string{"second", "minute", "hour", "day", "month", "year"} }

// Properties are the keys of a target that belong to its table, and that every writer of it follows.
type Properties struct {
	Mode table.Operation
	// Managed is "" for ManagedByWeft.
	Managed     string
	NaturalKeys []string
	SequenceBy  string
	// SCD2 keeps versions, whose periods have the Granularity.
	SCD2           bool
	Granularity    string
	NonSCD2Columns []string
	DeleteColumn   string
	HardDelete     bool
	DeleteMissing  bool
	RowID          bool
	// PartitionBy holds columns and named expressions, and SortBy terms such as "amount desc".
	PartitionBy, SortBy []string
	Buckets             int
	BucketBy            []string
	HiveCompatible      bool
	IndexColumns        []string
	Compression         string
	CSV                 *format.CSV
	// MetadataRetention is in days.
	MetadataRetention int64
	Comment           string
	Labels            map[string]string
}
