package nodes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func join() plan.Node {
	return plan.Node{
		Type:    "join",
		Summary: "Joins nodes to the input, from left to right, and keeps all of their columns.",
		Options: []plan.Option{
			inputOption(),
			{Name: "broadcast", Kind: plan.Flag, Summary: "Says that the input is the small side of the first join."},
			{Name: "joins", Kind: plan.Table, List: true, Required: true, Summary: "The joins, in order.", Fields: []plan.Option{
				{Name: "with", Kind: plan.Input, Required: true, Summary: "The node to join."},
				{Name: "on", Kind: plan.Expression, Summary: "Any condition, with columns as node.column. Only a cross join needs none."},
				{
					Name: "kind", Choices: []string{"inner", "left", "right", "full", "cross"}, Default: "inner",
					Summary: "Which side's rows are kept when they have no match.",
				},
				{Name: "as", Summary: "The qualifier of the node's columns, in place of its name."},
				{Name: "broadcast", Kind: plan.Flag, Summary: "Says that this node is the small side."},
			}},
		},
		Build: buildJoin,
	}
}

func buildJoin(b plan.Builder) (*plan.Op, error) {
	joined, scope, err := scopedInput(b)
	if err != nil {
		return nil, err
	}
	var errs diag.List
	schema, qualifiers := joined.Schema, []string{b.Options().Get("input").String()}
	for i, item := range b.Options().Get("joins").Items() {
		right, err := b.Input(item.Get("with"))
		if err == nil {
			qualifiers, err = addQualifier(qualifiers, item)
		}
		if err != nil {
			errs.Add(err)
			break
		}
		scope = slices.Concat(scope, expr.ScopeOf(qualifiers[i+1], right.Schema))
		schema = joinedSchema(schema, right.Schema, qualifiers[i+1])
		condition, err := joinCondition(b, item, scope)
		errs.Add(err)
		kinds := map[string]plan.JoinKind{"left": plan.Left, "right": plan.Right, "full": plan.Full}
		joined = plan.NewJoin(kinds[item.Get("kind").String()], joined, right, condition)
		joined.Spec.(*plan.Join).Broadcast = [2]bool{i == 0 && b.Options().Get("broadcast").Bool(), item.Get("broadcast").Bool()}
	}
	if err := errs.Err(); err != nil {
		return nil, err
	}
	return plan.NewProject(joined, schema.Names(), expr.Refs(joined.Schema)), nil
}

func addQualifier(qualifiers []string, item plan.Value) ([]string, error) {
	option := item.Get("as")
	if !option.IsSet() {
		option = item.Get("with")
	}
	name := option.String()
	if name == "" {
		return nil, option.Errorf("a qualifier cannot be empty")
	}
	if slices.ContainsFunc(qualifiers, func(taken string) bool { return strings.EqualFold(taken, name) }) {
		return nil, option.Errorf("%q names two sides of the join", name).WithHint(`give this one another qualifier, with as = "..."`)
	}
	return append(qualifiers, name), nil
}

func joinCondition(b plan.Builder, item plan.Value, scope expr.Scope) (*expr.Expr, error) {
	switch on := item.Get("on"); {
	case on.IsSet():
		return b.BindCondition(on.Text(), scope)
	case item.Get("kind").String() != "cross":
		return nil, item.Errorf(`the join with %q needs the key "on"`, item.Get("with").String()).
			WithHint(`to pair every row with every row, set kind = "cross"`)
	}
	return nil, nil
}

// joinedSchema appends the right columns to the left. One whose name is taken becomes column_qualifier, and then gets
// _2, _3 and so on while that is taken too.
func joinedSchema(left, right vec.Schema, qualifier string) vec.Schema {
	schema := slices.Clone(left)
	for _, field := range right {
		if schema.Index(field.Name) >= 0 {
			base := field.Name + "_" + qualifier
			field.Name = base
			for n := 2; schema.Index(field.Name) >= 0; n++ {
				field.Name = fmt.Sprint(base, "_", n)
			}
		}
		schema = append(schema, field)
	}
	return schema
}
