package lambdas

import (
	"cmp"
	"context"
	"slices"

	"github.com/weft/weft/builtin/internal/lists"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// bindQuantifier binds exists or forall, whose answer is decided by the first element that gives decisive.
func bindQuantifier(decisive bool) lists.Binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		if err := collections(b, vec.Array, 1); err != nil {
			return nil, err
		}
		if _, err := lambda(b, 1, 1, b.Args[0].Type.Element()); err != nil {
			return nil, err
		}
		return b.LazyCall(vec.Bool.Type(), true, func(frame *expr.Frame, args []*expr.Expr) (*vec.Column, error) {
			array, err := frame.Eval(args[0])
			if err != nil {
				return nil, err
			}
			v := verdict{decisive, slices.Repeat([]bool{!decisive}, frame.Rows), array.Valid().Copy(frame.Rows)}
			if v.test(frame, args[1], array.Owners(), array.Child(0)) != nil {
				// The error may come from an element after the deciding one, which Spark never looks at.
				err = v.testInOrder(frame, args[1], array)
			}
			return vec.New(vec.Bool.Type(), v.answers, v.known), err
		}), condition(b)
	}
}

// verdict is a quantifier's answer for each row, from the elements tested so far.
type verdict struct {
	decisive bool
	answers  []bool
	known    vec.Bitmap
}

func (v verdict) test(frame *expr.Frame, condition *expr.Expr, owners []int32, elements *vec.Column) error {
	results, err := frame.Apply(condition, owners, elements)
	if err != nil {
		return err
	}
	valid := results.Valid()
	for at, truth := range vec.Values[bool](results) {
		switch row := int(owners[at]); {
		case v.answers[row] == v.decisive:
		case !valid.Has(at):
			v.known.Clear(row)
		case truth == v.decisive:
			v.answers[row] = truth
			v.known.Set(row)
		}
	}
	return nil
}

func (v verdict) testInOrder(frame *expr.Frame, condition *expr.Expr, array *vec.Column) error {
	offsets, rows := array.Offsets(), lists.AppendRange(nil, 0, frame.Rows)
	for index := 0; ; index++ {
		rows = slices.DeleteFunc(slices.Clone(rows), func(row int32) bool {
			return v.answers[row] == v.decisive || offsets[row]+index >= offsets[row+1]
		})
		if len(rows) == 0 {
			return nil
		}
		if err := cmp.Or(context.Cause(frame.Ctx), v.test(frame, condition, rows, elementsAt(array, rows, index))); err != nil {
			return err
		}
	}
}

// elementsAt returns the element at an index of each of the rows.
func elementsAt(array *vec.Column, rows []int32, index int) *vec.Column {
	offsets, picks := array.Offsets(), make([]int32, len(rows))
	for i, row := range rows {
		picks[i] = int32(offsets[row] + index)
	}
	return array.Child(0).Take(picks)
}

func bindAggregate(b *expr.Binding) (*expr.Expr, error) {
	if err := collections(b, vec.Array, 1); err != nil {
		return nil, err
	}
	if b.Args[1].Op == expr.Lambda {
		return nil, b.Errorf(1, "argument 2 must be the first state, not a lambda")
	}
	t := b.Args[1].Type
	merge, err := lambda(b, 2, 2, t, b.Args[0].Type.Element())
	if err != nil {
		return nil, err
	}
	if !sameShape(merge.Type, t) {
		return nil, b.Errorf(2, "the lambda gives %s, but the state starts as %s: cast one to the other", merge.Type, t)
	}
	if len(b.Args) == 4 {
		finish, err := lambda(b, 3, 1, t)
		if err != nil {
			return nil, err
		}
		t = finish.Type
	}
	return b.LazyCall(t, true, aggregate), nil
}

// sameShape reports whether two types differ at most in the names of fields.
func sameShape(a, b vec.Type) bool {
	if !a.IsNested() {
		return a.Equal(b)
	}
	return a.Kind == b.Kind && slices.EqualFunc(a.Fields, b.Fields, func(a, b vec.Field) bool { return sameShape(a.Type, b.Type) })
}

// aggregate merges the first element of every row, then the second, and so on. The rows are taken longest first, so
// that those still going are always a prefix.
func aggregate(frame *expr.Frame, args []*expr.Expr) (*vec.Column, error) {
	array, err := frame.Eval(args[0])
	if err != nil {
		return nil, err
	}
	offsets, valid := array.Offsets(), array.Valid()
	size := func(row int32) int { return offsets[row+1] - offsets[row] }
	rows := slices.DeleteFunc(lists.AppendRange(nil, 0, frame.Rows), func(row int32) bool { return !valid.Has(int(row)) })
	slices.SortFunc(rows, func(a, b int32) int { return cmp.Or(size(b)-size(a), int(a-b)) })
	state, err := frame.Narrow(rows).Eval(args[1])
	if err != nil {
		return nil, err
	}
	done, owners := vec.NewBuilder(args[1].Type), make([]int32, 0, len(rows))
	for index := 0; len(rows) > 0; index++ {
		going := len(rows)
		for going > 0 && size(rows[going-1]) == index {
			going--
		}
		done.AppendRange(state.Flat(), going, len(rows))
		owners, rows = append(owners, rows[going:]...), rows[:going]
		state, err = frame.Apply(args[2], rows, state.Slice(0, going), elementsAt(array, rows, index))
		if err = cmp.Or(err, context.Cause(frame.Ctx)); err != nil {
			return nil, err
		}
		if state.Type.IsNested() {
			state = state.Flat().Retype(args[1].Type)
		}
	}
	if state = done.Finish(); len(args) == 4 {
		if state, err = frame.Apply(args[3], owners, state); err != nil {
			return nil, err
		}
	}
	picks := slices.Repeat([]int32{-1}, frame.Rows)
	for i, row := range owners {
		picks[row] = int32(i)
	}
	return state.Take(picks), nil
}
