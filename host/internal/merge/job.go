// Package merge turns a target's rows into files to add to a table and files to remove from it, for every sync type
// and every table format. It commits nothing.
package merge

import (
	"encoding/json"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/merge/rules"
	"github.com/weft/weft/host/table"
)

// Job is one change to a table. Columns are positions in Definition.Schema.
type Job struct {
	Place table.Place
	Table table.Table
	// Base is nil for a new table.
	Base table.Snapshot
	// Definition may add columns to Base's. With Overwrite or Rebuild it may differ in any way.
	Definition table.Definition
	// Operation is Overwrite, Append, Merge or InsertOverwrite.
	Operation table.Operation
	// Keys are an insert overwrite's natural keys. Without any, it replaces partitions.
	Keys []int
	// Rules are a merge's.
	Rules *rules.Spec
	// KeyedPartitions are the partition columns that are computed from the natural key alone, and always have been.
	// Those that are part of the key need not be listed.
	KeyedPartitions []int
	// SortBy orders the rows of each file.
	SortBy []expr.SortKey
	// Rebuild discards the stored and the remembered rows.
	Rebuild bool
	// AllowEmpty lets an empty input delete every key, under Rules.DeleteMissing.
	AllowEmpty bool
	// ByPartition rewrites one partition at a time.
	ByPartition bool
	// Memory is that of Base's record.
	Memory json.RawMessage
	// Env binds hash, casts and comparisons.
	Env    *expr.Env
	Engine engine.Options
}

// Result is a change that is ready to commit.
type Result struct {
	Change      table.Change
	Add, Remove []table.File
	// Memory goes into the record, and State lists the files that it needs, by their paths from the state folder.
	Memory json.RawMessage
	State  []string
	// Rows counts the input.
	Rows int64
	// Counts are of keys for a merge. Otherwise they are of rows, and Deleted leaves out files that do not tell theirs.
	Counts rules.Counts
	// Changed is false if a commit would change no row, no remembered row and no column of an existing table.
	Changed bool
}
