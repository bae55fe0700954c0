// Package maps holds the functions of maps and structs. A map keeps its entries in the order that they were given.
package maps

import (
	"cmp"
	"context"
	"fmt"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/lists"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

const family lists.Family = "Maps and structs"

// Functions returns the family.
func Functions() []expr.Function {
	return lists.StopAtNull([]expr.Function{
		family.Declare("named_struct(name, value, ...); struct(value [AS name], ...)", 0, expr.Variadic, "A struct of the values.", bindNamedStruct),
		family.Declare("map(key, value, ...)", 0, expr.Variadic, "A map of the pairs. A NULL or repeated key is an error.", bindMap),
		family.Declare("map_keys(map)", 1, 1, "The keys as an array.", bindPart(0)),
		family.Declare("map_values(map)", 1, 1, "The values as an array.", bindPart(1)),
		family.Declare("map_entries(map)", 1, 1, "The entries as an array of structs with the fields key and value.", bindEntries),
		family.Declare("map_from_arrays(keys, values)", 2, 2, "A map from two arrays of one length.", bindFromArrays),
		family.Declare("map_from_entries(array)", 1, 1, "A map from structs of a key and a value. NULL if any struct is NULL.", bindFromEntries),
		family.Declare("map_concat(map, ...)", 0, expr.Variadic, "The entries of all the maps. A repeated key is an error.", bindConcat),
		family.Declare("map_contains_key(map, key)", 2, 2, "Whether the map has the key.", lists.BindContains(vec.Map)),
	}, "map_from_arrays", "map_contains_key")
}

// alternate returns every second item, from the first.
func alternate[T any](items []T, first int) []T {
	var out []T
	for i := first; i < len(items); i += 2 {
		out = append(out, items[i])
	}
	return out
}

func checkPairs(b *expr.Binding) error {
	if len(b.Args)%2 != 0 {
		return b.Errorf(-1, "the arguments must come in pairs, but there are %d", len(b.Args))
	}
	return nil
}

func bindNamedStruct(b *expr.Binding) (*expr.Expr, error) {
	if err := checkPairs(b); err != nil {
		return nil, err
	}
	var fields []vec.Field
	for i := 0; i < len(b.Args); i += 2 {
		value, err := b.Constant(i)
		if err != nil {
			return nil, err
		}
		name, ok := value.(string)
		if !ok {
			return nil, b.Errorf(i, "a field's name must be a string, and not NULL")
		}
		fields = append(fields, vec.Field{Name: name, Type: b.Args[i+1].Type})
	}
	t := vec.StructOf(fields...)
	return b.TotalCall(t, func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		values := alternate(args, 1)
		for i, value := range values {
			values[i] = value.Flat()
		}
		return vec.NewStruct(t, rows, nil, values), nil
	}), nil
}

func bindMap(b *expr.Binding) (*expr.Expr, error) {
	if err := checkPairs(b); err != nil {
		return nil, err
	}
	positions := make([]int, len(b.Args))
	for i := range positions {
		positions[i] = i
	}
	key, keyErr := coerce.Unify(b, alternate(positions, 0)...)
	value, valueErr := coerce.Unify(b, alternate(positions, 1)...)
	t := vec.MapOf(key, value)
	return b.Call(t, func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		offsets, keys := lists.Interleave(key, alternate(args, 0), rows)
		_, values := lists.Interleave(value, alternate(args, 1), rows)
		return lists.NewMap("map", t, offsets, nil, keys, values)
	}), cmp.Or(keyErr, valueErr, lists.CheckKey(b, key))
}

func bindPart(child int) lists.Binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		if err := coerce.Arg(b, 0, vec.Map); err != nil {
			return nil, err
		}
		t := vec.ArrayOf(b.Args[0].Type.Fields[child].Type)
		return b.TotalCall(t, func(_ context.Context, args []*vec.Column, _ int) (*vec.Column, error) {
			return vec.NewList(t, args[0].Offsets(), args[0].Valid(), args[0].Child(child)), nil
		}), nil
	}
}

func bindEntries(b *expr.Binding) (*expr.Expr, error) {
	if err := coerce.Arg(b, 0, vec.Map); err != nil {
		return nil, err
	}
	entry := vec.StructOf(vec.Field{Name: "key", Type: b.Args[0].Type.Key()}, vec.Field{Name: "value", Type: b.Args[0].Type.Element()})
	t := vec.ArrayOf(entry)
	return b.TotalCall(t, func(_ context.Context, args []*vec.Column, _ int) (*vec.Column, error) {
		m := args[0]
		return vec.NewList(t, m.Offsets(), m.Valid(), vec.NewStruct(entry, m.Child(0).Len(), nil, []*vec.Column{m.Child(0), m.Child(1)})), nil
	}), nil
}

func bindFromArrays(b *expr.Binding) (*expr.Expr, error) {
	if err := coerce.Args(b, vec.Array); err != nil {
		return nil, err
	}
	t := vec.MapOf(b.Args[0].Type.Element(), b.Args[1].Type.Element())
	return b.Call(t, func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		valid := kernel.Valid(args...)
		keys, values := args[0].Masked(valid), args[1].Masked(valid)
		left, right := keys.Offsets(), values.Offsets()
		for row := range rows {
			if left[row+1] != right[row+1] {
				return nil, fmt.Errorf("map_from_arrays: there are %d keys but %d values", left[row+1]-left[row], right[row+1]-right[row])
			}
		}
		return lists.NewMap("map_from_arrays", t, left, valid, keys.Child(0), values.Child(0))
	}), lists.CheckKey(b, t.Key())
}

func bindFromEntries(b *expr.Binding) (*expr.Expr, error) {
	array := b.Args[0].Type
	if array.Kind != vec.Array || array.Element().Kind != vec.Struct || len(array.Element().Fields) != 2 {
		return nil, coerce.Mismatch(b, 0, "an array of structs with two fields")
	}
	t := vec.MapOf(array.Element().Fields[0].Type, array.Element().Fields[1].Type)
	return b.Call(t, func(_ context.Context, args []*vec.Column, _ int) (*vec.Column, error) {
		entries := args[0].Child(0)
		return lists.NewMap("map_from_entries", t, args[0].Offsets(), lists.Complete(args[0]), entries.Child(0), entries.Child(1))
	}), lists.CheckKey(b, t.Key())
}

func bindConcat(b *expr.Binding) (*expr.Expr, error) {
	for i, arg := range b.Args {
		if arg.Type.Kind != vec.Map {
			return nil, coerce.Mismatch(b, i, "map")
		}
	}
	t, err := coerce.Unify(b)
	if len(b.Args) == 0 {
		t = vec.MapOf(vec.String.Type(), vec.String.Type())
	}
	return b.Call(t, func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		keys, values := vec.NewBuilder(t.Key()), vec.NewBuilder(t.Element())
		offsets, valid := make([]int, rows+1), kernel.Valid(args...)
		for row := range rows {
			for _, arg := range args {
				if own := arg.Offsets(); valid.Has(row) {
					keys.AppendRange(arg.Child(0), own[row], own[row+1])
					values.AppendRange(arg.Child(1), own[row], own[row+1])
				}
			}
			offsets[row+1] = keys.Len()
		}
		return lists.NewMap("map_concat", t, offsets, valid, keys.Finish(), values.Finish())
	}), err
}
