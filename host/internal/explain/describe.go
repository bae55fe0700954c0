package explain

import (
	"fmt"
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// Describe says what one operator does.
func Describe(op *plan.Op) string {
	switch s := op.Spec.(type) {
	case *plan.Scan:
		return "Scan " + s.Label + " columns: " + named(op.Schema, expr.Refs(op.Schema)) +
			listed("; pushed filters: ", " and ", s.Filters)
	case *plan.Filter:
		return listed("Filter ", " and ", s.Conditions)
	case *plan.Project:
		return "Project " + named(op.Schema, s.Exprs)
	case *plan.Aggregate:
		text := "Aggregate " + named(op.Schema[len(s.Groups):], s.Aggregates)
		if len(s.Groups) > 0 {
			text += " by " + named(op.Schema, s.Groups)
		}
		return text
	case *plan.Join:
		return describeJoin(s)
	case *plan.Lookup:
		return "Lookup " + s.Value.String() + listed(" on ", " and ", s.Rules) + listed("; prefer greatest ", ", ", s.Prefer)
	case *plan.Union:
		return "Union"
	case *plan.Window:
		text := "Window " + named(op.Schema[len(op.Schema)-len(s.Functions):], s.Functions)
		if s.Top > 0 {
			text += fmt.Sprint("; top ", s.Top, " of each partition")
		}
		return text
	case *plan.Sort:
		return listed("Sort ", ", ", s.Keys)
	case *plan.Repartition:
		return listed("Repartition ", ", ", s.Keys) + listed("; sorted within by ", ", ", s.Order)
	case *plan.Explode:
		return describeExplode(op, s)
	case *plan.Check:
		return describeCheck(s)
	case *plan.Limit:
		return fmt.Sprint("Limit ", s.Rows)
	case *plan.Transform:
		return "Transform " + s.Label + " giving " + named(op.Schema, expr.Refs(op.Schema))
	case *plan.Write:
		return "Write " + s.Label
	}
	return strings.TrimPrefix(fmt.Sprintf("%T", op.Spec), "*plan.")
}

func describeJoin(join *plan.Join) string {
	text := "Join " + join.Kind.String() + listed(" on ", " and ", join.Conditions)
	for i, side := range []string{"left", "right"} {
		if join.Broadcast[i] {
			text += "; broadcast " + side
		}
	}
	return text
}

// listed returns the items after a heading, or "" if there are none.
func listed[T fmt.Stringer](heading, separator string, items []T) string {
	var out strings.Builder
	for _, item := range items {
		out.WriteString(heading + item.String())
		heading = separator
	}
	return out.String()
}

func named(schema vec.Schema, exprs []*expr.Expr) string {
	if len(exprs) == 0 {
		return "(none)"
	}
	parts := make([]string, len(exprs))
	for i, e := range exprs {
		if parts[i] = e.String(); parts[i] != vec.QuoteName(schema[i].Name) {
			parts[i] += " as " + vec.QuoteName(schema[i].Name)
		}
	}
	return strings.Join(parts, ", ")
}
