// Package prune decides from statistics alone that a row group, file or partition has no row that passes a filter.
package prune

import (
	"context"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Stats is what is known of one column in some rows. The zero Stats knows nothing.
type Stats struct {
	// Min and Max are one row of the column's type, or nil. They bound its values, NULL and NaN aside, and need not be
	// among them, so a truncated Max must have been rounded up. A bound of another type, NULL or NaN is ignored.
	Min, Max *vec.Column
	// Nulls counts the NULLs, if NullsKnown.
	Nulls      int64
	NullsKnown bool
	// NoNaN promises that a float column holds no NaN, which would be greater than Max.
	NoNaN bool
	// MayHold, if set, returns false only when no row equals the value: one row of the column's type, not NULL.
	MayHold func(value *vec.Column) bool
}

// Exactly describes a column that has the same value, which may be NULL, in each of the rows.
func Exactly(value *vec.Column, rows int64) Stats {
	if value.IsNull(0) {
		return Stats{Nulls: rows, NullsKnown: true}
	}
	return Stats{Min: value, Max: value, NullsKnown: true, NoNaN: !isNaN(value)}
}

// MayMatch returns false only when no row can pass all the filters. The count of rows is -1 if unknown; stats is asked
// about the columns that the filters test, perhaps more than once.
func MayMatch(ctx context.Context, filters []*expr.Expr, rows int64, stats func(column int) Stats) bool {
	j := judge{ctx, rows, stats}
	for _, filter := range filters {
		if !j.condition(filter).canBeTrue {
			return false
		}
	}
	return rows != 0
}

// outcome says what a condition may give on some row. With neither, it is always NULL.
type outcome struct{ canBeTrue, canBeFalse bool }

func unknown() outcome { return outcome{true, true} }

func (o outcome) not() outcome { return outcome{o.canBeFalse, o.canBeTrue} }

func (o outcome) or(other outcome) outcome {
	return outcome{o.canBeTrue || other.canBeTrue, o.canBeFalse && other.canBeFalse}
}

type judge struct {
	ctx   context.Context
	rows  int64
	stats func(column int) Stats
}

func (j judge) condition(e *expr.Expr) outcome {
	if e.Op != expr.Call {
		if e.Type.Kind != vec.Bool {
			return unknown()
		}
		return j.span(e).equals(vec.Of(e.Type, true))
	}
	switch e.Name {
	case "not":
		return j.condition(e.Args[0]).not()
	case "or":
		return fold(e.Args, j.condition)
	case "and":
		return fold(e.Args, func(arg *expr.Expr) outcome { return j.condition(arg).not() }).not()
	case "isnull":
		return j.span(e.Args[0]).isNull()
	case "isnotnull":
		return j.span(e.Args[0]).isNull().not()
	case "in":
		s := j.span(e.Args[0])
		return fold(e.Args[1:], func(item *expr.Expr) outcome { return s.test("=", item) })
	case "=", "!=", "<", "<=", ">", ">=", "<=>":
		if e.Args[0].Op == expr.Literal {
			return j.span(e.Args[1]).test(mirror(e.Name), e.Args[0])
		}
		return j.span(e.Args[0]).test(e.Name, e.Args[1])
	case "startswith":
		return j.span(e.Args[0]).test(e.Name, e.Args[1])
	}
	return unknown()
}

// fold joins the outcomes of terms by OR.
func fold(terms []*expr.Expr, of func(*expr.Expr) outcome) outcome {
	result := outcome{canBeFalse: true}
	for _, term := range terms {
		result = result.or(of(term))
	}
	return result
}

// mirror returns the comparison that means the same with its sides swapped.
func mirror(name string) string {
	switch name {
	case "<", "<=":
		return ">" + name[1:]
	case ">", ">=":
		return "<" + name[1:]
	}
	return name
}
