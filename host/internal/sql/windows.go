package sql

import (
	"math"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// window binds OVER, with Spark's default frame where it has none.
func (b *binder) window(w *window) *expr.Over {
	over, ok := &expr.Over{}, true
	for _, n := range w.partitionBy {
		key := b.comparable(n, "partition")
		over.PartitionBy, ok = append(over.PartitionBy, key), ok && key != nil
	}
	for _, n := range w.orderBy {
		key, bound := b.sortKey(n)
		over.OrderBy, ok = append(over.OrderBy, key), ok && bound
	}
	switch {
	case !ok:
		return nil
	case !w.framed:
		ordered := len(w.orderBy) > 0
		over.Range, over.Start.Unbounded, over.End.Unbounded = ordered, true, !ordered
	case !b.frame(w, over):
		return nil
	}
	return over
}

func (b *binder) frame(w *window, over *expr.Over) bool {
	span, before := b.text.SpanOf(w.start, w.end), len(b.errors)
	whole := w.from.unbounded && w.to.unbounded
	over.Range = w.byRange && !whole
	switch {
	case w.from.unbounded && !w.from.preceding:
		b.fail(span, "a frame cannot start at UNBOUNDED FOLLOWING")
	case w.to.unbounded && w.to.preceding:
		b.fail(span, "a frame cannot end at UNBOUNDED PRECEDING")
	case over.Range && len(over.OrderBy) == 0:
		b.fail(span, "a RANGE frame needs ORDER BY")
	case over.Range && len(over.OrderBy) > 1 && (w.from.offset != nil || w.to.offset != nil):
		b.fail(span, "a RANGE frame with an offset needs exactly one ORDER BY key")
	default:
		from, to := b.frameBound(w.from, over, &over.Start), b.frameBound(w.to, over, &over.End)
		switch {
		case from == nil || to == nil:
		case over.Range && from.Type.IsInterval() && !over.OrderBy[0].Expr.Type.IsInterval() && !from.Type.Equal(to.Type):
			b.fail(span, "a frame's offsets must have the same type, not %s and %s", from.Type, to.Type).hint("write both in the same unit")
		case b.constant(b.apply(span, ">", from, to)) == true:
			b.fail(span, "the frame starts after it ends")
		}
	}
	return len(b.errors) == before && b.spend(0)
}

// constant returns the value of a constant, or nil after an error.
func (b *binder) constant(e *expr.Expr) any {
	if e == nil {
		return nil
	}
	value, err := expr.Fold(b.Env.Ctx, e)
	if err != nil {
		b.report(e.Span, err)
		return nil
	}
	return value.Value(0)
}

// frameBound fills in one end of a frame, and returns its offset, if any, negated for PRECEDING.
func (b *binder) frameBound(written frameBound, over *expr.Over, bound *expr.Bound) *expr.Expr {
	if bound.Unbounded = written.unbounded; written.offset == nil {
		return nil
	}
	span, offset := b.span(written.offset), b.bind(written.offset)
	if offset == nil {
		return nil
	}
	if !offset.IsConstant() || b.constant(offset) == nil {
		b.fail(span, "a frame's offset must be a constant that is not NULL")
		return nil
	}
	signed := offset
	if written.preceding {
		signed = b.apply(span, "negative", offset)
	}
	if over.Range {
		if bound.Value = b.rangeBound(over.OrderBy[0], offset, written.preceding); bound.Value != nil {
			bound.Key = b.checked(b.Env.Cast(over.OrderBy[0].Expr, bound.Value.Type))
		}
		return signed
	}
	var rows int64
	if signed != nil && offset.Type.IsInteger() {
		rows, _ = b.constant(b.checked(b.Env.Cast(signed, vec.Int64.Type()))).(int64)
	}
	if !offset.Type.IsInteger() || rows > math.MaxInt32 || rows < math.MinInt32 {
		b.fail(span, "the offset of a ROWS frame must be an int")
		return nil
	}
	bound.Rows = rows
	return signed
}

// rangeBound returns the value of the order key at an offset from the current row's.
func (b *binder) rangeBound(key expr.SortKey, offset *expr.Expr, preceding bool) *expr.Expr {
	span, t := offset.Span, key.Expr.Type
	timestamp := t.Kind == vec.Timestamp || t.Kind == vec.TimestampNTZ
	switch {
	case t.IsNumeric() && offset.Type.IsNumeric():
		offset = b.checked(b.Env.Cast(offset, t))
	case t.Kind == vec.Date && offset.Type.Kind == vec.Int32:
	case t.Kind == vec.Date && offset.Type.Kind == vec.DayTime && offset.Type.To != vec.Day:
		b.fail(span, "a RANGE frame ordered by date needs an offset in whole days, not %s", offset.Type).hint("cast the key to timestamp")
		return nil
	case (t.Kind == vec.Date || timestamp) && (offset.Type.Kind == vec.YearMonth || offset.Type.Kind == vec.DayTime):
	case t.IsInterval() && t.Kind == offset.Type.Kind:
	default:
		b.fail(span, "a RANGE frame ordered by %s cannot take an offset of type %s", t, offset.Type)
		return nil
	}
	if preceding != key.Descending {
		return b.apply(span, "-", key.Expr, offset)
	}
	return b.apply(span, "+", key.Expr, offset)
}

// completeWindow makes e a window function, under Spark's rules for what each may be given.
func (b *binder) completeWindow(n *node, e *expr.Expr) {
	span, over, written := b.span(n), *e.Over, n.clauses.over
	ownFrame := e.Op == expr.Window && e.Name != "nth_value"
	required := expr.Over{Range: e.Name == "cume_dist", Start: expr.Bound{Unbounded: true}}
	switch {
	case n.clauses.distinct:
		b.fail(span, "DISTINCT is not supported in a window function").hint("size(collect_set(x) OVER (...)) counts distinct values")
	case n.clauses.filter != nil:
		b.fail(span, "FILTER is not supported in a window function").hint("put the condition in the argument, with CASE or if")
	case e.Op == expr.Window && len(over.OrderBy) == 0:
		b.fail(span, "%s needs a window with ORDER BY", n.name)
	case ownFrame && written.framed && (e.Name == "lag" || e.Name == "lead" ||
		over.Range != required.Range || !written.from.unbounded || written.to != frameBound{}):
		b.fail(b.text.SpanOf(written.start, written.end), "%s has a frame of its own: leave out ROWS or RANGE", n.name)
	case ownFrame:
		over.Range, over.Start, over.End = required.Range, required.Start, required.End
	}
	e.Op, e.Over = expr.Window, &over
}
