package optimize

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
)

func rewriteExplode(s *plan.Explode, change func(*expr.Expr) *expr.Expr) plan.Spec {
	s = copyOf(s)
	if s.Collection != nil {
		s.Collection = change(s.Collection)
	}
	s.Stack = mapped(s.Stack, func(row []*expr.Expr) []*expr.Expr { return mapped(row, change) })
	return s
}

func rewriteCheck(s *plan.Check, change func(*expr.Expr) *expr.Expr) plan.Spec {
	s = copyOf(s)
	s.Rules = slices.Clone(s.Rules)
	for i, rule := range s.Rules {
		if rule.Condition != nil {
			s.Rules[i].Condition = change(rule.Condition)
		}
	}
	return s
}

func pruneExplode(op *plan.Op, s *plan.Explode, wanted positions) pruned {
	width := len(op.Inputs[0].Schema)
	reads := wanted.within(0, width).with(columnsRead(s)...)
	return pruned{s, reads, reads.with(format.AllColumns(op.Schema)[width:]...)}
}

// beneathExplode moves only a safe condition, since the input has rows that give none.
func beneathExplode(op *plan.Op, c *expr.Expr) *expr.Expr {
	if !isSafe(c) {
		return nil
	}
	return inlined(c, expr.Refs(op.Inputs[0].Schema))
}
