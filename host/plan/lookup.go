package plan

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Lookup gives each row of its first input, in order, then Value from the best row of its second input that meets
// every rule, then whether there is such a row. Equally good rows with different values are an error.
// Expressions see the first input's columns, then the second's.
type Lookup struct {
	operator
	Rules []LookupRule
	// Prefer orders the matches: the greatest is best, and NULL is least. It and Value read only the second input.
	Prefer []*expr.Expr
	Value  *expr.Expr
}

// LookupRule compares a value of the first input with one of the second, of the same type. A NULL Input meets no rule.
type LookupRule struct {
	Input *expr.Expr
	// Comparison is "=", ">=" or "<=". With the last two, a NULL Table is no bound at all.
	Comparison string
	Table      *expr.Expr
}

func (r LookupRule) String() string {
	return r.Input.String() + " " + r.Comparison + " " + r.Table.String()
}

// NewLookup looks the input's rows up in a table.
func NewLookup(input, table *Op, spec *Lookup) *Op {
	added := vec.Schema{{Name: "value", Type: spec.Value.Type}, {Name: "found", Type: vec.Bool.Type()}}
	return &Op{Spec: spec, Inputs: []*Op{input, table}, Schema: slices.Concat(input.Schema, added)}
}
