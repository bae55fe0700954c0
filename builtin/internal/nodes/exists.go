package nodes

import (
	"slices"
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
)

func exists() plan.Node {
	return existence("exists", "Keeps the rows that have a match in another node.", plan.Semi)
}

func notExists() plan.Node {
	return existence("not_exists", "Keeps the rows that have no match in another node.", plan.Anti)
}

func existence(name, summary string, kind plan.JoinKind) plan.Node {
	return plan.Node{
		Type:    name,
		Summary: summary,
		Options: []plan.Option{
			inputOption(), innerOption(),
			{Name: "on", Kind: plan.Expression, Required: true, Summary: "What makes a match, with columns as node.column."},
			{Name: "as", Summary: "The qualifier of the inner node's columns, in place of its name."},
		},
		Build: func(b plan.Builder) (*plan.Op, error) { return buildExists(b, kind) },
	}
}

func innerOption() plan.Option {
	return plan.Option{Name: "inner", Kind: plan.Input, Required: true, Summary: "The node in which matches are sought."}
}

func buildExists(b plan.Builder, kind plan.JoinKind) (*plan.Op, error) {
	input, scope, err := scopedInput(b)
	if err != nil {
		return nil, err
	}
	qualifier := b.Options().Get("inner")
	inner, err := b.Input(qualifier)
	if err != nil {
		return nil, err
	}
	if as := b.Options().Get("as"); as.IsSet() {
		qualifier = as
	}
	if strings.EqualFold(qualifier.String(), b.Options().Get("input").String()) {
		return nil, qualifier.Errorf("%q names both sides", qualifier.String()).WithHint(`give the inner one another qualifier, with as = "..."`)
	}
	on, err := b.BindCondition(b.Options().Get("on").Text(), slices.Concat(scope, expr.ScopeOf(qualifier.String(), inner.Schema)))
	if err != nil {
		return nil, err
	}
	return plan.NewJoin(kind, input, inner, on), nil
}
