package sparksql

import (
	"strconv"
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// pivotCall prints the pivot node's own calls.
func (w *writer) pivotCall(e *expr.Expr) {
	switch subject := e.Args[0]; e.Name {
	case "pivot_position":
		w.put("CASE")
		for i, value := range e.Args[1:] {
			w.put(" WHEN ", subject, " = ", value, " THEN ", i)
		}
		w.put(" END")
	case "pivot_cell":
		field, _ := constant(e.Args[1]).(int32)
		w.put(subject, "[", String(subject.Type.Fields[field].Name), "]")
	case "pivot_spread":
		// The cells are structs of a position and the aggregates, whose names may repeat.
		var fields []vec.Field
		for i, field := range subject.Type.Element().Fields {
			fields = append(fields, vec.Field{Name: "f" + strconv.Itoa(i), Type: field.Type})
		}
		count := len(fields) - 1
		w.put("transform(array(CAST(", subject, " AS ", Type(vec.ArrayOf(vec.StructOf(fields...))), ")), _c -> ")
		w.record(e.Type, func(i int) { w.put("get(_c, int(array_position(_c.f0, ", i/count, ")) - 1).f", 1+i%count) })
		w.put(")[0]")
	}
}

// pivoted prints an aggregate that gives a struct of another's results, for the rows of each position.
func (w *writer) pivoted(e *expr.Expr) {
	w.record(e.Type, func(i int) {
		cell := *e
		cell.Name, cell.Type, cell.Args = strings.TrimPrefix(e.Name, "pivot_"), e.Type.Fields[i].Type, e.Args[1:]
		cell.Filter = isAt(e.Args[0], i)
		if e.Filter != nil {
			cell.Filter = &expr.Expr{Op: expr.Call, Name: "and", Type: vec.Bool.Type(), Args: []*expr.Expr{e.Filter, cell.Filter}}
		}
		switch cell.Name {
		case "count", "count_if", "collect_list", "collect_set":
			w.put("if(count(1) FILTER (WHERE ", cell.Filter, ") > 0, ", &cell, ", NULL)")
		default:
			w.put(&cell)
		}
	})
}

func isAt(position *expr.Expr, i int) *expr.Expr {
	args := []*expr.Expr{position, expr.Lit(vec.Int32.Type(), i)}
	if position.Op == expr.Call && position.Name == "pivot_position" {
		args = []*expr.Expr{position.Args[0], position.Args[i+1]}
	}
	return &expr.Expr{Op: expr.Call, Name: "=", Type: vec.Bool.Type(), Args: args}
}
