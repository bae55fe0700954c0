// Package casts converts between types as Spark does, in ANSI and legacy mode.
package casts

import (
	"context"
	"fmt"

	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

const family = "Conversion"

// Functions returns cast, try_cast, typeof and the functions that are named after a type.
func Functions() []expr.Function {
	functions := []expr.Function{
		{
			Name: "cast", Family: family, Signatures: []string{"cast(expr AS type)", "expr::type"}, MinArgs: 1, MaxArgs: 1,
			Summary: "Converts to a type. A value that it cannot hold is an error in ANSI mode.", Bind: bind,
		},
		{
			Name: "try_cast", Family: family, Signatures: []string{"try_cast(expr AS type)"}, MinArgs: 1, MaxArgs: 1,
			Summary: "Converts to a type, giving NULL for a value that it cannot hold.", Bind: bind,
		},
		{
			Name: "typeof", Family: family, Signatures: []string{"typeof(expr)"}, MinArgs: 1, MaxArgs: 1,
			Summary: "The name of the argument's type.",
			Bind: func(b *expr.Binding) (*expr.Expr, error) {
				return expr.Lit(vec.String.Type(), b.Args[0].Type.String()), nil
			},
		},
	}
	for kind := vec.Bool; kind <= vec.Timestamp; kind++ {
		t := kind.Type()
		if kind == vec.Decimal {
			t = vec.DecimalOf(10, 0)
		}
		functions = append(functions, expr.Function{
			Name: kind.String(), Family: family, Signatures: []string{kind.String() + "(expr)"}, MinArgs: 1, MaxArgs: 1,
			Summary: fmt.Sprintf("Casts to %s.", t),
			Bind:    func(b *expr.Binding) (*expr.Expr, error) { return b.Env.Cast(b.Args[0], t) },
		})
	}
	return functions
}

func bind(b *expr.Binding) (*expr.Expr, error) {
	arg, try := b.Args[0], b.Name == "try_cast"
	if arg.Type.Equal(b.Target) {
		return arg, nil
	}
	c := cast{from: arg.Type, to: b.Target, ansi: b.Env.ANSI || try, try: try, settings: b.Env.Settings}
	if special := c.specialTime(b.Env.Ctx, arg); special != nil {
		return special, nil
	}
	plan := c.plan()
	if plan.kernel == nil {
		err := diag.Errorf(b.Span, "cannot cast %s to %s", c.from, c.to)
		if c.ansi = false; !try && c.plan().kernel != nil {
			err.Hint = "this cast is allowed only with ansi = false"
		}
		return nil, err
	}
	call := b.Call(b.Target, plan.kernel)
	call.Total = !plan.fails
	return call, nil
}

// cast is a conversion to be planned. A try_cast follows the ANSI rules, with NULL in place of each error.
type cast struct {
	from, to  vec.Type
	ansi, try bool
	settings  expr.Settings
}

// conversion computes a cast. It has no kernel if the cast is not allowed.
type conversion struct {
	kernel expr.Kernel
	// fails and nulls say whether some value may give an error, or NULL.
	fails, nulls bool
}

func (c cast) zone() *textual.Zone { return textual.NewZone(c.settings.Zone) }

func (c cast) between(from, to vec.Type) cast {
	c.from, c.to = from, to
	return c
}

// strict is for the casts whose failures are errors in legacy mode too.
func (c cast) strict() cast {
	c.ansi = true
	return c
}

func (c cast) plan() conversion {
	switch from, to := c.from, c.to; {
	case from.Equal(to) || (from.IsBytes() && to.IsBytes()):
		return conversion{kernel: kernel.Retype(to)}
	case from.Kind == vec.Void:
		return conversion{kernel: kernel.Null(to)}
	case to.Kind == vec.String:
		return c.toString()
	case from.Kind == vec.String:
		return c.fromString()
	case from.IsNested():
		return c.nested()
	case from.IsInterval() || to.IsInterval():
		return c.interval()
	case from.Kind == vec.Bool:
		return c.fromBool()
	case from.IsInteger():
		return c.fromInteger()
	case from.IsFloat():
		return c.fromFloat()
	case from.Kind == vec.Decimal:
		return c.fromDecimal()
	}
	return c.fromDateTime()
}

// always is the conversion by a function that has a result for every value.
func always[A, R kernel.Value](c cast, f func(A) R) conversion {
	return conversion{kernel: kernel.Map1(c.to, f)}
}

// checked is the conversion by a function that refuses some values.
func checked[A, R kernel.Value](c cast, f func(A) (R, bool)) conversion {
	return checkedWith(c, func() func(A) (R, bool) { return f })
}

// checkedWith is checked for a function with state, which is made anew for each column.
func checkedWith[A, R kernel.Value](c cast, prepare func() func(A) (R, bool)) conversion {
	fails := c.ansi && !c.try
	convert := func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		in, out, f := kernel.Values[A](args[0]), make([]R, rows), prepare()
		valid, owned, ok := args[0].Valid(), false, false
		for row, value := range in {
			if !valid.Has(row) {
				continue
			}
			if out[row], ok = f(value); ok {
				continue
			}
			if fails {
				return nil, c.refusal(args[0], row)
			}
			if !owned {
				valid, owned = valid.Copy(rows), true
			}
			valid.Clear(row)
		}
		return kernel.Column(c.to, out, valid), nil
	}
	return conversion{kernel: convert, fails: fails, nulls: !fails}
}

func (c cast) refusal(column *vec.Column, row int) error {
	value, why := column.Text(row), "it is malformed or out of range"
	if c.from.Kind != vec.String {
		value, why = string(c.writer()(column)(nil, row)), "it would overflow"
	}
	return diag.Errorf(diag.Span{}, "cannot cast %s to %s: %s", value, c.to, why).WithHint("try_cast gives NULL instead")
}

// then returns the conversion that applies next to the result of first.
func (first conversion) then(next conversion) conversion {
	both := func(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		middle, err := first.kernel(ctx, args, rows)
		if err != nil {
			return nil, err
		}
		return next.kernel(ctx, []*vec.Column{middle}, rows)
	}
	return conversion{both, first.fails || next.fails, first.nulls || next.nulls}
}

// through converts by way of another type.
func (c cast) through(t vec.Type) conversion {
	return c.between(c.from, t).plan().then(c.between(t, c.to).plan())
}

func (c cast) nested() conversion {
	if c.from.Kind != c.to.Kind || len(c.from.Fields) != len(c.to.Fields) {
		return conversion{}
	}
	var out conversion
	parts := make([]expr.Kernel, len(c.to.Fields))
	for i, field := range c.to.Fields {
		part := c.between(c.from.Fields[i].Type, field.Type).plan()
		if part.kernel == nil || (c.to.Kind == vec.Map && i == 0 && part.nulls) {
			return conversion{}
		}
		parts[i], out.fails = part.kernel, out.fails || part.fails
	}
	out.kernel = func(ctx context.Context, args []*vec.Column, rows int) (_ *vec.Column, err error) {
		children := make([]*vec.Column, len(parts))
		for i, part := range parts {
			if child := args[0].Child(i); child.Len() == 0 {
				children[i] = vec.NewBuilder(c.to.Fields[i].Type).Finish()
			} else if children[i], err = part(ctx, []*vec.Column{child}, child.Len()); err != nil {
				return nil, err
			}
			children[i] = children[i].Flat()
		}
		if c.to.Kind == vec.Struct {
			return vec.NewStruct(c.to, rows, args[0].Valid(), children), nil
		}
		return vec.NewList(c.to, args[0].Offsets(), args[0].Valid(), children...), nil
	}
	return out
}
