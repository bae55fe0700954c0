package operators

import (
	"context"
	"slices"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// longestScanned is the most constants that are searched in turn, which is then faster than hashing.
const longestScanned = 8

func bindIn(b *expr.Binding) (*expr.Expr, error) {
	types := make([]vec.Type, len(b.Args))
	for i, arg := range b.Args {
		types[i] = namedLike(arg.Type, b.Args[0].Type)
	}
	common, ok := coerce.Common(b.Env.ANSI, types...)
	if !ok || !coerce.IsOrderable(common) {
		return nil, b.Errorf(-1, "cannot compare %s with each value of the list", types[0])
	}
	if !narrowConstants(b, 0, common) {
		for i := range b.Args {
			if err := coerce.Cast(b, i, common); err != nil {
				return nil, err
			}
		}
	}
	list := constantList(b)
	if list == nil {
		return b.TotalCall(vec.Bool.Type(), inColumns), nil
	}
	// The call is lazy only so that a long list is not evaluated again for each batch.
	search := &expr.Expr{Kernel: inConstants(list)}
	return b.LazyCall(vec.Bool.Type(), true, func(frame *expr.Frame, args []*expr.Expr) (*vec.Column, error) {
		subject, err := frame.Eval(args[0])
		if err != nil {
			return nil, err
		}
		return frame.Compute(search, subject)
	}), nil
}

// constantList returns the list's values, or nil unless all are constants that can be computed.
func constantList(b *expr.Binding) *vec.Column {
	list := vec.NewBuilder(b.Args[0].Type)
	for _, arg := range b.Args[1:] {
		value, err := expr.Fold(b.Env.Ctx, arg)
		if err != nil {
			return nil
		}
		list.AppendRow(value, 0)
	}
	return list.Finish()
}

// membership returns the result of IN, which is NULL where a value was not found and known does not mark the row.
func membership(subject *vec.Column, found []bool, known vec.Bitmap) *vec.Column {
	if known != nil {
		known = known.Copy(len(found))
		for row, is := range found {
			if is {
				known.Set(row)
			}
		}
	}
	return vec.New(vec.Bool.Type(), found, subject.Valid().And(known))
}

func inColumns(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
	found := make([]bool, rows)
	for _, candidate := range args[1:] {
		equal, valid := comparison{}.values(args[0], candidate), kernel.Valid(candidate)
		for row, is := range equal {
			found[row] = found[row] || (is && valid.Has(row))
		}
	}
	return membership(args[0], found, kernel.Valid(args[1:]...)), nil
}

func inConstants(list *vec.Column) expr.Kernel {
	var find func(*vec.Column) []bool
	switch t := list.Type; {
	case t.IsBytes():
		find = finder(list, kernel.Values[string])
	case coerce.IsAtomic(t) && t.Kind != vec.Bool && !t.IsFloat() && !t.IsWide():
		find = integerFinder(list)
	default:
		find = finder(list, keys)
	}
	hasNull := list.NullCount() > 0
	return func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		var known vec.Bitmap
		if hasNull {
			known = vec.NoneValid(rows)
		}
		return membership(args[0], find(args[0]), known), nil
	}
}

// keys returns strings that are equal where the column's values are.
func keys(c *vec.Column) []string {
	encode, out := vec.KeyEncoder(c), vec.MakeStrings(c.Len(), 16*c.Len())
	for row := range c.Len() {
		out.Data = encode(out.Data, row)
		out.End()
	}
	return kernel.Values[string](vec.NewStrings(vec.Binary.Type(), out, nil))
}

func finder[T comparable](list *vec.Column, read func(*vec.Column) []T) func(*vec.Column) []bool {
	var members []T
	set := map[T]bool{}
	for row, value := range read(list) {
		if !list.IsNull(row) {
			members, set[value] = append(members, value), true
		}
	}
	return func(c *vec.Column) []bool {
		found := make([]bool, c.Len())
		for row, value := range read(c) {
			if len(members) <= longestScanned {
				found[row] = slices.Contains(members, value)
			} else {
				found[row] = set[value]
			}
		}
		return found
	}
}

// integerFinder makes a pass for each member of a short list, and looks close members up in a bitmap.
func integerFinder(list *vec.Column) func(*vec.Column) []bool {
	const widestSpan = 1 << 20
	members := kernel.Values[int64](list.Take(list.Valid().Rows(list.Len())))
	if len(members) > longestScanned {
		least := slices.Min(members)
		if span := uint64(slices.Max(members) - least); span < widestSpan {
			return denseFinder(members, least, span+1)
		}
		return finder(list, kernel.Values[int64])
	}
	return func(c *vec.Column) []bool {
		found, values := vec.NoneValid(c.Len()), kernel.Values[int64](c)
		for _, member := range members {
			found = found.Or(kernel.Within(values, member, member))
		}
		return found.Bools(c.Len())
	}
}

func denseFinder(members []int64, least int64, span uint64) func(*vec.Column) []bool {
	marks := vec.NoneValid(int(span) + 1) // the last is for every value out of the span
	for _, member := range members {
		marks.Set(int(member - least))
	}
	return func(c *vec.Column) []bool {
		found := vec.Unset[bool](c.Len())
		for row, value := range kernel.Values[int64](c) {
			found[row] = marks.Has(int(min(uint64(value-least), span)))
		}
		return found
	}
}
