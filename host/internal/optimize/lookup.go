package optimize

import (
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
)

func rewriteLookup(s *plan.Lookup, change func(*expr.Expr) *expr.Expr) *plan.Lookup {
	rules := mapped(s.Rules, func(rule plan.LookupRule) plan.LookupRule {
		rule.Input, rule.Table = change(rule.Input), change(rule.Table)
		return rule
	})
	return &plan.Lookup{Rules: rules, Prefer: mapped(s.Prefer, change), Value: change(s.Value)}
}

func pruneLookup(op *plan.Op, wanted positions) pruned {
	width := len(op.Inputs[0].Schema)
	reads := wanted.within(0, width).with(columnsRead(op.Spec)...)
	return pruned{op.Spec, reads, reads.within(0, width).with(width, width+1)}
}
