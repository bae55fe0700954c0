// Package arrays holds the functions of arrays, and those that take an array or a map alike.
package arrays

import (
	"cmp"
	"context"
	"slices"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/lists"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

const family lists.Family = "Arrays"

// Functions returns the family.
func Functions() []expr.Function {
	all := slices.Concat(accessFunctions(), searchFunctions(), setFunctions(), editFunctions(), []expr.Function{
		sequenceFunction(),
		family.Declare("shuffle(array)", 1, 1, "The elements in a random order.", bindShuffle),
		family.Declare("array(value, ...)", 0, expr.Variadic, "An array of the values, in their common type.", bindArray),
		family.Declare("size(array); size(map)", 1, 1, "The number of elements. For NULL it is NULL, or -1 in legacy mode.", bindSize, "cardinality"),
		family.Declare("array_size(array)", 1, 1, "The number of elements, or NULL for NULL.", func(b *expr.Binding) (*expr.Expr, error) {
			return b.TotalCall(vec.Int32.Type(), size(true)), coerce.Arg(b, 0, vec.Array)
		}),
		family.Declare("sort_array(array[, ascending])", 1, 2, "The array in order, with NULLs first if ascending and last if not.", bindSortArray),
	})
	return lists.StopAtNull(all, "[]", "get", "element_at", "try_element_at", "array_contains", "array_position", "array_remove",
		"array_union", "array_except", "array_intersect", "arrays_overlap", "array_join", "slice", "sequence")
}

func bindArray(b *expr.Binding) (*expr.Expr, error) {
	element, err := coerce.Unify(b)
	t := vec.ArrayOf(element)
	return b.TotalCall(t, func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		offsets, elements := lists.Interleave(element, args, rows)
		return vec.NewList(t, offsets, nil, elements), nil
	}), err
}

func bindSize(b *expr.Binding) (*expr.Expr, error) {
	return b.TotalCall(vec.Int32.Type(), size(b.Env.ANSI)), coerce.Arg(b, 0, vec.Array, vec.Map)
}

func size(keepsNull bool) expr.Kernel {
	return func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		list, sizes := lists.Read(args[0]), make([]int32, rows)
		for row := range sizes {
			sizes[row] = -1
			if from, to, ok := list.Span(row); ok {
				sizes[row] = int32(to - from)
			}
		}
		if keepsNull {
			return vec.New(vec.Int32.Type(), sizes, list.Valid(rows)), nil
		}
		return vec.New(vec.Int32.Type(), sizes, nil), nil
	}
}

// ordered checks that the first argument is an array whose elements can be compared.
func ordered(b *expr.Binding) error {
	if err := coerce.Arg(b, 0, vec.Array); err != nil {
		return err
	}
	return lists.CheckOrder(b, b.Args[0].Type.Element())
}

// exactly casts argument i to the first of the kinds if it is NULL or has one of them, and refuses any other.
func exactly(b *expr.Binding, i int, kinds ...vec.Kind) error {
	if kind := b.Args[i].Type.Kind; kind != vec.Void && !slices.Contains(kinds, kind) {
		return coerce.Mismatch(b, i, kinds[0].String())
	}
	return coerce.Cast(b, i, kinds[0].Type())
}

func bindSortArray(b *expr.Binding) (*expr.Expr, error) {
	if len(b.Args) == 1 {
		b.Args = append(b.Args, expr.Lit(vec.Bool.Type(), true))
	}
	if err := cmp.Or(ordered(b), exactly(b, 1, vec.Bool)); err != nil {
		return nil, err
	}
	_, err := b.Constant(1)
	return b.TotalCall(b.Args[0].Type, func(_ context.Context, args []*vec.Column, _ int) (*vec.Column, error) {
		array := args[0].Masked(args[1].Valid())
		compare := vec.Comparator(array.Child(0), array.Child(0))
		if args[1].Value(0) == false {
			return lists.Sort(array, func(i, j int32) int { return compare(int(j), int(i)) }), nil
		}
		return lists.Sort(array, func(i, j int32) int { return compare(int(i), int(j)) }), nil
	}), err
}
