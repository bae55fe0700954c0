package conditionals

import (
	"context"
	"slices"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// isPlain reports whether e is a number, date or time that costs nothing to evaluate on all rows.
func isPlain(e *expr.Expr) bool {
	return e.Op <= expr.Literal && e.Type.Kind > vec.Bool && !e.Type.IsBytes() && !e.Type.IsNested()
}

func evalAll(frame *expr.Frame, args []*expr.Expr) (values []*vec.Column, err error) {
	values = make([]*vec.Column, len(args))
	for i := 0; i < len(args) && err == nil; i++ {
		values[i], err = frame.Eval(args[i])
	}
	return values, err
}

func evalPlainIf(frame *expr.Frame, args []*expr.Expr) (*vec.Column, error) {
	values, err := evalAll(frame, args)
	if err != nil {
		return nil, err
	}
	return blend(values[0].Trues(), values[1], values[2]), nil
}

func bindCoalesce(b *expr.Binding) (*expr.Expr, error) {
	t, err := coerce.Unify(b)
	general := firstUsable(nullRows)
	// As a kernel it is computed once for a dictionary.
	pair := &expr.Expr{Kernel: func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		if args[0].NullCount() == 0 {
			return args[0], nil
		}
		return blend(args[0].Valid().Not(rows), args[1], args[0]), nil
	}}
	return b.LazyCall(t, true, func(frame *expr.Frame, args []*expr.Expr) (*vec.Column, error) {
		if len(args) != 2 || (args[1].Op != expr.Literal && !isPlain(args[1])) {
			return general(frame, args)
		}
		values, err := evalAll(frame, args)
		if err != nil {
			return nil, err
		}
		return frame.Compute(pair, values...)
	}), err
}

// blend returns a in the chosen rows, and b in the others.
func blend(chosen vec.Bitmap, a, b *vec.Column) *vec.Column {
	switch t := b.Type; {
	case t.Kind == vec.Float64:
		return blendValues[float64](chosen, a, b)
	case t.Width() == 8:
		return blendValues[int64](chosen, a, b)
	case t.Width() == 4 && t.Kind != vec.Float32:
		return blendValues[int32](chosen, a, b)
	}
	a, mask := kernel.Unspread(a)
	picks := vec.Bitmap(nil).Rows(b.Len())
	for _, row := range chosen.Rows(b.Len()) {
		picks[row] = int32(b.Len() + int(row)&mask)
	}
	return vec.Concat(b.Type, b, a).View(picks)
}

func blendValues[T vec.Fixed](chosen vec.Bitmap, a, b *vec.Column) *vec.Column {
	rows := b.Len()
	source, mask := kernel.Unspread(a)
	out, values := slices.Clone(vec.Values[T](b)), vec.Values[T](source)
	for _, row := range chosen.Rows(rows) {
		out[row] = values[int(row)&mask]
	}
	valid := chosen.And(a.Valid()).Or(chosen.Not(rows).And(b.Valid()))
	if valid.Count(rows) == rows {
		valid = nil
	}
	return vec.New(b.Type, out, valid)
}

// extremeIntegers is greatest (1) or least (-1) for columns that hold T and no NULL.
func extremeIntegers[T int32 | int64](direction int, args []*vec.Column) *vec.Column {
	best := args[0]
	for _, next := range args[1:] {
		out := vec.Unset[T](best.Len())
		kernel.Run(out, best, next, func(out, a, b []T) bool {
			a, b = a[:len(out)], b[:len(out)]
			for i := range out {
				if out[i] = min(a[i], b[i]); direction > 0 {
					out[i] = max(a[i], b[i])
				}
			}
			return true
		})
		best = vec.New(best.Type, out, nil)
	}
	return best
}
