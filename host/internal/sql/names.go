package sql

import (
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// bareFunctions may be called without brackets, where no column has the name.
var bareFunctions = [...]string{"current_date", "current_timestamp", "current_time", "current_user", "session_user"}

// name binds a lambda's parameter or a column, and then the fields after it.
func (b *binder) name(n *node) *expr.Expr {
	bound, used := b.root(n.path)
	for _, field := range n.path[used:] {
		name := stringLiteral(b.text.SpanOf(field.start, field.end), field.text)
		bound = b.apply(b.text.SpanOf(n.start, field.end), ".", bound, name)
	}
	return bound
}

// root binds the start of a path, and says how many of its names that took.
func (b *binder) root(path []token) (*expr.Expr, int) {
	first := path[0]
	span := b.text.SpanOf(first.start, first.end)
	for _, param := range slices.Backward(b.params) {
		if strings.EqualFold(param.Name, first.text) {
			return placed(param, span), 1
		}
	}
	if len(path) > 1 {
		if found := b.columns(first.text, path[1].text); found != nil {
			return b.column(b.text.SpanOf(first.start, path[1].end), found), 2
		}
	}
	if found := b.columns("", first.text); found != nil {
		return b.column(span, found), 1
	}
	if len(path) == 1 && slices.ContainsFunc(bareFunctions[:], first.is) {
		return b.apply(span, first.text), 1
	}
	b.unknown(path)
	return nil, len(path)
}

// columns returns the positions of the columns with a name, under a qualifier unless that is empty. Of one input's
// columns that differ only in letter case, the one spelled exactly wins.
func (b *binder) columns(qualifier, name string) []int {
	var found, exact []int
	oneInput := true
	for i, column := range b.Scope {
		if strings.EqualFold(column.Name, name) && (qualifier == "" || strings.EqualFold(column.Qualifier, qualifier)) {
			found = append(found, i)
			oneInput = oneInput && column.Qualifier == b.Scope[found[0]].Qualifier
			if column.Name == name {
				exact = append(exact, i)
			}
		}
	}
	if oneInput && exact != nil {
		return exact
	}
	return found
}

func (b *binder) column(span diag.Span, found []int) *expr.Expr {
	column := b.Scope[found[0]]
	if len(found) == 1 {
		return &expr.Expr{Op: expr.Column, Type: column.Type, Name: column.Name, Index: found[0], Span: span}
	}
	choices := make([]string, len(found))
	for i, position := range found {
		if choices[i] = vec.QuoteName(b.Scope[position].Name); b.Scope[position].Qualifier != "" {
			choices[i] = vec.QuoteName(b.Scope[position].Qualifier) + "." + choices[i]
		}
	}
	b.fail(span, "column %q is ambiguous", column.Name).hint("did you mean " + strings.Join(choices, " or ") + "?")
	return nil
}

func (b *binder) unknown(path []token) {
	first := path[0]
	var names, qualifiers, qualified []string
	for _, param := range b.params {
		names = append(names, param.Name)
	}
	for _, column := range b.Scope {
		names = append(names, column.Name)
		if column.Qualifier != "" && !slices.Contains(qualifiers, column.Qualifier) {
			qualifiers = append(qualifiers, column.Qualifier)
		}
		if strings.EqualFold(column.Qualifier, first.text) {
			qualified = append(qualified, column.Name)
		}
	}
	span := b.text.SpanOf(first.start, first.end)
	if len(path) == 1 {
		b.fail(span, "unknown column %q", first.text).hint(diag.Suggest(first.text, names))
		return
	}
	dotted := first.text + "." + path[1].text
	switch whole := b.text.SpanOf(first.start, path[1].end); {
	case b.columns("", dotted) != nil:
		b.fail(whole, "unknown column %q", dotted).hint("did you mean " + vec.QuoteName(dotted) + "?")
	case qualified != nil:
		b.fail(whole, "unknown column %q", dotted).hint(diag.Suggest(path[1].text, qualified))
	default:
		b.fail(span, "unknown input or column %q", first.text).hint(diag.Suggest(first.text, append(qualifiers, names...)))
	}
}

// star returns the columns or fields that * or name.* stands for. After an error, its one value is nil.
func (b *binder) star(n *node) (names []string, values []*expr.Expr) {
	span := b.span(n)
	for i, column := range b.Scope {
		if len(n.path) == 0 || len(n.path) == 1 && strings.EqualFold(column.Qualifier, n.path[0].text) {
			names, values = append(names, column.Name), append(values, b.column(span, []int{i}))
		}
	}
	if values != nil || len(n.path) == 0 {
		b.spend(len(values))
		return names, values
	}
	record := b.name(n)
	if record != nil && record.Type.Kind != vec.Struct {
		b.fail(span, ".* needs an input or a struct, not %s", record.Type)
		record = nil
	}
	if record == nil {
		return []string{""}, []*expr.Expr{nil}
	}
	for _, field := range record.Type.Fields {
		values = append(values, b.apply(span, ".", record, stringLiteral(span, field.Name)))
	}
	return record.Type.Fields.Names(), values
}
