package selects

import (
	"fmt"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/vec"
)

// Best gives a row for each value of the groups: those, the value of the row that prefer puts first, and whether an
// equally good row has another value.
func Best(printer sparksql.Printer, table Table, groups []int, prefer []expr.SortKey, value int) *Select {
	s := From(printer, table)
	if len(prefer) > 0 {
		place := s.spare("place")[0]
		s.from = sparksql.Concat("(SELECT *, rank() OVER (", s.window(groups, prefer), ") AS ", place, " FROM ", s.from, ")")
		s.where = sparksql.Concat(place, " = 1")
	}
	for _, column := range groups {
		s.Pass(column, column+1)
	}
	s.Group()
	if len(groups) == 0 {
		s.clause("HAVING count(1) > 0")
	}
	column, field := s.columns[value], s.input[value]
	s.add(field, "first(", column, ")")
	compared := orderable(column, field.Type, 0)
	s.add(vec.Field{Name: "tied", Type: vec.Bool.Type()},
		"count(", column, ") > 0 AND (count(", column, ") < count(1) OR min(", compared, ") <> max(", compared, "))")
	return s
}

// orderable turns a value into one that Spark can compare, and that is equal only for equal values.
func orderable(sql string, t vec.Type, depth int) string {
	if !t.Contains(vec.Map) && !t.Contains(vec.Calendar) {
		return sql
	}
	switch t.Kind {
	case vec.Map:
		return orderable("map_entries("+sql+")", vec.ArrayOf(vec.StructOf(vec.Field{Name: "key", Type: t.Key()},
			vec.Field{Name: "value", Type: t.Element()})), depth)
	case vec.Array:
		element := fmt.Sprint("_e", depth)
		return "transform(" + sql + ", " + element + " -> " + orderable(element, t.Element(), depth+1) + ")"
	case vec.Struct:
		fields := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = fmt.Sprintf("'f%d', %s", i, orderable(sql+"."+sparksql.Quote(field.Name), field.Type, depth))
		}
		return "if(" + sql + " IS NULL, NULL, named_struct(" + strings.Join(fields, ", ") + "))"
	}
	return "CAST(" + sql + " AS STRING)"
}

// Shown is a column whose value a message gives, after a text.
type Shown struct {
	Text   string
	Column int
}

// FailWhere makes a row in which a boolean column is true an error, with a message of texts and values.
func (s *Select) FailWhere(column int, message string, values []Shown) *Select {
	parts := []string{sparksql.String(message)}
	for _, shown := range values {
		parts = append(parts, sparksql.String(shown.Text))
		value := "CAST(" + s.columns[shown.Column] + " AS STRING)"
		switch quote := sparksql.String("'"); s.input[shown.Column].Type.Kind {
		case vec.String:
			parts = append(parts, quote, "left("+value+", 200)", quote)
		case vec.Binary:
			parts = append(parts, sparksql.String("X'"), "left(lower(hex("+s.columns[shown.Column]+")), 200)", quote)
		case vec.Timestamp:
			parts = append(parts, "CAST(convert_timezone('UTC', CAST("+s.columns[shown.Column]+" AS TIMESTAMP_NTZ)) AS STRING)", "'Z'")
		default:
			parts = append(parts, value)
		}
	}
	s.where = sparksql.Concat("CASE WHEN ", s.columns[column], " THEN raise_error(concat(", strings.Join(parts, ", "), ")) ELSE true END")
	text := &expr.Expr{Op: expr.Call, Name: "concat", Args: []*expr.Expr{expr.Lit(vec.String.Type(), message)}}
	s.where.Origins = []sparksql.Origin{{To: len(s.where.SQL), Expr: sparksql.Raising(diag.Span{}, text)}}
	return s
}
