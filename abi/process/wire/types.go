package wire

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/weft/weft/abi"
)

// plainType returns the Arrow type of a kind that has no parameters, or else nil.
func plainType(kind abi.Kind) arrow.DataType {
	return [abi.Struct + 1]arrow.DataType{
		abi.Void: arrow.Null, abi.Boolean: arrow.FixedWidthTypes.Boolean,
		abi.Int8: arrow.PrimitiveTypes.Int8, abi.Int16: arrow.PrimitiveTypes.Int16,
		abi.Int32: arrow.PrimitiveTypes.Int32, abi.Int64: arrow.PrimitiveTypes.Int64,
		abi.Float32: arrow.PrimitiveTypes.Float32, abi.Float64: arrow.PrimitiveTypes.Float64,
		abi.String: arrow.BinaryTypes.String, abi.Binary: arrow.BinaryTypes.Binary, abi.Date: arrow.FixedWidthTypes.Date32,
		abi.Timestamp: arrow.FixedWidthTypes.Timestamp_us, abi.TimestampNTZ: &arrow.TimestampType{Unit: arrow.Microsecond},
	}[kind]
}

func arrowFields(fields []abi.Field) []arrow.Field {
	converted := make([]arrow.Field, len(fields))
	for i, f := range fields {
		converted[i] = arrow.Field{Name: f.Name, Type: arrowType(f.Type), Nullable: true}
	}
	return converted
}

func arrowType(t abi.Type) arrow.DataType {
	switch children := arrowFields(t.Children); t.Kind {
	case abi.Decimal:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case abi.Array:
		return arrow.ListOf(children[0].Type)
	case abi.Map:
		return arrow.MapOf(children[0].Type, children[1].Type)
	case abi.Struct:
		return arrow.StructOf(children...)
	}
	return plainType(t.Kind)
}

func fieldsOf(fields ...arrow.Field) (converted []abi.Field, err error) {
	converted = make([]abi.Field, len(fields))
	for i, f := range fields {
		converted[i].Name = f.Name
		if converted[i].Type, err = typeOf(f.Type); err != nil {
			return nil, fmt.Errorf("column %q: %w", f.Name, err)
		}
	}
	return converted, nil
}

func typeOf(from arrow.DataType) (abi.Type, error) {
	nested := func(kind abi.Kind, fields ...arrow.Field) (abi.Type, error) {
		children, err := fieldsOf(fields...)
		return abi.Type{Kind: kind, Children: children}, err
	}
	switch t := from.(type) {
	case *arrow.Decimal128Type:
		return abi.Type{Kind: abi.Decimal, Precision: int(t.Precision), Scale: int(t.Scale)}, nil
	case *arrow.ListType:
		return nested(abi.Array, t.ElemField())
	case *arrow.MapType:
		return nested(abi.Map, t.KeyField(), t.ItemField())
	case *arrow.StructType:
		return nested(abi.Struct, t.Fields()...)
	case *arrow.TimestampType:
		if t.Unit == arrow.Microsecond && t.TimeZone != "" {
			return abi.Type{Kind: abi.Timestamp}, nil
		}
	}
	for kind := abi.Void; kind < abi.Array; kind++ {
		if plain := plainType(kind); plain != nil && arrow.TypeEqual(plain, from) {
			return abi.Type{Kind: kind}, nil
		}
	}
	return abi.Type{}, fmt.Errorf("the Arrow type %s is not one of weft's", from)
}

func hasOffsets(kind abi.Kind) bool {
	return kind == abi.String || kind == abi.Binary || kind == abi.Array || kind == abi.Map
}

// dataSize is the number of bytes that some values need, or for a string or a binary, some bytes.
func dataSize(kind abi.Kind, count int) int {
	switch kind {
	case abi.Boolean:
		return (count + 7) / 8
	case abi.String, abi.Binary:
		return count
	}
	return count * kind.Width()
}
