// Package checks runs Check operators on a cluster. The work is done at once and its rows are kept, so that every row is
// tested exactly once, whatever reads them.
package checks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

const action = "check"

// The outputs of the work. The second holds the rows that are set aside or, if one fails the run, each task's first.
const (
	keptOutput = iota
	brokenOutput
)

// counts are a task's note.
type counts struct {
	Rows   int64
	Broken []int64
}

// Compile returns the rows of the operator, with their Order if ordered is set.
func Compile(ctx context.Context, job step.Job, op *plan.Op, inputs []step.Relation, ordered bool) (step.Rows, error) {
	spec, input := op.Spec.(*plan.Check), inputs[0]
	work, err := workOf(op, spec, input, ordered)
	if err != nil {
		return step.Rows{}, err
	}
	result, err := job.Run(ctx, work)
	if err != nil {
		return step.Rows{}, err
	}
	rows := step.Rows{Relation: result.Outputs[keptOutput]}
	if ordered {
		rows.Order = input.Order
	}
	if op.SetsAside() {
		rows.Rejected = result.Outputs[brokenOutput]
	}
	if job.Dry() {
		return rows, nil
	}
	total, err := tally(job, op, spec, result)
	if err != nil {
		return step.Rows{}, err
	}
	if spec.OnFail == plan.FailRun && result.Rows[brokenOutput] > 0 {
		firsts := result.Outputs[brokenOutput]
		firsts.Order = input.Order
		return step.Rows{}, firstFailure(ctx, job, op, spec, firsts)
	}
	engine.WarnOfRules(spec, total.Broken, total.Rows)
	return rows, nil
}

func workOf(op *plan.Op, spec *plan.Check, input step.Relation, ordered bool) (work step.Work, err error) {
	work = step.Work{
		Action: action, Op: op, Purpose: "test rows against rules", Inputs: []step.Input{{Relation: input, Keys: keyOf(spec)}},
		Outputs: []vec.Schema{input.Schema}, Ordered: ordered && input.Arranged,
	}
	if keyOf(spec) != nil {
		work.Ordered = len(input.Order) > 0
	}
	switch spec.OnFail {
	case plan.SetRowAside:
		work.Outputs = append(work.Outputs, op.RejectedSchema())
	case plan.FailRun:
		work.Outputs = append(work.Outputs, slices.Concat(input.Schema, op.RejectedSchema()[len(op.Schema):]))
	}
	work.Params, err = json.Marshal(input.Order)
	return work, err
}

// keyOf returns the columns that must be unique, or nil.
func keyOf(spec *plan.Check) []int {
	for _, rule := range spec.Rules {
		if rule.Unique != nil {
			return rule.Unique
		}
	}
	return nil
}

func tally(job step.Job, op *plan.Op, spec *plan.Check, result step.Result) (counts, error) {
	total := counts{Broken: make([]int64, len(spec.Rules))}
	for _, note := range result.Notes {
		var task counts
		if err := json.Unmarshal(note, &task); err != nil || len(task.Broken) != len(total.Broken) {
			return total, errors.New("internal error: a task's counts of broken rules are damaged")
		}
		total.Rows += task.Rows
		for i, rows := range task.Broken {
			total.Broken[i] += rows
		}
	}
	figures := step.Figures{RowsOut: result.Rows[keptOutput], Broken: total.Broken}
	if op.SetsAside() {
		figures.RowsSetAside = result.Rows[brokenOutput]
	}
	job.Tally(op, figures)
	return total, nil
}

// firstFailure returns the error for the earliest of the tasks' first broken rows.
func firstFailure(ctx context.Context, job step.Job, op *plan.Op, spec *plan.Check, firsts step.Relation) error {
	rows, err := job.Fetch(ctx, op, firsts, len(firsts.Schema))
	if err != nil {
		return err
	}
	err = format.Each(ctx, rows, format.Request{Columns: format.AllColumns(firsts.Schema)}, func(batch vec.Batch) error {
		if batch.Rows == 0 {
			return nil
		}
		var rule int
		if _, err := fmt.Sscanf(batch.Columns[len(batch.Columns)-1].Strings().At(0), "fails %d", &rule); err != nil {
			return fmt.Errorf("internal error: a broken row names no rule: %w", err)
		}
		return engine.BrokenRule(spec.Rules[rule], batch.Pick(format.AllColumns(op.Schema)).Text(op.Schema, 0))
	})
	if err == nil {
		err = errors.New("internal error: the row that broke a rule was lost")
	}
	return engine.Place(op, err)
}

// NeedsOrder reports whether the result depends on the order of an input, even if its own does not matter.
func NeedsOrder(op *plan.Op, _ int) bool {
	spec := op.Spec.(*plan.Check)
	return spec.OnFail == plan.FailRun || (keyOf(spec) != nil && spec.OnFail != plan.KeepRow)
}

// Handlers returns the package's actions.
func Handlers() map[string]step.Handler { return map[string]step.Handler{action: test} }
