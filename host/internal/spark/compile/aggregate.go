package compile

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/plan"
)

func (o *operator) aggregate(in relation, spec *plan.Aggregate) (relation, error) {
	groups, calls := slices.Clone(spec.Groups), copies(spec.Aggregates)
	in, err := o.hoistCalls(in, calls, valuesAt(groups, false))
	if err == nil {
		err = o.refuseInexact(calls)
	}
	if err != nil {
		return in, err
	}
	s := o.from(in)
	for i, e := range groups {
		s.Add(o.Schema[i].Name, e)
	}
	s.Group()
	for i, e := range calls {
		s.OverRows(o.Schema[len(groups)+i].Name, e, in.keys(in.Order))
	}
	if len(o.Schema) == 0 || o.owed != nil {
		s.CountRows()
	}
	in.costly = true
	out, err := o.query(s, in.unordered())
	if err == nil && o.owed != nil {
		out.Relation, err = o.job.CountGroups(o.ctx, o.owed.Op, out.Relation, len(o.Schema))
		out.observed, out.thinned = true, false
	}
	if len(groups) > 0 {
		return o.counted(out, err)
	}
	o.job.Tally(o.Op, step.Figures{RowsOut: 1})
	return out, err
}

// copies returns calls whose arguments and filters may be replaced.
func copies(calls []*expr.Expr) []*expr.Expr {
	out := make([]*expr.Expr, len(calls))
	for i, call := range calls {
		own := *call
		own.Args, out[i] = slices.Clone(call.Args), &own
	}
	return out
}

// hoistCalls hoists the keys, and the filters and arguments of aggregate or window functions. Spark may compute an
// argument before it tests the FILTER, so one that can fail is guarded.
func (o *operator) hoistCalls(in relation, calls []*expr.Expr, keys []value) (_ relation, err error) {
	var filters []value
	for _, call := range calls {
		if call.Filter != nil {
			filters = append(filters, value{at: &call.Filter})
		}
	}
	if in, err = o.hoist(in, 0, filters); err != nil {
		return in, err
	}
	for _, call := range calls {
		for _, v := range valuesAt(call.Args, false) {
			if call.Filter != nil && (*v.at).CanFail() && (!(*v.at).IsConstant() || o.inexact(*v.at)) {
				v.guards = []*expr.Expr{call.Filter}
			}
			keys = append(keys, v)
		}
	}
	return o.hoistFixed(in, 0, keys)
}
