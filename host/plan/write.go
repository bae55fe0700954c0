package plan

import (
	"context"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// Write hands its input's rows, in order, to a sink. It gives no rows itself.
type Write struct {
	operator
	// Label says what is written, for people. It holds no secret.
	Label string
	// Open starts the writing. Nothing is touched before it is called.
	Open func(ctx context.Context) (Stage, error)
	// Marks is nil for a target that would lose earlier rows if its input were incremental, such as an overwrite.
	Marks Marks
	// Sync describes the target, if it is a table.
	Sync *Sync
	// Own is the host's own description of the target.
	Own any
}

// Marks keeps a target's watermarks with its data, each under the name of the node that has it.
type Marks interface {
	// Committed returns the mark of the version that the target builds on: nil if there is none, or if it is built anew.
	Committed(ctx context.Context, node string) ([]byte, error)
	// Propose has the stage's Commit store a mark, of any size, atomically with the rows. It is called after the stage's
	// Close. A mark that differs from the committed one makes a version even if no row changed. An empty mark stands for none.
	Propose(node string, mark []byte)
}

// NewWrite writes the input.
func NewWrite(input *Op, label string, open func(ctx context.Context) (Stage, error)) *Op {
	return &Op{Spec: &Write{Label: label, Open: open}, Inputs: []*Op{input}, Schema: vec.Schema{}}
}

// Stage is output that nobody sees yet. The engine writes it and closes it; once every stage of a run is closed the
// host commits them, and otherwise aborts them.
type Stage interface {
	format.Writer
	Commit(ctx context.Context) error
	// Abort removes what was staged, whether or not it was closed. After Commit it does nothing.
	Abort()
}
