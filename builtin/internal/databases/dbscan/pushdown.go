package dbscan

import (
	"slices"
	"strings"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// These keep a statement within what every database parses.
const (
	maxTests    = 100
	maxInValues = 1000
)

// pushDown spells conditions that are true at least wherever the filters are. The engine applies the filters again.
func pushDown(dialect database.Dialect, columns []database.Column, filters []*expr.Expr) (conditions []string) {
	p := pusher{dialect: dialect, columns: columns}
	for _, filter := range filters {
		if sql := p.condition(filter, true); sql != "" && !slices.Contains(conditions, sql) {
			conditions = append(conditions, sql)
		}
	}
	return conditions
}

// pusher's methods return "" for a condition that lets every row through.
type pusher struct {
	dialect database.Dialect
	columns []database.Column
	tests   int
}

// condition covers the rows in which e has the wanted value. NOT is never spelled, since it would turn a superset
// into a subset.
func (p *pusher) condition(e *expr.Expr, want bool) string {
	if e.Op == expr.Column && e.Type.Kind == vec.Bool {
		return p.compare(e, "=", expr.Lit(e.Type, want))
	}
	if e.Op != expr.Call {
		return ""
	}
	switch e.Name {
	case "not":
		return p.condition(e.Args[0], !want)
	case "and", "or":
		return p.junction(e.Args, (e.Name == "and") == want, want)
	case "isnull", "isnotnull":
		if (e.Name == "isnull") == want {
			return p.test(e.Args[0], database.Nullness, "IS NULL")
		}
		return p.test(e.Args[0], database.Nullness, "IS NOT NULL")
	case "in":
		return p.in(e.Args[0], e.Args[1:], want)
	case "=", "!=", "<", "<=", ">", ">=":
		operator, left, right := e.Name, e.Args[0], e.Args[1]
		if !want {
			operator = map[string]string{"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}[operator]
		}
		if left.Op == expr.Literal {
			operator, left, right = strings.NewReplacer("<", ">", ">", "<").Replace(operator), right, left
		}
		return p.compare(left, operator, right)
	}
	return ""
}

func (p *pusher) junction(terms []*expr.Expr, all, want bool) string {
	var spelled []string
	for _, term := range terms {
		if sql := p.condition(term, want); sql != "" {
			spelled = append(spelled, sql)
		} else if !all {
			return ""
		}
	}
	switch {
	case len(spelled) < 2:
		return strings.Join(spelled, "")
	case all:
		return "(" + strings.Join(spelled, " AND ") + ")"
	}
	return "(" + strings.Join(spelled, " OR ") + ")"
}

func (p *pusher) compare(operand *expr.Expr, operator string, value *expr.Expr) string {
	literal, needs := p.literal(operand, value), database.Ordering
	if literal == "" {
		return ""
	}
	if operator == "=" {
		needs = database.Equality
	}
	return p.test(operand, needs, strings.Replace(operator, "!=", "<>", 1)+" "+literal)
}

func (p *pusher) in(operand *expr.Expr, values []*expr.Expr, want bool) string {
	if len(values) == 0 || len(values) > maxInValues {
		return ""
	}
	literals := make([]string, len(values))
	for i, value := range values {
		if literals[i] = p.literal(operand, value); literals[i] == "" {
			return ""
		}
	}
	list := "IN (" + strings.Join(literals, ", ") + ")"
	if want {
		return p.test(operand, database.Equality, list)
	}
	return p.test(operand, database.Ordering, "NOT "+list)
}

func (p *pusher) literal(operand, value *expr.Expr) string {
	if value.Op != expr.Literal || !value.Type.Equal(operand.Type) || value.Type.IsNested() || value.Value.IsNull(0) || isNaN(value.Value) {
		return ""
	}
	literal, err := p.dialect.Literal(value.Value)
	if err != nil {
		return ""
	}
	return literal
}

// test applies the rest of a condition to a column.
func (p *pusher) test(operand *expr.Expr, needs database.Comparisons, rest string) string {
	for operand.Op == expr.Call && operand.Name == "cast" && keepsValues(operand.Args[0].Type, operand.Type) {
		operand = operand.Args[0]
	}
	if operand.Op != expr.Column || p.columns[operand.Index].Comparisons < needs || p.tests == maxTests {
		return ""
	}
	p.tests++
	column := p.columns[operand.Index]
	sql := p.dialect.Quote(column.Name) + " " + rest
	if column.Odd != "" {
		return "(" + sql + " OR (" + column.Odd + "))"
	}
	return sql
}

func keepsValues(from, to vec.Type) bool {
	if from.Kind == vec.Decimal && to.Kind == vec.Decimal {
		return to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale
	}
	return from.IsInteger() && to.IsInteger() && from.Kind <= to.Kind
}
