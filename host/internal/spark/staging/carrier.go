// Package staging carries rows as Arrow: between Spark and a worker, and in the files of a run's staging folder.
package staging

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/host/vec"
)

// Carrier returns the type that values travel as, which is their own wherever Spark can give that as Arrow.
// Intervals travel as months or seconds, and the fields of a struct with a repeated name are numbered.
func Carrier(t vec.Type) vec.Type {
	return replaced(t, vec.Int32.Type(), vec.DecimalOf(vec.MaxNarrowPrecision+1, 6))
}

// Halfway returns a type that Spark casts without loss to and from both t and its Carrier.
func Halfway(t vec.Type) vec.Type {
	return replaced(t, vec.IntervalOf(vec.Month, vec.Month), vec.IntervalOf(vec.Second, vec.Second))
}

// Carriers returns the schema with the Carrier of each type.
func Carriers(schema vec.Schema) vec.Schema {
	carriers := slices.Clone(schema)
	for i := range carriers {
		carriers[i].Type = Carrier(carriers[i].Type)
	}
	return carriers
}

func replaced(t, yearMonth, dayTime vec.Type) vec.Type {
	switch {
	case t.Kind == vec.YearMonth:
		return yearMonth
	case t.Kind == vec.DayTime:
		return dayTime
	case t.Kind == vec.Calendar:
		return vec.Binary.Type()
	case !t.IsNested():
		return t
	}
	numbered := t.Kind == vec.Struct && repeatsName(t.Fields)
	t.Fields = slices.Clone(t.Fields)
	for i := range t.Fields {
		if t.Fields[i].Type = replaced(t.Fields[i].Type, yearMonth, dayTime); numbered {
			t.Fields[i].Name = "f" + strconv.Itoa(i)
		}
	}
	if t.Kind == vec.Map && t.Key().Kind == vec.Void {
		t.Fields[0].Type = vec.Bool.Type() // Arrow's keys are never NULL
	}
	return t
}

func repeatsName(fields vec.Schema) bool {
	seen := make(map[string]bool, len(fields))
	for _, field := range fields {
		seen[strings.ToLower(field.Name)] = true
	}
	return len(seen) < len(fields)
}

// convert turns a column into its carrier, or back.
func convert(c *vec.Column, to vec.Type) *vec.Column {
	from := c.Type
	switch {
	case from.Equal(to):
		return c
	case from.Kind == vec.Void || to.Kind == vec.Void:
		return vec.Nulls(to, c.Len()).Flat()
	case to.IsNested():
		children := make([]*vec.Column, len(to.Fields))
		for i, field := range to.Fields {
			children[i] = convert(c.Child(i), field.Type)
		}
		if to.Kind == vec.Struct {
			return vec.NewStruct(to, c.Len(), c.Valid(), children)
		}
		return vec.NewList(to, c.Offsets(), c.Valid(), children...)
	case from.Kind == vec.DayTime && to.Kind == vec.Decimal:
		return mapValues(c, to, vec.Widen)
	case from.Kind == vec.Decimal && to.Kind == vec.DayTime:
		return mapValues(c, to, func(micros vec.Int128) int64 { return int64(micros.Lo) })
	case from.Kind == vec.Calendar:
		offsets := make([]int, c.Len()+1)
		for i := range offsets {
			offsets[i] = i * from.Width()
		}
		return vec.NewStrings(to, vec.Strings{Offsets: offsets, Data: c.Raw()}, c.Valid())
	case to.Kind == vec.Calendar:
		intervals, raw := vec.NewRaw(to, c.Len(), c.Valid())
		copy(raw, c.Strings().Data)
		return intervals
	}
	return c.Retype(to)
}

func mapValues[From, To vec.Fixed](c *vec.Column, to vec.Type, change func(From) To) *vec.Column {
	values := make([]To, c.Len())
	for i, value := range vec.Values[From](c) {
		values[i] = change(value)
	}
	return vec.New(to, values, c.Valid())
}
