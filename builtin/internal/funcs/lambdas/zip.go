package lambdas

import (
	"cmp"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/lists"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// pair evaluates the first two arguments.
func pair(frame *expr.Frame, args []*expr.Expr) ([]*vec.Column, error) {
	first, err := frame.Eval(args[0])
	if err != nil {
		return nil, err
	}
	second, err := frame.Eval(args[1])
	return []*vec.Column{first, second}, err
}

func bindZipWith(b *expr.Binding) (*expr.Expr, error) {
	if err := collections(b, vec.Array, 2); err != nil {
		return nil, err
	}
	f, err := lambda(b, 2, 2, b.Args[0].Type.Element(), b.Args[1].Type.Element())
	if err != nil {
		return nil, err
	}
	t := vec.ArrayOf(f.Type)
	return b.LazyCall(t, true, func(frame *expr.Frame, args []*expr.Expr) (*vec.Column, error) {
		arrays, err := pair(frame, args)
		if err != nil {
			return nil, err
		}
		valid := kernel.Valid(arrays...)
		offsets, elements := lists.Align(arrays, frame.Rows, valid)
		owners := vec.NewList(arrays[0].Type, offsets, valid, elements[0]).Owners()
		results, err := frame.Apply(args[2], owners, elements...)
		if err != nil {
			return nil, err
		}
		return vec.NewList(t, offsets, valid, results.Flat()), nil
	}), nil
}

func bindMapZipWith(b *expr.Binding) (*expr.Expr, error) {
	if err := collections(b, vec.Map, 2); err != nil {
		return nil, err
	}
	left, right := b.Args[0].Type, b.Args[1].Type
	common, ok := coerce.Common(b.Env.ANSI, vec.MapOf(left.Key(), vec.Type{}), vec.MapOf(right.Key(), vec.Type{}))
	if !ok {
		return nil, b.Errorf(-1, "the keys %s and %s have no common type", left.Key(), right.Key())
	}
	key := common.Key()
	err := cmp.Or(lists.CheckOrder(b, key), coerce.Cast(b, 0, vec.MapOf(key, left.Element())), coerce.Cast(b, 1, vec.MapOf(key, right.Element())))
	if err != nil {
		return nil, err
	}
	f, err := lambda(b, 2, 3, key, left.Element(), right.Element())
	if err != nil {
		return nil, err
	}
	return b.LazyCall(vec.MapOf(key, f.Type), true, zipMaps), nil
}

func zipMaps(frame *expr.Frame, args []*expr.Expr) (*vec.Column, error) {
	maps, err := pair(frame, args)
	if err != nil {
		return nil, err
	}
	pool := lists.NewPool(maps)
	sets := [2]*lists.Set{lists.NewSet(pool.Elements), lists.NewSet(pool.Elements)}
	var owners, lefts, rights []int32
	offsets, picks, _ := lists.Pick(frame.Rows, pool.Valid, func(picks []int32, row int) ([]int32, error) {
		sets[0].Fill(pool.Span(0, row))
		sets[1].Fill(pool.Span(1, row))
		for side := range sets {
			for at, to := pool.Span(side, row); at < to; at++ {
				if left, right := sets[0].Find(at), sets[1].Find(at); left == at || left < 0 && right == at {
					picks, owners = append(picks, int32(at)), append(owners, int32(row))
					lefts, rights = append(lefts, int32(left)), append(rights, int32(right))
				}
			}
		}
		return picks, nil
	})
	keys := pool.Elements.Take(picks)
	values, err := frame.Apply(args[2], owners, keys, pool.Values(0, lefts), pool.Values(1, rights))
	if err != nil {
		return nil, err
	}
	return vec.NewList(vec.MapOf(keys.Type, args[2].Type), offsets, pool.Valid, keys, values.Flat()), nil
}
