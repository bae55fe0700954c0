// Package conditionals holds the functions that choose among their arguments.
package conditionals

import (
	"context"
	"errors"
	"fmt"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Functions returns the conditional functions.
func Functions() []expr.Function {
	declare := func(name, signature string, fewest, most int, summary string, bind func(*expr.Binding) (*expr.Expr, error), aliases ...string) expr.Function {
		return expr.Function{
			Name: name, Aliases: aliases, Family: "Conditionals", Signatures: []string{signature}, Summary: summary,
			MinArgs: fewest, MaxArgs: most, Bind: bind,
		}
	}
	return []expr.Function{
		declare("case", "CASE [a] WHEN b THEN c ... [ELSE d] END", 3, expr.Variadic, "The value of the first branch that holds.", bindCase),
		declare("if", "if(condition, a, b)", 3, 3, "a where the condition is true, and otherwise b.", bindCase),
		declare("coalesce", "coalesce(a, ...)", 1, expr.Variadic, "The first argument that is not NULL.", bindCoalesce),
		declare("nvl", "nvl(a, b)", 2, 2, "b where a is NULL, and otherwise a.", bindCoalesce, "ifnull"),
		declare("nvl2", "nvl2(a, b, c)", 3, 3, "b where a is not NULL, and otherwise c.", bindNvl2),
		declare("nanvl", "nanvl(a, b)", 2, 2, "b where a is NaN, and otherwise a.", bindNanvl),
		declare("nullif", "nullif(a, b)", 2, 2, "NULL where a equals b, and otherwise a.", bindNullIf),
		declare("nullifzero", "nullifzero(a)", 1, 1, "NULL where a is 0, and otherwise a.", withZero("nullif")),
		declare("zeroifnull", "zeroifnull(a)", 1, 1, "0 where a is NULL, and otherwise a.", withZero("coalesce")),
		declare("greatest", "greatest(a, b, ...)", 2, expr.Variadic, "The greatest argument that is not NULL.", extreme(1)),
		declare("least", "least(a, b, ...)", 2, expr.Variadic, "The least argument that is not NULL.", extreme(-1)),
		declare("raise_error", "raise_error(message)", 1, 1, "Fails the run with the message.", bindRaiseError),
		declare("assert_true", "assert_true(condition[, message])", 1, 2, "Fails the run unless the condition is true, and gives NULL.", bindAssertTrue),
	}
}

func withZero(name string) func(*expr.Binding) (*expr.Expr, error) {
	return func(b *expr.Binding) (*expr.Expr, error) {
		return b.Env.Call(b.Span, name, b.Args[0], expr.Lit(vec.Int32.Type(), 0))
	}
}

func bindNvl2(b *expr.Binding) (*expr.Expr, error) {
	present, err := b.Env.Call(b.Span, "isnotnull", b.Args[0])
	if err != nil {
		return nil, err
	}
	return b.Env.Call(b.Span, "if", present, b.Args[1], b.Args[2])
}

// bindNullIf compares the arguments' values, so that each is evaluated once.
func bindNullIf(b *expr.Binding) (*expr.Expr, error) {
	values := expr.Refs(vec.Schema{{Name: "a", Type: b.Args[0].Type}, {Name: "b", Type: b.Args[1].Type}})
	if b.Args[1].Op == expr.Literal {
		values[1] = b.Args[1]
	}
	equal, err := b.Env.Call(b.Span, "=", values...)
	if err != nil {
		return nil, err
	}
	call := b.Call(b.Args[0].Type, func(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		same, err := expr.Eval(ctx, equal, vec.Batch{Columns: args, Rows: rows})
		if err != nil {
			return nil, err
		}
		kept := vec.AllValid(rows)
		for _, row := range same.TrueRows() {
			kept.Clear(int(row))
		}
		return args[0].Masked(kept), nil
	})
	call.Total = !equal.CanFail()
	return call, nil
}

// extreme binds greatest (1) or least (-1).
func extreme(direction int) func(*expr.Binding) (*expr.Expr, error) {
	return func(b *expr.Binding) (*expr.Expr, error) {
		t, err := coerce.UnifyWithoutStrings(b)
		if err != nil {
			return nil, err
		}
		if !coerce.IsOrderable(t) {
			return nil, b.Errorf(-1, "values of type %s have no order", t)
		}
		return b.TotalCall(t, func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
			if !t.IsFloat() && kernel.Valid(args...).Count(rows) == rows {
				switch t.Width() {
				case 4:
					return extremeIntegers[int32](direction, args), nil
				case 8:
					return extremeIntegers[int64](direction, args), nil
				}
			}
			all := vec.Concat(t, args...)
			compare, valid, picks := vec.Comparator(all, all), all.Valid(), make([]int32, rows)
			for row := range picks {
				best := row
				for next := row + rows; next < all.Len(); next += rows {
					if valid.Has(next) && (!valid.Has(best) || compare(next, best)*direction > 0) {
						best = next
					}
				}
				picks[row] = int32(best)
			}
			return all.Take(picks), nil
		}), nil
	}
}

func bindRaiseError(b *expr.Binding) (*expr.Expr, error) {
	err := coerce.Args(b, vec.String)
	return b.Call(vec.Void.Type(), func(_ context.Context, args []*vec.Column, _ int) (*vec.Column, error) {
		if message, ok := args[0].Value(0).(string); ok {
			return nil, errors.New(message)
		}
		return nil, errors.New("raise_error was called with NULL")
	}), err
}

func bindAssertTrue(b *expr.Binding) (*expr.Expr, error) {
	message := expr.Lit(vec.String.Type(), fmt.Sprintf("assertion failed: %s is not true", b.Args[0]))
	if len(b.Args) == 2 {
		message = b.Args[1]
	}
	failure, err := b.Env.Call(b.Span, "raise_error", message)
	if err != nil {
		return nil, err
	}
	return b.Env.Call(b.Span, "if", b.Args[0], expr.Lit(vec.Void.Type(), nil), failure)
}
