package step

import (
	"context"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// Handler does one attempt of one task, on an executor. Other attempts of it may run at once, or may have died half way.
type Handler func(ctx context.Context, task Task) error

// Task is a handler's share of some Work.
type Task interface {
	// Op is the Work's, and Ops all of the plan's, as the executor has made them again.
	Op() *plan.Op
	Ops() []*plan.Op
	Env() *expr.Env
	Engine() engine.Options
	Params() []byte
	// Part is the task's own, if the work has Parts.
	Part() []byte

	// Input returns the task's rows of an input. If the work has only one, it can be scanned only once.
	Input(index int) format.Dataset
	Side(index int) format.Dataset

	// Emit adds rows to an output. It is safe for concurrent use.
	Emit(output int, batch vec.Batch) error
	// Note gives the client a small result of a Run, such as the name of a file that was written.
	Note(note []byte)
	// Tally adds to an operator's figures. They count once for the task, however many attempts it has.
	Tally(op *plan.Op, figures Figures)
	// Compute runs operators on the native engine, and emits the rows of each, in order, as the output of its position.
	Compute(ctx context.Context, ops ...*plan.Op) ([]engine.OpStats, error)
}
