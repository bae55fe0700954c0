package selects

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

var joinWords = map[plan.JoinKind]string{
	plan.Inner: "JOIN", plan.Left: "LEFT JOIN", plan.Right: "RIGHT JOIN", plan.Full: "FULL JOIN",
	plan.Semi: "LEFT SEMI JOIN", plan.Anti: "LEFT ANTI JOIN",
}

// Join describes a join. Its conditions see all columns of the left table, then those of the right.
type Join struct {
	Kind      plan.JoinKind
	Sides     [2]Table
	Broadcast [2]bool
	// On may be tested on any rows, in any order.
	On []*expr.Expr
	// Then is tested in turn, and only on the pairs that meet On.
	Then []*expr.Expr
}

// Joining starts a statement over a join.
func Joining(printer sparksql.Printer, join Join) *Select {
	s := &Select{printer: printer, passed: map[int]int{}}
	var sources, marks [2]string
	for i, alias := range [2]string{"l", "r"} {
		side := join.Sides[i]
		s.input, sources[i] = slices.Concat(s.input, side.Schema), side.source()
		for _, column := range sparksql.Columns(side.Schema) {
			s.columns = append(s.columns, alias+"."+column)
		}
		if join.Broadcast[i] {
			s.hints = append(s.hints, "BROADCAST("+alias+")")
		}
		if len(join.Then) > 0 {
			mark := From(printer, side).spare("part")[0]
			sources[i], marks[i] = "(SELECT *, spark_partition_id() AS "+mark+" FROM "+side.Name+")", alias+"."+mark
		}
	}
	terms := s.terms(join.On)
	if len(join.Then) > 0 {
		// A condition that reads both sides cannot be moved into either, where it would meet rows without a match.
		terms = append(terms, sparksql.Concat("CASE WHEN least(", marks[0], ", ", marks[1], ") < 0 THEN false ELSE ", s.afterKeys(join), " END"))
	}
	if len(terms) == 0 {
		terms = append(terms, sparksql.Concat("true"))
	}
	s.from = sparksql.Concat(sources[0], " l\n", joinWords[join.Kind], " ", sources[1], " r ON ", sparksql.Join(terms, " AND "))
	return s
}

// afterKeys repeats the conditions of On that are not plain keys, since AND goes on after a NULL.
func (s *Select) afterKeys(join Join) sparksql.Text {
	_, rest := (&plan.Join{Conditions: join.On}).Keys(len(join.Sides[0].Schema))
	return s.inTurn(slices.Concat(rest, join.Then))
}

// Explode adds, to the columns that expressions see, a position from 0 and then the fields of each element. It returns
// where the position stands.
func (s *Select) Explode(spec *plan.Explode, fields vec.Schema) int {
	view := "LATERAL VIEW "
	var call sparksql.Text
	if spec.Collection != nil {
		call = sparksql.Concat("posexplode(", s.print(spec.Collection), ")")
	} else {
		parts := []any{"stack(", len(spec.Stack)}
		for i, row := range spec.Stack {
			parts = append(parts, ", ", i)
			for _, e := range row {
				parts = append(parts, ", ", s.print(e))
			}
		}
		call = sparksql.Concat(append(parts, ")")...)
	}
	if spec.KeepEmpty {
		view += "OUTER "
	}
	position := len(s.input)
	s.input = slices.Concat(s.input, vec.Schema{{Name: "position", Type: vec.Int32.Type()}}, fields)
	s.columns = sparksql.Columns(s.input)
	added := make([]int, 1+len(fields))
	for i := range added {
		added[i] = position + i
	}
	s.from = sparksql.Concat(s.from, "\n", view, call, " elements AS ", s.names(added))
	return position
}

// Branch is one input of a union: for each column of the result, the table's own, or -1 for NULL.
type Branch struct {
	Table
	Columns []int
}

// Union starts a statement over the rows of all branches. It sees the schema's columns, then the number of the branch.
func Union(printer sparksql.Printer, schema vec.Schema, branches []Branch) *Select {
	number := vec.Field{Name: "branch", Type: vec.Int32.Type()}
	texts := make([]sparksql.Text, len(branches))
	for i, branch := range branches {
		s := From(printer, branch.Table)
		for at, column := range branch.Columns {
			if column < 0 {
				s.add(schema[at], null(schema[at].Type))
			} else {
				s.add(schema[at], s.columns[column])
			}
		}
		s.add(number, i)
		texts[i] = sparksql.Concat("SELECT ", s.list(sparksql.Columns(s.output)), " FROM ", s.from)
	}
	s := From(printer, Table{Schema: slices.Concat(schema, vec.Schema{number})})
	s.from = sparksql.Concat("(\n  ", sparksql.Join(texts, "\n  UNION ALL\n  "), "\n)")
	return s
}
