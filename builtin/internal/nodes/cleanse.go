package nodes

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
)

func cleanse() plan.Node {
	return plan.Node{
		Type:    "cleanse",
		Summary: "Replaces a column's values by those that a lookup gives for them.",
		Options: []plan.Option{
			inputOption(),
			{Name: "column", Kind: plan.ColumnName, Required: true, Summary: "The column to look up."},
			lookupOption(),
			{Name: "key", Summary: "The lookup's column to match. By default it is the first."},
			{Name: "value", Summary: "The lookup's column to take. By default it is the second."},
			{Name: "as", Summary: "Appends the match, or NULL, under this name, and leaves the column as it is."},
			{Name: "all_matches", Kind: plan.Flag, Summary: "Gives a sorted array of all matches. It needs as."},
		},
		Build: buildCleanse,
	}
}

func buildCleanse(b plan.Builder) (*plan.Op, error) {
	m, err := newMatching(b)
	if err != nil {
		return nil, err
	}
	option, as, all := b.Options().Get("column"), b.Options().Get("as"), b.Options().Get("all_matches")
	column := m.inputColumn(option)
	spec := &plan.Lookup{Rules: []plan.LookupRule{m.rule(option.Span, column, "=", m.tableColumnOr("key", 0))}}
	spec.Value = m.tableColumnOr("value", 1)
	var name string
	if as.IsSet() {
		name = m.newName(as, m.input.Schema)
	} else if all.Bool() {
		m.errs.Add(all.Errorf(`all_matches needs the key "as", to name the array`))
	}
	var otherwise *expr.Expr
	if all.Bool() && len(m.errs) == 0 {
		otherwise = m.collectMatches(spec, all)
	}
	if err := m.errs.Err(); err != nil {
		return nil, err
	}
	op, names, columns := plan.NewLookup(m.input, m.table, spec), m.input.Schema.Names(), expr.Refs(m.input.Schema)
	if as.IsSet() {
		names, columns = append(names, name), append(columns, m.valueOr(op, otherwise, as.Span))
	} else {
		columns[column.Index] = m.valueOr(op, column, option.Span)
	}
	return plan.NewProject(op, names, columns), m.errs.Err()
}

func (m *matching) tableColumnOr(key string, position int) *expr.Expr {
	if name := m.Options().Get(key); name.IsSet() {
		return m.tableColumn(name)
	}
	if position >= len(m.table.Schema) {
		m.errs.Add(m.Options().Get("lookup").Errorf("the lookup has too few columns for a default %s", key))
		return nil
	}
	return expr.Ref(slices.Concat(m.input.Schema, m.table.Schema), len(m.input.Schema)+position)
}

// collectMatches folds the lookup to a sorted array for each key, and returns the empty array.
func (m *matching) collectMatches(spec *plan.Lookup, at plan.Value) *expr.Expr {
	width := len(m.input.Schema)
	own := func(i int) int { return i - width }
	key, value := spec.Rules[0].Table.Remap(own), spec.Value.Remap(own)
	list := m.call(at.Span, "collect_list", value)
	if m.call(at.Span, "<", value, value) == nil || list == nil {
		return nil
	}
	sorted := plan.NewSort(m.table, []expr.SortKey{{Expr: value}})
	m.table = plan.NewAggregate(sorted, []string{"key", "matches"}, []*expr.Expr{key}, []*expr.Expr{list})
	both := slices.Concat(m.input.Schema, m.table.Schema)
	spec.Rules[0].Table, spec.Value = expr.Ref(both, width), expr.Ref(both, width+1)
	return expr.Lit(list.Type, []any{})
}
