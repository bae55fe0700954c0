package sparksql

import (
	"errors"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Printer prints expressions that give, under the Session of its settings, exactly the values and types that weft does.
type Printer struct {
	Settings expr.Settings
	// Secret, if set, finds the literals that must never stand in SQL.
	Secret func(literal *expr.Expr) bool
}

// Inexact returns the outermost part of e that Spark cannot compute exactly, or nil if Expr can print all of it.
func (p Printer) Inexact(e *expr.Expr) *expr.Expr { return e }

// Expr prints a scalar, aggregate or window expression. Columns holds the SQL for each input column.
func (p Printer) Expr(e *expr.Expr, columns []string) (Text, error) {
	return Text{}, errors.ErrUnsupported
}

// Type prints a type.
func Type(t vec.Type) string { return t.String() }

// String prints a string literal.
func String(value string) string { return "'" + value + "'" }

// Session returns the Spark settings that printed SQL relies on.
func Session(settings expr.Settings) map[string]string { return nil }
