package compile

import (
	"slices"

	"github.com/weft/weft/host/internal/spark/checks"
	"github.com/weft/weft/host/internal/spark/custom"
	"github.com/weft/weft/host/internal/spark/sieve"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/plan"
)

// operator is a plan operator, with what its readers ask of it.
type operator struct {
	*plan.Op
	*compiler
	inputs  []*operator
	readers int
	// ordered is set if the order of its rows can be told from the run's results, and placed if they reach a writer as they lie.
	ordered, placed bool
	// limited is set if a limit may stop it early. Wanted, unless it is 0, says that only so many of its first rows are read.
	limited bool
	wanted  int64
	// reported is set if the number of its rows shows in the report of a node.
	reported bool
	// feedsClass is set if a class takes its rows where they lie, so that they need not pass through Spark.
	feedsClass bool
	// counter is the aggregate or the target that takes all its rows, if one does, and owed an operator whose rows this
	// one has to count.
	counter, owed *operator

	result   *relation
	rejected step.Relation
}

// survey returns the roots, once every operator knows what is asked of it.
func (c *compiler) survey(roots []*plan.Op) []*operator {
	var all []*operator
	made, lastOfNode := map[*plan.Op]*operator{}, map[string]*operator{}
	plan.Walk(roots, func(op *plan.Op) {
		o := &operator{Op: op, compiler: c}
		for _, input := range op.Inputs {
			if o.inputs = append(o.inputs, made[input]); !is[*plan.Rejected](op) {
				made[input].readers++
			}
		}
		made[op], lastOfNode[op.Node], all = o, o, append(all, o)
	})
	found := make([]*operator, len(roots))
	for i, root := range roots {
		found[i] = made[root]
		found[i].ordered, found[i].placed = true, true
	}
	for _, o := range slices.Backward(all) {
		o.reported = o.reported || lastOfNode[o.Node] == o
		if !is[*plan.Rejected](o.Op) {
			o.askInputs()
		}
		if o.changesCount() {
			c.job.Tally(o.Op, step.Figures{}) // or else, until it has run, it would seem to pass all rows on
		}
	}
	return found
}

func is[Spec plan.Spec](op *plan.Op) bool {
	_, ok := op.Spec.(Spec)
	return ok
}

func (o *operator) askInputs() {
	limit, limits := o.Spec.(*plan.Limit)
	for i, input := range o.inputs {
		input.ordered = input.ordered || o.showsOrder(i)
		input.placed = input.placed || o.showsPlaces()
		input.limited = input.limited || limits || (o.limited && !o.runsToEnd())
		input.reported = input.reported || input.Node != o.Node || o.needsCountOf(i)
		input.feedsClass = input.feedsClass || isStateless(o.Op)
		switch {
		case input.readers > 1:
		case limits:
			input.wanted = limit.Rows
		case is[*plan.Project](o.Op):
			input.wanted, input.counter = o.wanted, o.counter
		case is[*plan.Aggregate](o.Op) && !o.limited, is[*plan.Write](o.Op):
			input.counter = o
		}
	}
}

// showsOrder reports whether the order of an input can be told from the run's results. That of a join's rows is not stated.
func (o *operator) showsOrder(input int) bool {
	passes := o.ordered && input == 0
	switch spec := o.Spec.(type) {
	case *plan.Write:
		return o.targets[o.Op].Ordered()
	case *plan.Limit:
		return true
	case *plan.Join:
		return false
	case *plan.Union:
		return o.ordered
	case *plan.Aggregate:
		return slices.ContainsFunc(spec.Aggregates, sparksql.NeedsOrder)
	case *plan.Window:
		return passes || slices.ContainsFunc(spec.Functions, sparksql.NeedsOrder)
	case *plan.Transform:
		return passes || custom.NeedsOrder(o.Op, input)
	case *plan.Check:
		return passes || checks.NeedsOrder(o.Op, input)
	case *plan.Sieve:
		return passes || sieve.NeedsOrder(o.Op, input)
	}
	return passes
}

func (o *operator) showsPlaces() bool {
	switch o.Spec.(type) {
	case *plan.Write, *plan.Transform:
		return true
	case *plan.Filter, *plan.Project, *plan.Explode, *plan.Union, *plan.Check, *plan.Sieve:
		return o.placed
	}
	return false
}

// runsToEnd reports whether the operator must see all of its input, even if only some rows are wanted.
func (o *operator) runsToEnd() bool {
	spec, sieves := o.Spec.(*plan.Sieve)
	return is[*plan.Check](o.Op) || (sieves && spec.End != nil) || o.SetsAside()
}

// needsCountOf reports whether the operator's figures may be worked out from the number of an input's rows.
func (o *operator) needsCountOf(input int) bool {
	switch o.Spec.(type) {
	case *plan.Project, *plan.Sort, *plan.Repartition, *plan.Window, *plan.Union, *plan.Lookup:
		return o.reported && (input == 0 || is[*plan.Union](o.Op))
	}
	return !o.changesCount()
}

// changesCount reports whether the number of the operator's rows is known only by counting them here.
func (o *operator) changesCount() bool {
	switch o.Spec.(type) {
	case *plan.Filter, *plan.Aggregate, *plan.Join, *plan.Explode, *plan.Limit:
		return true
	}
	return false
}
