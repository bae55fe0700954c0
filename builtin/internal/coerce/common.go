// Package coerce holds Spark's rules for which types meet in which, and casts a call's arguments by them.
package coerce

import (
	"slices"
	"strings"

	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/host/vec"
)

type pairRule func(ansi bool, a, b vec.Type) (vec.Type, bool)

// Common returns the least common type, as in CASE, coalesce, array and a union. That of no types is void.
func Common(ansi bool, types ...vec.Type) (vec.Type, bool) {
	if !ansi {
		// Strings go first, since two types that do not meet each other may both meet a string.
		other := func(t vec.Type) bool { return !isStringOrArrayOfThem(t) }
		types = slices.Concat(slices.DeleteFunc(slices.Clone(types), other), slices.DeleteFunc(slices.Clone(types), isStringOrArrayOfThem))
	}
	return fold(ansi, types, wider)
}

// CommonWithoutStrings is Common where a string meets only a string, as in greatest and array_contains.
func CommonWithoutStrings(ansi bool, types ...vec.Type) (vec.Type, bool) {
	return fold(ansi, types, widerWithoutStrings)
}

// Tightest returns the type that two meet in without a string being parsed or made, or a decimal being widened.
func Tightest(ansi bool, a, b vec.Type) (vec.Type, bool) {
	switch {
	case a.Equal(b) || b.Kind == vec.Void:
		return a, true
	case a.Kind == vec.Void:
		return b, true
	case a.Kind > b.Kind:
		return Tightest(ansi, b, a)
	case a.IsInteger() && b.Kind == vec.Decimal:
		return b, b.Precision-b.Scale >= decimal.TypeFor(a).Precision
	case a.IsNumeric() && b.IsNumeric() && b.Kind != vec.Decimal:
		if ansi && b.Kind == vec.Float32 {
			return vec.Float64.Type(), true
		}
		return b, true
	case IsDateTime(a) && IsDateTime(b):
		if a.Kind == vec.Timestamp {
			return a, true
		}
		return b, true
	case a.Kind == b.Kind && a.IsInterval():
		return vec.IntervalOf(min(a.From, b.From), max(a.To, b.To)), true
	}
	return nested(ansi, a, b, Tightest)
}

// IsDateTime reports whether t is a date or either kind of timestamp.
func IsDateTime(t vec.Type) bool { return t.Kind >= vec.Date && t.Kind <= vec.TimestampNTZ }

// IsAtomic reports whether t is other than void, a calendar interval and the nested types.
func IsAtomic(t vec.Type) bool { return t.Kind > vec.Void && t.Kind < vec.Calendar }

// IsOrderable reports whether values of t can be sorted.
func IsOrderable(t vec.Type) bool { return !t.Contains(vec.Map) && !t.Contains(vec.Calendar) }

func isStringOrArrayOfThem(t vec.Type) bool {
	return t.Kind == vec.String || (t.Kind == vec.Array && isStringOrArrayOfThem(t.Element()))
}

func fold(ansi bool, types []vec.Type, rule pairRule) (common vec.Type, ok bool) {
	for _, t := range types {
		if common, ok = rule(ansi, common, t); !ok {
			return vec.Type{}, false
		}
	}
	return common, true
}

func widerWithoutStrings(ansi bool, a, b vec.Type) (vec.Type, bool) {
	if a.IsNested() && b.IsNested() {
		return nested(ansi, a, b, widerWithoutStrings)
	}
	if t, ok := Tightest(ansi, a, b); ok || !a.IsNumeric() || !b.IsNumeric() {
		return t, ok
	}
	if a.IsFloat() || b.IsFloat() {
		return vec.Float64.Type(), true
	}
	return decimal.WiderType(decimal.TypeFor(a), decimal.TypeFor(b)), true
}

func wider(ansi bool, a, b vec.Type) (vec.Type, bool) {
	if a.IsNested() && b.IsNested() {
		return nested(ansi, a, b, wider)
	}
	if t, ok := widerWithoutStrings(ansi, a, b); ok {
		return t, true
	}
	if b.Kind == vec.String {
		a, b = b, a
	}
	switch {
	case a.Kind != vec.String || !IsAtomic(b):
		return vec.Type{}, false
	case !ansi:
		return a, b.Kind != vec.Bool && b.Kind != vec.Binary
	case b.IsInteger():
		return vec.Int64.Type(), true
	case b.IsNumeric():
		return vec.Float64.Type(), true
	}
	return b, !b.IsInterval()
}

func nested(ansi bool, a, b vec.Type, rule pairRule) (vec.Type, bool) {
	if !a.IsNested() || a.Kind != b.Kind || len(a.Fields) != len(b.Fields) {
		return vec.Type{}, false
	}
	out := vec.Type{Kind: a.Kind, Fields: slices.Clone(a.Fields)}
	for i, field := range a.Fields {
		t, ok := rule(ansi, field.Type, b.Fields[i].Type)
		if !ok || !strings.EqualFold(field.Name, b.Fields[i].Name) {
			return vec.Type{}, false
		}
		// Parsing a map's keys could make one NULL.
		if a.Kind == vec.Map && i == 0 && !t.IsBytes() && (field.Type.Kind == vec.String || b.Key().Kind == vec.String) {
			return vec.Type{}, false
		}
		out.Fields[i].Type = t
	}
	return out, true
}

// defaultType returns the type of a kind that a value of another type is implicitly cast to.
func defaultType(kind vec.Kind, from vec.Type) vec.Type {
	switch kind {
	case vec.Decimal:
		return decimal.TypeFor(from)
	case vec.Array:
		return vec.ArrayOf(vec.Type{})
	case vec.Map:
		return vec.MapOf(vec.Type{}, vec.Type{})
	}
	return kind.Type()
}
