package engine

import (
	"context"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
)

// repartition sorts, which makes each key a partition of its own.
func (o *operator) repartition(ctx context.Context, spec *plan.Repartition) (stream, error) {
	return o.sort(ctx, &plan.Sort{Keys: append(ascendingBy(spec.Keys...), spec.Order...)})
}

func ascendingBy(exprs ...*expr.Expr) []expr.SortKey {
	keys := make([]expr.SortKey, len(exprs))
	for i, e := range exprs {
		keys[i] = expr.SortKey{Expr: e, NullsFirst: true}
	}
	return keys
}
