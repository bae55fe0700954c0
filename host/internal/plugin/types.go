package plugin

import (
	"slices"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/vec"
)

var abiKinds = [...]abi.Kind{
	vec.Void: abi.Void, vec.Bool: abi.Boolean, vec.Int8: abi.Int8, vec.Int16: abi.Int16, vec.Int32: abi.Int32,
	vec.Int64: abi.Int64, vec.Float32: abi.Float32, vec.Float64: abi.Float64, vec.Decimal: abi.Decimal,
	vec.String: abi.String, vec.Binary: abi.Binary, vec.Date: abi.Date, vec.Timestamp: abi.Timestamp,
	vec.TimestampNTZ: abi.TimestampNTZ, vec.Array: abi.Array, vec.Map: abi.Map, vec.Struct: abi.Struct,
}

// KindOf returns the ABI's name for a kind. Intervals have none, and are shown to extensions as void.
func KindOf(kind vec.Kind) abi.Kind { return max(abiKinds[kind], abi.Void) }

func holdsInterval(t vec.Type) bool {
	return t.Contains(vec.YearMonth) || t.Contains(vec.DayTime) || t.Contains(vec.Calendar)
}

// FieldsOf returns a schema in the ABI's terms.
func FieldsOf(schema vec.Schema) []abi.Field {
	fields := make([]abi.Field, len(schema))
	for i, field := range schema {
		t := field.Type
		children := FieldsOf(t.Fields)
		if t.Kind != vec.Struct {
			for j := range children {
				children[j].Name = ""
			}
		}
		fields[i] = abi.Field{
			Name: field.Name, Type: abi.Type{Kind: KindOf(t.Kind), Precision: t.Precision, Scale: t.Scale, Children: children},
		}
	}
	return fields
}

// SchemaOf returns fields that the ABI has checked in the host's terms.
func SchemaOf(fields []abi.Field) vec.Schema {
	schema := make(vec.Schema, len(fields))
	for i, field := range fields {
		schema[i] = vec.Field{Name: field.Name, Type: typeOf(field.Type)}
	}
	return schema
}

func typeOf(t abi.Type) vec.Type {
	switch t.Kind {
	case abi.Decimal:
		return vec.DecimalOf(t.Precision, t.Scale)
	case abi.Array:
		return vec.ArrayOf(typeOf(t.Children[0].Type))
	case abi.Map:
		return vec.MapOf(typeOf(t.Children[0].Type), typeOf(t.Children[1].Type))
	case abi.Struct:
		return vec.StructOf(SchemaOf(t.Children)...)
	}
	return vec.Kind(slices.Index(abiKinds[:], t.Kind)).Type()
}
