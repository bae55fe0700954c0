package nodes

import (
	"math"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func fuzzyMatch() plan.Node {
	return plan.Node{
		Type:    "fuzzy_match",
		Summary: "Joins the input to the lookup rows that are equal, sound alike or are spelled alike.",
		Options: []plan.Option{
			inputOption(),
			lookupOption(),
			{Name: "matches", Kind: plan.Table, List: true, Required: true, Summary: "What a pair must meet.", Fields: []plan.Option{
				{Name: "function", Choices: []string{"exact", "soundex", "levenshtein"}, Required: true, Summary: "How to compare."},
				{Name: "column", Kind: plan.ColumnName, Required: true, Summary: "A column of the input."},
				{Name: "lookup_column", Required: true, Summary: "A column of the lookup."},
				{Name: "threshold", Kind: plan.Integer, Summary: "For levenshtein, the greatest distance."},
				{Name: "score", Summary: "For levenshtein, appends the distance under this name."},
			}},
		},
		Build: buildFuzzyMatch,
	}
}

func buildFuzzyMatch(b plan.Builder) (*plan.Op, error) {
	m, err := newMatching(b)
	if err != nil {
		return nil, err
	}
	qualifier := b.Options().Get("lookup").String()
	if qualifier == "" {
		qualifier = "lookup"
	}
	joined := plan.NewJoin(plan.Inner, m.input, m.table, nil)
	spec, schema, columns := joined.Spec.(*plan.Join), joinedSchema(m.input.Schema, m.table.Schema, qualifier), expr.Refs(joined.Schema)
	for _, item := range b.Options().Get("matches").Items() {
		condition, distance := m.likeness(item)
		spec.Conditions = append(spec.Conditions, condition)
		if score := item.Get("score"); score.IsSet() && distance != nil {
			name := m.newName(score, schema)
			schema, columns = append(schema, vec.Field{Name: name, Type: distance.Type}), append(columns, distance)
		}
	}
	if err := m.errs.Err(); err != nil {
		return nil, err
	}
	return plan.NewProject(joined, schema.Names(), columns), nil
}

func (m *matching) likeness(item plan.Value) (condition, distance *expr.Expr) {
	left, right := m.inputColumn(item.Get("column")), m.tableColumn(item.Get("lookup_column"))
	function, threshold := item.Get("function").String(), item.Get("threshold")
	if function == "levenshtein" {
		if !threshold.IsSet() {
			m.errs.Add(item.Errorf(`a levenshtein match needs the key "threshold"`))
		} else if threshold.Int() < 0 {
			m.errs.Add(threshold.Errorf("a threshold cannot be negative"))
		}
		distance = m.call(item.Span, function, left, right)
		limit := expr.Lit(vec.Int32.Type(), int32(min(max(threshold.Int(), 0), math.MaxInt32)))
		return m.call(item.Span, "<=", distance, limit), distance
	}
	for _, key := range []string{"threshold", "score"} {
		if option := item.Get(key); option.IsSet() {
			m.errs.Add(option.Errorf("only a levenshtein match takes %s", key))
		}
	}
	if function == "soundex" {
		left, right = m.call(item.Span, function, left), m.call(item.Span, function, right)
	}
	return m.call(item.Span, "=", left, right), nil
}
