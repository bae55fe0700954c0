package nodes

import (
	"slices"
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// maxPivotColumns bounds values times aggregates.
const maxPivotColumns = 10_000

func pivot() plan.Node {
	return plan.Node{
		Type:    "pivot",
		Summary: "Gives a row for each group, with a column for each listed value and each aggregate.",
		Options: []plan.Option{
			inputOption(),
			{Name: "column", Kind: plan.ColumnName, Required: true, Summary: "The column whose values become columns."},
			{Name: "values", Kind: plan.Any, List: true, Required: true, Summary: "Those values: strings, numbers, booleans or dates."},
			{Name: "group_by", Kind: plan.NamedExpression, List: true, Summary: "The groups. Without any, all rows make one."},
			{Name: "aggregates", Kind: plan.NamedExpression, List: true, Required: true, Summary: `Each is "expression AS name".`},
		},
		Build: buildPivot,
	}
}

// buildPivot keeps a cell for every value in each group if they are few. Otherwise it aggregates by the groups and the
// value's position, and then spreads each group's cells over columns. Either way, a row costs the same however many
// values there are.
func buildPivot(b plan.Builder) (*plan.Op, error) {
	input, scope, err := scopedInput(b)
	if err != nil {
		return nil, err
	}
	g := &grouping{width: len(scope), scope: scope}
	slot, labels, err := pivotSlot(b, input.Schema)
	g.errs.Add(err)
	for _, item := range b.Options().Get("group_by").Items() {
		g.errs.Add(checkComparable([]*expr.Expr{g.bind(b, item, scope, plan.Scalars)}))
	}
	groups := len(g.outputs)
	g.schema, g.outputs, g.groups = append(g.schema, vec.Field{Name: "pivot position"}), append(g.outputs, slot), groups+1
	for _, item := range b.Options().Get("aggregates").Items() {
		g.bind(b, item, g.scope, plan.Aggregates)
	}
	if err := g.errs.Err(); err != nil {
		return nil, err
	}
	chain := &callChain{env: b.Env(), span: b.Options().Get("aggregates").Span}
	if len(labels) <= mostDenseValues && g.hasOnlyPlainCalls() {
		fields, err := pivotFields(b.Options().Get("values"), labels, g.schema[:groups], g.schema[g.groups:])
		if err != nil {
			return nil, err
		}
		return g.densePivot(chain, input, fields)
	}
	// The position is computed once, as a last column that no name reaches.
	columns := newDerivation(input)
	columns.set(g.width, "pivot position", slot)
	g.addHiddenGroup(columns.schema)
	listed := chain.call("isnotnull", g.outputs[groups])
	for i := g.groups; i < len(g.outputs); i++ {
		g.outputs[i] = onlyWhere(chain, listed, g.outputs[i])
	}
	cells, err := g.lower(columns.project())
	if err != nil {
		return nil, err
	}
	fields, err := pivotFields(b.Options().Get("values"), labels, cells.Schema[:groups], cells.Schema[groups+1:])
	if err != nil {
		return nil, err
	}
	wide := spreadCells(chain, cells, groups, fields)
	return wide, chain.err
}

// addHiddenGroup makes the last group read a column that was appended to the input after binding.
func (g *grouping) addHiddenGroup(input vec.Schema) {
	for i, output := range g.outputs {
		g.outputs[i] = output.Remap(func(column int) int {
			if column >= g.width {
				return column + 1
			}
			return column
		})
	}
	g.outputs[g.groups-1] = expr.Ref(input, g.width)
	g.width++
}

// onlyWhere keeps an aggregate expression from failing on the rows of values that are not listed.
func onlyWhere(c *callChain, listed, e *expr.Expr) *expr.Expr {
	var narrow func(*expr.Expr) *expr.Expr
	narrow = func(part *expr.Expr) *expr.Expr {
		if part.Op != expr.Aggregate {
			return part.Rewrite(narrow)
		}
		call := *part
		if call.Filter = listed; part.Filter != nil {
			call.Filter = c.call("and", listed, part.Filter)
		}
		return &call
	}
	if e = narrow(e); e.Op == expr.Aggregate {
		return e
	}
	return c.call("if", listed, e, expr.Lit(e.Type, nil))
}

// pivotFields names a column for each value and each aggregate.
func pivotFields(values plan.Value, labels []string, groups, aggregates vec.Schema) (fields vec.Schema, _ error) {
	if count := len(labels) * len(aggregates); count > maxPivotColumns {
		return nil, values.Errorf("the pivot would make %d columns, and the most is %d", count, maxPivotColumns)
	}
	taken := map[string]bool{}
	for _, group := range groups {
		taken[strings.ToLower(group.Name)] = true
	}
	for i, label := range labels {
		for _, field := range aggregates {
			field.Name += "__" + label
			if taken[strings.ToLower(field.Name)] {
				return nil, values.Items()[i].Errorf("there would be two columns named %q", field.Name).WithHint("names match in any letter case")
			}
			taken[strings.ToLower(field.Name)], fields = true, append(fields, field)
		}
	}
	return fields, nil
}

// spreadCells turns rows of (groups, position, aggregates) into a row for each group.
func spreadCells(c *callChain, cells *plan.Op, groups int, fields vec.Schema) *plan.Op {
	refs, names := expr.Refs(cells.Schema), cells.Schema[:groups].Names()
	lists := c.call("collect_list", packed(cells.Schema[groups:], refs[groups:]))
	gathered := newDerivation(plan.NewAggregate(cells, append(names, "cells"), refs[:groups], []*expr.Expr{lists}))
	gathered.set(groups, "cells", spread(gathered.exprs[groups], fields))
	rows := gathered.project()
	outputs := expr.Refs(rows.Schema[:groups])
	for i := range fields {
		outputs = append(outputs, pivotCell(expr.Ref(rows.Schema, groups), i))
	}
	return plan.NewProject(rows, slices.Concat(names, fields.Names()), outputs)
}
