package sparksql

import (
	"reflect"
	"regexp/syntax"
	"runtime"
	"slices"
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Spark parses and plans by recursion, and takes minutes over a huge expression.
const (
	maxDepth = 64
	maxTerms = 50_000
)

// Inexact returns the outermost part of e that Spark cannot compute exactly, or nil if Expr can print all of it.
// A built-in aggregate or window function is never that part, though an argument may be.
func (p Printer) Inexact(e *expr.Expr) *expr.Expr {
	if budget := maxTerms; e.Op == expr.Call && !fits(e, maxDepth, &budget) {
		return e
	}
	return p.inexactPart(e)
}

func isOverRows(e *expr.Expr) bool { return e.Op == expr.Aggregate || e.Op == expr.Window }

func fits(e *expr.Expr, depth int, budget *int) bool {
	if *budget--; depth == 0 || *budget < 0 {
		return false
	}
	return isOverRows(e) || !slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return !fits(arg, depth-1, budget) })
}

func (p Printer) inexactPart(e *expr.Expr) *expr.Expr {
	if !p.isExact(e) {
		return e
	}
	check, parts := p.inexactPart, e.Args
	if isOverRows(e) {
		check, parts = p.Inexact, slices.Concat(e.Args, clausesOf(e))
	}
	for _, part := range parts {
		if found := check(part); found != nil {
			return found
		}
	}
	return nil
}

// clausesOf returns what is printed of a call's FILTER and OVER.
func clausesOf(e *expr.Expr) []*expr.Expr {
	parts := []*expr.Expr{e.Filter}
	if over := e.Over; over != nil {
		parts = append(append(parts, over.PartitionBy...), offsetOf(over.Start), offsetOf(over.End))
		for _, key := range over.OrderBy {
			parts = append(parts, key.Expr)
		}
	}
	return slices.DeleteFunc(parts, func(part *expr.Expr) bool { return part == nil })
}

// Describe names a part that Inexact returned, without showing any value.
func Describe(part *expr.Expr) string {
	switch budget := maxTerms; {
	case part.Op == expr.Literal:
		return "a secret"
	case !isOverRows(part) && !fits(part, maxDepth, &budget):
		return "a very large expression"
	}
	return part.Name
}

// isExact judges e without its arguments.
func (p Printer) isExact(e *expr.Expr) bool {
	switch e.Op {
	case expr.Literal:
		return p.Secret == nil || !p.Secret(e)
	case expr.Call:
		return !e.Volatile && exactScalars()[e.Name] && isBuiltIn(e) && agrees(e)
	case expr.Aggregate, expr.Window:
		return exactOverRows()[strings.TrimPrefix(e.Name, "pivot_")] && isBuiltIn(e)
	}
	return true
}

// isBuiltIn tells weft's functions from those that an embedding program registered under the same names, by the
// package of the code that computes them.
func isBuiltIn(e *expr.Expr) bool {
	var code any
	switch {
	case e.Aggregator != nil:
		code = e.Aggregator.New
	case e.Lazy != nil:
		code = e.Lazy
	case e.Kernel != nil:
		code = e.Kernel
	default:
		return true // The engine computes it by its name.
	}
	module := strings.TrimSuffix(reflect.TypeFor[expr.Expr]().PkgPath(), "host/expr")
	name := runtime.FuncForPC(reflect.ValueOf(code).Pointer()).Name()
	return strings.HasPrefix(name, module+"builtin/internal/")
}

// agrees reports whether a call stays clear of the arguments for which Spark's function differs.
func agrees(e *expr.Expr) bool {
	switch e.Name {
	case "slice": // Spark's start + length overflows.
		length, ok := constant(e.Args[2]).(int32)
		return ok && length < 1<<30
	case "sort_array": // Spark may put -0.0 before 0.0.
		return !e.Type.Contains(vec.Float32) && !e.Type.Contains(vec.Float64)
	case "levenshtein": // Spark's result for a NULL threshold depends on whether it compiles the call.
		return len(e.Args) == 2 || constant(e.Args[2]) != nil
	case "hash", "xxhash64": // And so does its hash of a calendar interval.
		return !slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return arg.Type.Contains(vec.Calendar) })
	case "array_sort": // A lambda need not be a consistent order.
		return len(e.Args) == 1
	case "regexp_replace", "regexp_count", "regexp_extract_all", "split":
		return neverMatchesEmpty(e.Args[1])
	case "str_to_map":
		return !slices.ContainsFunc(e.Args[1:], func(pattern *expr.Expr) bool { return !neverMatchesEmpty(pattern) })
	}
	return true
}

// neverMatchesEmpty rules out the matches with which Spark would cut a character in halves.
func neverMatchesEmpty(pattern *expr.Expr) bool {
	text, ok := constant(pattern).(string)
	tree, err := syntax.Parse(text, syntax.Perl)
	return ok && err == nil && consumes(tree)
}

func consumes(tree *syntax.Regexp) bool {
	switch tree.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return true
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		return slices.ContainsFunc(tree.Sub, consumes)
	case syntax.OpRepeat:
		return tree.Min > 0 && consumes(tree.Sub[0])
	case syntax.OpAlternate:
		return !slices.ContainsFunc(tree.Sub, func(sub *syntax.Regexp) bool { return !consumes(sub) })
	}
	return false
}
