package lambdas

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/weft/weft/builtin/internal/lists"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func bindSort(b *expr.Binding) (*expr.Expr, error) {
	if err := collections(b, vec.Array, 1); err != nil {
		return nil, err
	}
	t := b.Args[0].Type
	if len(b.Args) == 1 {
		return b.TotalCall(t, sortNullsLast), lists.CheckOrder(b, t.Element())
	}
	order, err := lambda(b, 1, 2, t.Element(), t.Element())
	if err != nil {
		return nil, err
	}
	if order.Type.Kind != vec.Int32 {
		return nil, b.Errorf(1, "the lambda must give an int, not %s", order.Type)
	}
	return b.LazyCall(t, false, sortByLambda), nil
}

func sortNullsLast(_ context.Context, args []*vec.Column, _ int) (*vec.Column, error) {
	elements := args[0].Child(0)
	compare, present := vec.Comparator(elements, elements), elements.Valid()
	return lists.Sort(args[0], func(i, j int32) int {
		if present.Has(int(i)) != present.Has(int(j)) {
			i, j = j, i
		}
		return compare(int(i), int(j))
	}), nil
}

// merge joins the sorted runs left to middle and right to end of one row, and writes at out.
type merge struct {
	row                           int32
	left, middle, right, end, out int
}

// sortByLambda is a merge sort in which one evaluation of the lambda advances every merge of every row.
func sortByLambda(frame *expr.Frame, args []*expr.Expr) (*vec.Column, error) {
	array, err := frame.Eval(args[0])
	if err != nil {
		return nil, err
	}
	offsets, elements := array.Offsets(), array.Child(0)
	order := lists.AppendRange(nil, 0, elements.Len())
	for width := 1; ; width *= 2 {
		var merges []merge
		for row := range frame.Rows {
			for at, end := offsets[row], offsets[row+1]; at+width < end; at += 2 * width {
				merges = append(merges, merge{int32(row), at, at + width, at + width, min(at+2*width, end), at})
			}
		}
		if merges == nil {
			return vec.NewList(array.Type, offsets, array.Valid(), elements.Take(order)), nil
		}
		for runs := slices.Clone(order); len(merges) > 0; {
			signs, err := compareHeads(frame, args[1], elements, runs, merges)
			if err != nil {
				return nil, err
			}
			merges = advance(merges, signs, runs, order)
		}
	}
}

// compareHeads compares the next element of each right run with that of the left, in that order as Spark does.
func compareHeads(frame *expr.Frame, order *expr.Expr, elements *vec.Column, runs []int32, merges []merge) ([]int32, error) {
	owners, lefts, rights := make([]int32, len(merges)), make([]int32, len(merges)), make([]int32, len(merges))
	for i, m := range merges {
		owners[i], lefts[i], rights[i] = m.row, runs[m.left], runs[m.right]
	}
	signs, err := frame.Apply(order, owners, elements.View(rights), elements.View(lefts))
	if err = cmp.Or(err, context.Cause(frame.Ctx)); err != nil {
		return nil, err
	}
	for i, valid := 0, signs.Valid(); valid != nil && i < len(merges); i++ {
		if !valid.Has(i) {
			return nil, fmt.Errorf("array_sort: the lambda gives NULL for %s and %s", elements.Text(int(rights[i])), elements.Text(int(lefts[i])))
		}
	}
	return vec.Values[int32](signs), nil
}

// advance moves one element of each merge from runs to order, and returns the merges that need more comparisons.
func advance(merges []merge, signs, runs, order []int32) []merge {
	going := merges[:0]
	for i, m := range merges {
		next := &m.left
		if signs[i] < 0 {
			next = &m.right
		}
		order[m.out] = runs[*next]
		*next++
		m.out++
		if m.left < m.middle && m.right < m.end {
			going = append(going, m)
			continue
		}
		m.out += copy(order[m.out:], runs[m.left:m.middle])
		copy(order[m.out:], runs[m.right:m.end])
	}
	return going
}
