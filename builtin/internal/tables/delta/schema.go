package delta

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

const (
	physicalNameKey = "delta.columnMapping.physicalName"
	columnIDKey     = "delta.columnMapping.id"
)

// field and dataType are a schemaString. They keep all that another writer put in it.
type field struct {
	Name     string                     `json:"name"`
	Type     *dataType                  `json:"type"`
	Nullable bool                       `json:"nullable"`
	Metadata map[string]json.RawMessage `json:"metadata"`
}

type dataType struct {
	Name              string    `json:"type"`
	Fields            []field   `json:"fields,omitzero"`
	Element           *dataType `json:"elementType,omitempty"`
	ContainsNull      *bool     `json:"containsNull,omitempty"`
	Key               *dataType `json:"keyType,omitempty"`
	Value             *dataType `json:"valueType,omitempty"`
	ValueContainsNull *bool     `json:"valueContainsNull,omitempty"`
}

type nestedType dataType

func (t *dataType) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &t.Name)
	}
	return json.Unmarshal(data, (*nestedType)(t))
}

func (t *dataType) MarshalJSON() ([]byte, error) {
	if t.Fields == nil && t.Element == nil && t.Key == nil {
		return json.Marshal(t.Name)
	}
	return json.Marshal((*nestedType)(t))
}

func parseSchema(text string) (*dataType, error) {
	// Each level of dataType scans its text anew, so depth is refused first.
	const maxDepth = 3 * (vec.MaxNesting + 4)
	decoder, depth := json.NewDecoder(strings.NewReader(text)), 0
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		switch token {
		case json.Delim('{'), json.Delim('['):
			if depth++; depth > maxDepth {
				return nil, fmt.Errorf("its schema is nested more than %d deep", vec.MaxNesting)
			}
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
	}
	var root dataType
	if err := json.Unmarshal([]byte(text), &root); err != nil {
		return nil, fmt.Errorf("its schema is damaged: %w", err)
	}
	if root.Name != "struct" {
		return nil, errors.New("its schema is not a struct")
	}
	return &root, nil
}

func primitiveNames() map[vec.Kind]string {
	return map[vec.Kind]string{
		vec.Bool: "boolean", vec.Int8: "byte", vec.Int16: "short", vec.Int32: "integer", vec.Int64: "long",
		vec.Float32: "float", vec.Float64: "double", vec.String: "string", vec.Binary: "binary", vec.Date: "date",
		vec.Timestamp: "timestamp", vec.TimestampNTZ: "timestamp_ntz",
	}
}

// children returns a nested type's parts in the order of vec.Type's Fields.
func (t *dataType) children() []field {
	nullable := func(flag *bool) bool { return flag == nil || *flag }
	switch t.Name {
	case "array":
		return []field{{Name: "element", Type: t.Element, Nullable: nullable(t.ContainsNull)}}
	case "map":
		return []field{{Name: "key", Type: t.Key, Nullable: true}, {Name: "value", Type: t.Value, Nullable: nullable(t.ValueContainsNull)}}
	}
	return t.Fields
}

func (t *dataType) toVec(depth int) (vec.Type, error) {
	if t == nil || depth > vec.MaxNesting+1 {
		return vec.Type{}, fmt.Errorf("its type is missing, or nested more than %d deep", vec.MaxNesting)
	}
	var parts vec.Schema
	for _, child := range t.children() {
		part, err := child.Type.toVec(depth + 1)
		if err != nil {
			return part, fmt.Errorf("column %q: %w", child.Name, err)
		}
		parts = append(parts, vec.Field{Name: child.Name, Type: part})
	}
	switch {
	case t.Name == "struct":
		return vec.StructOf(parts...), distinctNames(parts)
	case t.Name == "array":
		return vec.ArrayOf(parts[0].Type), nil
	case t.Name == "map":
		return vec.MapOf(parts[0].Type, parts[1].Type), nil
	case t.Name == "void":
		return vec.Void.Type(), nil
	case strings.HasPrefix(t.Name, "decimal"):
		return vec.ParseType(t.Name)
	}
	for kind, name := range primitiveNames() {
		if name == t.Name {
			return kind.Type(), nil
		}
	}
	return vec.Type{}, fmt.Errorf("weft does not support the Delta type %q", t.Name)
}

