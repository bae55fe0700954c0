package database

import (
	"context"

	"github.com/weft/weft/host/vec"
)

// The columns that follow a captured table's own.
const (
	// ChangedAt is the time of the commit, moved on by microseconds so that each change is later than the one before.
	ChangedAt = "_changed_at"
	// Deleted is true for a row as it was before a delete or an update.
	Deleted = "_deleted"
)

// Capturer is a Database whose log of changes can be read.
type Capturer interface {
	// Capture checks that a table's changes can be read, and changes nothing.
	Capture(ctx context.Context, spec CaptureSpec) (Capture, error)
}

// CaptureSpec says what to capture.
type CaptureSpec struct {
	Table Name
	// Slot names the server's record of how much log to keep, and Publication its list of the tables to give.
	Slot, Publication string
	// IgnoreTruncate passes over a TRUNCATE, which otherwise goes to CaptureRead.Truncated.
	IgnoreTruncate bool
	Warn           func(message string)
}

// Capture is the changes of one table. It holds nothing open, and is safe for concurrent use.
type Capture interface {
	// Schema ends in ChangedAt and Deleted.
	Schema() vec.Schema
	// Key names the columns that tell the table's rows apart.
	Key() []string
	// Read gives the changes since a mark, or without one every row, and returns the mark that follows them.
	Read(ctx context.Context, read CaptureRead, emit func(vec.Batch) error) (next []byte, err error)
	// Release lets the server drop the log that none of the marks needs.
	Release(ctx context.Context, marks [][]byte) error
	// Describe says where a mark stands, for people.
	Describe(mark []byte) (string, error)
}

// CaptureRead is one reading of a Capture.
type CaptureRead struct {
	Mark []byte
	// Peek creates nothing on the server, so the next mark is of no use.
	Peek      bool
	BatchRows int
	// Truncated is given the ChangedAt of each TRUNCATE, in microseconds. Without it, one is an error.
	Truncated func(at int64)
}
