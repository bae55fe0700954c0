package arrays

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/lists"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func editFunctions() []expr.Function {
	return []expr.Function{
		family.Declare("slice(array, start, length)", 3, 3, "Up to length elements from a position from 1, or from the end if negative.",
			func(b *expr.Binding) (*expr.Expr, error) {
				err := coerce.Args(b, vec.Array, vec.Int32)
				return b.Call(b.Args[0].Type, slice), err
			}),
		family.Declare("array_compact(array)", 1, 1, "The array without its NULLs.", func(b *expr.Binding) (*expr.Expr, error) {
			err := coerce.Args(b, vec.Array)
			return b.TotalCall(b.Args[0].Type, compact), err
		}),
		family.Declare("flatten(arrays)", 1, 1, "An array's arrays end to end. NULL if any is NULL.", bindFlatten),
		family.Declare("array_append(array, value)", 2, 2, "The array with the value after its last element.", bindAdd(-1)),
		family.Declare("array_prepend(array, value)", 2, 2, "The array with the value before its first element.", bindAdd(1)),
		family.Declare("array_insert(array, position, value)", 3, 3, "The array with the value at a position from 1, "+
			"or from the end if negative. NULLs fill the gap to a position out of bounds.", bindInsert),
		family.Declare("array_repeat(value, count)", 2, 2, "An array that holds the value count times.", func(b *expr.Binding) (*expr.Expr, error) {
			return b.Call(vec.ArrayOf(b.Args[0].Type), repeat), exactly(b, 1, vec.Int32)
		}),
		family.Declare("arrays_zip(array, ...)", 0, expr.Variadic, "Structs of the elements at each position, padded with NULLs.", bindZip),
		family.Declare("array_join(array, sep[, null_text])", 2, 3, "The elements with sep between them. NULLs are skipped, or shown as null_text.", bindJoin),
	}
}

func slice(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
	list, starts, lengths := lists.Read(args[0]), vec.Values[int32](args[1]), vec.Values[int32](args[2])
	return lists.Gather(args[0].Type, rows, list.Valid(rows).And(kernel.Valid(args[1:]...)), func(picks []int32, row int) ([]int32, error) {
		if starts[row] == 0 {
			return nil, errPositionZero
		}
		if lengths[row] < 0 {
			return nil, fmt.Errorf("slice: the length %d is negative", lengths[row])
		}
		from, to, _ := list.Span(row)
		if at := position(from, to, int(starts[row])); at >= from {
			picks = lists.AppendRange(picks, at, min(to, at+int(lengths[row])))
		}
		return picks, nil
	}, list.Base.Child(0))
}

func compact(_ context.Context, args []*vec.Column, _ int) (*vec.Column, error) {
	present := args[0].Child(0).Valid()
	return lists.Keep(args[0], func(at, _ int) bool { return present.Has(at) })
}

func bindFlatten(b *expr.Binding) (*expr.Expr, error) {
	t := b.Args[0].Type
	if t.Kind != vec.Array || t.Element().Kind != vec.Array {
		return nil, coerce.Mismatch(b, 0, "an array of arrays")
	}
	return b.TotalCall(t.Element(), func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		inner, offsets := args[0].Child(0), make([]int, rows+1)
		starts := inner.Offsets()
		for row, at := range args[0].Offsets() {
			offsets[row] = starts[at]
		}
		return vec.NewList(t.Element(), offsets, lists.Complete(args[0]), inner.Child(0)), nil
	}), nil
}

func bindAdd(position int) lists.Binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		err := lists.Meet(b, vec.Array, 1, lists.Tightest)
		return b.Call(b.Args[0].Type, func(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
			return insert(ctx, []*vec.Column{args[0], vec.Of(vec.Int32.Type(), position).Repeat(0, rows), args[1]}, rows)
		}), err
	}
}

func bindInsert(b *expr.Binding) (*expr.Expr, error) {
	if !b.Args[1].Type.IsInteger() {
		return nil, coerce.Mismatch(b, 1, "int")
	}
	err := cmp.Or(lists.Meet(b, vec.Array, 2, lists.Tightest), exactly(b, 1, vec.Int32, vec.Int16, vec.Int8))
	return b.Call(b.Args[0].Type, insert), err
}

