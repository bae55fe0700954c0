package plan

import (
	"context"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Watermark gives the rows of its input that a target has not been given before, going by a column that grows.
// Before a plan is optimised, the host replaces it for each target, under that target's mark for the operator's node.
type Watermark struct {
	operator
	// Column is the one that grows.
	Column *expr.Expr
	// Back, if set, takes a batch of one value of Column and gives it less the offset, in the same type.
	Back *expr.Expr
	// StartFrom and EndAt, if set, are literals of Column's type. Both include their value.
	StartFrom, EndAt *expr.Expr
	// PinStart keeps the StartFrom of the first run for all later ones.
	PinStart bool
	// Identity lists the columns that tell rows apart. Nil is all that have the same values in every run.
	Identity []int
	// Ceiling, if set, is asked before any row is read for a value that the mark must not pass, or nil. Rows past it
	// are given, and remembered. A source sets it if rows from that value on may yet appear.
	Ceiling func(ctx context.Context) (*vec.Column, error)
}

// NewWatermark makes the input incremental.
func NewWatermark(input *Op, spec Watermark) *Op {
	return &Op{Spec: &spec, Inputs: []*Op{input}, Schema: input.Schema}
}

// Resumable is a source with its own kind of mark, such as a position in a log. The host replaces it as it does a
// Watermark. It has no input.
type Resumable struct {
	operator
	// Resume returns the operators that give what is new since a mark, which is nil for the beginning. Once they have
	// run, next gives the mark to commit. Marks are compared as bytes, and must say their own kind and version.
	Resume func(ctx context.Context, mark []byte) (rows *Op, next func() ([]byte, error), err error)
	// Describe, if set, says in a few words where a mark stands, for people.
	Describe func(mark []byte) (string, error)
	// Peek, if set, stands for Resume in a plan that commits nothing.
	Peek func(ctx context.Context, mark []byte) (*Op, error)
	// Committed, if set, is called once every target has committed. None is then behind the earliest of the marks.
	Committed func(ctx context.Context, marks [][]byte)
	// Changes is set if the rows are changes of a table.
	Changes *Changes
}

// Changes names the columns that a merge of a source's rows goes by, unless it names others.
type Changes struct {
	Keys              []string
	Sequence, Deleted string
	// Truncated, if set, says when the table was emptied, once the rows that follow a mark have been read. The times are
	// values of Sequence that no row has, in microseconds, ascending.
	Truncated func(mark []byte) []int64
}

// Truncations takes Changes.Truncated to a merge, which deletes at each time the keys that were live until then.
type Truncations struct {
	// Times is set by the host, under the target's mark.
	Times func() []int64
}

// Sieve is a Watermark under one mark. It sees every column of its input, and passes rows on in order.
type Sieve struct {
	operator
	// Label says what is done, for people.
	Label string
	// Pass returns the rows of a batch that go on, ascending. It is safe for concurrent use.
	Pass func(ctx context.Context, batch vec.Batch) ([]int32, error)
	// End, if set, is called after the last Pass. The whole input is then read even if only some rows are wanted.
	End func(ctx context.Context) error
	// Own is the host's own state of the sieve.
	Own any
}

// HasMark reports whether the operator is a Watermark or a Resumable.
func (op *Op) HasMark() bool {
	switch op.Spec.(type) {
	case *Watermark, *Resumable:
		return true
	}
	return false
}

// Incremental reports whether the operator's rows depend on a mark.
func (op *Op) Incremental() (found bool) {
	Walk([]*Op{op}, func(under *Op) { found = found || under.HasMark() })
	return found
}
