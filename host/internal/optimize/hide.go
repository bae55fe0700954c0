package optimize

import (
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// HideLiterals returns a copy of a plan, fit only to be shown, with asterisks for the literals that hidden picks.
func HideLiterals(roots []*plan.Op, hidden func(literal *expr.Expr) bool) []*plan.Op {
	var hide func(e *expr.Expr) *expr.Expr
	hide = func(e *expr.Expr) *expr.Expr {
		if e.Op == expr.Literal && hidden(e) {
			return expr.Lit(vec.String.Type(), "***")
		}
		return e.Rewrite(hide)
	}
	return rebuild(roots, func(op *plan.Op, inputs []*plan.Op) *plan.Op {
		op = withInputs(op, inputs...)
		op.Spec = rewriteExprs(op.Spec, hide)
		if scan, ok := op.Spec.(*plan.Scan); ok {
			scan = copyOf(scan)
			scan.Filters, op.Spec = mapped(scan.Filters, hide), scan
		}
		return op
	})
}
