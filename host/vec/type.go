// Package vec holds weft's data model: types, schemas, columns, batches and the memory budget.
//
// Columns and batches never change once made, so any goroutine may keep and read them for as long as it likes.
// Every type is nullable.
package vec

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a type without its parameters. The comment on each gives the Go type that holds its values.
type Kind uint8

// The kinds.
const (
	Void         Kind = iota // always NULL
	Bool                     // bool
	Int8                     // int8
	Int16                    // int16
	Int32                    // int32
	Int64                    // int64
	Float32                  // float32
	Float64                  // float64
	Decimal                  // unscaled: int64 up to MaxNarrowPrecision digits, else Int128
	String                   // Strings
	Binary                   // Strings
	Date                     // int32, days from 1970-01-01
	Timestamp                // int64, microseconds from the epoch
	TimestampNTZ             // int64, microseconds from 1970-01-01 00:00 on a wall clock
	YearMonth                // int32, months
	DayTime                  // int64, microseconds
	Calendar                 // Interval
	Array                    // offsets, and one child
	Map                      // offsets, and children for keys and values
	Struct                   // a child for each field
)

// The limits of types.
const (
	MaxPrecision       = 38
	MaxNarrowPrecision = 18
	MaxNesting         = 64
)

// Unit is a field of an interval type.
type Unit uint8

// The units, from the largest.
const (
	Year Unit = iota
	Month
	Day
	Hour
	Minute
	Second
)

var unitNames = [...]string{"year", "month", "day", "hour", "minute", "second"}

func (u Unit) String() string { return unitNames[u] }

// Type is a column's type. Compare types with Equal.
type Type struct {
	Kind Kind
	// From and To are the first and last field of a YearMonth or DayTime.
	From, To         Unit
	Precision, Scale int
	// Fields are a struct's fields, an array's element, or a map's key and value.
	Fields Schema
}

// Type returns the type of a kind without parameters, or the widest type of an interval kind.
func (k Kind) Type() Type {
	switch k {
	case YearMonth:
		return IntervalOf(Year, Month)
	case DayTime:
		return IntervalOf(Day, Second)
	}
	return Type{Kind: k}
}

// DecimalOf returns decimal(precision,scale).
func DecimalOf(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: precision, Scale: scale}
}

// IntervalOf returns the year-month or day-time interval type that spans the units.
func IntervalOf(from, to Unit) Type {
	if from <= Month {
		return Type{Kind: YearMonth, From: from, To: to}
	}
	return Type{Kind: DayTime, From: from, To: to}
}

// ArrayOf returns array<element>.
func ArrayOf(element Type) Type { return Type{Kind: Array, Fields: Schema{{"element", element}}} }

// MapOf returns map<key,value>.
func MapOf(key, value Type) Type {
	return Type{Kind: Map, Fields: Schema{{"key", key}, {"value", value}}}
}

// StructOf returns struct<fields>.
func StructOf(fields ...Field) Type { return Type{Kind: Struct, Fields: fields} }

// Element returns an array's element type, or a map's value type.
func (t Type) Element() Type { return t.Fields[len(t.Fields)-1].Type }

// Key returns a map's key type.
func (t Type) Key() Type { return t.Fields[0].Type }

// IsInteger reports whether t is tinyint, smallint, int or bigint.
func (t Type) IsInteger() bool { return t.Kind >= Int8 && t.Kind <= Int64 }

// IsFloat reports whether t is float or double.
func (t Type) IsFloat() bool { return t.Kind == Float32 || t.Kind == Float64 }

// IsNumeric reports whether t is an integer, a float or a decimal.
func (t Type) IsNumeric() bool { return t.Kind >= Int8 && t.Kind <= Decimal }

// IsWide reports whether t is a decimal held as Int128.
func (t Type) IsWide() bool { return t.Kind == Decimal && t.Precision > MaxNarrowPrecision }

// IsBytes reports whether t is string or binary.
func (t Type) IsBytes() bool { return t.Kind == String || t.Kind == Binary }

// IsInterval reports whether t is one of the three interval kinds.
func (t Type) IsInterval() bool { return t.Kind >= YearMonth && t.Kind <= Calendar }

// IsNested reports whether t is an array, a map or a struct.
func (t Type) IsNested() bool { return t.Kind >= Array }

// Contains reports whether t is of the kind or holds it at any depth.
func (t Type) Contains(kind Kind) bool {
	return t.Kind == kind || slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.Contains(kind) })
}

// Equal reports whether two types are the same, field names included.
func (t Type) Equal(other Type) bool {
	return t.Kind == other.Kind && t.From == other.From && t.To == other.To &&
		t.Precision == other.Precision && t.Scale == other.Scale && t.Fields.Equal(other.Fields)
}

var kindNames = [...]string{
	"void", "boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "decimal", "string", "binary", "date",
	"timestamp", "timestamp_ntz", "interval year to month", "interval day to second", "interval", "array", "map", "struct",
}

func (k Kind) String() string { return kindNames[k] }

// String spells the type as Spark's typeof does.
func (t Type) String() string { return t.spell(func(name string) string { return name }) }

// SQL spells the type with odd field names quoted, so that ParseType and Spark read it back.
func (t Type) SQL() string { return t.spell(QuoteName) }

func (t Type) spell(quote func(string) string) string {
	switch t.Kind {
	case Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case YearMonth, DayTime:
		if t.From == t.To {
			return "interval " + t.From.String()
		}
		return fmt.Sprintf("interval %s to %s", t.From, t.To)
	case Array, Map, Struct:
		parts := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			parts[i] = f.Type.spell(quote)
			if t.Kind == Struct {
				parts[i] = quote(f.Name) + ":" + parts[i]
			}
		}
		return t.Kind.String() + "<" + strings.Join(parts, ",") + ">"
	}
	return t.Kind.String()
}

// QuoteName puts a name in backticks unless it is a plain identifier.
func QuoteName(name string) string {
	plain := name != "" && !isDigit(name[0])
	for i := range len(name) {
		plain = plain && name[i] < 0x80 && isWordByte(name[i])
	}
	if plain {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// Field is a named type.
type Field struct {
	Name string
	Type Type
}

// Schema is the columns of a batch, in order.
type Schema []Field

// Index returns the position of the name, or -1. An exact match wins over one in another letter case.
func (s Schema) Index(name string) int {
	if i := slices.IndexFunc(s, func(f Field) bool { return f.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(s, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

// Names returns the fields' names.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i, f := range s {
		names[i] = f.Name
	}
	return names
}

// Pick returns the fields at the positions.
func (s Schema) Pick(positions []int) Schema {
	picked := make(Schema, len(positions))
	for i, position := range positions {
		picked[i] = s[position]
	}
	return picked
}

// Equal reports whether two schemas have the same names and types in the same order.
func (s Schema) Equal(other Schema) bool {
	return slices.EqualFunc(s, other, func(a, b Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) })
}
