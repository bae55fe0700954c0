package compile

import (
	"context"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/plan"
)

type stepCompiler func(ctx context.Context, job step.Job, op *plan.Op, inputs []step.Relation, ordered bool) (step.Rows, error)

// delegate has another package compile the operator. Own says what may be true of its rows, unless they are stored.
func (o *operator) delegate(compile stepCompiler, own traits) (relation, error) {
	out := relation{traits: own, total: true}
	inputs := make([]step.Relation, len(o.inputs))
	for i := range inputs {
		in, err := o.input(i)
		if err == nil {
			in, err = o.handedOver(in)
		}
		if err != nil {
			return out, err
		}
		inputs[i], out.traits, out.total = in.Relation, out.and(in.traits), out.total && (i > 0 || in.total)
	}
	job := &watcher{Job: o.job, stored: map[string]bool{}}
	rows, err := compile(o.ctx, job, o.Op, inputs, o.ordered)
	if err != nil {
		return out, err
	}
	if rows.Recheck != nil {
		o.rechecks = append(o.rechecks, rows.Recheck)
	}
	out.Relation, o.rejected = rows.Relation, rows.Rejected
	out.total, out.observed = out.total && len(out.Order) > 0, out.observed || job.counted
	if job.stored[out.View] {
		out.traits = traits{}
	} else if spec, scans := o.Spec.(*plan.Scan); scans {
		out.loose = spec.Live
	}
	if len(job.stored) == 0 && o.limited && o.runsToEnd() {
		return o.keep(out)
	}
	return out, nil
}

// handedOver returns rows that another package may shuffle. Checks and sieves never sort all of them.
func (o *operator) handedOver(in relation) (relation, error) {
	if in.needsSort() && !is[*plan.Check](o.Op) && !is[*plan.Sieve](o.Op) {
		return o.sortable(in)
	}
	if isStateless(o.Op) {
		return in, nil // it takes its rows where they lie, and its side inputs are kept
	}
	return o.fixed(in)
}

func isStateless(op *plan.Op) bool {
	class, ok := op.Spec.(*plan.Transform)
	return ok && class.State == abi.StateNone
}

// watcher notes whether a step has Spark count rows, and which views it has had computed.
type watcher struct {
	step.Job
	counted bool
	stored  map[string]bool
}

func (w *watcher) Count(ctx context.Context, op *plan.Op, rows step.Relation) (step.Relation, error) {
	w.counted = true
	return w.Job.Count(ctx, op, rows)
}

func (w *watcher) Run(ctx context.Context, work step.Work) (step.Result, error) {
	result, err := w.Job.Run(ctx, work)
	for _, output := range result.Outputs {
		w.stored[output.View] = true
	}
	return result, err
}
