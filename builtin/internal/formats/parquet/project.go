package parquet

import (
	"fmt"
	"math"
	"slices"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// Projection asks for a file's rows under a table's schema.
type Projection = format.Projection

// Dataset returns the file's rows under its own schema.
func (f *File) Dataset() format.Dataset { return &dataset{f, schemaOf(f.fields), f.fields} }

// Project returns the file's rows under another schema. A type that does not fit fails the scans that read it.
func (f *File) Project(p Projection) format.Dataset {
	d := &dataset{f, p.Schema, projectFields(f.fields, p.Schema, p.Mappings)}
	if p.RowNumber != "" {
		d.schema = append(slices.Clip(d.schema), vec.Field{Name: p.RowNumber, Type: vec.Int64.Type()})
	}
	return d
}

// FieldIDs returns the field id of each top-level column, with 0 for none.
func (f *File) FieldIDs() []int32 { return mapped(f.fields, func(n *node) int32 { return n.id }) }

func projectFields(stored []*node, wanted vec.Schema, mappings []Mapping) []*node {
	names, hasIDs := schemaOf(stored), slices.ContainsFunc(stored, func(n *node) bool { return n.id != 0 })
	fields := make([]*node, len(wanted))
	for i, field := range wanted {
		m, at := mappingAt(mappings, wanted, i), 0
		if m.ID != 0 && hasIDs {
			at = slices.IndexFunc(stored, func(n *node) bool { return n.id == m.ID })
		} else {
			at = names.Index(m.Name)
		}
		if fields[i] = (&node{t: field.Type}); at >= 0 {
			fields[i] = project(stored[at], field.Type, m.Fields)
		}
	}
	return fields
}

func project(stored *node, wanted vec.Type, mappings []Mapping) *node {
	n := *stored
	n.t, n.children, n.guide = wanted, nil, stored.firstLeaf()
	switch {
	case n.guide == nil:
	case stored.leaf != nil && (stored.leaf.refusal != nil || promotes(stored.t, wanted)):
	case stored.t.Kind != wanted.Kind || !wanted.IsNested():
		n.leaf = &leaf{column: n.guide.leaf.column}
		n.leaf.refuse("it is stored as %s, which cannot be read as %s", stored.t, wanted)
	case wanted.Kind == vec.Struct:
		n.children = projectFields(stored.children, wanted.Fields, mappings)
	default:
		for i, child := range stored.children {
			n.children = append(n.children, project(child, wanted.Fields[i].Type, mappingAt(mappings, wanted.Fields, i).Fields))
		}
	}
	return &n
}

func isInstant(t vec.Type) bool { return t.Kind == vec.Timestamp || t.Kind == vec.TimestampNTZ }

// promotes reports whether promote takes these types.
func promotes(from, to vec.Type) bool {
	switch {
	case from.Equal(to) || from.Kind == vec.Void:
		return true
	case to.IsInteger():
		return from.IsInteger()
	case to.Kind == vec.Float64:
		return from.Kind == vec.Float32 || (from.IsInteger() && from.Kind < vec.Int64)
	case to.Kind == vec.Decimal && from.IsInteger():
		return to.Precision-to.Scale >= [...]int{3, 5, 10, 19}[from.Kind-vec.Int8]
	case to.Kind == vec.Decimal:
		return from.Kind == vec.Decimal && to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale
	case from.Kind == vec.Date:
		return to.Kind == vec.TimestampNTZ
	}
	// Writers disagree on the annotations of these, so the table's schema decides.
	return (isInstant(from) && isInstant(to)) || (from.IsBytes() && to.IsBytes())
}

// promote converts a column that has zeros under its NULLs.
func promote(c *vec.Column, to vec.Type) (*vec.Column, error) {
	switch from := c.Type; {
	case from.Equal(to):
		return c, nil
	case from.Kind == vec.Void:
		return vec.Nulls(to, c.Len()), nil
	case to.Kind == vec.String:
		return c.Retype(to), checkText(*c.Strings())
	case to.IsInteger():
		return integers(to, int64sOf(c), c.Valid())
	case from.Kind == vec.Float32:
		return vec.New(to, converted[float64](vec.Values[float32](c)), c.Valid()), nil
	case to.Kind == vec.Float64:
		return vec.New(to, converted[float64](int64sOf(c)), c.Valid()), nil
	case to.Kind == vec.Decimal:
		return rescale(c, to)
	case from.Kind == vec.Date:
		return midnights(c, to)
	}
	return c.Retype(to), nil
}

func int64sOf(c *vec.Column) []int64 {
	switch c.Type.Width() {
	case 1:
		return converted[int64](vec.Values[int8](c))
	case 2:
		return converted[int64](vec.Values[int16](c))
	case 4:
		return converted[int64](vec.Values[int32](c))
	}
	return vec.Values[int64](c)
}

func rescale(c *vec.Column, to vec.Type) (*vec.Column, error) {
	factor := powerOfTen(to.Scale - c.Type.Scale)
	scale := func(value vec.Int128) vec.Int128 { return times(value, factor) }
	if c.Type.IsWide() {
		return wideDecimals(to, mapped(vec.Values[vec.Int128](c), scale), c.Valid())
	}
	return wideDecimals(to, mapped(mapped(int64sOf(c), vec.Widen), scale), c.Valid())
}

func midnights(dates *vec.Column, to vec.Type) (*vec.Column, error) {
	micros := int64sOf(dates)
	for i, day := range micros {
		if max(day, -day) > math.MaxInt64/int64(microsPerDay) {
			return nil, fmt.Errorf("the date %s does not fit a timestamp", dates.Text(i))
		}
		micros[i] = day * microsPerDay
	}
	return vec.New(to, micros, dates.Valid()), nil
}
