package sparksql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func (w *writer) call(e *expr.Expr) {
	args := withLiterals(e)
	switch e.Name {
	case "+", "-", "*", "/", "%", "div", "&", "|", "^", "<<", ">>", ">>>", "=", "!=", "<", "<=", ">", ">=", "<=>", "and", "or":
		w.put("(")
		w.each(len(args), " "+strings.ToUpper(e.Name)+" ", func(i int) { w.put(args[i]) })
		w.put(")")
	case "not":
		w.put("(NOT ", args, ")")
	case "~":
		w.put("(~ ", args, ")")
	case "isnull":
		w.put("(", args, " IS NULL)")
	case "isnotnull":
		w.put("(", args, " IS NOT NULL)")
	case "in":
		w.put("(", args[0], " IN (", args[1:], "))")
	case "like":
		w.like(args)
	case "case":
		w.put("CASE")
		for i := 0; i < len(args)-1; i += 2 {
			w.put(" WHEN ", args[i], " THEN ", args[i+1])
		}
		w.put(" ELSE ", args[len(args)-1], " END")
	case "cast", "try_cast":
		w.put(strings.ToUpper(e.Name), "(", args, " AS ", Type(e.Type), ")")
	case ".", "[]":
		w.put(args[0], "[", args[1], "]")
	case "nvl":
		w.put("coalesce(", args, ")")
	case "extract":
		w.put("date_part(", args, ")")
	case "timestampadd", "timestampdiff":
		w.put(e.Name, "(", strings.ToUpper(fmt.Sprint(constant(args[0]))), ", ", args[1:], ")") // Binding checked the unit.
	case "named_struct":
		w.record(e.Type, func(i int) { w.put(args[2*i+1]) })
	case "struct":
		w.record(e.Type, func(i int) { w.put(args[i]) })
	case "arrays_zip":
		w.put("CAST(arrays_zip(", args, ") AS ", Type(e.Type), ")") // Spark names the fields after the SQL.
	case "from_json", "from_csv":
		w.put(e.Name, "(", args[0], ", ", String(Type(e.Type)), w.options(args[2:]), ")")
	case "to_json", "to_csv":
		w.put(e.Name, "(", args[0], w.options(args[1:]), ")")
	case "pivot_position", "pivot_spread", "pivot_cell":
		w.pivotCall(e)
	default:
		w.put(e.Name, "(", args, ")")
	}
}

// withLiterals returns a call's arguments, with those folded that Spark must know when it plans.
func withLiterals(e *expr.Expr) []*expr.Expr {
	from, to := 1, len(e.Args)
	switch e.Name {
	case "round", "bround", "ceil", "floor", "sort_array", "mask", "to_char", "to_number", "try_to_number", "to_binary", "try_to_binary":
	case "extract", "date_part":
		from, to = 0, 1
	case "percentile":
		to = 2
	default:
		return e.Args
	}
	args := slices.Clone(e.Args)
	for i := from; i < to; i++ {
		args[i] = folded(args[i])
	}
	return args
}

func (w *writer) like(args []*expr.Expr) {
	w.put("(", args[0], " LIKE ", args[1])
	if len(args) == 3 && constant(args[2]) != `\` {
		w.put(" ESCAPE ", folded(args[2]))
	}
	w.put(")")
}

// options prints the last argument of a JSON or CSV function, which Spark takes only as a call of map.
func (w *writer) options(args []*expr.Expr) func() {
	if len(args) == 1 {
		if entries, _ := constant(args[0]).([]vec.Entry); len(entries) > 0 {
			return w.later(", ", folded(args[0]))
		}
	}
	return w.later()
}
