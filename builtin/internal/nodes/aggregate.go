package nodes

import (
	"slices"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func aggregate() plan.Node {
	return plan.Node{
		Type:    "aggregate",
		Summary: "Gives a row for each group: the group's columns, then its aggregates.",
		Options: []plan.Option{
			inputOption(),
			{
				Name: "group_by", Kind: plan.NamedExpression, List: true,
				Summary: `Columns, or "expression AS name". Without any, all rows make one group.`,
			},
			{
				Name: "aggregates", Kind: plan.NamedExpression, List: true,
				Summary: `Each is "expression AS name", over aggregate functions, the groups and the aggregates before it.`,
			},
		},
		Build: buildAggregate,
	}
}

// grouping is an aggregate node being bound. Its expressions see the input's columns, then the outputs so far whose
// names the input does not have.
type grouping struct {
	width   int // of the input
	scope   expr.Scope
	aliases []int // the output that each further column of scope is
	schema  vec.Schema
	outputs []*expr.Expr
	groups  int // how many of outputs are groups
	calls   []*expr.Expr
	errs    diag.List
}

func buildAggregate(b plan.Builder) (*plan.Op, error) {
	input, scope, err := scopedInput(b)
	if err != nil {
		return nil, err
	}
	groups, aggregates := b.Options().Get("group_by").Items(), b.Options().Get("aggregates").Items()
	if len(groups)+len(aggregates) == 0 {
		return nil, b.Options().Errorf("an aggregate node needs group_by, aggregates or both")
	}
	g := &grouping{width: len(scope), scope: scope}
	for _, item := range groups {
		if bound := g.bind(b, item, scope, plan.Scalars); bound.Type.Contains(vec.Map) {
			g.errs.Add(item.Errorf("cannot group by a value of type %s", bound.Type).WithHint("group by sort_array(map_entries(...))"))
		}
	}
	g.groups = len(g.outputs)
	groupsFailed := len(g.errs) > 0
	for _, item := range aggregates {
		g.bind(b, item, g.scope, plan.Aggregates)
	}
	if groupsFailed {
		return nil, g.errs
	}
	return g.lower(input)
}

func (g *grouping) bind(b plan.Builder, item plan.Value, scope expr.Scope, allow plan.Allow) *expr.Expr {
	name, bound, err := b.BindNamed(item.Text(), scope, allow)
	if err != nil {
		g.errs.Add(err)
		bound = failedColumn()
	} else if g.schema.Index(name) >= 0 {
		g.errs.Add(item.Errorf("the column %q is made twice", name).WithHint("give one another name, with AS"))
	}
	field := vec.Field{Name: name, Type: bound.Type}
	if scopeSchema(g.scope).Index(name) < 0 {
		g.scope, g.aliases = append(g.scope, expr.ScopeColumn{Field: field}), append(g.aliases, len(g.outputs))
	}
	g.schema, g.outputs = append(g.schema, field), append(g.outputs, bound)
	return bound
}

func scopeSchema(scope expr.Scope) vec.Schema {
	schema := make(vec.Schema, len(scope))
	for i, column := range scope {
		schema[i] = column.Field
	}
	return schema
}

// lower computes the groups and each different call once, and the outputs from those.
func (g *grouping) lower(input *plan.Op) (*plan.Op, error) {
	names := g.schema[:g.groups].Names()
	for i := g.groups; i < len(g.outputs); i++ {
		g.outputs[i].Any(func(part *expr.Expr) bool {
			if part.Op == expr.Aggregate && g.callIndex(part) < 0 {
				g.calls, names = append(g.calls, part), append(names, part.String())
			}
			return false
		})
	}
	calls := make([]*expr.Expr, len(g.calls))
	for i, call := range g.calls {
		calls[i] = call.Substitute(g.beforeGrouping)
	}
	columns := newDerivation(plan.NewAggregate(input, names, g.outputs[:g.groups], calls))
	for i := g.groups; i < len(g.outputs); i++ {
		columns.set(g.position(i), g.schema[i].Name, g.afterGrouping(g.outputs[i]))
	}
	if err := g.errs.Err(); err != nil {
		return nil, err
	}
	exprs := make([]*expr.Expr, len(g.outputs))
	for i := range exprs {
		exprs[i] = columns.exprs[g.position(i)]
	}
	return plan.NewProject(columns.input, g.schema.Names(), exprs), nil
}

func (g *grouping) callIndex(call *expr.Expr) int {
	return slices.IndexFunc(g.calls, func(other *expr.Expr) bool { return other == call || other.Equal(call) })
}

// position returns where an output is among the groups, the calls and the other outputs.
func (g *grouping) position(output int) int {
	if output < g.groups {
		return output
	}
	return output + len(g.calls)
}

// beforeGrouping gives a column within an aggregate function its value for one input row.
func (g *grouping) beforeGrouping(column *expr.Expr) *expr.Expr {
	if column.Index < g.width {
		return column
	}
	output := g.aliases[column.Index-g.width]
	if output >= g.groups {
		g.errs.Add(diag.Errorf(column.Span, "%q is an aggregate, so it cannot be inside another", column.Name))
		return column
	}
	return g.outputs[output]
}

// afterGrouping rewrites an expression to read the groups and the calls' results.
func (g *grouping) afterGrouping(e *expr.Expr) *expr.Expr {
	position := slices.IndexFunc(g.outputs[:g.groups], e.Equal)
	switch {
	case e.Op == expr.Literal:
		return e
	case position >= 0:
	case e.Op == expr.Aggregate:
		position = g.groups + g.callIndex(e)
	case e.Op != expr.Column:
		return e.Rewrite(g.afterGrouping)
	case e.Index >= g.width:
		position = g.position(g.aliases[e.Index-g.width])
	default:
		g.errs.Add(diag.Errorf(e.Span, "column %q is neither in group_by nor inside an aggregate function", e.Name).
			WithHint("add it to group_by, or write first(" + vec.QuoteName(e.Name) + ")"))
		return failedColumn()
	}
	name := e.Name
	if position < g.groups {
		name = g.schema[position].Name
	} else if e.Op == expr.Aggregate {
		name = e.String()
	}
	return &expr.Expr{Op: expr.Column, Type: e.Type, Name: name, Index: position, Span: e.Span}
}
