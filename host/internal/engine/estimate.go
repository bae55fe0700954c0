package engine

import (
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
)

const unknownRows = 1e12

// estimate is how many rows an operator may give, and how many it would if nothing under it were filtered.
type estimate struct{ rows, whole float64 }

func (e estimate) keeping(share float64) estimate { return estimate{e.rows * share, e.whole} }

func (o *operator) size() estimate { return estimate{o.estimate, o.unfiltered} }

// guessSize works from the inputs' estimates. A source of unknown size is taken to be large.
func (o *operator) guessSize() estimate {
	const grouped = 0.25
	var sum estimate
	for _, input := range o.inputs {
		sum = estimate{sum.rows + input.estimate, sum.whole + input.unfiltered}
	}
	switch spec := o.Spec.(type) {
	case *plan.Scan:
		if rows := float64(spec.Dataset.EstimateRows()); rows >= 0 {
			return estimate{rows, rows}
		}
		return estimate{unknownRows, unknownRows}
	case *plan.Filter:
		return sum.keeping(shareKept(spec.Conditions))
	case *plan.Lookup:
		return o.inputs[0].size()
	case *plan.Limit:
		return estimate{min(sum.rows, float64(spec.Rows)), min(sum.whole, float64(spec.Rows))}
	case *plan.Aggregate:
		if len(spec.Groups) == 0 {
			return estimate{1, 1}
		}
		return estimate{sum.rows * grouped, sum.whole * grouped}
	case *plan.Join:
		return estimateJoin(spec, o.inputs[0].size(), o.inputs[1].size())
	}
	return sum
}

// isWholeSource reports whether the operator gives every row of a source that knows its size.
func (o *operator) isWholeSource() bool {
	switch spec := o.Spec.(type) {
	case *plan.Project:
		return o.inputs[0].isWholeSource()
	case *plan.Scan:
		return o.estimate < unknownRows && len(spec.Filters)+len(o.keyFilters) == 0 && !spec.Live
	}
	return false
}

// shareKept goes by the strictest condition alone, as conditions are seldom independent.
func shareKept(conditions []*expr.Expr) float64 {
	for _, c := range conditions {
		if c.Op == expr.Call && (c.Name == "like" || c.Name == "=") && c.Args[1].Op == expr.Literal {
			return 0.1
		}
	}
	return 0.5
}

// estimateJoin takes each row of the larger table to have one match in the whole of the smaller.
func estimateJoin(spec *plan.Join, left, right estimate) estimate {
	// Holding a side that was thought small costs far more than streaming one that was thought large.
	const leastShare = 0.1
	switch {
	case spec.Kind == plan.Semi || spec.Kind == plan.Anti:
		return left.keeping(0.5)
	case len(spec.Conditions) == 0:
		return estimate{left.rows * right.rows, left.whole * right.whole}
	case spec.Kind != plan.Inner:
		return estimate{max(left.rows, right.rows), max(left.whole, right.whole)}
	case left.whole < right.whole:
		left, right = right, left
	}
	return left.keeping(max(right.rows/max(right.whole, 1), leastShare))
}
