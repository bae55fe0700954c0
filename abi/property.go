package abi

import (
	"errors"
	"strconv"
)

// PropertyType is the type of a property's value.
type PropertyType uint32

// The property types.
const (
	PropertyString PropertyType = 1 + iota
	PropertyInteger
	PropertyFloat
	PropertyBoolean
	PropertyColumn
	PropertyStrings
	PropertyColumns
)

func (t PropertyType) String() string {
	if t < PropertyString || t > PropertyColumns {
		return "type " + strconv.FormatUint(uint64(t), 10)
	}
	return [...]string{"string", "integer", "float", "boolean", "column", "list of strings", "list of columns"}[t-1]
}

// Property describes a setting of a class.
type Property struct {
	Name, Description string
	Type              PropertyType
	Required, Secret  bool
	Default           *Value // names columns by Texts alone
}

// Value is the value of a property. Its type says which members count.
type Value struct {
	Name    string
	Texts   []string
	Int     int64
	Float   float64
	Bool    bool
	Columns []int // for each of Texts, its position in the primary input
}

// Bind converts a Go or TOML value (string, int, int64, float64, bool, []string or []any) to the property's
// type, and looks column names up in the primary input. Given nil it returns the default, or else nil if
// the property is optional. Errors never quote a secret.
func (p Property) Bind(given any, primary []Field) (*Value, error) {
	var v Value
	switch {
	case given != nil:
		if !v.set(p.Type, given) {
			return nil, errors.New("property " + strconv.Quote(p.Name) + " must be of type " + p.Type.String())
		}
	case p.Default != nil:
		v = *p.Default
	case p.Required:
		return nil, errors.New("property " + strconv.Quote(p.Name) + " is required")
	default:
		return nil, nil
	}
	v.Name, v.Columns = p.Name, nil
	if p.Type != PropertyColumn && p.Type != PropertyColumns {
		return &v, nil
	}
	names := v.Texts
	v.Texts = nil
	for _, name := range names {
		i := Find(primary, name)
		if i < 0 {
			return nil, errors.New("property " + strconv.Quote(p.Name) + ": the input has no column " + strconv.Quote(name))
		}
		v.Texts, v.Columns = append(v.Texts, primary[i].Name), append(v.Columns, i)
	}
	return &v, nil
}

func (v *Value) set(t PropertyType, given any) bool {
	list := t == PropertyStrings || t == PropertyColumns
	switch g := given.(type) {
	case string:
		v.Texts = []string{g}
		return t == PropertyString || t == PropertyColumn
	case int:
		return v.set(t, int64(g))
	case int64:
		if t == PropertyFloat {
			v.Float = float64(g)
			return true
		}
		v.Int = g
		return t == PropertyInteger
	case float64:
		v.Float = g
		return t == PropertyFloat
	case bool:
		v.Bool = g
		return t == PropertyBoolean
	case []string:
		v.Texts = g
		return list
	case []any:
		for _, item := range g {
			text, ok := item.(string)
			if !ok {
				return false
			}
			v.Texts = append(v.Texts, text)
		}
		return list
	}
	return false
}
