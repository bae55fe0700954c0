// Package streamed writes the targets that have one writer: a file, a database table or a preview. The executors
// compute the rows into the staging folder, and the client streams them from there.
package streamed

import (
	"context"
	"fmt"

	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/plan"
)

type target struct {
	job   step.Job
	op    *plan.Op
	label string
	stage plan.Stage
	rows  int64
}

// Open starts the writing of a Write operator.
func Open(ctx context.Context, job step.Job, op *plan.Op) (step.Target, error) {
	write, ok := op.Spec.(*plan.Write)
	if !ok {
		return nil, fmt.Errorf("internal error: a plan ends in %T", op.Spec)
	}
	t := &target{job: job, op: op, label: write.Label}
	if job.Dry() {
		return t, nil
	}
	stage, err := write.Open(ctx)
	if err != nil {
		return nil, engine.Place(op, err)
	}
	t.stage = stage
	return t, nil
}

// Ordered holds for a database table too: a merge lets the later of two rows win, and a counter numbers them as they come.
func (*target) Ordered() bool { return true }

func (t *target) Stage() plan.Stage { return t.stage }

func (t *target) Rows() int64 { return t.rows }

func (t *target) Fill(ctx context.Context, rows step.Relation) error {
	schema := t.op.Inputs[0].Schema
	staged, err := t.job.Fetch(ctx, t.op, rows, len(schema))
	if err != nil || t.job.Dry() {
		return err
	}
	scan := plan.NewScan("staged rows", staged)
	write := plan.NewWrite(scan, t.label, func(context.Context) (plan.Stage, error) { return lent{t.stage}, nil })
	for _, op := range []*plan.Op{scan, write} {
		op.Node, op.Span = t.op.Node, t.op.Span
	}
	options := t.job.Engine()
	options.Stats = &engine.Stats{}
	if _, err := engine.Run(ctx, []*plan.Op{write}, options); err != nil {
		return err
	}
	figures := options.Stats.Snapshot()
	t.rows = figures[len(figures)-1].RowsOut
	t.job.Tally(t.op, step.Figures{RowsOut: t.rows})
	return nil
}

// lent is a stage that the engine fills, and that stays the host's to abort.
type lent struct{ plan.Stage }

func (lent) Abort() {}

// Handlers returns the package's actions, which are none: the job itself stages the rows.
func Handlers() map[string]step.Handler { return nil }
