package operators

import (
	"context"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

const predicates = "Predicates"

func comparisonFunctions() []expr.Function {
	compare := func(name, summary string, c comparison, aliases ...string) expr.Function {
		return declare(predicates, name, "a "+name+" b", 2, summary, c.bind, aliases...)
	}
	return []expr.Function{
		compare("=", "Whether a equals b. NaN equals NaN.", comparison{}, "=="),
		compare("!=", "Whether a differs from b.", comparison{negate: true}, "<>"),
		compare("<", "Whether a is less than b. NaN is the greatest number.", comparison{less: true}),
		compare(">", "Whether a is greater than b.", comparison{less: true, swap: true}),
		compare("<=", "Whether a is at most b.", comparison{less: true, swap: true, negate: true}),
		compare(">=", "Whether a is at least b.", comparison{less: true, negate: true}),
		compare("<=>", "Whether a equals b, where NULL equals NULL.", comparison{nullSafe: true}, "equal_null"),
		variadic(declare(predicates, "in", "a IN (b, ...)", 2, "Whether a equals any of a list; NULL if only a NULL might.", bindIn)),
	}
}

// comparison is a = b or a < b, perhaps with the operands swapped and the result negated.
type comparison struct{ less, swap, negate, nullSafe bool }

func (c comparison) bind(b *expr.Binding) (*expr.Expr, error) {
	left, right := b.Args[0].Type, b.Args[1].Type
	common, ok := c.commonType(b)
	if !ok || !coerce.IsOrderable(common) {
		return nil, b.Errorf(-1, "cannot compare %s with %s", left, right)
	}
	if !narrowConstants(b, 0, common) && !narrowConstants(b, 1, common) {
		if err := castBoth(b, common); err != nil {
			return nil, err
		}
	}
	return b.TotalCall(vec.Bool.Type(), c.kernel), nil
}

func (c comparison) commonType(b *expr.Binding) (vec.Type, bool) {
	left, right := b.Args[0].Type, b.Args[1].Type
	if areDecimal(left, right) {
		return decimal.WiderType(asDecimal(b.Args[0]), asDecimal(b.Args[1])), true
	}
	if left.IsNested() {
		return coerce.Tightest(b.Env.ANSI, left, namedLike(right, left))
	}
	if right.Kind == vec.String || right.Kind == vec.Bool && left.Kind != vec.String {
		left, right = right, left
	}
	switch {
	case b.Env.ANSI:
	case left.Kind == vec.String && right.Kind == vec.Decimal:
		return vec.Float64.Type(), true
	case left.Kind == vec.String && right.IsInterval():
		return right, false
	case left.Kind == vec.String && coerce.IsAtomic(right):
		return right, true
	case left.Kind == vec.Bool && right.IsNumeric() && !c.less:
		return right, true
	}
	return coerce.Common(b.Env.ANSI, left, right)
}

// namedLike returns t with the field names of model, since structs are compared by position.
func namedLike(t, model vec.Type) vec.Type {
	if t.Kind != model.Kind || len(t.Fields) != len(model.Fields) || !t.IsNested() {
		return t
	}
	fields := make(vec.Schema, len(t.Fields))
	for i, field := range model.Fields {
		fields[i] = vec.Field{Name: field.Name, Type: namedLike(t.Fields[i].Type, field.Type)}
	}
	return vec.Type{Kind: t.Kind, Fields: fields}
}

func (c comparison) kernel(_ context.Context, args []*vec.Column, _ int) (*vec.Column, error) {
	a, b := args[0], args[1]
	if c.swap {
		a, b = b, a
	}
	out, valid := c.values(a, b), kernel.Valid(a, b)
	if c.nullSafe && valid != nil {
		for row := range out {
			if !valid.Has(row) {
				out[row] = a.IsNull(row) && b.IsNull(row)
			}
		}
		valid = nil
	}
	return vec.New(vec.Bool.Type(), out, valid), nil
}
