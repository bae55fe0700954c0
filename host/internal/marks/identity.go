package marks

import (
	"slices"
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
)

// identityOf returns the columns that tell a Watermark's rows apart, in the order of their names.
func identityOf(op *plan.Op, spec *plan.Watermark) []int {
	columns := slices.Clone(spec.Identity)
	if columns == nil {
		varies := varying(op.Inputs[0])
		columns = slices.DeleteFunc(format.AllColumns(op.Schema), func(i int) bool { return varies[i] && i != spec.Column.Index })
	}
	slices.SortStableFunc(columns, func(a, b int) int {
		return strings.Compare(strings.ToLower(op.Schema[a].Name), strings.ToLower(op.Schema[b].Name))
	})
	return columns
}

// varying marks the columns in which the same row may have another value in the next run.
func varying(root *plan.Op) []bool {
	known := map[*plan.Op][]bool{}
	plan.Walk([]*plan.Op{root}, func(op *plan.Op) {
		var in []bool
		for _, input := range op.Inputs {
			in = append(in, known[input]...)
		}
		known[op] = varyingOf(op, in)
	})
	return known[root]
}

// varyingOf takes the marks of all inputs' columns, end to end.
func varyingOf(op *plan.Op, in []bool) []bool {
	out := make([]bool, len(op.Schema))
	compute := func(exprs []*expr.Expr) {
		for i, e := range exprs {
			out[i] = e.Any(func(e *expr.Expr) bool {
				return e.Volatile || readsClock(e) || isParameter(e) || (e.Op == expr.Column && in[e.Index])
			})
		}
	}
	switch spec := op.Spec.(type) {
	case *plan.Project:
		compute(spec.Exprs)
	case *plan.Aggregate:
		compute(slices.Concat(spec.Groups, spec.Aggregates))
	case *plan.Union:
		for i, varies := range in {
			out[i%len(out)] = out[i%len(out)] || varies
		}
	case *plan.Transform:
		for i := range out {
			from, passed := spec.Passes(i)
			out[i] = !passed && len(spec.Sources(i)) == 0 || passed && in[from]
		}
	case *plan.Window:
		// A rank or a running total changes as rows come and go.
		for i := copy(out, in); i < len(out); i++ {
			out[i] = true
		}
	case *plan.Lookup:
		// So does what is found in a table.
		for i := copy(out, in[:len(op.Inputs[0].Schema)]); i < len(out); i++ {
			out[i] = true
		}
	default:
		copy(out, in)
	}
	return out
}

func readsClock(e *expr.Expr) bool {
	switch e.Name {
	case "current_timestamp", "current_date", "localtimestamp", "unix_timestamp":
		return e.Op != expr.Column && len(e.Args) == 0
	}
	return false
}

// isParameter finds the literals that were written with a parameter, which --set may change.
func isParameter(e *expr.Expr) bool {
	span := e.Span
	return e.Op == expr.Literal && span.Known() && span.Start <= span.End && span.End <= len(span.Source.Text) &&
		strings.Contains(span.Source.Text[span.Start:span.End], "${")
}