func insert(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
	offsets, elements, positions := args[0].Offsets(), args[0].Child(0), vec.Values[int32](args[1])
	return lists.Gather(args[0].Type, rows, kernel.Valid(args[:2]...), func(picks []int32, row int) ([]int32, error) {
		if positions[row] == 0 {
			return nil, errPositionZero
		}
		from, to := offsets[row], offsets[row+1]
		at := position(from, to+1, int(positions[row]))
		before, after := max(at-to, 0), max(from-at, 0)
		if gap := before + after; gap > 0 {
			if err := lists.CheckRoom("array_insert", len(picks), uint64(gap)); err != nil {
				return nil, err
			}
		}
		at = min(max(at, from), to)
		picks = appendCopies(lists.AppendRange(picks, from, at), -1, before)
		picks = appendCopies(append(picks, int32(elements.Len()+row)), -1, after)
		return lists.AppendRange(picks, at, to), nil
	}, vec.Concat(elements.Type, elements, args[2]))
}

func appendCopies(picks []int32, at, count int) []int32 {
	for range count {
		picks = append(picks, int32(at))
	}
	return picks
}

// maxRepeatedBytes bounds array_repeat's result for one batch, since a few copies of a large value are large too.
const maxRepeatedBytes = 1 << 30

func repeat(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
	values, counts, bytes := args[0].Flat(), vec.Values[int32](args[1]), 0
	return lists.Gather(vec.ArrayOf(values.Type), rows, args[1].Valid(), func(picks []int32, row int) ([]int32, error) {
		count := max(int(counts[row]), 0)
		if err := lists.CheckRoom("array_repeat", len(picks), uint64(count)); err != nil {
			return nil, err
		}
		if bytes += count * footprint(values, row, row+1); bytes > maxRepeatedBytes {
			return nil, fmt.Errorf("array_repeat: the result is too long: the limit is %d MiB for a batch of rows", maxRepeatedBytes>>20)
		}
		return appendCopies(picks, row, count), nil
	}, values)
}

// footprint estimates the bytes that a copy of some rows takes.
func footprint(c *vec.Column, from, to int) int {
	bytes := (to - from) * max(c.Type.Width(), 8)
	if c.Type.IsBytes() {
		return bytes + c.Strings().Offsets[to] - c.Strings().Offsets[from]
	}
	if offsets := c.Offsets(); offsets != nil {
		from, to = offsets[from], offsets[to]
	}
	for i := range c.Type.Fields {
		bytes += footprint(c.Child(i), from, to)
	}
	return bytes
}

func bindZip(b *expr.Binding) (*expr.Expr, error) {
	fields := make([]vec.Field, len(b.Args))
	for i, arg := range b.Args {
		if err := coerce.Arg(b, i, vec.Array); err != nil {
			return nil, err
		}
		fields[i] = vec.Field{Name: strconv.Itoa(i), Type: b.Args[i].Type.Element()}
		if arg.Op == expr.Column || arg.Op == expr.Param {
			fields[i].Name = arg.Name
		} else if (arg.Name == "." || arg.Name == "[]") && arg.Args[1].Type.Kind == vec.String && arg.Args[0].Type.Kind != vec.Map {
			fields[i].Name = arg.Args[1].Value.Strings().At(0)
		}
	}
	record := vec.StructOf(fields...)
	t := vec.ArrayOf(record)
	return b.TotalCall(t, func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		valid := kernel.Valid(args...)
		offsets, elements := lists.Align(args, rows, valid)
		return vec.NewList(t, offsets, valid, vec.NewStruct(record, offsets[rows], nil, elements)), nil
	}), nil
}

func bindJoin(b *expr.Binding) (*expr.Expr, error) {
	text := vec.String.Type()
	return b.TotalCall(text, kernel.TextRows(text, func(args []*vec.Column) func([]byte, int) ([]byte, error) {
		offsets, elements, present := args[0].Offsets(), args[0].Child(0).Strings(), args[0].Child(0).Valid()
		separators, nullTexts := args[1].Strings(), args[len(args)-1].Strings()
		return func(dst []byte, row int) ([]byte, error) {
			separator := ""
			for at := offsets[row]; at < offsets[row+1]; at++ {
				if present.Has(at) {
					dst, separator = append(append(dst, separator...), elements.At(at)...), separators.At(row)
				} else if len(args) == 3 {
					dst, separator = append(append(dst, separator...), nullTexts.At(row)...), separators.At(row)
				}
			}
			return dst, nil
		}
	})), cmp.Or(coerce.To(b, 0, vec.ArrayOf(text)), exactly(b, 1, vec.String), exactly(b, len(b.Args)-1, vec.String))
}
