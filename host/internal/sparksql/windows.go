package sparksql

import (
	"slices"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
)

// countsRows reports whether a window function tells rows apart that are equal in the window's order.
func countsRows(e *expr.Expr) bool {
	switch e.Name {
	case "rank", "dense_rank", "percent_rank", "cume_dist":
		return false
	}
	return !e.Over.Range && (isOrdered(e) || !e.Over.Start.Unbounded || !e.Over.End.Unbounded)
}

func (w *writer) window(e *expr.Expr) {
	var keys []term
	for _, key := range e.Over.OrderBy {
		keys = append(keys, term{key.Expr, key.Expr.Type, key.Descending, key.NullsFirst})
	}
	full, frame := slices.Concat(keys, w.inputOrder()), func() { w.frame(e.Over) }
	if e.Aggregator == nil && e.Name != "nth_value" {
		frame = w.later() // The function has its own.
	}
	own := w.over(e.Over, keys, frame)
	switch {
	case e.Name == "collect_set" && countsRows(e):
		w.put(w.distinct(w.later("collect_list(", e.Args, ")", w.over(e.Over, full, frame)), e.Args[0].Type.IsFloat()))
	case countsRows(e):
		w.plain(e, w.over(e.Over, full, frame))
	case !isOrdered(e) || (len(w.order) == 0 && e.Name != "collect_set"):
		w.plain(e, own)
	case e.Name == "nth_value" && e.Over.Start.Unbounded:
		// The frame says only whether the row is within it.
		counted := w.later("1")
		if e.IgnoreNulls {
			counted = w.later(e.Args[0])
		}
		whole := w.over(e.Over, full, w.later(" ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"))
		w.put("if(count(", counted, ")", own, " >= ", e.Args[1], ", ", func() { w.plain(e, whole) }, ", NULL)")
	default:
		// A RANGE frame cannot take more keys without changing its rows.
		w.ordered(e, full, own)
	}
}

func (w *writer) over(over *expr.Over, keys []term, frame func()) func() {
	return func() {
		w.put(" OVER (")
		if len(over.PartitionBy) > 0 {
			w.put("PARTITION BY ", over.PartitionBy, pick(len(keys) > 0, " ", ""))
		}
		w.put(pick(len(keys) > 0, "ORDER BY ", ""))
		w.each(len(keys), ", ", func(i int) { w.put(keys[i].value, direction(keys[i].descending, keys[i].nullsFirst)) })
		w.put(frame, ")")
	}
}

func (w *writer) frame(over *expr.Over) {
	w.put(pick(over.Range, " RANGE", " ROWS"), " BETWEEN ")
	w.bound(over, over.Start, "PRECEDING")
	w.put(" AND ")
	w.bound(over, over.End, "FOLLOWING")
}

func (w *writer) bound(over *expr.Over, bound expr.Bound, side string) {
	switch {
	case bound.Unbounded:
		w.put("UNBOUNDED ", side)
	case bound.Value != nil:
		offset := offsetOf(bound)
		if offset == nil {
			w.fail(diag.Errorf(bound.Value.Span, "Spark cannot compute this RANGE frame"))
			return
		}
		w.put(folded(offset), pick((bound.Value.Name == "-") != over.OrderBy[0].Descending, " PRECEDING", " FOLLOWING"))
	case bound.Rows == 0:
		w.put("CURRENT ROW")
	default:
		w.put(max(bound.Rows, -bound.Rows), pick(bound.Rows < 0, " PRECEDING", " FOLLOWING"))
	}
}

// offsetOf returns what a bound of a RANGE frame adds to the key or takes from it.
func offsetOf(bound expr.Bound) *expr.Expr {
	if e := bound.Value; e != nil && e.Op == expr.Call && (e.Name == "+" || e.Name == "-") && e.Args[1].IsConstant() {
		return e.Args[1]
	}
	return nil
}
