package arrays

import (
	"cmp"
	"context"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/lists"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func setFunctions() []expr.Function {
	return []expr.Function{
		family.Declare("array_distinct(array)", 1, 1, "The first of each distinct element.", func(b *expr.Binding) (*expr.Expr, error) {
			err := ordered(b)
			return b.TotalCall(b.Args[0].Type, union), err
		}),
		family.Declare("array_union(a, b)", 2, 2, "The distinct elements of a, then those only in b.", bindPair(union)),
		family.Declare("array_intersect(a, b)", 2, 2, "The distinct elements of a that are in b.", bindPair(sift(true))),
		family.Declare("array_except(a, b)", 2, 2, "The distinct elements of a that are not in b.", bindPair(sift(false))),
		family.Declare("arrays_overlap(a, b)", 2, 2, "Whether an element other than NULL is in both. NULL if none is, "+
			"neither array is empty, and either has a NULL.", func(b *expr.Binding) (*expr.Expr, error) {
			return b.TotalCall(vec.Bool.Type(), overlap), unifyPair(b)
		}),
	}
}

func unifyPair(b *expr.Binding) error {
	for i, arg := range b.Args {
		if arg.Type.Kind != vec.Array {
			return coerce.Mismatch(b, i, "array")
		}
	}
	t, ok := lists.Tightest(b.Args[0].Type, b.Args[1].Type)
	if !ok {
		return coerce.Mismatch(b, 1, b.Args[0].Type.String())
	}
	return cmp.Or(coerce.Cast(b, 0, t), coerce.Cast(b, 1, t), ordered(b))
}

func bindPair(compute expr.Kernel) lists.Binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		err := unifyPair(b)
		return b.TotalCall(b.Args[0].Type, compute), err
	}
}

func union(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
	pool := lists.NewPool(args)
	seen := lists.NewSignedSet(pool.Elements)
	return lists.Gather(args[0].Type, rows, pool.Valid, func(picks []int32, row int) ([]int32, error) {
		seen.Reset(pool.Size(row))
		for i := range args {
			for at, to := pool.Span(i, row); at < to; at++ {
				if seen.Add(at) {
					picks = append(picks, int32(at))
				}
			}
		}
		return picks, nil
	}, pool.Elements)
}

// sift keeps the distinct elements of the first array that are, or are not, in the second.
func sift(inSecond bool) expr.Kernel {
	return func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		pool := lists.NewPool(args)
		seen, second := lists.NewSignedSet(pool.Elements), lists.NewSignedSet(pool.Elements)
		return lists.Gather(args[0].Type, rows, pool.Valid, func(picks []int32, row int) ([]int32, error) {
			second.Fill(pool.Span(1, row))
			from, to := pool.Span(0, row)
			seen.Reset(to - from)
			for at := from; at < to; at++ {
				if (second.Find(at) >= 0) == inSecond && seen.Add(at) {
					picks = append(picks, int32(at))
				}
			}
			return picks, nil
		}, pool.Elements)
	}
}

func overlap(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
	pool, found := lists.NewPool(args), make([]bool, rows)
	second, present, valid := lists.NewSignedSet(pool.Elements), pool.Elements.Valid(), pool.Valid.Copy(rows)
	complete := lists.Complete(args[0]).And(lists.Complete(args[1]))
	for row := range rows {
		from, to := pool.Span(0, row)
		if from == to || pool.Size(row) == to-from {
			continue
		}
		second.Fill(pool.Span(1, row))
		for at := from; at < to && !found[row]; at++ {
			found[row] = present.Has(at) && second.Find(at) >= 0
		}
		if !found[row] && !complete.Has(row) {
			valid.Clear(row)
		}
	}
	return vec.New(vec.Bool.Type(), found, valid), nil
}
