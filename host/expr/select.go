package expr

import (
	"context"

	"github.com/weft/weft/host/vec"
)

// Select returns the rows of a batch in which every condition is true. A condition that can fail is evaluated only on
// the rows that passed those before it.
func Select(ctx context.Context, conditions []*Expr, batch vec.Batch) ([]int32, error) {
	all := &Frame{Ctx: ctx, Rows: batch.Rows, columns: batch.Columns}
	frame := all
	var passing vec.Bitmap // of the frame's rows
	passed := func() []int32 {
		rows := passing.Rows(frame.Rows)
		if frame != all {
			vec.Gather(rows, frame.picks, rows)
		}
		return rows
	}
	for _, condition := range conditions {
		if count := passing.Count(frame.Rows); count < frame.Rows && count*all.spareFactor(condition) < frame.Rows {
			frame, passing = all.Narrow(passed()), nil
		}
		truth, err := frame.Eval(condition)
		if err != nil {
			return nil, err
		}
		passing = passing.And(truth.Trues())
	}
	return passed(), nil
}

// spareFactor returns how many rows a condition can test in the time that it takes to pick one out and test it. It is
// 0 for all but simple comparisons.
func (f *Frame) spareFactor(condition *Expr) int {
	switch condition.Name {
	case "=", "!=", "<", "<=", ">", ">=", "isnull", "isnotnull":
	default:
		return 0
	}
	factor := 16
	for _, arg := range condition.Args {
		if arg.Op > Literal || arg.Type.IsBytes() || arg.Type.IsNested() || !condition.Total {
			return 0
		}
		if arg.Op == Column {
			if _, _, isView := f.columns[arg.Index].Encoded(); isView {
				factor = 3
			}
		}
	}
	return factor
}
