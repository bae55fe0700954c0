package plan

import (
	"slices"

	"github.com/weft/weft/host/vec"
)

// Rejected gives the rows that its input set aside, in no stated order. That input SetsAside, and runs once for its
// own readers and for this one.
type Rejected struct{ operator }

// NewRejected gives, for a Scan, the raw text, the file and the line; otherwise the columns of from's first input.
// The reason follows.
func NewRejected(from *Op) *Op {
	return &Op{Spec: &Rejected{}, Inputs: []*Op{from}, Schema: from.RejectedSchema()}
}

// RejectedSchema returns the columns of the rows that the operator sets aside.
func (op *Op) RejectedSchema() vec.Schema {
	text := vec.String.Type()
	row := vec.Schema{{Name: "row", Type: text}, {Name: "file", Type: text}, {Name: "line", Type: vec.Int64.Type()}}
	if len(op.Inputs) > 0 {
		row = op.Inputs[0].Schema
	}
	return slices.Concat(row, vec.Schema{{Name: "reason", Type: text}})
}

// SetsAside reports whether the operator goes on without its bad rows, and offers them to a Rejected.
func (op *Op) SetsAside() bool {
	switch spec := op.Spec.(type) {
	case *Scan:
		return spec.SetAside != nil
	case *Transform:
		return spec.SetAside != nil
	case *Check:
		return spec.OnFail == SetRowAside
	}
	return false
}
