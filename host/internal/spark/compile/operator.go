package compile

import (
	"context"
	"fmt"

	"github.com/weft/weft/host/internal/spark/checks"
	"github.com/weft/weft/host/internal/spark/custom"
	"github.com/weft/weft/host/internal/spark/scan"
	"github.com/weft/weft/host/internal/spark/sieve"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/spark/tables"
	"github.com/weft/weft/host/plan"
)

// rows compiles the operator, the first time that it is asked.
func (o *operator) rows() (relation, error) {
	if o.result != nil {
		return *o.result, nil
	}
	var out relation
	err := guard(o.Op, func() (err error) {
		if err = o.ctx.Err(); err == nil {
			out, err = o.compile()
		}
		if !o.ordered {
			out = out.unordered()
		}
		if err == nil && o.readers > 1 {
			out, err = o.shared(out)
		}
		return err
	})
	o.result = &out
	return out, err
}

// input returns the rows of an input, with their Order only if this operator needs it.
func (o *operator) input(index int) (relation, error) {
	in, err := o.inputs[index].rows()
	if !o.showsOrder(index) {
		in = in.unordered()
	}
	return in, err
}

func (o *operator) compile() (relation, error) {
	switch spec := o.Spec.(type) {
	case *plan.Scan:
		return o.delegate(o.scan, traits{})
	case *plan.Transform:
		return o.delegate(custom.Compile, traits{costly: true, loose: true}) // a class need not give the same twice
	case *plan.Check:
		return o.delegate(checks.Compile, traits{costly: true, thinned: true})
	case *plan.Sieve:
		return o.delegate(sieve.Compile, traits{costly: true, thinned: true})
	case *plan.Rejected:
		_, err := o.inputs[0].rows()
		return relation{Relation: o.inputs[0].rejected, traits: traits{thinned: true}}, err
	case *plan.Union:
		return o.union()
	case *plan.Limit:
		return o.counted(o.limit(spec))
	case *plan.Join:
		return o.counted(o.join(spec))
	case *plan.Lookup:
		return o.lookup(spec)
	}
	if len(o.inputs) != 1 {
		return relation{}, fmt.Errorf("internal error: Spark cannot run %T", o.Spec)
	}
	in, err := o.input(0)
	if err != nil {
		return in, err
	}
	return o.compileOver(in)
}

func (o *operator) scan(ctx context.Context, job step.Job, op *plan.Op, inputs []step.Relation, ordered bool) (step.Rows, error) {
	if o.wanted > 0 || (o.feedsClass && o.readers == 1) {
		return scan.InWorker(ctx, job, op, o.wanted, ordered)
	}
	return scan.Compile(ctx, job, op, inputs, ordered)
}

func (o *operator) compileOver(in relation) (relation, error) {
	switch spec := o.Spec.(type) {
	case *plan.Filter:
		return o.counted(o.filter(in, spec.Conditions))
	case *plan.Project:
		return o.project(in, spec)
	case *plan.Explode:
		return o.counted(o.explode(in, spec))
	case *plan.Aggregate:
		return o.aggregate(in, spec)
	case *plan.Window:
		return o.window(in, spec)
	case *plan.Sort:
		return o.sort(in, spec)
	case *plan.Repartition:
		return o.repartition(in, spec)
	case *plan.Write:
		return relation{}, o.write(in)
	}
	return relation{}, fmt.Errorf("internal error: Spark cannot run %T", o.Spec)
}

func (o *operator) write(in relation) (err error) {
	// Rows that go to one writer as they lie pass no shuffle.
	if in.needsSort() || tables.Shuffles(o.targets[o.Op]) {
		if in, err = o.handedOver(in); err != nil {
			return err
		}
	}
	target := o.targets[o.Op]
	if err = target.Fill(o.ctx, in.Relation); err == nil && o.owed != nil {
		o.job.Tally(o.owed.Op, step.Figures{RowsOut: target.Rows()})
	}
	return err
}
