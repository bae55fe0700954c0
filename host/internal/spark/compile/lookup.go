package compile

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/sparksql/selects"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// looker finds the best table row for each value that is sought, and joins the input to those. Its expressions are columns.
type looker struct {
	*operator
	spec      *plan.Lookup
	in, table relation
	// sought and bounds are the input's and the table's side of each rule. Wanted are the preferences, then the value.
	sought, bounds, wanted []*expr.Expr
	err                    error
}

func (o *operator) lookup(spec *plan.Lookup) (_ relation, err error) {
	l := &looker{operator: o, spec: spec, wanted: append(slices.Clone(spec.Prefer), spec.Value)}
	for _, rule := range spec.Rules {
		l.sought, l.bounds = append(l.sought, rule.Input), append(l.bounds, rule.Table)
	}
	width := len(o.inputs[0].Schema)
	if l.table, err = o.input(1); err == nil {
		l.table, err = o.hoistFixed(l.table, width, slices.Concat(valuesAt(l.bounds, true), valuesAt(l.wanted, true)))
	}
	if err != nil {
		return relation{}, err
	}
	if l.in, err = o.input(0); err == nil {
		l.in, err = o.hoistFixed(l.in, 0, valuesAt(l.sought, true))
	}
	if err == nil && slices.ContainsFunc(spec.Rules, func(rule plan.LookupRule) bool { return rule.Comparison != "=" }) {
		err = l.matchRanges()
	}
	if err != nil {
		return relation{}, err
	}
	best, err := l.best()
	if err != nil {
		return best, err
	}
	return l.joinTo(best, width)
}

func (l *looker) call(name string, args ...*expr.Expr) *expr.Expr {
	if l.err != nil {
		return args[0]
	}
	var e *expr.Expr
	if e, l.err = l.job.Env().Call(l.Span, name, args...); l.err != nil {
		return args[0]
	}
	return e
}

// matchRanges makes the table one of equalities: its rows, each beside the different values of the input that it matches.
func (l *looker) matchRanges() (err error) {
	if l.in, err = l.shared(l.in); err != nil {
		return err
	}
	s, places := l.from(l.in), make([]int, len(l.sought))
	for i, e := range l.sought {
		places[i] = s.Carry(e.Index)
	}
	distinct, err := l.query(s.Group(), l.in.unordered())
	if err != nil {
		return err
	}
	width, join := len(distinct.Schema), selects.Join{Kind: plan.Inner}
	for i, rule := range l.spec.Rules {
		sought, bound := expr.Ref(distinct.Schema, places[i]), shifted(l.bounds[i], width)
		condition := l.call(rule.Comparison, sought, bound)
		if rule.Comparison != "=" {
			condition = l.call("or", l.call("isnull", bound), condition)
		}
		join.On, l.bounds[i] = append(join.On, condition), sought
	}
	if l.err != nil {
		return l.err
	}
	s, all := l.joining(join, distinct, l.table)
	l.wanted = shiftedAll(l.wanted, width)
	l.table, err = l.query(s.All(), all)
	return err
}

// best gives the table's side of each rule, the value, and whether it is tied.
func (l *looker) best() (relation, error) {
	last := len(l.wanted) - 1
	prefer := make([]expr.SortKey, last)
	for i := range prefer {
		prefer[i] = expr.SortKey{Expr: l.wanted[i], Descending: true}
	}
	return l.query(selects.Best(l.Printer, l.table.table(), columnsOf(ascendingBy(l.bounds)), prefer, l.wanted[last].Index), l.table)
}

func (l *looker) joinTo(best relation, width int) (relation, error) {
	both, value := slices.Concat(l.in.Schema, best.Schema), len(l.in.Schema)+len(l.sought)
	join := selects.Join{Kind: plan.Left}
	for i, sought := range l.sought {
		join.On = append(join.On, l.call("=", sought, expr.Ref(both, len(l.in.Schema)+i)))
	}
	found := l.call("isnotnull", expr.Ref(both, value+1))
	if l.err != nil {
		return best, l.err
	}
	s, all := l.joining(join, l.in, best)
	s.Pass(0, width).FailWhere(value+1, "the lookup has equally good matches with different values for ", l.shown())
	for i, e := range []*expr.Expr{expr.Ref(both, value), found} {
		s.Add(l.Schema[width+i].Name, e)
	}
	all.Order, all.total = l.in.Order, l.in.total
	return l.query(s, all)
}

// shown lists the values of a row for the error of a tie: the keys first, as natively.
func (l *looker) shown() (values []selects.Shown) {
	var seen []string
	for _, keys := range []bool{true, false} {
		for i, rule := range l.spec.Rules {
			text := l.Hide(l.withoutSecrets(rule.Input).String()) + " = "
			if (rule.Comparison == "=") != keys || slices.Contains(seen, text) {
				continue
			}
			if seen = append(seen, text); len(values) > 0 {
				text = ", " + text
			}
			values = append(values, selects.Shown{Text: text, Column: l.sought[i].Index})
		}
	}
	return values
}

func (c *compiler) withoutSecrets(e *expr.Expr) *expr.Expr {
	if e.Op == expr.Literal && c.Printer.Secret != nil && c.Printer.Secret(e) {
		return expr.Lit(vec.String.Type(), "***")
	}
	return e.Rewrite(c.withoutSecrets)
}
