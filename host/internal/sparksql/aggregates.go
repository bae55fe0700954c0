package sparksql

import (
	"slices"
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// NeedsOrder reports whether an aggregate or a window function within e depends on the order of the input's rows.
func NeedsOrder(e *expr.Expr) bool {
	return e.Any(func(part *expr.Expr) bool {
		return isOrdered(part) || (part.Op == expr.Window && countsRows(part))
	})
}

func isOrdered(e *expr.Expr) bool {
	return (e.Aggregator != nil && e.Aggregator.Ordered) || (e.Op == expr.Window && e.Name == "nth_value")
}

// term is an OrderTerm that may be computed.
type term struct {
	value                  any
	t                      vec.Type
	descending, nullsFirst bool
}

func (w *writer) inputOrder() []term {
	terms := make([]term, len(w.order))
	for i, o := range w.order {
		terms[i] = term{o.SQL, o.Type, o.Descending, o.NullsFirst}
	}
	return terms
}

func (w *writer) aggregate(e *expr.Expr) {
	rows := w.later()
	if e.Filter != nil {
		rows = w.later(" FILTER (WHERE ", e.Filter, ")")
	}
	switch {
	case strings.HasPrefix(e.Name, "pivot_"):
		w.pivoted(e)
	case isOrdered(e) && len(w.order) > 0:
		w.ordered(e, w.inputOrder(), rows)
	default:
		w.plain(e, rows)
	}
}

// plain prints Spark's own call. Rows is its FILTER or OVER.
func (w *writer) plain(e *expr.Expr, rows func()) {
	args := w.later(pick(e.Distinct, "DISTINCT ", ""), withLiterals(e))
	switch {
	case e.Name == "median": // Spark's takes no frame.
		w.put("percentile(", args, ", 0.5D)", rows)
	case w.quietSum(e, rows):
	case e.Name == "collect_set" && e.Type.Element().IsFloat():
		w.put(w.distinct(w.later("collect_set(", args, ")", rows), true))
	case !e.IgnoreNulls:
		w.put(e.Name, "(", args, ")", rows)
	case e.Aggregator != nil:
		w.put(e.Name, "(", args, ", true)", rows)
	default:
		w.put(e.Name, "(", args, ") IGNORE NULLS", rows)
	}
}

// ordered prints a function that depends on the order of its rows, in terms of Spark's that do not.
func (w *writer) ordered(e *expr.Expr, order []term, rows func()) {
	value := e.Args[0]
	var required *expr.Expr
	switch {
	case e.Name == "min_by" || e.Name == "max_by":
		required = e.Args[1]
	case e.IgnoreNulls || e.Name == "collect_list" || e.Name == "collect_set":
		required = value
	}
	if !e.Distinct && w.chosen(e, order, required, rows) {
		return
	}
	item := w.later(value)
	if e.Name == "min_by" || e.Name == "max_by" {
		item = w.later("named_struct('v', ", value, ", 'k', ", required, ")")
	}
	list := func() { w.sortedList(item, order, required, rows) }
	if e.Distinct || e.Name == "collect_set" {
		list = w.distinct(list, value.Type.IsFloat() && e.Name != "min_by" && e.Name != "max_by")
	}
	switch e.Name {
	case "first", "any_value":
		w.put("get(", list, ", 0)")
	case "last":
		w.put("try_element_at(", list, ", -1)")
	case "nth_value":
		w.put("try_element_at(", list, ", ", e.Args[1], ")")
	case "min_by", "max_by":
		none := cast("NULL", vec.StructOf(vec.Field{Name: "v", Type: value.Type}, vec.Field{Name: "k", Type: required.Type}))
		w.put("aggregate(", list, ", ", none, ", (_a, _b) -> if(_a.k ", pick(e.Name == "min_by", "<", ">"), " _b.k, _a, _b)).v")
	default:
		w.put(list)
	}
}

// distinct returns the first of each value in an array. Spark would keep both 0.0 and -0.0 among floats.
func (w *writer) distinct(list func(), floats bool) func() {
	if floats {
		list = w.later("transform(array(", list, "), _l -> filter(_l, (_x, _i) -> _x != 0 OR _i + 1 = array_position(_l, _x)))[0]")
	}
	return w.later("array_distinct(", list, ")")
}

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// chosen prints a function that picks one row, without gathering the rows, if it can.
func (w *writer) chosen(e *expr.Expr, order []term, required *expr.Expr, rows func()) bool {
	name := e.Name
	switch name {
	case "first", "any_value":
		name = "min_by"
	case "last":
		name = "max_by"
	case "min_by", "max_by":
		order = slices.Concat([]term{{required, required.Type, false, true}}, order)
		for i := 1; i < len(order) && name == "min_by"; i++ { // Of equal keys the last wins.
			order[i].descending, order[i].nullsFirst = !order[i].descending, !order[i].nullsFirst
		}
	default:
		return false
	}
	key, ok := w.ascendingKey(order)
	if ok {
		w.put(name, "(", e.Args[0], ", ", w.unlessNull(required, key), ")", rows)
	}
	return ok
}

// ascendingKey returns a struct that grows along the order. There is none if a descending term cannot be inverted.
func (w *writer) ascendingKey(order []term) (key func(), ok bool) {
	var fields []any
	for _, t := range order {
		if t.descending && !t.t.IsInteger() {
			return nil, false
		}
		if !t.nullsFirst {
			fields = append(fields, w.later(t.value, " IS NULL"))
		}
		fields = append(fields, w.later(pick(t.descending, "~ ", ""), t.value))
	}
	return func() {
		w.put("named_struct(")
		w.each(len(fields), ", ", func(i int) { w.put("'k", i, "', ", fields[i]) })
		w.put(")")
	}, true
}

func (w *writer) unlessNull(required *expr.Expr, value func()) func() {
	if required == nil {
		return value
	}
	return w.later("if(", required, " IS NULL, NULL, ", value, ")")
}

// sortedList prints an array of an item from each row in which required, if set, is not NULL.
func (w *writer) sortedList(item func(), order []term, required *expr.Expr, rows func()) {
	key, ascends := w.ascendingKey(order)
	if !ascends {
		key = func() {
			w.put("named_struct(")
			w.each(len(order), ", ", func(i int) { w.put("'k", i, "', ", order[i].value) })
			w.put(")")
		}
	}
	w.put("array_sort(collect_list(", w.unlessNull(required, w.later("named_struct('k', ", key, ", 'v', ", item, ")")), ")", rows)
	w.put(", (_a, _b) -> CASE")
	if ascends {
		w.put(" WHEN _a.k < _b.k THEN -1 WHEN _a.k > _b.k THEN 1")
		order = nil
	}
	for i, t := range order {
		a, b := w.later("_a.k.k", i), w.later("_b.k.k", i)
		w.put(" WHEN NOT (", a, " <=> ", b, ") THEN if(coalesce(", a, pick(t.descending, " > ", " < "), b, ", ",
			a, pick(t.nullsFirst, " IS NULL", " IS NOT NULL"), "), -1, 1)")
	}
	w.put(" ELSE 0 END).v")
}
