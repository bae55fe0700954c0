package plan

import (
	"slices"

	"github.com/weft/weft/host/expr"
)

// Window appends a column for each function. Rows come sorted by partition and then by OrderBy, and in input order
// where both are equal.
type Window struct {
	operator
	PartitionBy []*expr.Expr
	OrderBy     []expr.SortKey
	// Functions all have Op Window, and these partitions and this order. Their frames may differ.
	Functions []*expr.Expr
	// Top, unless it is 0, lets rows past so many in their partition be left out. A Filter above still decides.
	Top int64
}

// NewWindow appends one or more functions, under the names. They must have the same partitions and order.
func NewWindow(input *Op, names []string, functions []*expr.Expr) *Op {
	over := functions[0].Over
	return &Op{
		Spec:   &Window{PartitionBy: over.PartitionBy, OrderBy: over.OrderBy, Functions: functions},
		Inputs: []*Op{input}, Schema: slices.Concat(input.Schema, schemaOf(names, functions)),
	}
}
