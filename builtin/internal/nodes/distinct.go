package nodes

import (
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
)

func distinct() plan.Node {
	return plan.Node{
		Type:    "distinct",
		Summary: "Gives some columns, or all, without duplicate rows.",
		Options: []plan.Option{
			inputOption(),
			{Name: "columns", Kind: plan.ColumnName, List: true, Summary: "The columns to give. By default, all."},
		},
		Build: func(b plan.Builder) (*plan.Op, error) {
			input, _, err := scopedInput(b)
			if err != nil {
				return nil, err
			}
			columns := expr.Refs(input.Schema)
			if list := b.Options().Get("columns"); list.IsSet() {
				if columns, err = listedColumns(list, input.Schema); err != nil {
					return nil, err
				}
			}
			return distinctRows(input, columns)
		},
	}
}

func distinctRows(input *plan.Op, columns []*expr.Expr) (*plan.Op, error) {
	return plan.NewAggregate(input, refNames(columns), columns, nil), checkComparable(columns)
}
