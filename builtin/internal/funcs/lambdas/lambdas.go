// Package lambdas holds the functions that take a lambda. A body is evaluated on the elements of all rows at once.
package lambdas

import (
	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/lists"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

const family lists.Family = "Lambdas"

// Functions returns the family.
func Functions() []expr.Function {
	functions := []expr.Function{
		family.Declare("transform(array, x -> value); transform(array, (x, index) -> value)", 2, 2,
			"The lambda's value for each element. The index counts from 0.", bindTransform),
		family.Declare("filter(array, x -> condition); filter(array, (x, index) -> condition)", 2, 2,
			"The elements for which the condition is true.", bindFilter(vec.Array)),
		family.Declare("exists(array, x -> condition)", 2, 2,
			"Whether the condition is true for some element. NULL if it is for none, and NULL for one.", bindQuantifier(true)),
		family.Declare("forall(array, x -> condition)", 2, 2,
			"Whether the condition is true for every element. NULL if it is false for none, and NULL for one.", bindQuantifier(false)),
		family.Declare("aggregate(array, start, (state, x) -> state[, state -> result])", 3, 4,
			"Folds the elements into a state, which keeps the type of start.", bindAggregate, "reduce"),
		family.Declare("array_sort(array[, (a, b) -> order])", 1, 2,
			"The array in ascending order with NULLs last, or by an int that is negative if a goes before b.", bindSort),
		family.Declare("zip_with(a, b, (x, y) -> value)", 3, 3,
			"The lambda's value for the elements at each position. NULLs pad the shorter array.", bindZipWith),
		family.Declare("map_filter(map, (key, value) -> condition)", 2, 2, "The entries for which the condition is true.", bindFilter(vec.Map)),
		family.Declare("transform_keys(map, (key, value) -> key)", 2, 2, "The map with new keys. A NULL or repeated key is an error.", bindTransformKeys),
		family.Declare("transform_values(map, (key, value) -> value)", 2, 2, "The map with new values.", bindTransformValues),
		family.Declare("map_zip_with(a, b, (key, x, y) -> value)", 3, 3,
			"A map of the keys of both, with the lambda's value for each. A missing value is NULL.", bindMapZipWith),
	}
	for i := range functions {
		functions[i].TakesLambda = true
	}
	return functions
}

// collections checks that the first count arguments are of the kind.
func collections(b *expr.Binding, kind vec.Kind, count int) error {
	for i := range count {
		if b.Args[i].Op == expr.Lambda {
			return b.Errorf(i, "argument %d must be %s, not a lambda", i+1, kind)
		}
		if b.Args[i].Type.Kind != kind {
			return coerce.Mismatch(b, i, kind.String())
		}
	}
	return nil
}

// lambda binds argument i, which must declare at least some of the parameters. A plain value ignores them all.
func lambda(b *expr.Binding, i, least int, params ...vec.Type) (*expr.Expr, error) {
	if arg := b.Args[i]; arg.Op != expr.Lambda {
		b.Args[i] = &expr.Expr{Op: expr.Lambda, Type: arg.Type, Args: []*expr.Expr{arg}, Span: arg.Span}
		return b.Args[i], nil
	}
	bound, err := b.Lambda(i, params...)
	if err == nil && len(bound.Args)-1 < least {
		return nil, b.Errorf(i, "the lambda must have %d parameters, not %d", least, len(bound.Args)-1)
	}
	return bound, err
}

// elementLambda binds a call of an array and a lambda of an element and its index, or of a map and one of an entry.
func elementLambda(b *expr.Binding, kind vec.Kind) (*expr.Expr, error) {
	if err := collections(b, kind, 1); err != nil {
		return nil, err
	}
	t := b.Args[0].Type
	if kind == vec.Map {
		return lambda(b, 1, 2, t.Key(), t.Element())
	}
	return lambda(b, 1, 1, t.Element(), vec.Int32.Type())
}

// condition checks that the lambda in the second argument gives a boolean.
func condition(b *expr.Binding) error {
	f := *b.Args[1]
	last := len(f.Args) - 1
	if f.Type.Kind != vec.Bool && f.Type.Kind != vec.Void {
		return b.Errorf(1, "the lambda must give a boolean, not %s", f.Type)
	}
	body, err := b.Env.Cast(f.Args[last], vec.Bool.Type())
	if err == nil {
		f.Type, f.Args, b.Args[1] = body.Type, append(f.Args[:last:last], body), &f
	}
	return err
}

// overElements returns the function that gives finish the first argument, and the lambda's value for each element.
func overElements(finish func(list, results *vec.Column) (*vec.Column, error)) expr.Lazy {
	return func(frame *expr.Frame, args []*expr.Expr) (*vec.Column, error) {
		list, err := frame.Eval(args[0])
		if err != nil {
			return nil, err
		}
		owners := list.Owners()
		var second *vec.Column
		if list.Type.Kind == vec.Map {
			second = list.Child(1)
		} else if len(args[1].Args) > 2 {
			offsets, indexes := list.Offsets(), make([]int32, len(owners))
			for at, row := range owners {
				indexes[at] = int32(at - offsets[row])
			}
			second = vec.New(vec.Int32.Type(), indexes, nil)
		}
		results, err := frame.Apply(args[1], owners, list.Child(0), second)
		if err != nil {
			return nil, err
		}
		return finish(list, results.Flat())
	}
}

func bindTransform(b *expr.Binding) (*expr.Expr, error) {
	f, err := elementLambda(b, vec.Array)
	if err != nil {
		return nil, err
	}
	t := vec.ArrayOf(f.Type)
	return b.LazyCall(t, true, overElements(func(list, results *vec.Column) (*vec.Column, error) {
		return vec.NewList(t, list.Offsets(), list.Valid(), results), nil
	})), nil
}

func bindFilter(kind vec.Kind) lists.Binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		if _, err := elementLambda(b, kind); err != nil {
			return nil, err
		}
		return b.LazyCall(b.Args[0].Type, true, overElements(func(list, results *vec.Column) (*vec.Column, error) {
			truth, known := vec.Values[bool](results), results.Valid()
			return lists.Keep(list, func(at, _ int) bool { return truth[at] && known.Has(at) })
		})), condition(b)
	}
}

func bindTransformKeys(b *expr.Binding) (*expr.Expr, error) {
	f, err := elementLambda(b, vec.Map)
	if err != nil {
		return nil, err
	}
	t := vec.MapOf(f.Type, b.Args[0].Type.Element())
	return b.LazyCall(t, false, overElements(func(list, results *vec.Column) (*vec.Column, error) {
		return lists.NewMap("transform_keys", t, list.Offsets(), list.Valid(), results, list.Child(1))
	})), lists.CheckKey(b, f.Type)
}

func bindTransformValues(b *expr.Binding) (*expr.Expr, error) {
	f, err := elementLambda(b, vec.Map)
	if err != nil {
		return nil, err
	}
	t := vec.MapOf(b.Args[0].Type.Key(), f.Type)
	return b.LazyCall(t, true, overElements(func(list, results *vec.Column) (*vec.Column, error) {
		return vec.NewList(t, list.Offsets(), list.Valid(), list.Child(0), results), nil
	})), nil
}
