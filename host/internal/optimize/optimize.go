// Package optimize rewrites a plan into one that gives the same rows with less work.
//
// A rewrite never makes an expression that can fail run on a row that the written plan would have kept from it. It may
// spare work that would have failed, such as a bad cast in a column that nothing reads.
package optimize

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
)

// Plan returns the optimised roots, in the same order and with the same schemas.
func Plan(env *expr.Env, roots []*plan.Op) []*plan.Op {
	roots = foldConstants(env, roots)
	roots = pushFilters(roots)
	return pruneColumns(roots)
}

// rebuild copies a plan from the leaves up. Change gets each operator with its inputs' replacements.
func rebuild(roots []*plan.Op, change func(op *plan.Op, inputs []*plan.Op) *plan.Op) []*plan.Op {
	done := map[*plan.Op]*plan.Op{}
	replacement := func(op *plan.Op) *plan.Op { return done[op] }
	plan.Walk(roots, func(op *plan.Op) { done[op] = change(op, mapped(op.Inputs, replacement)) })
	return mapped(roots, replacement)
}

func mapped[A, B any](items []A, change func(A) B) []B {
	out := make([]B, len(items))
	for i, item := range items {
		out[i] = change(item)
	}
	return out
}

func withInputs(op *plan.Op, inputs ...*plan.Op) *plan.Op {
	out := *op
	out.Inputs = inputs
	return &out
}

// copyOf returns a pointer to a shallow copy.
func copyOf[T any](value *T) *T {
	out := *value
	return &out
}

// rewriteExprs returns a copy of spec with change applied to each expression over the operator's input.
func rewriteExprs(spec plan.Spec, change func(*expr.Expr) *expr.Expr) plan.Spec {
	switch s := spec.(type) {
	case *plan.Filter:
		return &plan.Filter{Conditions: mapped(s.Conditions, change)}
	case *plan.Project:
		return &plan.Project{Exprs: mapped(s.Exprs, change)}
	case *plan.Aggregate:
		return &plan.Aggregate{Groups: mapped(s.Groups, change), Aggregates: mapped(s.Aggregates, change)}
	case *plan.Lookup:
		return rewriteLookup(s, change)
	case *plan.Join:
		s = copyOf(s)
		s.Conditions = mapped(s.Conditions, change)
		return s
	case *plan.Explode:
		return rewriteExplode(s, change)
	case *plan.Check:
		return rewriteCheck(s, change)
	case *plan.Repartition:
		return &plan.Repartition{Keys: mapped(s.Keys, change), Order: rewriteKeys(s.Order, change)}
	case *plan.Window:
		return &plan.Window{
			PartitionBy: mapped(s.PartitionBy, change), OrderBy: rewriteKeys(s.OrderBy, change),
			Functions: mapped(s.Functions, change), Top: s.Top,
		}
	case *plan.Sort:
		s = copyOf(s)
		s.Keys = rewriteKeys(s.Keys, change)
		return s
	}
	return spec
}

func rewriteKeys(keys []expr.SortKey, change func(*expr.Expr) *expr.Expr) []expr.SortKey {
	keys = slices.Clone(keys)
	for i := range keys {
		keys[i].Expr = change(keys[i].Expr)
	}
	return keys
}
