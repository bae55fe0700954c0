package plan

import "github.com/weft/weft/host/diag"

// Kind says what an option's values are. Beyond its shape, it tells an editor what to suggest.
type Kind uint8

// The kinds of option. All up to InputOrSource are written as strings.
const (
	Text            Kind = iota
	Expression           // Spark SQL
	NamedExpression      // "expression AS name", or a column
	ColumnName
	TypeName      // "bigint"
	FieldSpec     // "id bigint"
	Input         // the name of another node
	InputOrSource // that, or a table of a source's options
	Flag
	Integer
	Table // of the keys in Fields
	Any   // whatever TOML can hold
)

// Option declares one key, for checking, the JSON Schema and the reference.
type Option struct {
	Name    string
	Summary string
	Kind    Kind
	// List makes the key a list of values of the kind. Keyed makes it a table of them under names that the user picks.
	List, Keyed bool
	// Required refuses a missing key, and an empty list.
	Required bool
	// Choices, if set, are the only strings allowed.
	Choices []string
	// Default is a string, bool or int64 that stands for a missing key.
	Default any
	Fields  []Option
}

// Value is a value from a TOML file, with its place. The zero Value is a missing one, and its accessors give zeros.
type Value struct {
	// Key and KeySpan are set on the members of a table.
	Key     string
	KeySpan diag.Span
	Span    diag.Span
	// Data is a diag.Text, bool, int64, float64, time.Time, List or Members. Parameters are already replaced.
	Data any
}

// List is the items of a TOML array.
type List []Value

// Members is the members of a TOML table, in the order written.
type Members []Value

// IsSet reports whether the value was written or has a default.
func (v Value) IsSet() bool { return v.Data != nil }

// Get returns a member of a table.
func (v Value) Get(key string) Value {
	members, _ := v.Data.(Members)
	for _, member := range members {
		if member.Key == key {
			return member
		}
	}
	return Value{}
}

// Items returns the items of a list, or the members of a table.
func (v Value) Items() []Value {
	if members, ok := v.Data.(Members); ok {
		return members
	}
	list, _ := v.Data.(List)
	return list
}

// Text returns a string with its places in the file.
func (v Value) Text() diag.Text {
	text, _ := v.Data.(diag.Text)
	return text
}

// String returns a string.
func (v Value) String() string { return v.Text().Value }

// Bool returns a flag.
func (v Value) Bool() bool {
	flag, _ := v.Data.(bool)
	return flag
}

// Int returns an integer.
func (v Value) Int() int64 {
	number, _ := v.Data.(int64)
	return number
}

// Errorf returns an error at the value.
func (v Value) Errorf(format string, args ...any) *diag.Diagnostic {
	return diag.Errorf(v.Span, format, args...)
}
