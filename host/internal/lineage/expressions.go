package lineage

import (
	"slices"
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// values returns the columns that expressions compute, under the names of the fields.
func (t *tracer) values(columns []*origin, fields vec.Schema, exprs []*expr.Expr) []*origin {
	out := make([]*origin, len(exprs))
	for i, e := range exprs {
		shown := t.asWritten(columns, e)
		if shown.Op == expr.Column && shown.Name == fields[i].Name && e.Name == shown.Name {
			out[i] = t.passed(columns[e.Index : e.Index+1])[0]
			continue
		}
		text := t.text(shown) + " AS " + vec.QuoteName(fields[i].Name)
		if shown.Op == expr.Column && shown.Name == fields[i].Name {
			text = ""
		}
		out[i] = t.origin(text, t.parents(columns, e, Copied)...)
		out[i].cells = cellsOf(columns, e)
		if _, projects := t.op.Spec.(*plan.Project); !projects {
			out[i].part = e
		}
	}
	return out
}

// asWritten puts back the parts that a node has taken out of an expression, to compute them under names of its own.
// They then need no step.
func (t *tracer) asWritten(columns []*origin, e *expr.Expr) *expr.Expr {
	return e.Substitute(func(column *expr.Expr) *expr.Expr {
		from := columns[column.Index]
		if from.part == nil || from.step.Node != t.op.Node {
			return column
		}
		from.step.Expression = ""
		return from.part
	})
}

// uses returns an origin for each expression that chooses or orders rows.
func (t *tracer) uses(columns []*origin, role Role, prefix string, exprs ...*expr.Expr) []*origin {
	out := make([]*origin, len(exprs))
	for i, e := range exprs {
		out[i] = t.origin(prefix+t.text(e), t.parents(columns, e, role)...)
	}
	return out
}

// parents returns the columns that an expression in some role reads.
func (t *tracer) parents(columns []*origin, e *expr.Expr, role Role) (found []parent) {
	add := func(inner Role, parts ...*expr.Expr) {
		for _, part := range parts {
			found = append(found, t.parents(columns, part, role.then(inner))...)
		}
	}
	switch {
	case e == nil:
		return nil
	case e.Op == expr.Column && e.Name == pivotPosition:
		return []parent{{columns[e.Index], role.then(Groups)}}
	case e.Op == expr.Column:
		return []parent{{columns[e.Index], role}}
	case e.Name == pivotCell && len(cellsOf(columns, e.Args[0])) > 1:
		cells, field := cellsOf(columns, e.Args[0]), vec.Values[int32](e.Args[1].Value)[0]
		return []parent{{cells[0], role.then(Groups)}, {cells[1+int(field)%(len(cells)-1)], role}}
	case e.Op == expr.Aggregate && strings.HasPrefix(e.Name, pivotAggregate):
		add(Groups, e.Args[0])
		add(Aggregated, e.Args[1:]...)
	case e.Aggregator != nil:
		add(Aggregated, e.Args...)
	default:
		add(Computed, e.Args...)
	}
	if add(Filters, e.Filter); e.Over != nil {
		add(Windows, e.Over.PartitionBy...)
		for _, key := range e.Over.OrderBy {
			add(Windows, key.Expr)
		}
	}
	return found
}

// A pivot gathers all its aggregates into one value, and takes that apart again. Without these names of its parts, each
// of its columns would seem to come from every aggregate.
const (
	pivotPosition  = "pivot position"
	pivotAggregate = "pivot_"
	pivotCell      = "pivot_cell"
)

func cellsOf(columns []*origin, e *expr.Expr) (cells []*origin) {
	switch {
	case e.Op == expr.Column:
		return columns[e.Index].cells
	case e.Name == "struct" && len(e.Args) > 0 && e.Args[0].Name == pivotPosition &&
		!slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return arg.Op != expr.Column }):
		for _, arg := range e.Args {
			cells = append(cells, columns[arg.Index])
		}
	case len(e.Args) == 1:
		return cellsOf(columns, e.Args[0])
	}
	return cells
}

// text shows an expression. A constant that was computed from a secret no longer looks like it, but stands in its place.
func (t *tracer) text(e *expr.Expr) string {
	var hide func(*expr.Expr) *expr.Expr
	hide = func(part *expr.Expr) *expr.Expr {
		if part.Op == expr.Literal && t.IsSecret(part.Span) {
			return expr.Lit(vec.String.Type(), "***")
		}
		return part.Rewrite(hide)
	}
	text := hide(e).String()
	if e.Op == expr.Call && e.Name != "[]" && e.Name != "." && strings.HasPrefix(text, "(") {
		return text[1 : len(text)-1]
	}
	return text
}
