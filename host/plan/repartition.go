package plan

import "github.com/weft/weft/host/expr"

// Repartition keeps rows with equal keys together. The partitions come in no stated order.
type Repartition struct {
	operator
	Keys []*expr.Expr
	// Order sorts the rows within each partition.
	Order []expr.SortKey
}

// NewRepartition gathers the input's rows by their keys.
func NewRepartition(input *Op, keys []*expr.Expr, order []expr.SortKey) *Op {
	return &Op{Spec: &Repartition{Keys: keys, Order: order}, Inputs: []*Op{input}, Schema: input.Schema}
}
