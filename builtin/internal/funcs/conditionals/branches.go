package conditionals

import (
	"math"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// assembly gathers a result from branches, each of which was evaluated only on its own rows.
type assembly struct {
	frame *expr.Frame
	open  []int32 // the rows that have no value yet
	parts []*vec.Column
	size  int32   // of all parts
	picks []int32 // for each row, its place among all parts
}

func newAssembly(frame *expr.Frame) *assembly {
	return &assembly{frame: frame, open: vec.Bitmap(nil).Rows(frame.Rows), picks: make([]int32, frame.Rows)}
}

func (a *assembly) eval(e *expr.Expr, rows []int32) (*vec.Column, error) {
	if len(rows) == a.frame.Rows {
		return a.frame.Eval(e)
	}
	return a.frame.Narrow(rows).Eval(e)
}

// assign makes values the result of the rows, in place of any earlier one.
func (a *assembly) assign(rows []int32, values *vec.Column) {
	step := int32(1)
	if one, constant := values.Constant(); constant {
		values, step = one, 0
	}
	picks, place := a.picks, a.size
	for _, row := range rows {
		picks[row], place = place, place+step
	}
	a.parts, a.size = append(a.parts, values), a.size+int32(values.Len())
}

// split returns the open rows in which a condition, evaluated on them, is true, and leaves the others open.
func (a *assembly) split(truth *vec.Column) []int32 {
	count, trues := len(a.open), truth.Trues()
	taken, rest := trues.Rows(count), trues.Not(count).Rows(count)
	if count < a.frame.Rows {
		vec.Gather(taken, a.open, taken)
		vec.Gather(rest, a.open, rest)
	}
	a.open = rest
	return taken
}

// column is a view, so that a choice among constants is a dictionary.
func (a *assembly) column(t vec.Type) *vec.Column { return vec.Concat(t, a.parts...).View(a.picks) }

func bindCase(b *expr.Binding) (*expr.Expr, error) {
	last := len(b.Args) - 1
	if last%2 != 0 {
		return nil, b.Errorf(-1, "each condition needs a value, and one more value must follow")
	}
	var values []int
	for i := 0; i < last; i += 2 {
		if t := b.Args[i].Type; t.Kind != vec.Bool && t.Kind != vec.Void {
			return nil, b.Errorf(i, "a condition must be boolean, not %s", t)
		}
		if err := coerce.Cast(b, i, vec.Bool.Type()); err != nil {
			return nil, err
		}
		values = append(values, i+1)
	}
	t, err := coerce.Unify(b, append(values, last)...)
	return b.LazyCall(t, true, evalCase), err
}

func evalCase(frame *expr.Frame, args []*expr.Expr) (*vec.Column, error) {
	if len(args) == 3 && isPlain(args[1]) && isPlain(args[2]) {
		return evalPlainIf(frame, args)
	}
	a, last := newAssembly(frame), len(args)-1
	for i := 0; len(a.open) > 0; i += 2 {
		rows := a.open
		if i == last {
			a.open = nil
		} else {
			truth, err := a.eval(args[i], rows)
			if err != nil {
				return nil, err
			}
			rows = a.split(truth)
		}
		if len(rows) == 0 {
			continue
		}
		values, err := a.eval(args[min(i+1, last)], rows)
		if err != nil || len(rows) == frame.Rows {
			return values, err
		}
		a.assign(rows, values)
	}
	return a.column(args[last].Type), nil
}

// firstUsable returns the function that takes, for each row, the first argument that is not missing, or else the last.
func firstUsable(missing func(*vec.Column) []int32) expr.Lazy {
	return func(frame *expr.Frame, args []*expr.Expr) (*vec.Column, error) {
		values, err := frame.Eval(args[0])
		if err != nil {
			return nil, err
		}
		gaps := missing(values)
		if len(gaps) == 0 {
			return values, nil
		}
		a := newAssembly(frame)
		a.assign(a.open, values)
		for _, arg := range args[1:] {
			for i, gap := range gaps {
				gaps[i] = a.open[gap]
			}
			a.open = gaps
			if values, err = a.eval(arg, a.open); err != nil {
				return nil, err
			}
			a.assign(a.open, values)
			if gaps = missing(values); len(gaps) == 0 {
				break
			}
		}
		return a.column(args[0].Type), nil
	}
}

func nullRows(c *vec.Column) []int32 { return c.Valid().Not(c.Len()).Rows(c.Len()) }

func nanRows[T float32 | float64](c *vec.Column) (rows []int32) {
	valid := c.Valid()
	for row, value := range vec.Values[T](c) {
		if math.IsNaN(float64(value)) && valid.Has(row) {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

func bindNanvl(b *expr.Binding) (*expr.Expr, error) {
	kind, missing := vec.Float64, nanRows[float64]
	if second := b.Args[1].Type.Kind; b.Args[0].Type.Kind == vec.Float32 && (second == vec.Float32 || second == vec.Void) {
		kind, missing = vec.Float32, nanRows[float32]
	}
	err := coerce.Args(b, kind)
	return b.LazyCall(kind.Type(), true, firstUsable(missing)), err
}
