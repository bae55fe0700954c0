// Package engine runs plans. docs/engine.md gives its guarantees, and stream.go the contract between operators.
package engine

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// Options say how to run a plan. The zero value uses every processor and has no memory limit.
type Options struct {
	Workers, BatchRows int
	Budget             *vec.Budget
	// SpillDir takes the rows that do not fit the budget. "" is a temporary folder on disk.
	SpillDir string
	// Stats, if set, is kept up to date while the plan runs.
	Stats *Stats
}

// Run executes Write operators, and returns their closed stages, in the same order, for the caller to commit. After an
// error, which is a diagnostic, or a cancellation, which gives the context's cause, every stage is already aborted.
func Run(ctx context.Context, roots []*plan.Op, options Options) ([]plan.Stage, error) {
	if options.Workers <= 0 {
		options.Workers = runtime.GOMAXPROCS(0)
	}
	if options.BatchRows <= 0 {
		options.BatchRows = vec.DefaultBatchRows
	}
	// The temporary folder may be large, and only on Windows does a killed run leave files in it.
	if options.SpillDir != "" || runtime.GOOS == "windows" {
		spill.Sweep(options.SpillDir)
	}
	stages, err := writeAll(ctx, prepare(ctx, roots, options))
	if ctx.Err() != nil && !timedOutInClass(err) {
		err = context.Cause(ctx)
	}
	if err != nil {
		for _, stage := range stages {
			stage.Abort()
		}
		return nil, report(err)
	}
	return stages, nil
}

// writeAll returns the stages that it opened, even with an error. All are opened first, so that a target that cannot
// be written fails the run before any work is done.
func writeAll(ctx context.Context, g graph) (stages []plan.Stage, err error) {
	defer g.close()
	for _, root := range g.roots {
		err := root.guard(func() error {
			write, ok := root.Spec.(*plan.Write)
			if !ok {
				return fmt.Errorf("internal error: a plan ends in %T", root.Spec)
			}
			stage, err := write.Open(ctx)
			if err == nil {
				stages = append(stages, stage)
			}
			return err
		})
		if err != nil {
			return stages, err
		}
	}
	for _, i := range g.writeOrder() {
		root := g.roots[i]
		if err := root.guard(func() error { return root.write(ctx, stages[i]) }); err != nil {
			return stages, err
		}
	}
	return stages, nil
}

// operator is a plan operator in one run.
type operator struct {
	*plan.Op
	Options
	inputs  []*operator
	readers int
	// space is closed when the run ends, and with it whatever the operator still holds there.
	space  *spill.Space
	counts counts
	shared *sharedRows
	// aside is nil unless a Rejected reads the operator, which is not counted among its readers.
	aside  *aside
	opened atomic.Bool
	// estimate is how many rows the operator may give, and unfiltered how many if nothing under it removed any.
	estimate, unfiltered float64
	// keyFilters are given to a scan, before it opens, by the joins that read it.
	keyFilters []keyFilter
	// wanted, unless it is negative, says that only so many of the first rows will be read.
	wanted int64
	// limited is true when a limit downstream may stop the operator early.
	limited bool
	// orderMatters is false when nothing downstream can tell the order of the operator's rows.
	orderMatters bool
}

// start begins the operator's work. A new operator is a file and a case here.
func (o *operator) start(ctx context.Context) (stream, error) {
	switch spec := o.Spec.(type) {
	case *plan.Scan:
		return o.siftedScan(ctx, spec)
	case *plan.Filter:
		return o.filter(ctx, spec)
	case *plan.Project:
		return o.project(ctx, spec)
	case *plan.Aggregate:
		return o.aggregate(ctx, spec)
	case *plan.Join:
		return o.join(ctx, spec)
	case *plan.Lookup:
		return o.lookup(ctx, spec)
	case *plan.Window:
		return o.window(ctx, spec)
	case *plan.Sort:
		return o.sort(ctx, spec)
	case *plan.Repartition:
		return o.repartition(ctx, spec)
	case *plan.Explode:
		return o.explode(ctx, spec)
	case *plan.Check:
		return o.check(ctx, spec)
	case *plan.Sieve:
		return o.sieve(ctx, spec)
	case *plan.Rejected:
		return o.rejected(ctx)
	case *plan.Union:
		return o.union(), nil
	case *plan.Limit:
		return o.limit(ctx, spec), nil
	case *plan.Transform:
		return o.transform(ctx, spec)
	}
	return stream{}, fmt.Errorf("internal error: the engine cannot run %T", o.Spec)
}

type graph struct{ roots, all []*operator }

func prepare(ctx context.Context, roots []*plan.Op, options Options) graph {
	var g graph
	made := map[*plan.Op]*operator{}
	plan.Walk(roots, func(op *plan.Op) {
		options := options
		options.Budget = options.Budget.Part() // so that each operator's peak is known
		o := &operator{Op: op, Options: options, wanted: -1, space: &spill.Space{
			Budget: options.Budget, Dir: options.SpillDir, Workers: options.Workers, BatchRows: options.BatchRows,
		}}
		for _, input := range op.Inputs {
			o.inputs = append(o.inputs, made[input])
			made[input].readBy(op)
		}
		if check, ok := op.Spec.(*plan.Check); ok {
			o.counts.broken = make([]atomic.Int64, len(check.Rules))
		}
		guess := o.guessSize()
		o.estimate, o.unfiltered = guess.rows, guess.whole
		made[op], g.all = o, append(g.all, o)
	})
	for _, o := range slices.Backward(g.all) {
		_, limits := o.Spec.(*plan.Limit)
		checks := o.runsToEnd()
		for _, input := range o.inputs {
			input.orderMatters = input.orderMatters || o.showsOrder()
			input.limited = input.limited || limits || (o.limited && !checks)
		}
		// Shared rows are made to their end, as a check must be.
		if o.readers > 1 || (checks && o.limited) {
			o.shared = newSharedRows(ctx, o)
		}
		if limit, ok := o.Spec.(*plan.Limit); ok {
			o.inputs[0].want(limit.Rows)
		}
	}
	for _, root := range roots {
		g.roots = append(g.roots, made[root])
	}
	options.Stats.watch(g.all)
	return g
}

func (o *operator) readBy(reader *plan.Op) {
	if _, ok := reader.Spec.(*plan.Rejected); !ok {
		o.readers++
	} else if o.aside == nil {
		o.aside = &aside{buffer: o.space.NewStore(2).NewBuffer()}
	}
}

// runsToEnd reports whether the operator must see all of its input, even if only some rows are wanted.
func (o *operator) runsToEnd() bool {
	switch spec := o.Spec.(type) {
	case *plan.Check:
		return true
	case *plan.Sieve:
		return spec.End != nil
	}
	return o.aside != nil
}

func (g graph) close() {
	for _, o := range g.all {
		o.space.Close()
	}
}

func (o *operator) want(rows int64) {
	if o.readers > 1 {
		return
	}
	o.wanted = rows
	if _, ok := o.Spec.(*plan.Project); ok {
		o.inputs[0].want(rows)
	}
}

// showsOrder reports whether the order of the operator's input can be told from the run's results.
func (o *operator) showsOrder() bool {
	switch spec := o.Spec.(type) {
	case *plan.Aggregate:
		return slices.ContainsFunc(spec.Aggregates, func(e *expr.Expr) bool { return e.Aggregator.Ordered })
	case *plan.Filter, *plan.Sieve, *plan.Project, *plan.Explode, *plan.Union, *plan.Lookup, *plan.Join:
		return o.orderMatters
	}
	return true
}
