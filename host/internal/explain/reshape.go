package explain

import (
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
)

func describeExplode(op *plan.Op, s *plan.Explode) string {
	var parts []string
	if s.Collection != nil {
		parts = append(parts, s.Collection.String())
	}
	for _, row := range s.Stack {
		parts = append(parts, listed("(", ", ", row)+")")
	}
	added := op.Schema[len(op.Inputs[0].Schema):]
	text := "Explode " + strings.Join(parts, ", ") + " giving " + named(added, expr.Refs(added))
	if s.KeepEmpty {
		text += "; keeping empty ones"
	}
	return text
}

func describeCheck(s *plan.Check) string {
	parts := make([]string, len(s.Rules))
	for i, rule := range s.Rules {
		if parts[i] = rule.Name; rule.Condition != nil {
			parts[i] += ": " + rule.Condition.String()
		}
	}
	return "Check " + strings.Join(parts, ", ") + "; or " + s.OnFail.String()
}
