package checks

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/plan"
)

// test runs the native Check over a task's rows, with the columns of their order.
func test(ctx context.Context, task step.Task) error {
	op := task.Op()
	spec := *op.Spec.(*plan.Check)
	spec.Warn = func(diag.Span, string) {} // only the client knows the counts
	failing := spec.OnFail == plan.FailRun
	if failing {
		// Another task may hold an earlier broken row, so the client is left to fail. Reasons then give positions of rules.
		spec.OnFail, spec.Rules = plan.SetRowAside, slices.Clone(spec.Rules)
		for i := range spec.Rules {
			spec.Rules[i].Name = strconv.Itoa(i)
		}
	}
	check := plan.NewCheck(plan.NewScan("rows to test", task.Input(0)), spec)
	outputs := []*plan.Op{check}
	if failing {
		var order []step.Term
		if err := json.Unmarshal(task.Params(), &order); err != nil {
			return err
		}
		outputs = append(outputs, firstOf(plan.NewRejected(check), order))
	} else if check.SetsAside() {
		rejected := plan.NewRejected(check)
		refs := expr.Refs(rejected.Schema)
		outputs = append(outputs, plan.NewProject(rejected, op.RejectedSchema().Names(), slices.Delete(refs, len(op.Schema), len(refs)-1)))
	}
	plan.Walk(outputs, func(made *plan.Op) { made.Node, made.Span = op.Node, op.Span })
	stats, err := task.Compute(ctx, outputs...)
	if err != nil {
		return err
	}
	tested := stats[slices.IndexFunc(stats, func(s engine.OpStats) bool { return s.Op == check })]
	note, err := json.Marshal(counts{Rows: tested.RowsIn, Broken: tested.Broken})
	task.Note(note)
	return err
}

func firstOf(rows *plan.Op, order []step.Term) *plan.Op {
	if len(order) > 0 {
		keys := make([]expr.SortKey, len(order))
		for i, term := range order {
			keys[i] = expr.SortKey{Expr: expr.Ref(rows.Schema, term.Column), Descending: term.Descending, NullsFirst: term.NullsFirst}
		}
		rows = plan.NewSort(rows, keys)
	}
	return plan.NewLimit(rows, 1)
}
