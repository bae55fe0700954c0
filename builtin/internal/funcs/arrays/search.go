package arrays

import (
	"context"

	"github.com/weft/weft/builtin/internal/lists"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func searchFunctions() []expr.Function {
	return []expr.Function{
		family.Declare("array_contains(array, value)", 2, 2, "Whether an element equals the value. NULL if none does and one is NULL.",
			lists.BindContains(vec.Array)),
		family.Declare("array_position(array, value)", 2, 2, "The position from 1 of the first element that equals the value, or 0.",
			func(b *expr.Binding) (*expr.Expr, error) {
				return b.TotalCall(vec.Int64.Type(), firstPosition), lists.Sought(b, vec.Array, lists.Tightest)
			}),
		family.Declare("array_remove(array, value)", 2, 2, "The array without the elements that equal the value.",
			func(b *expr.Binding) (*expr.Expr, error) {
				err := lists.Sought(b, vec.Array, lists.Tightest)
				return b.TotalCall(b.Args[0].Type, remove), err
			}),
		family.Declare("array_min(array)", 1, 1, "The least element, skipping NULLs.", bindExtreme(-1)),
		family.Declare("array_max(array)", 1, 1, "The greatest element, skipping NULLs. NaN is greater than any number.", bindExtreme(1)),
	}
}

func firstPosition(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
	list, positions := lists.Read(args[0]), make([]int64, rows)
	for row, at := range lists.Find(list, args[1]) {
		if from, _, _ := list.Span(row); at >= 0 {
			positions[row] = int64(int(at) - from + 1)
		}
	}
	return vec.New(vec.Int64.Type(), positions, list.Valid(rows).And(args[1].Valid())), nil
}

func remove(_ context.Context, args []*vec.Column, _ int) (*vec.Column, error) {
	array := args[0].Masked(args[1].Valid())
	compare := vec.Comparator(array.Child(0), args[1])
	return lists.Keep(array, func(at, row int) bool { return compare(at, row) != 0 })
}

func bindExtreme(sign int) lists.Binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		if err := ordered(b); err != nil {
			return nil, err
		}
		return b.TotalCall(b.Args[0].Type.Element(), func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
			list, picks := lists.Read(args[0]), make([]int32, rows)
			elements := list.Base.Child(0)
			compare, present := vec.Comparator(elements, elements), elements.Valid()
			for row := range picks {
				best := -1
				for at, to, _ := list.Span(row); at < to; at++ {
					if present.Has(at) && (best < 0 || sign*compare(at, best) > 0) {
						best = at
					}
				}
				picks[row] = int32(best)
			}
			return elements.Take(picks), nil
		}), nil
	}
}
