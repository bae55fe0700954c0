package compile

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/plan"
)

func (o *operator) window(in relation, spec *plan.Window) (_ relation, err error) {
	if o.ordered && slices.ContainsFunc(spec.Functions, sparksql.NeedsOrder) {
		if in, err = o.numbered(in); err != nil { // so that ties come out as the functions met them
			return in, err
		}
	}
	keys, calls := slices.Concat(ascendingBy(spec.PartitionBy), spec.OrderBy), copies(spec.Functions)
	if in, err = o.hoistCalls(in, calls, keysAt(keys)); err != nil {
		return in, err
	}
	partition, order := keys[:len(spec.PartitionBy)], keys[len(spec.PartitionBy):]
	for _, call := range calls {
		call.Over = rekeyed(*call.Over, keyExprs(partition), order)
	}
	if err := o.refuseInexact(calls); err != nil {
		return in, err
	}
	width := len(o.inputs[0].Schema)
	s := o.from(in).Pass(0, width)
	for i, call := range calls {
		s.OverRows(o.Schema[width+i].Name, call, in.keys(in.Order))
	}
	if in = in.orderedBy(keys); !o.ordered {
		in = in.unordered()
	}
	in.costly = true
	return o.query(s, in)
}

// rekeyed returns a window over the columns that now hold its keys.
func rekeyed(over expr.Over, partition []*expr.Expr, order []expr.SortKey) *expr.Over {
	var replace func(e *expr.Expr) *expr.Expr
	replace = func(e *expr.Expr) *expr.Expr {
		if key := over.OrderBy[0].Expr; e == key || (e.Op != expr.Literal && e.Equal(key)) {
			return order[0].Expr
		}
		return e.Rewrite(replace)
	}
	for _, bound := range []*expr.Bound{&over.Start, &over.End} {
		if bound.Value != nil {
			bound.Value, bound.Key = replace(bound.Value), replace(bound.Key)
		}
	}
	over.PartitionBy, over.OrderBy = partition, order
	return &over
}
