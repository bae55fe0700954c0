package nodes

import (
	"slices"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
)

func lookup() plan.Node {
	return plan.Node{
		Type:    "lookup",
		Summary: "Appends a value from the lookup row that meets every rule.",
		Options: []plan.Option{
			inputOption(),
			lookupOption(),
			{Name: "rules", Kind: plan.Table, List: true, Required: true, Summary: "What a lookup row must meet.", Fields: []plan.Option{
				{Name: "column", Kind: plan.ColumnName, Required: true, Summary: "A column of the input."},
				{Name: "equals", Summary: "The lookup's column that it must equal."},
				{Name: "start", Summary: "The lookup's column with its least value. NULL is no bound."},
				{Name: "end", Summary: "The lookup's column with its greatest value. NULL is no bound."},
			}},
			{Name: "value", Required: true, Summary: "The lookup's column to append."},
			{Name: "as", Summary: "The new column's name. By default it is the value's."},
			{Name: "priority", Summary: "The lookup's column whose highest value wins among matches."},
			{Name: "default", Kind: plan.Expression, Summary: "The value for a row without a match."},
		},
		Build: buildLookup,
	}
}

func buildLookup(b plan.Builder) (*plan.Op, error) {
	m, err := newMatching(b)
	if err != nil {
		return nil, err
	}
	options := b.Options()
	spec, as := &plan.Lookup{Value: m.tableColumn(options.Get("value"))}, options.Get("as")
	if !as.IsSet() {
		as = options.Get("value")
	}
	if priority := options.Get("priority"); priority.IsSet() {
		column := m.tableColumn(priority)
		m.call(priority.Span, "<", column, column) // refuses a type that has no order
		spec.Prefer = append(spec.Prefer, column)
	}
	for _, item := range options.Get("rules").Items() {
		m.addRule(spec, item)
	}
	name := m.newName(as, m.input.Schema)
	if !options.Get("as").IsSet() && spec.Value != nil {
		name = spec.Value.Name
	}
	var otherwise *expr.Expr
	if option := options.Get("default"); option.IsSet() {
		otherwise, err = b.Bind(option.Text(), expr.ScopeOf(options.Get("input").String(), m.input.Schema), plan.Scalars)
		m.errs.Add(err)
	}
	if err := m.errs.Err(); err != nil {
		return nil, err
	}
	op := plan.NewLookup(m.input, m.table, spec)
	value := m.valueOr(op, otherwise, options.Get("default").Span)
	return plan.NewProject(op, append(m.input.Schema.Names(), name), append(expr.Refs(m.input.Schema), value)), m.errs.Err()
}

func (m *matching) addRule(spec *plan.Lookup, item plan.Value) {
	column := m.inputColumn(item.Get("column"))
	if item.Get("equals").IsSet() == slices.ContainsFunc([]string{"start", "end"}, func(key string) bool { return item.Get(key).IsSet() }) {
		m.errs.Add(diag.Errorf(item.Span, "a rule takes either equals, or start and end"))
		return
	}
	for _, kind := range [][2]string{{"equals", "="}, {"start", ">="}, {"end", "<="}} {
		if option := item.Get(kind[0]); option.IsSet() {
			rule := m.rule(option.Span, column, kind[1], m.tableColumn(option))
			if spec.Rules = append(spec.Rules, rule); kind[0] == "start" {
				spec.Prefer = append(spec.Prefer, rule.Table)
			}
		}
	}
}
