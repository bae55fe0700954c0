package nodes

import (
	"slices"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func derive() plan.Node {
	return plan.Node{
		Type:    "derive",
		Summary: "Appends computed columns, or replaces columns in place.",
		Options: []plan.Option{
			inputOption(),
			{
				Name: "columns", Kind: plan.NamedExpression, List: true, Required: true,
				Summary: `Each is "expression AS name", and sees those before it.`,
			},
		},
		Build: buildDerive,
	}
}

func buildDerive(b plan.Builder) (*plan.Op, error) {
	input, scope, err := scopedInput(b)
	if err != nil {
		return nil, err
	}
	var errs diag.List
	columns := newDerivation(input)
	for _, item := range b.Options().Get("columns").Items() {
		name, bound, err := b.BindNamed(item.Text(), scope, plan.Windows)
		if err != nil {
			if errs.Add(err); name == "" {
				continue
			}
			bound = failedColumn()
		}
		position := columns.schema.Index(name)
		if position < 0 {
			position, scope = len(scope), append(scope, expr.ScopeColumn{})
		}
		columns.set(position, name, bound)
		scope[position].Field = columns.schema[position]
	}
	if err := errs.Err(); err != nil {
		return nil, err
	}
	return columns.project(), nil
}

// failedColumn stands for an expression with an error, so that those which use it report only their own.
func failedColumn() *expr.Expr { return expr.Lit(vec.Void.Type(), nil) }

// derivation computes columns that may read each other. One that reads a computed column starts a new projection
// instead of repeating that column's expression, so each is evaluated once.
type derivation struct {
	input    *plan.Op
	schema   vec.Schema
	exprs    []*expr.Expr
	computed map[int]bool // the positions set since input
}

func newDerivation(input *plan.Op) *derivation {
	return &derivation{input, slices.Clone(input.Schema), expr.Refs(input.Schema), map[int]bool{}}
}

// set replaces the column at a position, or appends one. The expression sees the columns as they are so far.
func (d *derivation) set(position int, name string, e *expr.Expr) {
	if slices.ContainsFunc(e.Columns(), func(i int) bool { return d.computed[i] }) {
		*d = *newDerivation(d.project())
	}
	if position == len(d.exprs) {
		d.schema, d.exprs = append(d.schema, vec.Field{}), append(d.exprs, nil)
	}
	d.schema[position], d.exprs[position], d.computed[position] = vec.Field{Name: name, Type: e.Type}, e, true
}

func (d *derivation) project() *plan.Op { return projectWindows(d.input, d.schema.Names(), d.exprs) }
