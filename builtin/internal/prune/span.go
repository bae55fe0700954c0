package prune

import (
	"math"
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// span is the values that an expression may take. A nil bound is open.
type span struct {
	t                   vec.Type
	min, max            *vec.Column
	mayBeNull, hasValue bool
	mayHold             func(*vec.Column) bool
}

func (j judge) span(e *expr.Expr) span {
	switch {
	case e.Op == expr.Column:
		return spanOf(e.Type, j.stats(e.Index), j.rows)
	case e.Op == expr.Literal:
		return spanOf(e.Type, Exactly(e.Value, 1), 1)
	case e.Op == expr.Call && e.Name == "cast" && widens(e.Args[0].Type, e.Type):
		inner := j.span(e.Args[0])
		outer := span{e.Type, j.cast(e, inner.min), j.cast(e, inner.max), inner.mayBeNull, inner.hasValue, nil}
		if inner.mayHold != nil && e.Type.IsInteger() {
			outer.mayHold = func(value *vec.Column) bool {
				narrow := vec.Of(inner.t, int(integer(value)))
				return integer(narrow) == integer(value) && inner.mayHold(narrow)
			}
		}
		return outer
	}
	return spanOf(e.Type, Stats{}, j.rows)
}

func spanOf(t vec.Type, stats Stats, rows int64) span {
	usable := func(bound *vec.Column) *vec.Column {
		if bound == nil || t.IsNested() || !bound.Type.Equal(t) || bound.IsNull(0) || isNaN(bound) {
			return nil
		}
		return bound
	}
	s := span{t: t, min: usable(stats.Min), max: usable(stats.Max), mayHold: stats.MayHold}
	s.mayBeNull = !stats.NullsKnown || stats.Nulls != 0
	s.hasValue = !stats.NullsKnown || rows < 0 || stats.Nulls != rows
	if s.min != nil && s.max != nil && compare(s.min, s.max) > 0 {
		s.min, s.max = nil, nil
	}
	if t.IsFloat() && !stats.NoNaN {
		s.max = nil
	}
	return s
}

// widens reports whether a cast keeps the order of values, and never fails or gives NULL.
func widens(from, to vec.Type) bool {
	switch {
	case to.IsInteger():
		return from.IsInteger() && from.Kind <= to.Kind
	case to.IsFloat():
		return from.IsNumeric() && (from.Kind != vec.Float64 || to.Kind == vec.Float64)
	case to.Kind == vec.Decimal && from.IsInteger():
		digits := [...]int{3, 5, 10, 19}[from.Kind-vec.Int8]
		return to.Precision-to.Scale >= digits
	case to.Kind == vec.Decimal:
		return from.Kind == vec.Decimal && to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale
	}
	return from.Kind == vec.Date && (to.Kind == vec.Timestamp || to.Kind == vec.TimestampNTZ)
}

// cast converts a bound with the cast's own kernel, so that it rounds as the rows will.
func (j judge) cast(cast *expr.Expr, bound *vec.Column) *vec.Column {
	if bound == nil {
		return nil
	}
	converted, err := expr.Fold(j.ctx, cast.Rewrite(func(*expr.Expr) *expr.Expr { return expr.LitOf(bound) }))
	if err != nil || converted.IsNull(0) {
		return nil
	}
	return converted
}

func (s span) isNull() outcome { return outcome{s.mayBeNull, s.hasValue} }

// test judges a comparison of the span, on the left, with an expression.
func (s span) test(name string, right *expr.Expr) outcome {
	if right.Op != expr.Literal {
		return unknown()
	}
	value := right.Value
	switch {
	case value.IsNull(0) && name == "<=>":
		return s.isNull()
	case value.IsNull(0):
		return outcome{}
	case !value.Type.Equal(s.t) || s.t.IsNested():
		return unknown()
	}
	switch name {
	case "=":
		return s.equals(value)
	case "!=":
		return s.equals(value).not()
	case "<=>":
		equal := s.equals(value)
		return outcome{equal.canBeTrue, equal.canBeFalse || s.mayBeNull}
	case "<":
		return s.unlessNull(s.below(value), s.reachesUpTo(value))
	case ">=":
		return s.unlessNull(s.reachesUpTo(value), s.below(value))
	case ">":
		return s.unlessNull(s.above(value), s.reachesDownTo(value))
	case "<=":
		return s.unlessNull(s.reachesDownTo(value), s.above(value))
	}
	return s.startsWith(value)
}

func (s span) unlessNull(canBeTrue, canBeFalse bool) outcome {
	return outcome{s.hasValue && canBeTrue, s.hasValue && canBeFalse}
}

func (s span) below(v *vec.Column) bool         { return s.min == nil || compare(s.min, v) < 0 }
func (s span) above(v *vec.Column) bool         { return s.max == nil || compare(s.max, v) > 0 }
func (s span) reachesDownTo(v *vec.Column) bool { return s.min == nil || compare(s.min, v) <= 0 }
func (s span) reachesUpTo(v *vec.Column) bool   { return s.max == nil || compare(s.max, v) >= 0 }

func (s span) equals(value *vec.Column) outcome {
	within := s.hasValue && s.reachesDownTo(value) && s.reachesUpTo(value)
	return s.unlessNull(within && (s.mayHold == nil || s.mayHold(value)), s.below(value) || s.above(value))
}

func (s span) startsWith(value *vec.Column) outcome {
	starts := func(bound *vec.Column) bool {
		return bound != nil && strings.HasPrefix(bound.Strings().At(0), value.Strings().At(0))
	}
	return s.unlessNull(s.reachesUpTo(value) && (s.below(value) || starts(s.min)), !starts(s.min) || !starts(s.max))
}

func compare(a, b *vec.Column) int { return vec.Comparator(a, b)(0, 0) }

func isNaN(c *vec.Column) bool {
	switch c.Type.Kind {
	case vec.Float32:
		return math.IsNaN(float64(vec.Values[float32](c)[0]))
	case vec.Float64:
		return math.IsNaN(vec.Values[float64](c)[0])
	}
	return false
}

func integer(c *vec.Column) int64 {
	switch c.Type.Kind {
	case vec.Int8:
		return int64(vec.Values[int8](c)[0])
	case vec.Int16:
		return int64(vec.Values[int16](c)[0])
	case vec.Int32:
		return int64(vec.Values[int32](c)[0])
	}
	return vec.Values[int64](c)[0]
}
