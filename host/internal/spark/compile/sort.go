package compile

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/sparksql/selects"
	"github.com/weft/weft/host/plan"
)

func keysAt(keys []expr.SortKey) []value {
	values := make([]value, len(keys))
	for i := range keys {
		values[i] = value{at: &keys[i].Expr, asColumn: true}
	}
	return values
}

func ascendingBy(exprs []*expr.Expr) []expr.SortKey {
	keys := make([]expr.SortKey, len(exprs))
	for i, e := range exprs {
		keys[i] = expr.SortKey{Expr: e, NullsFirst: true}
	}
	return keys
}

// orderedBy puts keys, which are columns, before the rows' Order, as a stable sort does.
func (r relation) orderedBy(keys []expr.SortKey) relation {
	var order []step.Term
	add := func(term step.Term) {
		if !slices.ContainsFunc(order, func(other step.Term) bool { return other.Column == term.Column }) {
			order = append(order, term)
		}
	}
	for _, key := range keys {
		add(step.Term{Column: key.Expr.Index, Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	for _, term := range r.Order {
		add(term)
	}
	r.Order, r.Arranged = order, false
	return r
}

// sort moves rows only if they reach a writer as they lie. Other readers go by the Order, or have no use for it.
func (o *operator) sort(in relation, spec *plan.Sort) (relation, error) {
	if !o.ordered && !o.placed {
		return in, nil
	}
	keys := slices.Clone(spec.Keys)
	in, err := o.hoist(in, 0, keysAt(keys))
	if err != nil {
		return in, err
	}
	switch in = in.orderedBy(keys); {
	case o.wanted > 0:
		return o.counted(o.first(in, o.wanted))
	case !o.placed:
		return in, nil
	}
	if in, err = o.sortable(in); err != nil {
		return in, err
	}
	in.Arranged, in.costly = true, true
	return o.query(o.from(in).All().OrderBy(in.keys(in.Order)), in)
}

// repartition deals by ranges where the order shows, since the native engine sorts by the keys.
func (o *operator) repartition(in relation, spec *plan.Repartition) (relation, error) {
	keys := slices.Concat(ascendingBy(spec.Keys), spec.Order)
	in, err := o.hoist(in, 0, keysAt(keys))
	if err != nil {
		return in, err
	}
	switch in = in.orderedBy(keys); {
	case !o.ordered:
		in, err = o.fixed(in)
	case o.placed:
		in, err = o.sortable(in)
	default:
		return in, nil
	}
	if err != nil {
		return in, err
	}
	in.Arranged, in.costly = o.ordered, true
	return o.query(o.from(in).All().Distribute(columnsOf(keys[:len(spec.Keys)]), o.ordered, in.keys(in.Order)), in)
}

func columnsOf(keys []expr.SortKey) []int {
	columns := make([]int, len(keys))
	for i, key := range keys {
		columns[i] = key.Expr.Index
	}
	return columns
}

func (o *operator) limit(spec *plan.Limit) (relation, error) {
	if spec.Rows <= 0 { // as natively, the input does not run
		return o.query(selects.Nothing(o.Printer, o.Schema), relation{})
	}
	in, err := o.input(0)
	if err != nil || o.inputs[0].isCut() {
		return in, err
	}
	return o.first(in, spec.Rows)
}

// isCut reports whether a sort has already left out the rows that are not wanted.
func (o *operator) isCut() bool {
	return o.wanted > 0 && (is[*plan.Sort](o.Op) || (is[*plan.Project](o.Op) && o.inputs[0].isCut()))
}

// first needs no fixed rows, since one task takes all that the shuffle has. Without a total order it may take others next time.
func (o *operator) first(in relation, rows int64) (relation, error) {
	in.Arranged, in.costly, in.thinned, in.loose = true, true, true, in.loose || !in.total
	return o.query(o.from(in).All().Limit(in.keys(in.Order), rows), in)
}
