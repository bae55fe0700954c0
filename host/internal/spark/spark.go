// Package spark joins the parts that run a plan on Spark: a session, a staging folder, and the steps with their handlers.
package spark

import (
	"context"
	"maps"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/spark/checks"
	"github.com/weft/weft/host/internal/spark/compile"
	"github.com/weft/weft/host/internal/spark/custom"
	"github.com/weft/weft/host/internal/spark/job"
	"github.com/weft/weft/host/internal/spark/scan"
	"github.com/weft/weft/host/internal/spark/sieve"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/spark/streamed"
	"github.com/weft/weft/host/internal/spark/tables"
	"github.com/weft/weft/host/plan"
)

// Handlers returns every action that a worker can be asked for.
func Handlers() map[string]step.Handler {
	all := map[string]step.Handler{}
	for _, some := range []map[string]step.Handler{
		checks.Handlers(), compile.Handlers(), custom.Handlers(), scan.Handlers(), sieve.Handlers(), streamed.Handlers(), tables.Handlers(),
	} {
		maps.Copy(all, some)
	}
	return all
}

// Ops lists a plan's operators in the order by which the client and its workers know them.
func Ops(roots []*plan.Op) (ops []*plan.Op) {
	plan.Walk(roots, func(op *plan.Op) { ops = append(ops, op) })
	return ops
}

// Rehearse returns the steps that a job would take, or what it would refuse. It needs no Spark, and changes nothing.
func Rehearse(ctx context.Context, roots []*plan.Op, env *expr.Env, native engine.Options, options compile.Options) ([]job.Step, error) {
	dry := job.New(job.Options{Ops: Ops(roots), Env: env, Engine: native})
	defer dry.Close()
	if _, err := compile.Run(ctx, dry, roots, options); err != nil {
		return nil, err
	}
	return dry.Steps(), nil
}
