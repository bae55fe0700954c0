// Package aggregates holds the aggregate functions.
package aggregates

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

var (
	bigint = vec.Int64.Type()
	double = vec.Float64.Type()
)

// Functions returns the aggregate functions.
func Functions() []expr.Function {
	all := slices.Concat(counts(), sums(), folds(), choices(), moments(), collections(), percentiles())
	for i := range all {
		all[i].Family = "Aggregates"
	}
	return all
}

// unary declares an aggregate of one argument.
func unary(name, summary string, bind func(*expr.Binding) (*expr.Expr, error), aliases ...string) expr.Function {
	return expr.Function{
		Name: name, Aliases: aliases, Signatures: []string{name + "(expr)"}, Summary: summary,
		MinArgs: 1, MaxArgs: 1, Bind: bind,
	}
}

// grown returns values with zeros added up to the length.
func grown[T any](values []T, length int) []T {
	if length > cap(values) {
		values = append(make([]T, 0, max(length, cap(values)+cap(values)/2)), values...)
	}
	return append(values, make([]T, max(length-len(values), 0))...)
}

// gathered returns a column of one field of each state.
func gathered[S any, T vec.Fixed](t vec.Type, states []S, field func(*S) T) *vec.Column {
	values := make([]T, len(states))
	for i := range states {
		values[i] = field(&states[i])
	}
	return vec.New(t, values, nil)
}

// results returns a column of each state's result, which is NULL where ok is false.
func results[S any, T vec.Fixed](t vec.Type, states []S, result func(*S) (value T, ok bool)) *vec.Column {
	values := make([]T, len(states))
	var valid vec.Bitmap
	for i := range states {
		var ok bool
		if values[i], ok = result(&states[i]); !ok {
			if valid == nil {
				valid = vec.AllValid(len(states))
			}
			valid.Clear(i)
		}
	}
	return vec.New(t, values, valid)
}
