// Package job is a step.Job over a step.Driver: it arranges rows for weft's worker, and keeps what that gives back.
package job

import (
	"context"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/store"
)

// Options say what a job runs, and where. A dry job needs only Ops and Env.
type Options struct {
	// Driver is nil for a dry job. Context, if set, ends the wait for it in Slots, which takes none.
	Driver  step.Driver
	Context context.Context
	// Ops are all of the plan's, in the order of plan.Walk.
	Ops    []*plan.Op
	Env    *expr.Env
	Engine engine.Options

	// Staging holds Location, a folder of this run's own that the executors see too.
	Staging  store.Store
	Location string
	// Binary is the path of the weft that executors run.
	Binary string
	// Files are local paths, by the names that the executors ask for them under.
	Files map[string]string
	// Bundle is given to worker.Options.Replay. It may hold secrets.
	Bundle []byte
	// Memory is the bytes that each task's worker may use. By default it goes by the task's cores.
	Memory int64

	// Warn and Log, if set, are told what the workers' nodes and extensions say.
	Warn func(warning *diag.Diagnostic)
	Log  func(extension, node string, entry abi.Log)
}

// Step is one thing that a job has Spark do. It has SQL, or else a Purpose.
type Step struct {
	// View is "" for a step that gives no rows.
	View, Node   string
	SQL, Purpose string
	// Worker says that weft's worker does it, and Reads names the views that it is given.
	Worker bool
	Reads  []string
}
