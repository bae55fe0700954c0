package format

import "github.com/weft/weft/host/vec"

// Mapping says how a table's field is known in its files. A list of them lies beside a vec.Schema, position by
// position, and may be shorter.
type Mapping struct {
	// ID is the field id, or 0 for none.
	ID int32
	// Name is the physical name, or "" for the field's own.
	Name string
	// Required makes a writer declare the field as never NULL, and refuse one.
	Required bool
	// Fields lie beside the type's Fields: a struct's fields, an array's element, or a map's key and value.
	Fields []Mapping
}

// Projection asks for a file's rows under a table's schema.
//
// At each depth a field with an ID is matched by it, unless the file has no ids there; any other is matched by name,
// in any letter case. A field without a match is NULL. A stored type is promoted if no value changes.
type Projection struct {
	Schema   vec.Schema
	Mappings []Mapping
	// RowNumber, if set, names one more column, a bigint after the others: the row's position in the file, from 0.
	RowNumber string
}
