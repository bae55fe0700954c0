package files

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// widen returns a type that holds every value of both, if there is one.
func widen(a, b vec.Type) (vec.Type, bool) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Equal(b), a.Kind == vec.Void, a.IsInteger() && b.IsInteger():
		return b, true
	case a.IsNumeric() && b.IsFloat():
		return vec.Float64.Type(), a.Kind != vec.Int64
	case a.IsNumeric() && !a.IsFloat() && b.Kind == vec.Decimal:
		if a.IsInteger() {
			a = vec.DecimalOf([]int{3, 5, 10, 19}[a.Kind-vec.Int8], 0)
		}
		scale := max(a.Scale, b.Scale)
		precision := max(a.Precision-a.Scale, b.Precision-b.Scale) + scale
		return vec.DecimalOf(precision, scale), precision <= vec.MaxPrecision
	case a.Kind == vec.Date && b.Kind == vec.TimestampNTZ:
		return b, true
	case !a.IsNested() || a.Kind != b.Kind:
		return a, false
	}
	a.Fields = slices.Clone(a.Fields)
	for _, field := range b.Fields {
		var ok bool
		if i := a.Fields.Index(field.Name); i < 0 {
			a.Fields = append(a.Fields, field)
		} else if a.Fields[i].Type, ok = widen(a.Fields[i].Type, field.Type); !ok {
			return a, false
		}
	}
	return a, true
}

// convert casts a column. A cast pairs the fields of structs by position, so they are first put in order by name.
func convert(env *expr.Env, column *expr.Expr, to vec.Type) (*expr.Expr, error) {
	if column.Type.Equal(to) {
		return column, nil
	}
	aligned, err := alignedType(column.Type, to)
	if err != nil {
		return nil, err
	}
	if !aligned.Equal(column.Type) {
		column = &expr.Expr{
			Op: expr.Call, Name: "align_fields", Type: aligned, Args: []*expr.Expr{column}, Total: true,
			Lazy: func(frame *expr.Frame, args []*expr.Expr) (*vec.Column, error) {
				c, err := frame.Eval(args[0])
				if err != nil {
					return nil, err
				}
				return align(c, aligned), nil
			},
		}
	}
	return env.Cast(column, to)
}

// alignedType returns from with the struct fields that to has, in its order.
func alignedType(from, to vec.Type) (vec.Type, error) {
	if !from.IsNested() || from.Kind != to.Kind {
		return from, nil
	}
	fields := slices.Clone(to.Fields)
	shared := false
	for i, field := range fields {
		if j := from.Fields.Index(field.Name); j >= 0 || from.Kind != vec.Struct {
			if from.Kind != vec.Struct {
				j = i
			}
			var err error
			if fields[i].Type, err = alignedType(from.Fields[j].Type, field.Type); err != nil {
				return from, err
			}
			shared = true
		}
	}
	if !shared && len(from.Fields) > 0 {
		return from, fmt.Errorf("the fields %s are none of those of %s", strings.Join(from.Fields.Names(), ", "), to)
	}
	from.Fields = fields
	return from, nil
}

func align(c *vec.Column, to vec.Type) *vec.Column {
	if c.Type.Equal(to) {
		return c
	}
	children := make([]*vec.Column, len(to.Fields))
	for i, field := range to.Fields {
		if to.Kind != vec.Struct {
			children[i] = align(c.Child(i), field.Type)
		} else if j := c.Type.Fields.Index(field.Name); j >= 0 {
			children[i] = align(c.Child(j), field.Type)
		} else {
			children[i] = vec.Nulls(field.Type, c.Len()).Flat()
		}
	}
	if to.Kind == vec.Struct {
		return vec.NewStruct(to, c.Len(), c.Valid(), children)
	}
	return vec.NewList(to, c.Offsets(), c.Valid(), children...)
}
