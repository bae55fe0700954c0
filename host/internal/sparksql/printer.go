package sparksql

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Printer prints expressions that give, under the Session of its settings, exactly the values and types that weft does.
type Printer struct {
	Settings expr.Settings
	// Secret, if set, finds the literals that must never stand in SQL.
	Secret func(literal *expr.Expr) bool
}

// OrderTerm is one term of the order in which the native engine would see the input's rows.
type OrderTerm struct {
	// SQL names a column of the input, of the Type.
	SQL                    string
	Type                   vec.Type
	Descending, NullsFirst bool
}

// Expr prints a scalar, aggregate or window expression. Columns holds the SQL for each input column. Where the result
// depends on the order of the rows, Spark takes them in any: see Aggregate.
func (p Printer) Expr(e *expr.Expr, columns []string) (Text, error) {
	return p.Aggregate(e, columns, nil)
}

// Aggregate is Expr for an input in a known order, which the aggregates and window functions within e then follow as
// the native ones do. The order is ignored unless NeedsOrder.
func (p Printer) Aggregate(e *expr.Expr, columns []string, order []OrderTerm) (Text, error) {
	if part := p.Inexact(e); part != nil {
		return Text{}, diag.Errorf(cmp.Or(part.Span, e.Span), "Spark cannot compute %s exactly as weft does", Describe(part))
	}
	w := &writer{columns: columns, order: order, ansi: p.Settings.ANSI}
	if e.Op == expr.Literal && e.Type.Kind == vec.Int32 && !e.Value.IsNull(0) {
		w.put("CAST(", e, " AS int)") // In GROUP BY and ORDER BY a bare number is a column's position.
	} else {
		w.put(e)
	}
	return Text{w.sql.String(), w.origins}, w.err
}

// SortKey prints a term of ORDER BY or SORT BY.
func (p Printer) SortKey(key expr.SortKey, columns []string) (Text, error) {
	text, err := p.Expr(key.Expr, columns)
	return Concat(text, direction(key.Descending, key.NullsFirst)), err
}

func direction(descending, nullsFirst bool) string {
	switch {
	case descending && nullsFirst:
		return " DESC NULLS FIRST"
	case descending:
		return " DESC"
	case nullsFirst:
		return ""
	}
	return " NULLS LAST"
}

// writer prints one expression. All that it prints for a part can stand as an operand without more brackets.
type writer struct {
	columns []string
	order   []OrderTerm
	ansi    bool
	sql     strings.Builder
	origins []Origin
	err     error
}

// put prints SQL, expressions, lists of them, numbers, and whatever functions print.
func (w *writer) put(parts ...any) {
	for _, part := range parts {
		switch part := part.(type) {
		case string:
			w.sql.WriteString(part)
		case *expr.Expr:
			w.expr(part)
		case []*expr.Expr:
			w.each(len(part), ", ", func(i int) { w.expr(part[i]) })
		case func():
			part()
		default:
			fmt.Fprint(&w.sql, part)
		}
	}
}

// later returns what put would print, as a part.
func (w *writer) later(parts ...any) func() { return func() { w.put(parts...) } }

func (w *writer) each(count int, separator string, item func(i int)) {
	for i := range count {
		if i > 0 {
			w.put(separator)
		}
		item(i)
	}
}

func (w *writer) fail(err error) { w.err = cmp.Or(w.err, err) }

func (w *writer) expr(e *expr.Expr) {
	from := w.sql.Len()
	switch e.Op {
	case expr.Column:
		w.put(w.columns[e.Index])
		return
	case expr.Literal:
		w.literal(e.Type, e.Value.Value(0))
		return
	case expr.Param:
		w.put("_p", e.Index) // No column's name starts with an underscore.
		return
	case expr.Lambda:
		w.lambda(e)
		return
	case expr.Call:
		w.call(e)
	case expr.Aggregate:
		w.aggregate(e)
	case expr.Window:
		w.window(e)
	}
	w.origins = append(w.origins, Origin{from, w.sql.Len(), e})
}

func (w *writer) lambda(e *expr.Expr) {
	params, body := e.Args[:len(e.Args)-1], e.Args[len(e.Args)-1]
	switch len(params) {
	case 0:
		w.put(body)
	case 1:
		w.put(params, " -> ", body)
	default:
		w.put("(", params, ") -> ", body)
	}
}

// folded returns a constant as a literal, for the places where Spark takes fewer constants than weft does.
func folded(e *expr.Expr) *expr.Expr {
	if e.Op == expr.Literal || !e.IsConstant() {
		return e
	}
	value, err := expr.Fold(context.Background(), e)
	if err != nil {
		return e
	}
	return expr.LitOf(value)
}

// constant returns the value of a constant, or else nil.
func constant(e *expr.Expr) any {
	if e = folded(e); e.Op == expr.Literal {
		return e.Value.Value(0)
	}
	return nil
}
