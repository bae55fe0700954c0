package nodes

import (
	"slices"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func unpivot() plan.Node {
	return plan.Node{
		Type:    "unpivot",
		Summary: "Turns columns into rows of a key and a value.",
		Options: []plan.Option{
			inputOption(),
			{Name: "columns", Kind: plan.ColumnName, List: true, Required: true, Summary: "The columns to turn, all of one type."},
			{Name: "key", Default: "key", Summary: "The new column that holds their names."},
			{Name: "value", Default: "value", Summary: "The new column that holds their values."},
			{Name: "drop_nulls", Kind: plan.Flag, Summary: "Gives no row for a NULL value."},
		},
		Build: buildUnpivot,
	}
}

func buildUnpivot(b plan.Builder) (*plan.Op, error) {
	input, _, err := scopedInput(b)
	if err != nil {
		return nil, err
	}
	columns, err := listedColumns(b.Options().Get("columns"), input.Schema)
	if err != nil {
		return nil, err
	}
	var errs diag.List
	var rows [][]*expr.Expr
	for _, column := range columns {
		if first := columns[0]; !column.Type.Equal(first.Type) {
			errs.Add(diag.Errorf(column.Span, "the columns must be of one type, but %q is %s and %q is %s",
				column.Name, column.Type, first.Name, first.Type).WithHint("cast them in a derive node first"))
		}
		rows = append(rows, []*expr.Expr{expr.Lit(vec.String.Type(), column.Name), column})
	}
	var kept []int
	for position, column := range expr.Refs(input.Schema) {
		if !slices.ContainsFunc(columns, column.Equal) {
			kept = append(kept, position)
		}
	}
	names, err := freshNames(input.Schema.Pick(kept), b.Options().Get("key"), b.Options().Get("value"))
	if errs.Add(err); len(errs) > 0 {
		return nil, errs
	}
	long, width := plan.NewExplode(input, plan.Explode{Stack: rows}, names), len(input.Schema)
	chain := callChain{env: b.Env()}
	if b.Options().Get("drop_nulls").Bool() {
		long = plan.NewFilter(long, chain.call("isnotnull", expr.Ref(long.Schema, width+1)))
	}
	var outputs []*expr.Expr
	for _, position := range append(kept, width, width+1) {
		outputs = append(outputs, expr.Ref(long.Schema, position))
	}
	return plan.NewProject(long, refNames(outputs), outputs), chain.err
}
