package nodes

import (
	"slices"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func lookupOption() plan.Option {
	return plan.Option{Name: "lookup", Kind: plan.InputOrSource, Required: true, Summary: "The node to look in, or an inline source."}
}

// matching is a node with a lookup, being bound. Its expressions see the input's columns, then the lookup's.
// One that could not be bound is nil, and errs says why.
type matching struct {
	plan.Builder
	input, table *plan.Op
	errs         diag.List
}

func newMatching(b plan.Builder) (*matching, error) {
	m := &matching{Builder: b}
	var err error
	if m.input, err = b.Input(b.Options().Get("input")); err == nil {
		m.table, err = b.Input(b.Options().Get("lookup"))
	}
	return m, err
}

func (m *matching) inputColumn(name plan.Value) *expr.Expr {
	return m.column(name, "input", m.input.Schema, 0)
}

func (m *matching) tableColumn(name plan.Value) *expr.Expr {
	return m.column(name, "lookup", m.table.Schema, len(m.input.Schema))
}

func (m *matching) column(name plan.Value, side string, schema vec.Schema, first int) *expr.Expr {
	column, err := columnAt(name.Span, name.String(), schema)
	if err != nil {
		text := bareName(name.String())
		m.errs.Add(name.Errorf("unknown column %q in the %s", text, side).WithHint(diag.Suggest(text, schema.Names())))
		return nil
	}
	column.Index += first
	return column
}

// newName returns the name of a column that is to follow those of a schema.
func (m *matching) newName(option plan.Value, schema vec.Schema) string {
	name := bareName(option.String())
	if name == "" {
		m.errs.Add(option.Errorf("a column's name cannot be empty"))
	} else if schema.Index(name) >= 0 {
		m.errs.Add(option.Errorf("there is already a column %q", name).WithHint("give the new column another name"))
	}
	return name
}

func (m *matching) call(span diag.Span, name string, args ...*expr.Expr) *expr.Expr {
	if slices.Contains(args, nil) {
		return nil
	}
	return m.noted(m.Env().Call(span, name, args...))
}

func (m *matching) noted(e *expr.Expr, err error) *expr.Expr {
	if m.errs.Add(err); err != nil {
		return nil
	}
	return e
}

// rule casts both sides as the comparison would, and then to one type.
func (m *matching) rule(span diag.Span, input *expr.Expr, comparison string, table *expr.Expr) plan.LookupRule {
	compared := m.call(span, comparison, input, table)
	if compared == nil {
		return plan.LookupRule{}
	}
	if len(compared.Args) == 2 {
		input, table = compared.Args[0], compared.Args[1]
	}
	common := m.call(span, "coalesce", input, table)
	if common == nil {
		return plan.LookupRule{}
	}
	return plan.LookupRule{
		Input: m.noted(m.Env().Cast(input, common.Type)), Comparison: comparison, Table: m.noted(m.Env().Cast(table, common.Type)),
	}
}

// valueOr returns a lookup's value where it found one. If only one of the two is text, the other becomes text too.
func (m *matching) valueOr(op *plan.Op, otherwise *expr.Expr, span diag.Span) *expr.Expr {
	width := len(m.input.Schema)
	value, found := expr.Ref(op.Schema, width), expr.Ref(op.Schema, width+1)
	if otherwise == nil {
		return value
	}
	chosen, other := value, otherwise
	if text := vec.String.Type(); value.Type.Kind == vec.String || (other.Type.Kind == vec.String && other.Op == expr.Column) {
		chosen, other = m.noted(m.Env().Cast(value, text)), m.noted(m.Env().Cast(other, text))
	}
	if either := m.call(span, "case", found, chosen, other); either != nil {
		return either
	}
	return value
}
