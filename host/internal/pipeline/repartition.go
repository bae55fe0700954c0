package pipeline

import (
	"slices"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// partitionKeys binds repartition. Order has a key, or a failed one, for each item of sort.
func partitionKeys(options plan.Value, schema vec.Schema, order []expr.SortKey) (keys []*expr.Expr, problems diag.List) {
	for _, item := range options.Get("repartition").Items() {
		position, err := findColumn(item.String(), item.Span, schema)
		if err != nil {
			problems.Add(err)
			continue
		}
		key := expr.Ref(schema, position)
		if key.Type.Contains(vec.Map) || key.Type.Contains(vec.Calendar) {
			problems.Add(item.Errorf("cannot repartition by %q, of type %s", key.Name, key.Type))
		}
		if i := slices.IndexFunc(order, func(k expr.SortKey) bool { return key.Equal(k.Expr) }); i >= 0 {
			problems.Add(options.Get("sort").Items()[i].Errorf("cannot sort by %q, which is a repartition column", key.Name).
				WithHint("sort orders the rows within each partition; for a total order, leave out repartition"))
		}
		keys = append(keys, key)
	}
	return keys, problems
}

// checkLimit needs no columns, so it is done even for a node that cannot be built.
func checkLimit(options plan.Value) error {
	if limit := options.Get("limit"); limit.Int() < 0 {
		return limit.Errorf("limit must not be negative")
	}
	return nil
}
