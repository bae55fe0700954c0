// Package compile turns an optimised plan into the queries and work of a Spark job.
package compile

import (
	"cmp"
	"context"
	"fmt"

	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/spark/streamed"
	"github.com/weft/weft/host/internal/spark/tables"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/plan"
)

// Options say how a plan is compiled.
type Options struct {
	Printer sparksql.Printer
	// Hide takes secrets out of a text.
	Hide func(string) string
}

// Handlers returns the package's actions.
func Handlers() map[string]step.Handler { return map[string]step.Handler{computeAction: compute} }

// Run is engine.Run on a cluster. In a dry job the roots may be any operators, and there are no stages.
func Run(ctx context.Context, job step.Job, roots []*plan.Op, options Options) ([]plan.Stage, error) {
	if options.Hide == nil {
		options.Hide = func(text string) string { return text }
	}
	c := &compiler{ctx: ctx, job: job, Options: options, targets: map[*plan.Op]step.Target{}}
	err := c.writeAll(roots)
	for _, recheck := range c.rechecks {
		err = cmp.Or(recheck(ctx), err) // a change also explains Spark's failure to read
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		for _, stage := range c.stages {
			stage.Abort()
		}
		return nil, err
	}
	return c.stages, nil
}

type compiler struct {
	Options
	ctx      context.Context
	job      step.Job
	targets  map[*plan.Op]step.Target
	stages   []plan.Stage
	rechecks []func(context.Context) error
}

// writeAll opens all targets first, so that one that cannot be written fails the run before any work is done.
func (c *compiler) writeAll(roots []*plan.Op) error {
	for _, root := range roots {
		if err := guard(root, func() error { return c.open(root) }); err != nil {
			return err
		}
	}
	for _, root := range c.survey(roots) {
		if _, err := root.rows(); err != nil {
			return err
		}
	}
	return nil
}

func (c *compiler) open(op *plan.Op) error {
	if _, ok := op.Spec.(*plan.Write); !ok {
		if c.job.Dry() {
			return nil
		}
		return fmt.Errorf("internal error: a plan ends in %T", op.Spec)
	}
	open := streamed.Open
	if tables.Writes(op) {
		open = tables.Open
	}
	target, err := open(c.ctx, c.job, op)
	if err != nil {
		return err
	}
	if c.targets[op] = target; !c.job.Dry() {
		c.stages = append(c.stages, target.Stage())
	}
	return nil
}

// guard runs work, and gives its error or its panic as the operator's, unless it has a place already.
func guard(op *plan.Op, work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("internal error: %v", value)
		}
		err = engine.Place(op, err)
	}()
	return work()
}
