package expr

import "github.com/weft/weft/host/vec"

// ScopeColumn is a column that an expression may name, as Name or as Qualifier.Name.
type ScopeColumn struct {
	Qualifier string
	vec.Field
}

// Scope is the columns that an expression sees, by position.
type Scope []ScopeColumn

// ScopeOf returns a schema's columns under a qualifier, which may be empty.
func ScopeOf(qualifier string, schema vec.Schema) Scope {
	scope := make(Scope, len(schema))
	for i, field := range schema {
		scope[i] = ScopeColumn{qualifier, field}
	}
	return scope
}
