package nodes

import (
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// bareName takes the backticks off a column's name.
func bareName(name string) string {
	if len(name) < 2 || name[0] != '`' || name[len(name)-1] != '`' {
		return name
	}
	return strings.ReplaceAll(name[1:len(name)-1], "``", "`")
}

// columnAt finds a column in any letter case, with or without backticks.
func columnAt(span diag.Span, name string, schema vec.Schema) (*expr.Expr, error) {
	for _, spelling := range []string{name, bareName(name)} {
		if position := schema.Index(spelling); position >= 0 {
			column := expr.Ref(schema, position)
			column.Span = span
			return column, nil
		}
	}
	return nil, diag.Errorf(span, "unknown column %q", bareName(name)).WithHint(diag.Suggest(bareName(name), schema.Names()))
}

// listedColumns finds the columns of a list, which names at least one, and none twice.
func listedColumns(list plan.Value, schema vec.Schema) (columns []*expr.Expr, _ error) {
	if len(list.Items()) == 0 {
		return nil, list.Errorf("%s must list at least one column", list.Key)
	}
	var errs diag.List
	for _, item := range list.Items() {
		column, err := columnAt(item.Span, item.String(), schema)
		if err == nil && slices.ContainsFunc(columns, column.Equal) {
			err = item.Errorf("the column %q is listed twice", column.Name)
		}
		if errs.Add(err); err == nil {
			columns = append(columns, column)
		}
	}
	return columns, errs.Err()
}

// freshNames returns the names of columns that are to follow those of a schema.
func freshNames(schema vec.Schema, items ...plan.Value) (names []string, _ error) {
	var errs diag.List
	schema = slices.Clone(schema)
	for _, item := range items {
		name := bareName(item.String())
		if name == "" {
			errs.Add(item.Errorf("a column's name must not be empty"))
		} else if schema.Index(name) >= 0 {
			errs.Add(item.Errorf("there would be two columns named %q", name))
		}
		schema, names = append(schema, vec.Field{Name: name}), append(names, name)
	}
	return names, errs.Err()
}

func refNames(columns []*expr.Expr) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

// checkComparable refuses the columns whose values cannot be told equal.
func checkComparable(columns []*expr.Expr) error {
	var errs diag.List
	for _, column := range columns {
		if column.Type.Contains(vec.Map) {
			errs.Add(diag.Errorf(column.Span, "cannot compare the values of %q, of type %s", column.Name, column.Type).
				WithHint("derive sort_array(map_entries(...)) from it first"))
		}
	}
	return errs.Err()
}

// callChain binds function calls until one fails, and keeps that error.
type callChain struct {
	env  *expr.Env
	span diag.Span
	err  error
}

func (c *callChain) call(name string, args ...*expr.Expr) *expr.Expr {
	if c.err == nil {
		var bound *expr.Expr
		if bound, c.err = c.env.Call(c.span, name, args...); c.err == nil {
			return bound
		}
	}
	return failedColumn()
}
