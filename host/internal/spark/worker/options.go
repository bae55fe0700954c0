// Package worker does one task of a Spark job, in a process that executor.py starts on an executor.
package worker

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

// Options say how a worker gets its plan, and what it can do.
type Options struct {
	// Replay makes the client's plan again. Shipped gives the path of one of the job's Files. LimitsOf reads the context.
	Replay   func(ctx context.Context, bundle []byte, shipped func(name string) string) (*Plan, error)
	Handlers map[string]step.Handler
}

// Plan is the client's plan, as a worker has made it again.
type Plan struct {
	// Ops are in the order of plan.Walk.
	Ops []*plan.Op
	Env *expr.Env
	// Engine keeps within LimitsOf the context.
	Engine engine.Options
	// Staging holds the job's staging folder.
	Staging store.Store
	// Listen is called once, before any work. What was said before then, the client has said itself.
	Listen func(warn func(*diag.Diagnostic), log func(extension, node string, entry abi.Log))
	// Redact takes the secrets out of diagnostics.
	Redact func(diag.List) diag.List
	Close  func()
}

// Limits are a task's share of its executor.
type Limits struct {
	Cores int
	// Memory is in bytes, for the whole process.
	Memory int64
	// Scratch is a folder of the task's own, for spills and caches. It is removed when the task ends.
	Scratch string
	// Shared is a folder that the executor's tasks share for as long as it lives, for caches.
	Shared string
}

type limitsKey struct{}

// LimitsOf returns the limits of the task that Replay was given a context for.
func LimitsOf(ctx context.Context) Limits {
	limits, _ := ctx.Value(limitsKey{}).(Limits)
	return limits
}
