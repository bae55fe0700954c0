// Package misc holds the functions that fail on purpose, tell a type, or give random values.
package misc

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/google/uuid"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Functions returns the family.
func Functions() []expr.Function {
	declare := func(name, args string, least, most int, bind func(*expr.Binding) (*expr.Expr, error), summary string, aliases ...string) expr.Function {
		return expr.Function{
			Name: name, Aliases: aliases, Family: "Miscellaneous", Signatures: []string{name + "(" + args + ")"},
			Summary: summary, MinArgs: least, MaxArgs: most, Bind: bind,
		}
	}
	return []expr.Function{
		declare("raise_error", "message", 1, 1, bindRaise, "Fails the run with the message."),
		declare("assert_true", "condition[, message]", 1, 2, bindAssert, "NULL if the condition is true. Otherwise it fails the run."),
		declare("typeof", "expr", 1, 1, bindTypeOf, "The name of the expression's type."),
		declare("uuid", "", 0, 0, bindUUID, "A random UUID of 36 characters, different on every row.", "iwuuid"),
		declare("rand", "", 0, 1, random(rand.Float64), "A random double from 0 up to 1. A seed is refused.", "random"),
		declare("randn", "", 0, 1, random(rand.NormFloat64), "A random double from the standard normal distribution. A seed is refused."),
	}
}

func bindRaise(b *expr.Binding) (*expr.Expr, error) {
	if err := coerce.Args(b, vec.String); err != nil {
		return nil, err
	}
	return b.Call(vec.Void.Type(), func(_ context.Context, args []*vec.Column, _ int) (*vec.Column, error) {
		if args[0].IsNull(0) {
			return nil, errors.New("raise_error was called with a NULL message")
		}
		return nil, errors.New(args[0].Strings().At(0))
	}), nil
}

func bindAssert(b *expr.Binding) (*expr.Expr, error) {
	if len(b.Args) == 1 {
		b.Args = append(b.Args, expr.Lit(vec.String.Type(), "'"+b.Args[0].String()+"' is not true"))
	}
	if err := coerce.Args(b, vec.Bool, vec.String); err != nil {
		return nil, err
	}
	raise, err := b.Env.Call(b.Span, "raise_error", b.Args[1])
	if err != nil {
		return nil, err
	}
	return b.Env.Call(b.Span, "if", b.Args[0], expr.Lit(vec.Void.Type(), nil), raise)
}

func bindTypeOf(b *expr.Binding) (*expr.Expr, error) {
	return expr.Lit(vec.String.Type(), b.Args[0].Type.String()), nil
}

func volatile(b *expr.Binding, t vec.Type, compute expr.Kernel) *expr.Expr {
	call := b.TotalCall(t, compute)
	call.Volatile = true
	return call
}

func bindUUID(b *expr.Binding) (*expr.Expr, error) {
	t := vec.String.Type()
	return volatile(b, t, kernel.TextRows(t, func([]*vec.Column) func([]byte, int) ([]byte, error) {
		return func(dst []byte, _ int) ([]byte, error) { return append(dst, uuid.NewString()...), nil }
	})), nil
}

func random(next func() float64) func(*expr.Binding) (*expr.Expr, error) {
	return func(b *expr.Binding) (*expr.Expr, error) {
		if len(b.Args) > 0 {
			return nil, b.Errorf(0, "a seed is not supported, since Spark's values depend on its partitions; "+
				"for repeatable values, hash a key: pmod(xxhash64(id), 1000000) / 1000000")
		}
		t := vec.Float64.Type()
		return volatile(b, t, kernel.Rows(t, func([]*vec.Column) func(int) (float64, error) {
			return func(int) (float64, error) { return next(), nil }
		})), nil
	}
}