func distinctNames(fields vec.Schema) error {
	seen := make(map[string]string, len(fields))
	for _, f := range fields {
		if earlier, twice := seen[strings.ToLower(f.Name)]; twice {
			return fmt.Errorf("the names %q and %q are the same to Delta, which ignores letter case", earlier, f.Name)
		}
		seen[strings.ToLower(f.Name)] = f.Name
	}
	return nil
}

// typeOf spells a type for the log, with every part nullable.
func typeOf(t vec.Type) (*dataType, error) {
	parts := make([]field, len(t.Fields))
	for i, f := range t.Fields {
		part, err := typeOf(f.Type)
		if err != nil && t.Kind == vec.Struct {
			err = fmt.Errorf("column %q: %w", f.Name, err)
		}
		if err != nil {
			return nil, err
		}
		parts[i] = field{f.Name, part, true, map[string]json.RawMessage{}}
	}
	switch name := primitiveNames()[t.Kind]; {
	case name != "":
		return &dataType{Name: name}, nil
	case t.Kind == vec.Decimal:
		return &dataType{Name: t.String()}, nil
	case t.Kind == vec.Array:
		return &dataType{Name: "array", Element: parts[0].Type, ContainsNull: new(true)}, nil
	case t.Kind == vec.Map:
		return &dataType{Name: "map", Key: parts[0].Type, Value: parts[1].Type, ValueContainsNull: new(true)}, nil
	case t.Kind == vec.Struct && len(parts) > 0:
		return &dataType{Name: "struct", Fields: parts}, distinctNames(t.Fields)
	}
	return nil, fmt.Errorf("a Delta table cannot store the type %s; cast it to another", t)
}

// walk visits the fields of structs at every depth, until one gives an error.
func (t *dataType) walk(visit func(field) error) error {
	for _, child := range t.children() {
		if t.Name == "struct" {
			if err := visit(child); err != nil {
				return err
			}
		}
		if err := child.Type.walk(visit); err != nil {
			return err
		}
	}
	return nil
}

// physicalName is how files, partition values and statistics name a field of a table with column mapping.
func (f field) physicalName() string {
	name := f.Name
	_ = json.Unmarshal(f.Metadata[physicalNameKey], &name) // without one, it has its own
	return name
}

func (f field) id() (id int32) {
	_ = json.Unmarshal(f.Metadata[columnIDKey], &id) // without one, it is 0
	return id
}

func (t *dataType) mappings(withIDs bool) []format.Mapping {
	var mappings []format.Mapping
	for _, child := range t.children() {
		m := format.Mapping{Fields: child.Type.mappings(withIDs)}
		if t.Name == "struct" {
			if m.Name = child.physicalName(); withIDs {
				m.ID = child.id()
			}
		}
		mappings = append(mappings, m)
	}
	return mappings
}

// writable says which rule of a column weft cannot keep.
func (f field) writable() error {
	for _, key := range sortedKeys(f.Metadata) {
		switch {
		case key == "delta.invariants":
			return fmt.Errorf("weft does not enforce the invariant of its column %q (invariants)", f.Name)
		case key == "delta.generationExpression":
			return fmt.Errorf("weft does not compute its generated column %q (generatedColumns)", f.Name)
		case strings.HasPrefix(key, "delta.identity."):
			return fmt.Errorf("weft does not number its identity column %q (identityColumns)", f.Name)
		case key == "CURRENT_DEFAULT":
			return fmt.Errorf("weft does not fill in the default of its column %q (allowColumnDefaults)", f.Name)
		case key == "__CHAR_VARCHAR_TYPE_STRING":
			return fmt.Errorf("weft does not enforce the length of its column %q, which is %s", f.Name, f.Metadata[key])
		}
	}
	return nil
}

// checkNulls refuses a NULL in a part of a nested column that another writer declared NOT NULL.
func (t *dataType) checkNulls(name string, column *vec.Column) error {
	for i, child := range t.children() {
		if child.Nullable && !child.Type.forbidsNulls() {
			continue
		}
		part, inherited := column.Child(i), 0
		if t.Name == "struct" {
			inherited = column.NullCount()
		}
		if !child.Nullable && part.NullCount() > inherited {
			return fmt.Errorf("%s.%s is declared NOT NULL, and a row has NULL in it", name, child.Name)
		}
		if err := child.Type.checkNulls(name+"."+child.Name, part); err != nil {
			return err
		}
	}
	return nil
}

func (t *dataType) forbidsNulls() bool {
	for _, child := range t.children() {
		if !child.Nullable || child.Type.forbidsNulls() {
			return true
		}
	}
	return false
}
