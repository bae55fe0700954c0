// Package rules decides, key by key, what a merge stores. It knows nothing of files or databases: it takes the stored
// and the incoming rows of each key together, and gives the rows that replace them.
//
// Beside a table's rows a merge keeps remembered ones, which have the same columns but which no reader sees: the keys
// that SCD 1 removed, so that an older row cannot bring them back, and the SCD 2 sightings that changed nothing, so that
// a late row can split a version.
package rules

import (
	"time"

	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// Origin says where a row comes from.
type Origin = int8

// The origins.
const (
	Stored Origin = iota
	Remembered
	Incoming
)

// None stands for a column that a table does not have.
const None = -1

// EndOfTime ends each active version: 9999-12-31 23:59:59 UTC, in microseconds.
const EndOfTime int64 = 253402300799_000000

// Spec describes a merge. Columns are positions in Schema.
type Spec struct {
	// Schema is the table's columns, audit ones included.
	Schema vec.Schema
	Keys   []int
	// Sequence orders a key's rows, or is None.
	Sequence int
	// Deleted is ziw_is_deleted, or None.
	Deleted int
	// Flagged says that the input has a delete column. HardDelete and DeleteMissing are as the target's keys.
	Flagged, HardDelete, DeleteMissing bool
	// Truncations may be nil. With it, DeleteColumn is where the table keeps the input's delete column, or None.
	Truncations  *plan.Truncations
	DeleteColumn int

	// History is nil for SCD 1.
	History *History
	// Zone is the one in which periods start, and in which a date or a timestamp_ntz is read.
	Zone *time.Location
	Now  time.Time
}

// History describes SCD 2.
type History struct {
	Active, Start, End int
	// Granularity is second, minute, hour, day, month or year.
	Granularity string
	// InPlace are the columns whose change makes no version, beside Sequence.
	InPlace []int
}

// Remembers reports whether the merge keeps remembered rows.
func (s *Spec) Remembers() bool {
	return s.timed() || (s.HardDelete && s.Sequence != None)
}

// timed reports whether the sequence says when changes take effect.
func (s *Spec) timed() bool {
	if s.History == nil || s.Sequence == None {
		return false
	}
	kind := s.Schema[s.Sequence].Type.Kind
	return kind == vec.Date || kind == vec.Timestamp || kind == vec.TimestampNTZ
}

// Rows is the rows of some whole keys, with those of each key together, in any order. It must hold every stored and
// remembered row of its keys. With DeleteMissing, a key that has no incoming row is missing.
type Rows struct {
	// Batch has the table's columns. What an incoming row holds in the audit ones is ignored.
	vec.Batch
	Origins []Origin
	// Deletes, if the input has a delete column, marks the incoming rows in which it is true.
	Deletes []bool
}

// Result is what to store for some keys. A key whose rows stay as they are has no part in it.
type Result struct {
	// Table replaces the stored rows, and Memory the remembered ones.
	Table, Memory Replacement
	Counts        Counts
}

// Replacement is all the new rows of each key that changes.
type Replacement struct {
	// Remove numbers the given rows that go: all those of each such key.
	Remove []int32
	Add    vec.Batch
}

// Counts tells what became of the keys.
type Counts struct{ Inserted, Updated, Deleted, Unchanged int64 }

// Add sums two counts.
func (c *Counts) Add(other Counts) {
	c.Inserted, c.Updated = c.Inserted+other.Inserted, c.Updated+other.Updated
	c.Deleted, c.Unchanged = c.Deleted+other.Deleted, c.Unchanged+other.Unchanged
}
