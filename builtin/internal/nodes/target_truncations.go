package nodes

import (
	"slices"
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// truncationsFor is nil unless a delete of each source row would reach the merge as that key's stored row, changed only
// in its sequence and its delete column.
func truncationsFor(p plan.Properties, op *plan.Op) *plan.Truncations {
	if p.Mode != table.Merge {
		return nil
	}
	own := []int{op.Schema.Index(p.SequenceBy), op.Schema.Index(p.DeleteColumn)}
	for _, term := range slices.Concat(p.NaturalKeys, p.PartitionBy) {
		if term = strings.ToLower(term); strings.Contains(term, strings.ToLower(p.SequenceBy)) || strings.Contains(term, strings.ToLower(p.DeleteColumn)) {
			return nil
		}
	}
	usesOwn := func(e *expr.Expr) bool {
		return slices.ContainsFunc(e.Columns(), func(column int) bool { return slices.Contains(own, column) })
	}
	for ; !slices.Contains(own, -1); op = op.Inputs[0] {
		switch spec := op.Spec.(type) {
		case *plan.Resumable:
			if c := spec.Changes; c == nil || own[0] != op.Schema.Index(c.Sequence) || own[1] != op.Schema.Index(c.Deleted) ||
				op.Schema[own[0]].Type.Kind != vec.Timestamp {
				return nil
			}
			return &plan.Truncations{}
		case *plan.Filter:
			if slices.ContainsFunc(spec.Conditions, usesOwn) {
				return nil
			}
		case *plan.Project:
			passed := slices.Clone(own)
			for i, column := range passed {
				own[i] = passedColumn(spec.Exprs[column], op.Inputs[0].Schema)
			}
			for column, e := range spec.Exprs {
				if !slices.Contains(passed, column) && usesOwn(e) {
					return nil
				}
			}
		default:
			return nil
		}
	}
	return nil
}

// passedColumn returns the column that an expression gives as it is, or -1.
func passedColumn(e *expr.Expr, input vec.Schema) int {
	if columns := e.Columns(); len(columns) == 1 && e.Equal(expr.Ref(input, columns[0])) {
		return columns[0]
	}
	return -1
}
