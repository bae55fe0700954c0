package optimize

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
)

// foldConstants replaces calls on constants by their values, which scans can then compare with statistics.
func foldConstants(env *expr.Env, roots []*plan.Op) []*plan.Op {
	var fold func(e *expr.Expr) *expr.Expr
	fold = func(e *expr.Expr) *expr.Expr {
		e = e.Rewrite(fold)
		varies := func(arg *expr.Expr) bool { return arg.Op != expr.Literal }
		if e.Op != expr.Call || e.Volatile || slices.ContainsFunc(e.Args, varies) {
			return e
		}
		value, err := expr.Fold(env.Ctx, e)
		if err != nil {
			return e // it fails only if a row reaches it
		}
		literal := expr.LitOf(value)
		literal.Type, literal.Span = e.Type, e.Span
		return literal
	}
	return rebuild(roots, func(op *plan.Op, inputs []*plan.Op) *plan.Op {
		op = withInputs(op, inputs...)
		op.Spec = rewriteExprs(op.Spec, fold)
		return op
	})
}
