package parquet

import (
	"errors"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/host/vec"
)

// layout is the schema of a file being written.
type layout struct {
	elements []meta.SchemaElement
	leaves   []outputLeaf
}

// outputLeaf is a column to store, and the way down to it.
type outputLeaf struct {
	t        vec.Type
	physical meta.Type
	width    int
	name     string // for messages
	path     []string
	steps    []step
	rep, def uint8
	bloom    bool
}

// step goes from a batch or a nested column to one of its children.
type step struct {
	child    int
	required bool
}

func newLayout(schema vec.Schema, mappings []Mapping) (*layout, error) {
	if len(schema) == 0 {
		return nil, errors.New("a Parquet file needs at least one column")
	}
	l := &layout{elements: []meta.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(schema)))}}}
	return l, l.addFields(schema, mappings, outputLeaf{})
}

func (l *layout) addFields(fields vec.Schema, mappings []Mapping, parent outputLeaf) error {
	seen := map[string]bool{}
	for i, field := range fields {
		m, place := mappingAt(mappings, fields, i), parent
		if place.name != "" {
			place.name += "."
		}
		if place.name += vec.QuoteName(field.Name); seen[m.Name] {
			return fmt.Errorf("column %s: Parquet cannot store two fields of one name", place.name)
		}
		seen[m.Name] = true
		if err := l.add(field.Type, m, i, place); err != nil {
			return err
		}
	}
	return nil
}

func (l *layout) add(t vec.Type, m Mapping, child int, at outputLeaf) error {
	e := meta.SchemaElement{Name: m.Name, FieldID: m.ID, RepetitionType: thrift.New(meta.Required)}
	if !m.Required {
		e.RepetitionType.V = meta.Optional
		at.def++
	}
	at.path, at.steps = append(slices.Clip(at.path), m.Name), append(slices.Clip(at.steps), step{child, m.Required})
	switch {
	case t.IsInterval():
		return fmt.Errorf("column %s: Parquet has no type that holds an %s; cast it to a string or a number", at.name, t)
	case t.Kind == vec.Struct && len(t.Fields) == 0:
		return fmt.Errorf("column %s: Parquet cannot store a struct without fields", at.name)
	case t.Kind == vec.Struct:
		e.NumChildren = thrift.New(int32(len(t.Fields)))
		l.elements = append(l.elements, e)
		return l.addFields(t.Fields, m.Fields, at)
	case t.IsNested():
		return l.addList(t, e, m.Fields, at)
	}
	at.t = t
	at.physical, at.width = physicalOf(t)
	if e.Type = thrift.New(at.physical); at.physical == meta.FixedLenByteArray {
		e.TypeLength = thrift.New(int32(at.width))
	}
	annotate(&e, t)
	l.elements, l.leaves = append(l.elements, e), append(l.leaves, at)
	return nil
}

func (l *layout) addList(t vec.Type, e meta.SchemaElement, mappings []Mapping, at outputLeaf) error {
	wrapper, names := "list", []string{"element"}
	e.NumChildren, e.ConvertedType, e.LogicalType.Value = thrift.New[int32](1), thrift.New(deprecated.List), &meta.ListType{}
	if t.Kind == vec.Map {
		wrapper, names = "key_value", []string{"key", "value"}
		e.ConvertedType.V, e.LogicalType.Value = deprecated.Map, &meta.MapType{}
	}
	l.elements = append(l.elements, e, meta.SchemaElement{
		Name: wrapper, RepetitionType: thrift.New(meta.Repeated), NumChildren: thrift.New(int32(len(names))),
	})
	at.path, at.rep, at.def = append(at.path, wrapper), at.rep+1, at.def+1
	for i, name := range names {
		m := mappingAt(mappings, t.Fields, i)
		m.Name, m.Required = name, m.Required || name == "key"
		if err := l.add(t.Fields[i].Type, m, i, at); err != nil {
			return err
		}
	}
	return nil
}

// physicalOf returns how a type is written.
func physicalOf(t vec.Type) (physical meta.Type, width int) {
	const int32Digits = 9
	switch {
	case t.IsBytes():
		return meta.ByteArray, 0
	case t.IsWide():
		return meta.FixedLenByteArray, decimalBytes(t.Precision)
	case t.Kind == vec.Bool:
		return meta.Boolean, 1
	case t.Kind == vec.Float32:
		return meta.Float, 4
	case t.Kind == vec.Float64:
		return meta.Double, 8
	case t.Kind == vec.Int64 || isInstant(t) || t.Precision > int32Digits:
		return meta.Int64, 8
	}
	return meta.Int32, 4
}

// annotate sets the logical type, and the older annotation where there is one that means the same.
func annotate(e *meta.SchemaElement, t vec.Type) {
	both := func(logical meta.LogicalTypeValue, older deprecated.ConvertedType) {
		e.LogicalType.Value, e.ConvertedType = logical, thrift.New(older)
	}
	micros := meta.TimeUnit{Value: &meta.MicroSeconds{}}
	switch t.Kind {
	case vec.Void:
		e.LogicalType.Value = &meta.NullType{}
	case vec.Int8:
		both(&meta.IntType{BitWidth: 8, IsSigned: true}, deprecated.Int8)
	case vec.Int16:
		both(&meta.IntType{BitWidth: 16, IsSigned: true}, deprecated.Int16)
	case vec.String:
		both(&meta.StringType{}, deprecated.UTF8)
	case vec.Date:
		both(&meta.DateType{}, deprecated.Date)
	case vec.Timestamp:
		both(&meta.TimestampType{IsAdjustedToUTC: true, Unit: micros}, deprecated.TimestampMicros)
	case vec.TimestampNTZ:
		e.LogicalType.Value = &meta.TimestampType{Unit: micros}
	case vec.Decimal:
		both(&meta.DecimalType{Precision: int32(t.Precision), Scale: int32(t.Scale)}, deprecated.Decimal)
		e.Precision, e.Scale = thrift.New(int32(t.Precision)), thrift.New(int32(t.Scale))
	}
}
