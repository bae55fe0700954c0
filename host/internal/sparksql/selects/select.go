// Package selects makes the SELECT statements that relational operators become. It knows nothing of how one is run.
package selects

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/vec"
)

// fence is always true. The optimiser takes it to be random, and so moves no filter or projection beneath it.
const fence = "spark_partition_id() >= 0"

// Table is what a statement reads. Its columns are called sparksql.Names(Schema).
type Table struct {
	Name   string
	Schema vec.Schema
	// Fenced keeps the statement's expressions from meeting rows that the table's own query removes.
	Fenced bool
}

func (t Table) source() string {
	if t.Fenced {
		return "(SELECT * FROM " + t.Name + " WHERE " + fence + ")"
	}
	return t.Name
}

// Select is a statement in the making. Its first error is kept for Text.
type Select struct {
	printer sparksql.Printer
	// input is what expressions read, and columns the SQL for each.
	input   vec.Schema
	columns []string

	hints       []string
	items       []sparksql.Text
	output      vec.Schema
	from, where sparksql.Text
	clauses     []sparksql.Text
	// passed gives, for input columns that are selected as they are, their place in the output.
	passed map[int]int
	err    error
}

// From starts a statement over one table.
func From(printer sparksql.Printer, table Table) *Select {
	return &Select{
		printer: printer, input: table.Schema, columns: sparksql.Columns(table.Schema), from: sparksql.Concat(table.source()),
		passed: map[int]int{},
	}
}

// Nothing is a statement without rows.
func Nothing(printer sparksql.Printer, schema vec.Schema) *Select {
	s := From(printer, Table{Name: "range(0)"})
	for _, field := range schema {
		s.add(field, null(field.Type))
	}
	return s
}

func null(t vec.Type) string { return "CAST(NULL AS " + sparksql.Type(t) + ")" }

func (s *Select) keep(text sparksql.Text, err error) sparksql.Text {
	s.err = cmp.Or(s.err, err)
	return text
}

func (s *Select) print(e *expr.Expr) sparksql.Text { return s.keep(s.printer.Expr(e, s.columns)) }

// add selects one more column, and returns its place.
func (s *Select) add(field vec.Field, parts ...any) int {
	s.items, s.output = append(s.items, sparksql.Concat(parts...)), append(s.output, field)
	return len(s.items) - 1
}

// Pass selects the input's columns at the positions from up to to.
func (s *Select) Pass(from, to int) *Select {
	for column := from; column < to; column++ {
		s.Add(s.input[column].Name, expr.Ref(s.input, column))
	}
	return s
}

// All selects every column of the input.
func (s *Select) All() *Select { return s.Pass(0, len(s.input)) }

// Carry returns the place of an input column in the output, to which it is added if need be.
func (s *Select) Carry(column int) int {
	if at, ok := s.passed[column]; ok {
		return at
	}
	return s.Add(s.input[column].Name, expr.Ref(s.input, column))
}

// Add selects an expression, and returns its place. With guards it is computed only where all are true, and is else NULL.
func (s *Select) Add(name string, e *expr.Expr, guards ...*expr.Expr) int {
	field := vec.Field{Name: name, Type: e.Type}
	if e.Op == expr.Column && len(guards) == 0 {
		s.passed[e.Index] = len(s.items)
	}
	return s.add(field, s.guarded(guards, s.print(e), "NULL"))
}

// guarded tests each guard only where those before it hold. AND would not do: it goes on after a NULL, and may be split.
func (s *Select) guarded(guards []*expr.Expr, value sparksql.Text, otherwise string) sparksql.Text {
	if len(guards) == 0 {
		return value
	}
	parts := []any{"CASE"}
	for _, guard := range guards {
		parts = append(parts, " WHEN ", s.print(guard), " IS NOT TRUE THEN ", otherwise)
	}
	return sparksql.Concat(append(parts, " ELSE ", value, " END")...)
}

// Number selects a bigint that differs for each row, and grows with the partition and then the row.
func (s *Select) Number() int {
	return s.add(vec.Field{Name: "row_order", Type: vec.Int64.Type()}, "monotonically_increasing_id()")
}

// Where keeps the rows in which all conditions are true. One that can fail sees only the rows that passed those before it.
func (s *Select) Where(conditions []*expr.Expr) *Select {
	if slices.ContainsFunc(conditions, (*expr.Expr).CanFail) {
		s.where = s.inTurn(conditions)
	} else {
		s.where = sparksql.Join(s.terms(conditions), " AND ")
	}
	return s
}

func (s *Select) inTurn(conditions []*expr.Expr) sparksql.Text {
	last := len(conditions) - 1
	return s.guarded(conditions[:last], s.print(conditions[last]), "false")
}

func (s *Select) terms(conditions []*expr.Expr) []sparksql.Text {
	texts := make([]sparksql.Text, len(conditions))
	for i, condition := range conditions {
		texts[i] = s.print(condition)
	}
	return texts
}

// Group makes the columns selected so far the groups.
func (s *Select) Group() *Select {
	places := make([]string, len(s.items))
	for i := range places {
		places[i] = strconv.Itoa(i + 1)
	}
	if len(places) > 0 {
		s.clause("GROUP BY ", strings.Join(places, ", "))
	}
	return s
}

// OverRows selects an aggregate or window function. One that depends on the order of rows takes them by these columns.
func (s *Select) OverRows(name string, e *expr.Expr, order []expr.SortKey) int {
	terms := make([]sparksql.OrderTerm, len(order))
	for i, key := range order {
		terms[i] = sparksql.OrderTerm{SQL: s.columns[key.Expr.Index], Type: key.Expr.Type, Descending: key.Descending, NullsFirst: key.NullsFirst}
	}
	return s.add(vec.Field{Name: name, Type: e.Type}, s.keep(s.printer.Aggregate(e, s.columns, terms)))
}

// CountRows selects the number of rows.
func (s *Select) CountRows() int {
	return s.add(vec.Field{Name: "rows", Type: vec.Int64.Type()}, "count(1)")
}

func (s *Select) clause(parts ...any) { s.clauses = append(s.clauses, sparksql.Concat(parts...)) }

// Text returns the statement and its columns, whose names have been through hide. SQL has no rows without columns, so
// there is always one.
func (s *Select) Text(hide func(string) string) (sparksql.Text, vec.Schema, error) {
	if len(s.items) == 0 {
		s.add(vec.Field{Name: "present", Type: vec.Bool.Type()}, "true")
	}
	schema := slices.Clone(s.output)
	for i := range schema {
		schema[i].Name = hide(schema[i].Name)
	}
	parts := []any{"SELECT "}
	if len(s.hints) > 0 {
		parts = append(parts, "/*+ ", strings.Join(s.hints, ", "), " */ ")
	}
	parts = append(parts, s.list(sparksql.Columns(schema)), "\nFROM ", s.from)
	if s.where.SQL != "" {
		parts = append(parts, "\nWHERE ", s.where)
	}
	for _, clause := range s.clauses {
		parts = append(parts, "\n", clause)
	}
	return sparksql.Concat(parts...), schema, s.err
}

func (s *Select) list(names []string) sparksql.Text {
	const longestLine = 100
	items, length := slices.Clone(s.items), 0
	for i, item := range items {
		if item.SQL != names[i] && item.SQL != "l."+names[i] && item.SQL != "r."+names[i] {
			items[i] = sparksql.Concat(item, " AS ", names[i])
		}
		length += len(items[i].SQL) + len(", ")
	}
	if length > longestLine {
		return sparksql.Join(items, ",\n  ")
	}
	return sparksql.Join(items, ", ")
}
