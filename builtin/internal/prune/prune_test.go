package prune

import (
	"context"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

var bigint, double, text = vec.Int64.Type(), vec.Float64.Type(), vec.String.Type()

func call(name string, args ...*expr.Expr) *expr.Expr {
	return &expr.Expr{Op: expr.Call, Type: vec.Bool.Type(), Name: name, Args: args}
}

func column(t vec.Type) *expr.Expr { return &expr.Expr{Op: expr.Column, Type: t} }

func between(t vec.Type, low, high any) Stats {
	return Stats{Min: vec.Of(t, low), Max: vec.Of(t, high), NullsKnown: true}
}

func castTo(t vec.Type, arg *expr.Expr) *expr.Expr {
	kernel := func(_ context.Context, args []*vec.Column, _ int) (*vec.Column, error) {
		return vec.Of(t, int(integer(args[0]))), nil
	}
	return &expr.Expr{Op: expr.Call, Type: t, Name: "cast", Args: []*expr.Expr{arg}, Kernel: kernel}
}

func TestMayMatch(t *testing.T) {
	n, x, s, small := column(bigint), column(double), column(text), column(vec.Int8.Type())
	number := func(v any) *expr.Expr { return expr.Lit(bigint, v) }
	noNaN := between(double, 1, 2)
	noNaN.NoNaN = true
	onlyFive := Stats{MayHold: func(v *vec.Column) bool { return v.Value(0) == int8(5) }}
	for name, c := range map[string]struct {
		filter *expr.Expr
		stats  Stats
		want   bool
	}{
		"no statistics":          {call("=", n, number(1)), Stats{}, true},
		"no null count":          {call("isnull", n), Stats{}, true},
		"literal on the left":    {call(">=", number(0), n), between(bigint, 1, 5), false},
		"crossed bounds":         {call("=", n, number(3)), between(bigint, 5, 1), true},
		"bounds of a wrong type": {call("=", n, number(9)), between(vec.Int32.Type(), 1, 5), true},
		"unknown function":       {call("not", call("odd", n)), between(bigint, 1, 1), true},
		"NaN may be above":       {call(">", x, expr.Lit(double, 5)), between(double, 1, 2), true},
		"NaN may be equal":       {call("=", x, expr.Lit(double, math.NaN())), between(double, 1, 2), true},
		"NaN is not below":       {call("<", x, expr.Lit(double, 1)), between(double, 1, 2), false},
		"NaN as a bound":         {call("<", x, expr.Lit(double, 1)), between(double, math.NaN(), 2), true},
		"no NaN":                 {call(">", x, expr.Lit(double, 5)), noNaN, false},
		"both zeros":             {call("=", x, expr.Lit(double, math.Copysign(0, -1))), between(double, 0, 2), true},
		"prefix of the least":    {call("startswith", s, expr.Lit(text, "b")), between(text, "bb", "c"), true},
		"prefix below":           {call("startswith", s, expr.Lit(text, "ba")), between(text, "bb", "c"), false},
		"prefix above":           {call("startswith", s, expr.Lit(text, "ca")), between(text, "bb", "c"), false},
		"prefix of all":          {call("not", call("startswith", s, expr.Lit(text, "b"))), between(text, "ba", "bz"), false},
		"widening cast":          {call(">", castTo(bigint, small), number(5)), between(small.Type, 1, 5), false},
		"narrowing cast":         {call("=", castTo(small.Type, n), expr.Lit(small.Type, 99)), between(bigint, 1, 1000), true},
		"bloom hit":              {call("=", castTo(bigint, small), number(5)), onlyFive, true},
		"bloom miss":             {call("in", castTo(bigint, small), number(4), number(261)), onlyFive, false},
		"NULL partition":         {call("!=", n, number(1)), Exactly(vec.Of(bigint, nil), 10), false},
		"boolean column":         {column(vec.Bool.Type()), Exactly(vec.Of(vec.Bool.Type(), false), 10), false},
	} {
		if got := MayMatch(t.Context(), []*expr.Expr{c.filter}, 10, func(int) Stats { return c.stats }); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

// Truth values are ordered so that AND is min and OR is max.
const no, null, yes = -1, 0, 1

func truth(holds bool) int {
	if holds {
		return yes
	}
	return no
}

// randomFilter returns a filter and a model of it.
func randomFilter(r *rand.Rand, depth int) (*expr.Expr, func(value any) int) {
	if depth > 0 {
		a, modelA := randomFilter(r, depth-1)
		b, modelB := randomFilter(r, r.IntN(depth))
		switch r.IntN(3) {
		case 0:
			return call("and", a, b), func(v any) int { return min(modelA(v), modelB(v)) }
		case 1:
			return call("or", a, b), func(v any) int { return max(modelA(v), modelB(v)) }
		}
		return call("not", a), func(v any) int { return -modelA(v) }
	}
	name, literal := strings.Fields("= != < <= > >= <=> in isnull isnotnull")[r.IntN(10)], randomValue(r)
	return call(name, column(bigint), expr.Lit(bigint, literal)), func(v any) int {
		switch {
		case strings.HasPrefix(name, "is"):
			return truth((v == nil) == (name == "isnull"))
		case name == "<=>":
			return truth(v == literal)
		case v == nil || literal == nil:
			return null
		}
		a, b := v.(int), literal.(int)
		return truth(map[string]bool{"=": a == b, "in": a == b, "!=": a != b, "<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b}[name])
	}
}

func randomValue(r *rand.Rand) any { return []any{nil, 1, 2, 3, 4}[r.IntN(5)] }

func TestNoMatchingRowIsSkipped(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 20000 {
		filter, model := randomFilter(r, r.IntN(4))
		rows, matches := 1+r.IntN(3), false
		stats, low, high := Stats{NullsKnown: true}, 9, 0
		for range rows {
			value := randomValue(r)
			if matches = matches || model(value) == yes; value == nil {
				stats.Nulls++
				continue
			}
			low, high = min(low, value.(int)), max(high, value.(int))
			stats.Min, stats.Max = vec.Of(bigint, low), vec.Of(bigint, high)
		}
		// The statistics of one row say all about it.
		got := MayMatch(t.Context(), []*expr.Expr{filter}, int64(rows), func(int) Stats { return stats })
		if got != matches && (matches || rows == 1) {
			t.Fatalf("case %d: got %v for %d rows from %d to %d with %d NULLs", i, got, rows, low, high, stats.Nulls)
		}
	}
}
