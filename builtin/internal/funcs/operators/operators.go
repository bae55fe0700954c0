// Package operators holds arithmetic, bitwise, comparison and logical operators, and the functions that spell them.
package operators

import (
	"slices"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Functions returns the operators.
func Functions() []expr.Function {
	return slices.Concat(arithmeticFunctions(), bitwiseFunctions(), comparisonFunctions(), logicFunctions())
}

type binder = func(*expr.Binding) (*expr.Expr, error)

func declare(family, name, signature string, args int, summary string, bind binder, aliases ...string) expr.Function {
	return expr.Function{
		Name: name, Aliases: aliases, Family: family, Signatures: []string{signature}, Summary: summary,
		MinArgs: args, MaxArgs: args, Bind: bind,
	}
}

func variadic(f expr.Function) expr.Function {
	f.MaxArgs = expr.Variadic
	return f
}

func mismatch(b *expr.Binding, left, right vec.Type) error {
	return b.Errorf(-1, "cannot be applied to %s and %s", left, right)
}

func castBoth(b *expr.Binding, t vec.Type) error {
	if err := coerce.Cast(b, 0, t); err != nil {
		return err
	}
	return coerce.Cast(b, 1, t)
}

// asDecimal returns the type that an operand takes beside a decimal. A literal has only the digits that it needs.
func asDecimal(e *expr.Expr) vec.Type {
	if e.Op == expr.Literal && e.Type.IsInteger() && e.Type.Kind != vec.Int8 && !e.Value.IsNull(0) {
		return vec.DecimalOf(decimal.Digits(kernel.Values[vec.Int128](e.Value)[0]), 0)
	}
	return decimal.TypeFor(e.Type)
}

// areDecimal reports whether an operator works on the two types as decimals.
func areDecimal(left, right vec.Type) bool {
	return (left.Kind == vec.Decimal && right.IsInteger()) || (right.Kind == vec.Decimal && (left.IsInteger() || left.Kind == vec.Decimal))
}

func bit(value bool) int {
	if value {
		return 1
	}
	return 0
}
