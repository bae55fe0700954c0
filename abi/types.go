package abi

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// Kind is a type without its parameters.
type Kind uint32

// The kinds.
const (
	Void Kind = 1 + iota
	Boolean
	Int8
	Int16
	Int32
	Int64
	Float32
	Float64
	Decimal
	String
	Binary
	Date
	Timestamp
	TimestampNTZ
	Array
	Map
	Struct
)

// String is the kind's name in Spark SQL.
func (k Kind) String() string {
	if k < Void || k > Struct {
		return "kind " + strconv.FormatUint(uint64(k), 10)
	}
	return [...]string{"void", "boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "decimal",
		"string", "binary", "date", "timestamp", "timestamp_ntz", "array", "map", "struct"}[k-1]
}

// Width is the size of a value in bytes, or 0 if values are not a fixed number of bytes.
func (k Kind) Width() int {
	switch k {
	case Int8:
		return 1
	case Int16:
		return 2
	case Int32, Float32, Date:
		return 4
	case Int64, Float64, Timestamp, TimestampNTZ:
		return 8
	case Decimal:
		return 16
	}
	return 0
}

func (k Kind) hasOffsets() bool { return k == String || k == Binary || k == Array || k == Map }

// Type is the type of a column.
type Type struct {
	Kind             Kind
	Precision, Scale int     // of a decimal
	Children         []Field // an array's element, a map's key and value, or a struct's fields
}

// Field is a named type.
type Field struct {
	Name string
	Type Type
}

// Equal reports whether two types are the same. The names of struct fields match in any letter case.
func (t Type) Equal(u Type) bool {
	if t.Kind != u.Kind || t.Kind == Decimal && (t.Precision != u.Precision || t.Scale != u.Scale) {
		return false
	}
	return slices.EqualFunc(t.Children, u.Children, func(a, b Field) bool {
		return (t.Kind != Struct || strings.EqualFold(a.Name, b.Name)) && a.Type.Equal(b.Type)
	})
}

// String is the type as Spark SQL writes it, and as ParseType reads it.
func (t Type) String() string {
	if t.Kind == Decimal {
		return "decimal(" + strconv.Itoa(t.Precision) + "," + strconv.Itoa(t.Scale) + ")"
	}
	if t.Kind < Array || t.Kind > Struct {
		return t.Kind.String()
	}
	parts := make([]string, len(t.Children))
	for i, c := range t.Children {
		parts[i] = c.Type.String()
		if t.Kind == Struct {
			parts[i] = quoteName(c.Name) + ":" + parts[i]
		}
	}
	return t.Kind.String() + "<" + strings.Join(parts, ",") + ">"
}

func quoteName(name string) string {
	if name != "" && wordLength(name) == len(name) {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// check looks at one level of a type; decoding visits every level.
func (t Type) check() error {
	children := 0
	switch t.Kind {
	case Array:
		children = 1
	case Map:
		children = 2
	case Struct:
		return nil
	case Decimal:
		if t.Precision < 1 || t.Precision > 38 || t.Scale > t.Precision {
			return errors.New(t.String() + " is not a type: precision is 1 to 38, and scale at most that")
		}
	default:
		if t.Kind < Void || t.Kind > Struct {
			return errors.New("a type has the unknown " + t.Kind.String())
		}
	}
	if len(t.Children) != children {
		return errors.New("the type " + t.Kind.String() + " takes " + strconv.Itoa(children) + " children, not " + strconv.Itoa(len(t.Children)))
	}
	return nil
}

// Find is the position of the field with a name, in any letter case, or -1.
func Find(fields []Field, name string) int {
	return slices.IndexFunc(fields, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}
