package compile

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

const computeAction = "compute"

// computation tells a task which of its operator's expressions to evaluate, by their slots.
type computation struct {
	// Offset is the position that the expressions give to the input's first column.
	Offset int
	// Conditions pick the rows to keep.
	Conditions []int
	// Columns are appended. Each is its guards, and then its value.
	Columns [][]int
}

// slots are an operator's expressions, each followed by its direct parts.
type slots []*expr.Expr

func slotsOf(op *plan.Op) (all slots) {
	for _, e := range expressionsOf(op) {
		all = append(all, e)
		e.Rewrite(func(part *expr.Expr) *expr.Expr {
			all = append(all, part)
			return part
		})
	}
	return all
}

func expressionsOf(op *plan.Op) (exprs []*expr.Expr) {
	switch spec := op.Spec.(type) {
	case *plan.Filter:
		return spec.Conditions
	case *plan.Project:
		return spec.Exprs
	case *plan.Join:
		return spec.Conditions
	case *plan.Aggregate:
		return slices.Concat(spec.Groups, spec.Aggregates)
	case *plan.Sort:
		return keyExprs(spec.Keys)
	case *plan.Repartition:
		return slices.Concat(spec.Keys, keyExprs(spec.Order))
	case *plan.Window:
		return slices.Concat(spec.PartitionBy, keyExprs(spec.OrderBy), spec.Functions)
	case *plan.Explode:
		if spec.Collection != nil {
			return []*expr.Expr{spec.Collection}
		}
		return slices.Concat(spec.Stack...)
	case *plan.Lookup:
		for _, rule := range spec.Rules {
			exprs = append(exprs, rule.Input, rule.Table)
		}
		return append(append(exprs, spec.Prefer...), spec.Value)
	}
	return nil
}

func keyExprs(keys []expr.SortKey) []*expr.Expr {
	exprs := make([]*expr.Expr, len(keys))
	for i, key := range keys {
		exprs[i] = key.Expr
	}
	return exprs
}

// numbers gives the slot of each expression. A column that was hoisted before has none, and is counted back from -1.
func (s slots) numbers(exprs []*expr.Expr) []int {
	numbers := make([]int, len(exprs))
	for i, e := range exprs {
		if numbers[i] = slices.Index(s, e); numbers[i] >= 0 {
			continue
		}
		if e.Op != expr.Column {
			panic("an expression is not its operator's own")
		}
		numbers[i] = -1 - e.Index
	}
	return numbers
}

func (s slots) find(numbers []int, input vec.Schema) []*expr.Expr {
	exprs := make([]*expr.Expr, len(numbers))
	for i, number := range numbers {
		if number < 0 {
			exprs[i] = expr.Ref(input, -1-number)
		} else {
			exprs[i] = s[number]
		}
	}
	return exprs
}

// compute is the worker's side of inWorker.
func compute(ctx context.Context, task step.Task) error {
	var asked computation
	if err := json.Unmarshal(task.Params(), &asked); err != nil {
		return err
	}
	input, all := task.Input(0), slotsOf(task.Op())
	conditions, columns := all.find(asked.Conditions, input.Schema()), make([][]*expr.Expr, len(asked.Columns))
	for i, numbers := range asked.Columns {
		columns[i] = all.find(numbers, input.Schema())
	}
	return format.Each(ctx, input, format.Request{Columns: format.AllColumns(input.Schema())}, func(batch vec.Batch) error {
		if len(conditions) > 0 {
			rows, err := expr.Select(ctx, conditions, padded(batch, asked.Offset))
			if err != nil || len(rows) == 0 {
				return err
			}
			batch = batch.View(rows)
		}
		out := vec.Batch{Columns: slices.Clone(batch.Columns), Rows: batch.Rows}
		for _, parts := range columns {
			column, err := evaluateWhere(ctx, parts[:len(parts)-1], parts[len(parts)-1], padded(batch, asked.Offset))
			if err != nil {
				return err
			}
			out.Columns = append(out.Columns, column)
		}
		return task.Emit(0, out)
	})
}

// padded puts columns that are never read before a batch's own.
func padded(batch vec.Batch, columns int) vec.Batch {
	if columns > 0 {
		batch.Columns = append(slices.Repeat([]*vec.Column{vec.Nulls(vec.Void.Type(), batch.Rows)}, columns), batch.Columns...)
	}
	return batch
}

// evaluateWhere computes e in the rows that pass the guards, and gives NULL in the others.
func evaluateWhere(ctx context.Context, guards []*expr.Expr, e *expr.Expr, batch vec.Batch) (*vec.Column, error) {
	if len(guards) == 0 {
		return expr.Eval(ctx, e, batch)
	}
	rows, err := expr.Select(ctx, guards, batch)
	if err != nil || len(rows) == 0 {
		return vec.Nulls(e.Type, batch.Rows), err
	}
	column, err := expr.Eval(ctx, e, batch.View(rows))
	if err != nil {
		return nil, err
	}
	places := slices.Repeat([]int32{-1}, batch.Rows)
	for i, row := range rows {
		places[row] = int32(i)
	}
	return column.View(places), nil
}
