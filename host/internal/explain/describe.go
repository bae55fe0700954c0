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
	case *plan.Sieve:
		return "Sieve " + s.Label
	case *plan.Limit:
		return fmt.Sprint("Limit ", s.Rows)
	case *plan.Transform:
		return "Transform " + s.Label + " giving " + named(op.Schema, expr.Refs(op.Schema))
	case *plan.Write:
		return "Write " + s.Label + describeSync(s.Sync)
	}
	return strings.TrimPrefix(fmt.Sprintf("%T", op.Spec), "*plan.")
}

func describeSync(sync *plan.Sync) string {
	if sync == nil {
		return ""
	}
	text := " " + string(sync.Mode)
	if sync.Format != "" {
		text = " (" + sync.Format + ")" + text
	}
	add := func(shown bool, heading string, items ...string) {
		if shown {
			text += "; " + strings.TrimSpace(heading+" "+strings.Join(items, ", "))
		}
	}
	add(sync.Reference, "by reference")
	add(len(sync.NaturalKeys) > 0, "keys", sync.NaturalKeys...)
	add(sync.SequenceBy != "", "sequence", sync.SequenceBy)
	add(sync.SCD2, "SCD 2 by the", sync.Granularity)
	add(len(sync.NonSCD2Columns) > 0, "in place", sync.NonSCD2Columns...)
	add(sync.DeleteColumn != "", "delete where", sync.DeleteColumn)
	add(sync.DeleteMissing, "delete missing keys")
	add(sync.HardDelete, "hard deletes")
	add(len(sync.PartitionBy) > 0, "partitioned by", sync.PartitionBy...)
	add(sync.Buckets > 0, fmt.Sprint(sync.Buckets, " buckets by"), sync.BucketBy...)
	add(len(sync.SortBy) > 0, "sorted by", sync.SortBy...)
	return text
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
