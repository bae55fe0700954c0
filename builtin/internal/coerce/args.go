package coerce

import (
	"slices"
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Implicit reports whether a function that expects one type accepts the other, and casts it.
func Implicit(ansi bool, from, to vec.Type) bool {
	switch {
	case from.Kind == vec.Void || from.Equal(to):
		return true
	case from.Kind == vec.String:
		return to.IsNumeric() || IsDateTime(to) || to.Kind == vec.Binary || (ansi && IsAtomic(to))
	case to.Kind == vec.String:
		return IsAtomic(from) || (ansi && from.Kind == vec.Calendar)
	case from.IsNested():
		return from.Kind == to.Kind && slices.EqualFunc(from.Fields, to.Fields, func(a, b vec.Field) bool {
			return Implicit(ansi, a.Type, b.Type)
		})
	}
	return from.Kind == to.Kind || (from.IsNumeric() && to.IsNumeric()) || (IsDateTime(from) && IsDateTime(to))
}

// Cast replaces argument i by its explicit cast to t.
func Cast(b *expr.Binding, i int, t vec.Type) error {
	cast, err := b.Env.Cast(b.Args[i], t)
	if err == nil {
		b.Args[i] = cast
	}
	return err
}

// To casts argument i to t, if that may be done implicitly.
func To(b *expr.Binding, i int, t vec.Type) error {
	if !Implicit(b.Env.ANSI, b.Args[i].Type, t) {
		return Mismatch(b, i, t.String())
	}
	return Cast(b, i, t)
}

// Args casts each argument implicitly to its kind. The last kind serves for all further arguments, and kinds beyond
// the arguments are ignored.
func Args(b *expr.Binding, kinds ...vec.Kind) error {
	for i := range b.Args {
		if err := Arg(b, i, kinds[min(i, len(kinds)-1)]); err != nil {
			return err
		}
	}
	return nil
}

// Arg leaves argument i as it is if it has one of the kinds, and otherwise casts it to the first that it can
// implicitly. Only NULL is cast to a nested kind, whose parts are then void.
func Arg(b *expr.Binding, i int, kinds ...vec.Kind) error {
	from := b.Args[i].Type
	if slices.Contains(kinds, from.Kind) {
		return nil
	}
	names := make([]string, len(kinds))
	for k, kind := range kinds {
		if to := defaultType(kind, from); Implicit(b.Env.ANSI, from, to) {
			return Cast(b, i, to)
		}
		names[k] = kind.String()
	}
	return Mismatch(b, i, strings.Join(names, " or "))
}

// Numeric leaves argument i as it is if it is a number or has one of the other kinds, and casts a string or NULL to
// double.
func Numeric(b *expr.Binding, i int, others ...vec.Kind) error {
	switch t := b.Args[i].Type; {
	case t.IsNumeric() || slices.Contains(others, t.Kind):
		return nil
	case t.Kind == vec.String || t.Kind == vec.Void:
		return Cast(b, i, vec.Float64.Type())
	}
	return Mismatch(b, i, "a number")
}

// Mismatch returns the error for argument i not being what is wanted, such as "an array".
func Mismatch(b *expr.Binding, i int, wanted string) error {
	return b.Errorf(i, "argument %d must be %s, not %s", i+1, wanted, b.Args[i].Type)
}

// Unify casts the arguments at the positions, or all if none is given, to their Common type, and returns it.
func Unify(b *expr.Binding, positions ...int) (vec.Type, error) { return unify(b, positions, Common) }

// UnifyWithoutStrings is Unify by CommonWithoutStrings.
func UnifyWithoutStrings(b *expr.Binding, positions ...int) (vec.Type, error) {
	return unify(b, positions, CommonWithoutStrings)
}

func unify(b *expr.Binding, positions []int, rule func(bool, ...vec.Type) (vec.Type, bool)) (vec.Type, error) {
	if len(positions) == 0 {
		for i := range b.Args {
			positions = append(positions, i)
		}
	}
	var types []vec.Type
	var names []string
	for _, i := range positions {
		types = append(types, b.Args[i].Type)
		if name := b.Args[i].Type.String(); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	common, ok := rule(b.Env.ANSI, types...)
	if !ok {
		return common, b.Errorf(-1, "%s have no common type", strings.Join(names, " and "))
	}
	for _, i := range positions {
		if err := Cast(b, i, common); err != nil {
			return common, err
		}
	}
	return common, nil
}
