package plan

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Explode gives any number of rows for each input row, in order: the input's columns, then new ones.
type Explode struct {
	operator
	// Collection is an array or a map. Each element gives a row, with its value, or its key and value.
	Collection *expr.Expr
	// Position puts the element's position, from 0, before them.
	Position bool
	// KeepEmpty gives a row of NULLs for a NULL or empty collection.
	KeepEmpty bool
	// Stack, in place of Collection, lists the rows to give. All have the same types.
	Stack [][]*expr.Expr
}

// NewExplode appends the columns that spec makes, under the names.
func NewExplode(input *Op, spec Explode, names []string) *Op {
	var added vec.Schema
	if spec.Position {
		added = vec.Schema{{Type: vec.Int32.Type()}}
	}
	if spec.Collection != nil {
		added = append(added, spec.Collection.Type.Fields...)
	} else {
		added = schemaOf(names, spec.Stack[0])
	}
	for i := range added {
		added[i].Name = names[i]
	}
	return &Op{Spec: &spec, Inputs: []*Op{input}, Schema: slices.Concat(input.Schema, added)}
}
