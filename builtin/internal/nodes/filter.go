package nodes

import (
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
)

func filter() plan.Node {
	return plan.Node{
		Type:    "filter",
		Summary: "Keeps the rows in which a condition is true.",
		Options: []plan.Option{
			inputOption(),
			{Name: "where", Kind: plan.Expression, Summary: "The condition. A row in which it is NULL is dropped."},
			watermarkOption(),
		},
		Build: func(b plan.Builder) (*plan.Op, error) {
			input, scope, err := scopedInput(b)
			if err != nil {
				return nil, err
			}
			if where := b.Options().Get("where"); where.IsSet() {
				condition, err := b.BindCondition(where.Text(), scope)
				if err != nil {
					return nil, err
				}
				input = plan.NewFilter(input, condition)
			} else if !b.Options().Get("watermark").IsSet() {
				return nil, diag.Errorf(diag.Span{}, `a filter needs the key "where", a watermark, or both`)
			}
			return watermarked(b, input)
		},
	}
}

// inputOption declares the key of a node that reads one other.
func inputOption() plan.Option {
	return plan.Option{Name: "input", Kind: plan.Input, Required: true, Summary: "The node whose rows are read."}
}

// scopedInput returns the node that inputOption names, and its columns under that name.
func scopedInput(b plan.Builder) (*plan.Op, expr.Scope, error) {
	option := b.Options().Get("input")
	input, err := b.Input(option)
	if err != nil {
		return nil, nil, err
	}
	return input, expr.ScopeOf(option.String(), input.Schema), nil
}
