package operators

import (
	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// narrowConstants gives every other argument the type of the subject, instead of casting all to the common type, if
// they are constants and every comparison keeps its result. A bare column is then compared, which is faster and lets
// a file's statistics rule rows out.
func narrowConstants(b *expr.Binding, subject int, common vec.Type) bool {
	t := b.Args[subject].Type
	if b.Args[subject].IsConstant() || !keepsOrder(b.Env, t, common) {
		return false
	}
	narrowed := make([]*expr.Expr, len(b.Args))
	for i, arg := range b.Args {
		if i == subject {
			narrowed[i] = arg
		} else if narrowed[i] = narrowConstant(b.Env, arg, common, t); narrowed[i] == nil {
			return false
		}
	}
	b.Args = narrowed
	return true
}

// keepsOrder reports whether a cast keeps different values apart, and in order.
func keepsOrder(env *expr.Env, from, to vec.Type) bool {
	exact := from.IsInteger() || from.Kind == vec.Decimal
	switch digits := decimal.TypeFor(from); {
	case from.Equal(to):
		return true
	case from.Kind == vec.Date:
		return to.Kind == vec.TimestampNTZ || (to.Kind == vec.Timestamp && textual.NewZone(env.Zone).IsFixed())
	case to.IsInteger():
		return from.IsInteger()
	case to.Kind == vec.Decimal:
		return exact && to.Scale >= digits.Scale && to.Precision-to.Scale >= digits.Precision-digits.Scale
	case to.Kind == vec.Float64:
		return from.Kind == vec.Float32 || (exact && digits.Precision <= 15)
	}
	return false
}

// narrowConstant returns the literal of type narrow that equals e in the common type, or nil if there is none.
func narrowConstant(env *expr.Env, e *expr.Expr, common, narrow vec.Type) *expr.Expr {
	fold := func(e *expr.Expr, t vec.Type) *expr.Expr {
		if e == nil || !e.IsConstant() {
			return nil
		}
		cast, err := env.Cast(e, t)
		if err != nil {
			return nil
		}
		value, err := expr.Fold(env.Ctx, cast)
		if err != nil {
			return nil
		}
		return expr.LitOf(value)
	}
	wanted := fold(e, common)
	candidate := fold(wanted, narrow)
	if back := fold(candidate, common); back == nil || vec.Comparator(back.Value, wanted.Value)(0, 0) != 0 {
		return nil
	}
	candidate.Span = e.Span
	return candidate
}
