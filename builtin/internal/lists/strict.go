package lists

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// StopAtNull makes the named functions, which are NULL when any argument is, skip the arguments after a NULL one, as
// Spark does. That shows only when such an argument can fail, so other calls stay as they are.
func StopAtNull(functions []expr.Function, names ...string) []expr.Function {
	for i, f := range functions {
		if !slices.Contains(names, f.Name) {
			continue
		}
		functions[i].Bind = func(b *expr.Binding) (*expr.Expr, error) {
			call, err := f.Bind(b)
			if err != nil || call.Kernel == nil || !slices.ContainsFunc(call.Args[1:], (*expr.Expr).CanFail) {
				return call, err
			}
			lazy := *call
			lazy.Kernel, lazy.Lazy = nil, untilNull(call.Kernel)
			return &lazy, nil
		}
	}
	return functions
}

func untilNull(kernel expr.Kernel) expr.Lazy {
	return func(frame *expr.Frame, args []*expr.Expr) (_ *vec.Column, err error) {
		values, open := make([]*vec.Column, len(args)), vec.Bitmap(nil)
		for i, arg := range args {
			if values[i], err = evalWhere(frame, arg, open); err != nil {
				return nil, err
			}
			if one, constant := values[i].Constant(); i < len(args)-1 && (!constant || one.IsNull(0)) {
				open = values[i].Valid()
			}
		}
		return kernel(frame.Ctx, values, frame.Rows)
	}
}

// evalWhere evaluates e on the marked rows, and gives NULL for the others.
func evalWhere(frame *expr.Frame, e *expr.Expr, marked vec.Bitmap) (*vec.Column, error) {
	count := marked.Count(frame.Rows)
	if count == frame.Rows {
		return frame.Eval(e)
	}
	rows, places := make([]int32, 0, count), make([]int32, frame.Rows)
	for row := range places {
		if places[row] = -1; marked.Has(row) {
			places[row], rows = int32(len(rows)), append(rows, int32(row))
		}
	}
	values, err := frame.Narrow(rows).Eval(e)
	if err != nil {
		return nil, err
	}
	return values.Flat().Take(places), nil
}
