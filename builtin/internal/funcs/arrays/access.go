package arrays

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/lists"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func accessFunctions() []expr.Function {
	index := family.Declare("array[index]; map[key]; struct['field']", 2, 2,
		"The element at an index from 0, a key's value, or a field. An index out of bounds is an error, or NULL in legacy mode.", bindIndex)
	field := family.Declare("struct.field; array.field; map.key", 2, 2,
		"A struct's field, that field of each struct in an array, or a key's value.", bindIndex)
	index.Name, field.Name = "[]", "."
	return []expr.Function{
		index, field,
		family.Declare("get(array, index)", 2, 2, "The element at an index from 0, or NULL if there is none.", func(b *expr.Binding) (*expr.Expr, error) {
			if err := cmp.Or(lists.CheckTyped(b, 0), coerce.Args(b, vec.Array, vec.Int32)); err != nil {
				return nil, err
			}
			return element(b, false, false), nil
		}),
		family.Declare("element_at(array, position); element_at(map, key)", 2, 2, "The element at a position from 1, or from the end if "+
			"negative, or a key's value. A position out of bounds is an error, or NULL in legacy mode.",
			func(b *expr.Binding) (*expr.Expr, error) { return bindElementAt(b, b.Env.ANSI) }),
		family.Declare("try_element_at(array, position); try_element_at(map, key)", 2, 2, "As element_at, with NULL for a position out of bounds.",
			func(b *expr.Binding) (*expr.Expr, error) { return bindElementAt(b, false) }),
	}
}

func bindIndex(b *expr.Binding) (*expr.Expr, error) {
	t, index := b.Args[0].Type, b.Args[1]
	named := index.Op == expr.Literal && index.Type.Kind == vec.String && !index.Value.IsNull(0)
	switch {
	case t.Kind == vec.Map:
		return valueOfKey(b), cmp.Or(lists.CheckOrder(b, t.Key()), coerce.To(b, 1, t.Key()))
	case named && (t.Kind == vec.Struct || t.Kind == vec.Array && t.Element().Kind == vec.Struct):
		return bindField(b, index.Value.Strings().At(0))
	case t.Kind == vec.Struct:
		return nil, b.Errorf(1, "a field's name must be a string literal")
	case t.Kind != vec.Array || b.Name == ".":
		return nil, diag.Errorf(b.Span, "a value of type %s has no fields or keys to take %s from", t, index)
	case !index.Type.IsInteger():
		if err := exactly(b, 1, vec.Int32); err != nil {
			return nil, err
		}
	}
	return element(b, false, b.Env.ANSI), nil
}

func bindField(b *expr.Binding, name string) (*expr.Expr, error) {
	record, inArray := b.Args[0].Type, b.Args[0].Type.Kind == vec.Array
	if inArray {
		record = record.Element()
	}
	matches := func(field vec.Field) bool { return strings.EqualFold(field.Name, name) }
	at := slices.IndexFunc(record.Fields, matches)
	if at < 0 {
		return nil, diag.Errorf(b.Span, "unknown field %q in %s", name, record).WithHint(diag.Suggest(name, record.Fields.Names()))
	}
	if slices.ContainsFunc(record.Fields[at+1:], matches) {
		return nil, diag.Errorf(b.Span, "field %q is ambiguous in %s", name, record)
	}
	t := record.Fields[at].Type
	if inArray {
		t = vec.ArrayOf(t)
	}
	return b.TotalCall(t, func(_ context.Context, args []*vec.Column, _ int) (*vec.Column, error) {
		base, picks, isView := args[0].Encoded()
		if !isView {
			base = args[0]
		}
		var field *vec.Column
		if inArray {
			field = vec.NewList(t, base.Offsets(), base.Valid(), base.Child(0).Child(at))
		} else {
			field = base.Child(at)
		}
		if isView {
			return field.View(picks), nil
		}
		return field, nil
	}), nil
}

func bindElementAt(b *expr.Binding, strict bool) (*expr.Expr, error) {
	switch b.Args[0].Type.Kind {
	case vec.Map:
		if err := lists.Meet(b, vec.Map, 1, lists.Tightest); err != nil {
			return nil, err
		}
		return valueOfKey(b), lists.CheckOrder(b, b.Args[1].Type)
	case vec.Array:
		return element(b, true, strict), cmp.Or(lists.CheckTyped(b, 1), exactly(b, 1, vec.Int32, vec.Int16, vec.Int8))
	}
	return nil, coerce.Mismatch(b, 0, "array or map")
}

func valueOfKey(b *expr.Binding) *expr.Expr {
	return b.TotalCall(b.Args[0].Type.Element(), func(_ context.Context, args []*vec.Column, _ int) (*vec.Column, error) {
		list := lists.Read(args[0])
		return list.Base.Child(1).Take(lists.Find(list, args[1])), nil
	})
}

// element counts from 0, or else from 1 and -1. Strict makes an index out of bounds an error.
func element(b *expr.Binding, fromOne, strict bool) *expr.Expr {
	lenient := "get"
	if fromOne {
		lenient = "try_element_at"
	}
	call := b.Call(b.Args[0].Type.Element(), func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		list, valid, picks := lists.Read(args[0]), args[1].Valid(), make([]int32, rows)
		for row, index := range kernel.Values[int64](args[1]) {
			picks[row] = -1
			from, to, ok := list.Span(row)
			if !ok || !valid.Has(row) {
				continue
			}
			at := from + int(int32(index)) // Spark cuts a bigint index to an int.
			if fromOne {
				if index == 0 {
					return nil, errPositionZero
				}
				at = position(from, to, int(index))
			}
			if at >= from && at < to {
				picks[row] = int32(at)
			} else if strict {
				return nil, fmt.Errorf("the index %d is out of bounds: the array has %d elements (%s gives NULL instead)", index, to-from, lenient)
			}
		}
		return list.Base.Child(0).Take(picks), nil
	})
	call.Total = !strict && !fromOne
	return call
}

var errPositionZero = errors.New("the position 0 is invalid: an array's first element is at 1, and its last at -1")

// position returns where the n-th element of a span is, counted from 1, or from the end if n is negative.
func position(from, to, n int) int {
	if n < 0 {
		return to + n
	}
	return from + n - 1
}
