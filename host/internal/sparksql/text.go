// Package sparksql prints expressions and types as Spark SQL. It knows nothing of clusters, or of how a query is sent.
package sparksql

import (
	"fmt"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Text is SQL that remembers which expression each part was printed from, so that an error in it finds its place.
type Text struct {
	SQL     string
	Origins []Origin
}

// Origin says that the bytes from From up to To stand for an expression.
type Origin struct {
	From, To int
	Expr     *expr.Expr
}

// Raising returns a call of raise_error that only the SQL has, to be printed or to stand as an Origin.
func Raising(at diag.Span, message *expr.Expr) *expr.Expr {
	return &expr.Expr{Op: expr.Call, Name: "raise_error", Type: vec.Void.Type(), Span: at, Args: []*expr.Expr{message}}
}

// Concat puts parts end to end. A part is a Text, or else printed as it is: never pass a user's text unquoted.
func Concat(parts ...any) Text {
	var sql strings.Builder
	var origins []Origin
	for _, part := range parts {
		text, ok := part.(Text)
		if !ok {
			fmt.Fprint(&sql, part)
			continue
		}
		for _, origin := range text.Origins {
			origins = append(origins, Origin{origin.From + sql.Len(), origin.To + sql.Len(), origin.Expr})
		}
		sql.WriteString(text.SQL)
	}
	return Text{sql.String(), origins}
}

// Join puts a separator between texts.
func Join(texts []Text, separator string) Text {
	parts := make([]any, 0, 2*len(texts))
	for i, text := range texts {
		if i > 0 {
			parts = append(parts, separator)
		}
		parts = append(parts, text)
	}
	return Concat(parts...)
}
