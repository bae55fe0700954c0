package nodes

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
)

// projectWindows computes expressions that may hold window functions. Those with the same partitions and order share
// one operator, and so one sort.
func projectWindows(input *plan.Op, names []string, exprs []*expr.Expr) *plan.Op {
	var pending []*expr.Expr
	for _, e := range exprs {
		e.Any(func(part *expr.Expr) bool {
			if part.Op == expr.Window && !slices.Contains(pending, part) {
				pending = append(pending, part)
			}
			return false
		})
	}
	columns := map[*expr.Expr]int{}
	for len(pending) > 0 {
		var functions, others []*expr.Expr
		var labels []string
		for _, f := range pending {
			if f != pending[0] && !sameSort(f.Over, pending[0].Over) {
				others = append(others, f)
				continue
			}
			i := slices.IndexFunc(functions, f.Equal)
			if i < 0 {
				i, functions, labels = len(functions), append(functions, f), append(labels, f.Name)
			}
			columns[f] = len(input.Schema) + i
		}
		input, pending = plan.NewWindow(input, labels, functions), others
	}
	var replace func(e *expr.Expr) *expr.Expr
	replace = func(e *expr.Expr) *expr.Expr {
		if column, ok := columns[e]; ok {
			return expr.Ref(input.Schema, column)
		}
		return e.Rewrite(replace)
	}
	outputs := make([]*expr.Expr, len(exprs))
	for i, e := range exprs {
		outputs[i] = replace(e)
	}
	return plan.NewProject(input, names, outputs)
}

func sameSort(a, b *expr.Over) bool {
	return slices.EqualFunc(a.PartitionBy, b.PartitionBy, (*expr.Expr).Equal) && slices.EqualFunc(a.OrderBy, b.OrderBy, expr.SortKey.Equal)
}
