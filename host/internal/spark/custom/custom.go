// Package custom runs Transform operators on a cluster.
package custom

import (
	"context"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

const action = "transform"

// Compile returns the rows of the operator, with their Order if ordered is set.
//
// A class need not give the same twice. One that only adds columns to each row is left to run with its reader, and the
// caller keeps its rows before any shuffle. The rows of any other are kept here, and only one attempt counts.
func Compile(ctx context.Context, job step.Job, op *plan.Op, inputs []step.Relation, ordered bool) (rows step.Rows, err error) {
	spec := op.Spec.(*plan.Transform)
	work := workOf(op, inputs, ordered)
	if spec.State == abi.StateNone && spec.Shape == abi.ShapeColumns && spec.SetAside == nil { // as many rows out as in
		rows.Relation, err = job.Work(ctx, work)
		return rows, err
	}
	result, err := job.Run(ctx, work)
	if err == nil && len(result.Notes) == 0 && spec.Shape != abi.ShapeColumns && !job.Dry() {
		// No task had rows, but one instance is always flushed, and may give some.
		work.Inputs, work.Single, work.Params = nil, true, []byte(withoutRows)
		result, err = job.Run(ctx, work)
	}
	if err != nil {
		return rows, err
	}
	rows.Relation = result.Outputs[0]
	figures := step.Figures{RowsOut: result.Rows[0]}
	if spec.SetAside != nil {
		rows.Rejected, figures.RowsSetAside = result.Outputs[1], result.Rows[1]
		rows.Rejected.Order = nil
		if figures.RowsSetAside > 0 {
			spec.SetAside(figures.RowsSetAside)
		}
	}
	job.Tally(op, figures)
	return rows, nil
}

func workOf(op *plan.Op, inputs []step.Relation, ordered bool) step.Work {
	spec := op.Spec.(*plan.Transform)
	work := step.Work{Action: action, Op: op, Purpose: "run " + spec.Label, Outputs: []vec.Schema{op.Schema}, Ordered: true, Numbered: ordered}
	switch spec.State {
	case abi.StateNone:
		work.Ordered = ordered
	case abi.StatePerKey:
		work.Purpose += " on the rows of each key"
	case abi.StateGlobal:
		work.Purpose, work.Single = work.Purpose+" on all rows, in one task", true
	}
	for i, rows := range inputs {
		if isSide(spec, i) {
			work.Sides = append(work.Sides, rows)
		} else {
			work.Inputs = append(work.Inputs, step.Input{Relation: rows, Keys: spec.Uses[i].Keys})
		}
	}
	if spec.SetAside != nil {
		work.Outputs = append(work.Outputs, op.RejectedSchema())
	}
	return work
}

func isSide(spec *plan.Transform, input int) bool {
	return input > 0 && len(spec.Uses[input].Keys) == 0
}

// NeedsOrder reports whether the result depends on the order of an input, even if its own does not matter.
func NeedsOrder(op *plan.Op, input int) bool {
	return input > 0 || op.Spec.(*plan.Transform).State != abi.StateNone
}

// Handlers returns the package's actions.
func Handlers() map[string]step.Handler { return map[string]step.Handler{action: transform} }

// withoutRows is the Params of a task that has only the side inputs.
const withoutRows = "without rows"

// transform runs the native operator over the task's rows.
func transform(ctx context.Context, task step.Task) error {
	op, spec := *task.Op(), *task.Op().Spec.(*plan.Transform)
	op.Spec, op.Inputs = &spec, nil
	dealt, sides := 0, 0
	for i, input := range task.Op().Inputs {
		var rows format.Dataset
		switch {
		case isSide(&spec, i):
			rows, sides = task.Side(sides), sides+1
		case string(task.Params()) == withoutRows:
			rows = format.InMemory(input.Schema)
		default:
			rows, dealt = task.Input(dealt), dealt+1
		}
		scan := &plan.Scan{Dataset: rows, Columns: format.AllColumns(input.Schema)}
		op.Inputs = append(op.Inputs, &plan.Op{Spec: scan, Schema: input.Schema, Node: op.Node, Span: op.Span})
	}
	outputs := []*plan.Op{&op}
	if spec.SetAside != nil {
		spec.SetAside = func(int64) {} // the client says how many there were in all
		outputs = append(outputs, plan.NewRejected(&op))
	}
	task.Note(nil)
	_, err := task.Compute(ctx, outputs...)
	return err
}
