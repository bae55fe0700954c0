package align

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
)

// isRandom reports whether a value over an operator's columns is made from a random UUID.
func isRandom(op *plan.Op, value *expr.Expr) bool {
	random := map[*plan.Op][]bool{}
	plan.Walk([]*plan.Op{op}, func(op *plan.Op) {
		var inputs []bool
		for _, input := range op.Inputs {
			inputs = append(inputs, random[input]...)
		}
		random[op] = make([]bool, len(op.Schema))
		for column := range op.Schema {
			random[op][column] = givesRandom(op, column, inputs)
		}
	})
	return readsRandom(value, random[op])
}

func readsRandom(value *expr.Expr, columns []bool) bool {
	return value.Any(func(part *expr.Expr) bool {
		return (part.Op == expr.Call && part.Name == "uuid") || (part.Op == expr.Column && columns[part.Index])
	})
}

// givesRandom takes the columns of all the operator's inputs, end to end.
func givesRandom(op *plan.Op, column int, inputs []bool) bool {
	switch s := op.Spec.(type) {
	case *plan.Project:
		return readsRandom(s.Exprs[column], inputs)
	case *plan.Aggregate:
		value := slices.Concat(s.Groups, s.Aggregates)[column]
		return value.Name != "count" && value.Name != "pivot_count" && readsRandom(value, inputs)
	case *plan.Join:
		return inputs[column]
	case *plan.Union:
		for ; column < len(inputs); column += len(op.Schema) {
			if inputs[column] {
				return true
			}
		}
		return false
	case *plan.Transform:
		from, passes := s.Passes(column)
		return passes && inputs[from]
	}
	// The others give their first input's columns, and may add some.
	return len(op.Inputs) > 0 && column < len(op.Inputs[0].Schema) && inputs[column]
}
