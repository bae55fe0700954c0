package iceberg

import (
	"fmt"
	"slices"
	"strconv"

	ice "github.com/apache/iceberg-go"

	"github.com/weft/weft/host/vec"
)

// typeProperty, with a field's id, names the table property that says which narrower type an int stands for.
const typeProperty = "weft.type."

func primitives() map[vec.Kind]ice.Type {
	return map[vec.Kind]ice.Type{
		vec.Bool: ice.BooleanType{}, vec.Int32: ice.Int32Type{}, vec.Int64: ice.Int64Type{},
		vec.Float32: ice.Float32Type{}, vec.Float64: ice.Float64Type{}, vec.String: ice.StringType{},
		vec.Binary: ice.BinaryType{}, vec.Date: ice.DateType{}, vec.Timestamp: ice.TimestampTzType{},
		vec.TimestampNTZ: ice.TimestampType{},
	}
}

// children returns a struct's fields, a list's element, or a map's key and value.
func children(t ice.Type) []ice.NestedField {
	if nested, ok := t.(ice.NestedType); ok {
		return nested.Fields()
	}
	return nil
}

func sameIDs(a, b []ice.NestedField) bool {
	return slices.EqualFunc(a, b, func(x, y ice.NestedField) bool {
		return x.ID == y.ID && sameIDs(children(x.Type), children(y.Type))
	})
}

// anyField returns the first field, at any depth, that matches.
func anyField(fields []ice.NestedField, match func(ice.NestedField) bool) *ice.NestedField {
	for i, field := range fields {
		if match(field) {
			return &fields[i]
		}
		if found := anyField(children(field.Type), match); found != nil {
			return found
		}
	}
	return nil
}

func (m *metadata) columnsOf(fields []ice.NestedField) (vec.Schema, error) {
	schema := make(vec.Schema, len(fields))
	for i, field := range fields {
		t, err := m.typeOf(field)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
		schema[i] = vec.Field{Name: field.Name, Type: t}
	}
	return schema, nil
}

func (m *metadata) typeOf(field ice.NestedField) (vec.Type, error) {
	if field.InitialDefault != nil {
		return vec.Type{}, fmt.Errorf("weft does not support Iceberg's initial-default (%v)", field.InitialDefault)
	}
	inner, err := m.columnsOf(children(field.Type))
	if err != nil {
		return vec.Type{}, err
	}
	switch t := field.Type.(type) {
	case *ice.StructType:
		return vec.StructOf(inner...), nil
	case *ice.ListType:
		return vec.ArrayOf(inner[0].Type), nil
	case *ice.MapType:
		return vec.MapOf(inner[0].Type, inner[1].Type), nil
	case ice.DecimalType:
		return vec.DecimalOf(t.Precision(), t.Scale()), nil
	case ice.FixedType:
		return vec.Binary.Type(), nil
	case ice.UUIDType:
		return vec.String.Type(), nil
	case ice.Int32Type:
		for _, kind := range []vec.Kind{vec.Int8, vec.Int16} {
			if m.Properties[typeProperty+strconv.Itoa(field.ID)] == kind.String() {
				return kind.Type(), nil
			}
		}
	}
	for kind, t := range primitives() {
		if t.Equals(field.Type) {
			return kind.Type(), nil
		}
	}
	return vec.Type{}, fmt.Errorf("weft does not support the Iceberg type %s", field.Type)
}

// numbering gives fields their ids.
type numbering struct {
	// meta gets the properties that name narrow types.
	meta  *metadata
	newID func(path string, t vec.Type) int
}

// fields returns a schema's Iceberg fields. A column that is among the old fields, with the same type, stays as it is.
// Any other gets a new id, so that no file's values come back under it.
func (n numbering) fields(schema vec.Schema, old []ice.NestedField, parent string) ([]ice.NestedField, error) {
	fields := make([]ice.NestedField, len(schema))
	inherited := make([][]ice.NestedField, len(schema))
	for i, column := range schema {
		if was := find(old, func(f *ice.NestedField) bool { return f.Name == column.Name }); was != nil {
			t, err := n.meta.typeOf(*was)
			if err == nil && (t.Equal(column.Type) || t.IsNested() && t.Kind == column.Type.Kind) {
				fields[i], inherited[i] = *was, children(was.Type)
				continue
			}
		}
		fields[i] = ice.NestedField{ID: n.newID(parent+"\x00"+column.Name, column.Type), Name: column.Name}
	}
	for i, column := range schema {
		if fields[i].Type != nil && !column.Type.IsNested() {
			continue
		}
		inner, err := n.fields(column.Type.Fields, inherited[i], parent+"\x00"+column.Name)
		if err == nil {
			fields[i].Type, err = n.typeFor(column.Type, fields[i].ID, inner)
		}
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", column.Name, err)
		}
	}
	return fields, nil
}

func (n numbering) typeFor(t vec.Type, id int, inner []ice.NestedField) (ice.Type, error) {
	switch t.Kind {
	case vec.Struct:
		return &ice.StructType{FieldList: inner}, nil
	case vec.Array:
		return &ice.ListType{ElementID: inner[0].ID, Element: inner[0].Type, ElementRequired: inner[0].Required}, nil
	case vec.Map:
		return &ice.MapType{
			KeyID: inner[0].ID, KeyType: inner[0].Type,
			ValueID: inner[1].ID, ValueType: inner[1].Type, ValueRequired: inner[1].Required,
		}, nil
	case vec.Decimal:
		return ice.DecimalTypeOf(t.Precision, t.Scale), nil
	case vec.Int8, vec.Int16:
		n.meta.Properties[typeProperty+strconv.Itoa(id)] = t.String()
		return ice.Int32Type{}, nil
	}
	if primitive, ok := primitives()[t.Kind]; ok {
		return primitive, nil
	}
	return nil, fmt.Errorf("an Iceberg table cannot hold the type %s; cast it to another", t)
}
