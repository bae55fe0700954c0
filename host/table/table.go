// Package table says what a table format offers: snapshots of data files, and atomic commits that add and remove them.
// What a merge stores is decided elsewhere, once for all formats.
package table

import (
	"context"
	"errors"
	"time"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
)

// Latest stands for a table's newest version.
const Latest = -1

// OwnFolder is the folder within a table in which weft keeps what no format has a place for. Formats never take what is
// in it for data, and leave its subfolder "state" to the host.
const OwnFolder = "_weft"

var (
	// ErrNoTable says that nothing has been committed at a place.
	ErrNoTable = errors.New("there is no table")
	// ErrConflict says that another writer committed first, and that this change surely did not.
	ErrConflict = errors.New("another writer changed the table")
)

// Format is a kind of table.
type Format struct {
	Name string
	// Recognise reports whether a folder holds a table of this format. The host asks in the registry's order.
	Recognise func(ctx context.Context, place Place) (bool, error)
	// Check says why the format cannot store such a table, with a *format.OptionError where an option is at fault.
	Check func(place Place, definition Definition) error
	// Open returns the table at a place, where there may be none so far. It writes nothing.
	Open func(ctx context.Context, place Place) (Table, error)
}

// Place is where a table lies, and what its format may use.
type Place struct {
	// Name is "schema.table", or for a table outside the catalog the path as the user wrote it.
	Name     string
	Store    store.Store
	Location string
	Settings expr.Settings
	// Formats read and write data files.
	Formats []format.Format
	// Setting gives a key of the configuration, or "".
	Setting func(key string) string
	// Locate returns the store of a location outside the table's folder.
	Locate func(ctx context.Context, location string) (store.Store, error)
}

// Table is a log of versions, counted from 0. It is safe for concurrent use.
type Table interface {
	// Snapshot returns a version, or the Latest. It writes nothing, and refuses by name what it cannot read rightly.
	Snapshot(ctx context.Context, version int64) (Snapshot, error)
	// History returns the versions that are kept, oldest first.
	History(ctx context.Context) ([]Version, error)
	// Begin starts the version after base, or with a nil base the first. The definition may add columns to base's; it
	// may differ in any way if the commit removes every file. Begin writes nothing.
	Begin(ctx context.Context, base Snapshot, definition Definition) (Change, error)
	// Repair finishes what a crash after a commit left undone. It is safe beside a running change, and quick when there
	// is nothing to do.
	Repair(ctx context.Context) error
	// Vacuum forgets old versions, and deletes the data files and metadata that only they, or no version, need. It
	// returns their locations.
	Vacuum(ctx context.Context, keep Retention) ([]store.Info, error)
	// Drop takes the table out of any catalog of the format's own. The host then deletes the folder's files.
	Drop(ctx context.Context) error
}

// Retention says what a vacuum leaves.
type Retention struct {
	// From is the oldest version to keep. The latest always stays.
	From int64
	// Since protects every file modified at or after it, which a running change may be about to commit.
	Since time.Time
	// DryRun only lists what would go.
	DryRun bool
}

// Version describes one commit.
type Version struct {
	Number int64
	Time   time.Time
	// Operation and Summary are the Commit's, or what another writer recorded in their place.
	Operation string
	Summary   map[string]string
}

// Snapshot is one version of a table. It never changes.
type Snapshot interface {
	Version() int64
	// Definition has at least Schema, PartitionBy and Required. The rest is there only where the format stores it.
	Definition() Definition
	// Record returns that of the last commit that had one, even if other writers have committed since, or nil.
	Record() []byte
	Files(ctx context.Context) ([]File, error)
	// Read returns the rows of some files, in that order, with all the snapshot's columns: partition values are filled
	// in, columns that a file lacks are NULL, and deleted rows are left out. Its scans skip the files that their
	// filters rule out. It must be cheap to call for each file alone.
	Read(files []File) format.Dataset
	// Writable says by name which of the table's features forbids weft to change it, or with removing to take rows out.
	Writable(removing bool) error
}

// Change is a version being made.
type Change interface {
	// Create starts a data file that no reader of the table sees. It is safe for concurrent use.
	Create(ctx context.Context, slot Slot) (FileWriter, error)
	// Commit makes the version, atomically and durably, and returns its number. After an error other than ErrConflict
	// the version may exist.
	Commit(ctx context.Context, commit Commit) (int64, error)
	// Abort deletes the change's files, unless a commit may hold them.
	Abort()
}

// Slot says which rows a file is for.
type Slot struct {
	// Partition is as in File.
	Partition []any
	// Bucket counts only if the definition has Buckets.
	Bucket int
	// Hidden is what the change's Divide gives for the rows, or "" if it is no Divider.
	Hidden string
}

// Divider is a Change to a table that is also partitioned by values that are no columns, such as a timestamp's day.
type Divider interface {
	// Divide names each row's hidden partition, in a binary column without NULLs or empty values. It takes all the
	// definition's columns, and is safe for concurrent use.
	Divide(batch vec.Batch) *vec.Column
}

// Adopter is a Change that can commit files which other processes wrote, each through a Begin of its own with the same
// base and definition. Only such a format can be written from a cluster.
type Adopter interface {
	// Adopt takes what such a file's writer said of it, but for Own, and returns the file as if this change had made
	// it: Commit may add it, and Abort deletes it.
	Adopt(file File) (File, error)
}

// FileWriter writes a data file. It takes all the definition's columns, those that partition it too.
type FileWriter interface {
	format.Writer
	// Size returns about how many bytes have been written.
	Size() int64
	// File describes the file, once Close has made it durable.
	File() File
}

// Commit is what a version changes.
type Commit struct {
	// Add holds files of this change or, to restore, of an earlier snapshot. Remove holds files of the base.
	// A restore removes every file and adds all of the earlier snapshot, so a file may be in both, and then stays.
	Add, Remove []File
	Operation   Operation
	// Record is the host's JSON, of at most MaxRecordBytes. It is stored atomically with the rest.
	Record []byte
	// Summary is for people, such as the run's id and counts of rows.
	Summary map[string]string
	Time    time.Time
}

// MaxRecordBytes bounds a commit's record.
const MaxRecordBytes = 4 << 20

// Operation is the kind of a commit.
type Operation string

// The kinds of commit. Compact changes no row.
const (
	Overwrite       Operation = "overwrite"
	Append          Operation = "append"
	Merge           Operation = "merge"
	InsertOverwrite Operation = "insert_overwrite"
	Restore         Operation = "restore"
	Compact         Operation = "compact"
)
