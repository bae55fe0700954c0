package optimize

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// keepsWholePartitions reports whether a condition reads only partition keys. A partition holds both 0 and -0.
func keepsWholePartitions(window *plan.Window, c *expr.Expr) bool {
	return !readsFloats(c) && !c.Any(func(e *expr.Expr) bool {
		return e.Op == expr.Column && !slices.ContainsFunc(window.PartitionBy, e.Equal)
	})
}

// withTop tells a window that only numbers rows how many of each partition the conditions on its output can keep.
func withTop(op *plan.Op, conditions []condition) *plan.Op {
	window, ok := op.Spec.(*plan.Window)
	if !ok || slices.ContainsFunc(window.Functions, func(f *expr.Expr) bool { return !looksOnlyBack(f) }) {
		return op
	}
	window, width := copyOf(window), len(op.Inputs[0].Schema)
	for _, c := range conditions {
		column, most := upperBound(c.Expr)
		if most > 0 && column >= width && window.Functions[column-width].Name == "row_number" && (window.Top == 0 || most < window.Top) {
			window.Top = most
		}
	}
	op.Spec = window
	return op
}

func looksOnlyBack(f *expr.Expr) bool {
	return f.Name == "row_number" || f.Name == "rank" || f.Name == "dense_rank"
}

// upperBound returns the greatest integer that a comparison with a literal allows in a column, or 0.
func upperBound(c *expr.Expr) (column int, most int64) {
	if c.Op != expr.Call || len(c.Args) != 2 {
		return 0, 0
	}
	value, limit, less := c.Args[0], c.Args[1], "<"
	if value.Op == expr.Literal {
		value, limit, less = limit, value, ">"
	}
	if value.Op == expr.Call && value.Name == "cast" && value.Type.Kind == vec.Int64 {
		value = value.Args[0]
	}
	if value.Op != expr.Column || limit.Op != expr.Literal {
		return 0, 0
	}
	switch n := limit.Value.Value(0).(type) {
	case int32:
		most = int64(n)
	case int64:
		most = n
	}
	switch {
	case !limit.Type.IsInteger() || most <= 0:
	case c.Name == "=" || c.Name == "<=>" || c.Name == less+"=":
		return value.Index, most
	case c.Name == less:
		return value.Index, most - 1
	}
	return 0, 0
}

func pruneWindow(op *plan.Op, window *plan.Window, wanted positions) pruned {
	width := len(op.Inputs[0].Schema)
	functions := wanted.within(width, len(op.Schema))
	window = copyOf(window)
	window.Functions = pick(window.Functions, functions)
	reads := wanted.within(0, width).with(columnsRead(window)...)
	return pruned{window, reads, reads.with(functions.shifted(width)...)}
}
