package nodes

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// pivotSlot returns the position of a row's value among those listed, or NULL, and the values as names show them.
func pivotSlot(b plan.Builder, schema vec.Schema) (slot *expr.Expr, labels []string, _ error) {
	name := b.Options().Get("column")
	column, err := columnAt(name.Span, name.String(), schema)
	if err != nil {
		return nil, nil, err
	}
	if !coerce.IsAtomic(column.Type) {
		return nil, nil, name.Errorf("cannot pivot on %q, of type %s", column.Name, column.Type)
	}
	var errs diag.List
	slots, args := map[string]int32{}, []*expr.Expr{column}
	for i, item := range b.Options().Get("values").Items() {
		label, value, err := pivotValue(b, item, column.Type)
		if err != nil {
			errs.Add(err)
			continue
		}
		key := string(keysOf(value)(0))
		if _, taken := slots[key]; taken {
			errs.Add(item.Errorf("the value %s is listed twice", label))
		}
		slots[key], labels, args = int32(i), append(labels, label), append(args, expr.LitOf(value))
	}
	return &expr.Expr{
		Op: expr.Call, Name: "pivot_position", Type: vec.Int32.Type(), Args: args, Total: true,
		Kernel: func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
			if base, picks, ok := args[0].Encoded(); ok && base.Len() <= rows {
				return slotsOf(slots, base).View(picks), nil
			}
			return slotsOf(slots, args[0]), nil
		},
	}, labels, errs.Err()
}

// pivotValue reads a listed value as the pivot column's type.
func pivotValue(b plan.Builder, item plan.Value, t vec.Type) (label string, value *vec.Column, _ error) {
	switch data := item.Data.(type) {
	case diag.Text:
		label = data.Value
	case bool, int64:
		label = fmt.Sprint(data)
	case float64:
		label = strconv.FormatFloat(data, 'f', -1, 64)
	case time.Time:
		if t.Kind != vec.Date {
			return "", nil, item.Errorf("write this value in quotes")
		}
		label = data.Format(time.DateOnly)
	default:
		return "", nil, item.Errorf("a value must be a string, a number, a boolean or a date")
	}
	cast, err := b.Env().TryCast(expr.Lit(vec.String.Type(), label), t)
	if err == nil {
		value, err = expr.Fold(b.Context(), cast)
	}
	if err != nil || value.IsNull(0) || (t.Kind == vec.Decimal && hasMoreDecimals(label, t.Scale)) {
		return "", nil, item.Errorf("%q is not a value of the column's type, %s", label, t)
	}
	return label, value, nil
}

func hasMoreDecimals(number string, scale int) bool {
	_, fraction, _ := strings.Cut(number, ".")
	return len(strings.TrimRight(fraction, "0")) > scale
}

// keysOf gives each row's bytes, which are equal where the values are.
func keysOf(c *vec.Column) func(row int) []byte {
	if c.Type.IsBytes() {
		return c.Strings().Bytes
	}
	switch c.Type.Kind {
	case vec.Float32:
		c = canonicalFloats[float32](c)
	case vec.Float64:
		c = canonicalFloats[float64](c)
	}
	raw, width := c.Raw(), c.Type.Width()
	return func(row int) []byte { return raw[row*width : (row+1)*width] }
}

// canonicalFloats gives the zeros one form, and the NaNs another.
func canonicalFloats[T float32 | float64](c *vec.Column) *vec.Column {
	values := slices.Clone(vec.Values[T](c))
	for i, value := range values {
		if value == 0 {
			values[i] = 0
		} else if math.IsNaN(float64(value)) {
			values[i] = T(math.NaN())
		}
	}
	return vec.New(c.Type, values, nil)
}

func slotsOf(slots map[string]int32, c *vec.Column) *vec.Column {
	found, valid, key := make([]int32, c.Len()), c.Valid().Copy(c.Len()), keysOf(c)
	for row := range found {
		var listed bool
		if found[row], listed = slots[string(key(row))]; !listed {
			valid.Clear(row)
		}
	}
	return vec.New(vec.Int32.Type(), found, valid)
}

// packed makes a struct of a cell's columns.
func packed(fields vec.Schema, columns []*expr.Expr) *expr.Expr {
	t := vec.StructOf(fields...)
	kernel := func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		return vec.NewStruct(t, rows, nil, vec.Batch{Columns: args, Rows: rows}.Flat().Columns), nil
	}
	return &expr.Expr{Op: expr.Call, Name: "struct", Type: t, Args: columns, Total: true, Kernel: kernel}
}

// spread turns an array of struct(position, aggregates...) into a struct of each position's aggregates.
func spread(cells *expr.Expr, fields vec.Schema) *expr.Expr {
	t := vec.StructOf(fields...)
	kernel := func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		cells := args[0].Child(0)
		aggregates := len(cells.Type.Fields) - 1
		picks := slices.Repeat([]int32{-1}, rows*len(fields)/aggregates)
		slots, listed := vec.Values[int32](cells.Child(0)), cells.Child(0).Valid()
		for cell, row := range args[0].Owners() {
			if listed.Has(cell) {
				picks[int(slots[cell])*rows+int(row)] = int32(cell)
			}
		}
		columns := make([]*vec.Column, len(fields))
		for i := range columns {
			columns[i] = cells.Child(1 + i%aggregates).Take(picks[i/aggregates*rows:][:rows])
		}
		return vec.NewStruct(t, rows, nil, columns), nil
	}
	return &expr.Expr{Op: expr.Call, Name: "pivot_spread", Type: t, Args: []*expr.Expr{cells}, Total: true, Kernel: kernel}
}

// pivotCell reads one field of a struct of cells.
func pivotCell(cells *expr.Expr, field int) *expr.Expr {
	return &expr.Expr{
		Op: expr.Call, Name: "pivot_cell", Type: cells.Type.Fields[field].Type, Total: true,
		Args: []*expr.Expr{cells, expr.Lit(vec.Int32.Type(), int32(field))},
		Kernel: func(_ context.Context, args []*vec.Column, _ int) (*vec.Column, error) {
			return args[0].Child(field), nil
		},
	}
}
