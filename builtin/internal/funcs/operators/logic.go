package operators

import (
	"context"
	"math"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func logicFunctions() []expr.Function {
	return []expr.Function{
		variadic(declare(predicates, "and", "a AND b", 2, "False if either is, else NULL if either is. b counts only where a is not false.", connective(false))),
		variadic(declare(predicates, "or", "a OR b", 2, "True if either is, else NULL if either is. b counts only where a is not true.", connective(true))),
		declare(predicates, "not", "NOT a", 1, "The opposite; NULL stays NULL.", bindNot, "!"),
		declare(predicates, "isnull", "isnull(a)", 1, "Whether a is NULL.", nullTest(true)),
		declare(predicates, "isnotnull", "isnotnull(a)", 1, "Whether a is not NULL.", nullTest(false)),
		declare(predicates, "isnan", "isnan(a)", 1, "Whether a is NaN, which NULL is not.", bindIsNaN),
	}
}

// connective binds OR, which a true term decides, or AND, which a false one does.
func connective(decider bool) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		err := coerce.Args(b, vec.Bool)
		return b.LazyCall(vec.Bool.Type(), true, func(frame *expr.Frame, terms []*expr.Expr) (*vec.Column, error) {
			v := verdict{decider: decider, decided: vec.NoneValid(frame.Rows), open: frame.Rows}
			for _, term := range terms {
				if err := v.consider(frame, term); err != nil {
					return nil, err
				}
			}
			return v.column(frame.Rows), nil
		}), err
	}
}

// verdict is the state of a chain of ANDs or ORs.
type verdict struct {
	decider bool
	decided vec.Bitmap
	open    int        // the number of rows not decided
	known   vec.Bitmap // marks the rows in which no term was NULL
}

func (v *verdict) consider(frame *expr.Frame, term *expr.Expr) error {
	if v.open == 0 {
		return nil
	}
	// Picking out the open rows costs more than it saves, unless they are few.
	if v.open < frame.Rows && (v.open < frame.Rows/8 || term.CanFail() || term.IsVolatile()) {
		return v.considerOpen(frame, term)
	}
	truth, err := frame.Eval(term)
	if err != nil {
		return err
	}
	v.decided, v.known = v.decided.Or(v.deciding(truth)), v.known.And(truth.Valid())
	v.open = frame.Rows - v.decided.Count(frame.Rows)
	return nil
}

// deciding marks the rows in which a term settles the result.
func (v *verdict) deciding(truth *vec.Column) vec.Bitmap {
	if v.decider {
		return truth.Trues()
	}
	return truth.Trues().Not(truth.Len()).And(truth.Valid())
}

func (v *verdict) considerOpen(frame *expr.Frame, term *expr.Expr) error {
	rows := v.decided.Not(frame.Rows).Rows(frame.Rows)
	truth, err := frame.Narrow(rows).Eval(term)
	if err != nil {
		return err
	}
	if valid := truth.Valid(); valid != nil {
		v.known = v.known.Copy(frame.Rows)
		for _, i := range valid.Not(len(rows)).Rows(len(rows)) {
			v.known.Clear(int(rows[i]))
		}
	}
	for _, i := range v.deciding(truth).Rows(len(rows)) {
		v.decided.Set(int(rows[i]))
		v.open--
	}
	return nil
}

func (v *verdict) column(rows int) *vec.Column {
	trues := v.decided
	if !v.decider {
		trues = trues.Not(rows)
	}
	return vec.New(vec.Bool.Type(), trues.Bools(rows), v.known.Or(v.decided))
}

func bindNot(b *expr.Binding) (*expr.Expr, error) {
	err := coerce.Args(b, vec.Bool)
	return b.TotalCall(vec.Bool.Type(), func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		out := vec.BitmapOf(vec.Values[bool](args[0])).Not(rows).Bools(rows)
		return vec.New(vec.Bool.Type(), out, args[0].Valid()), nil
	}), err
}

func nullTest(wanted bool) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		return b.TotalCall(vec.Bool.Type(), func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
			marks := args[0].Valid()
			if wanted {
				marks = marks.Not(rows)
			}
			return vec.New(vec.Bool.Type(), marks.Bools(rows), nil), nil
		}), nil
	}
}

func bindIsNaN(b *expr.Binding) (*expr.Expr, error) {
	err := coerce.Args(b, vec.Float64)
	return b.TotalCall(vec.Bool.Type(), func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		out, valid := make([]bool, rows), args[0].Valid()
		for row, value := range kernel.Values[float64](args[0]) {
			out[row] = math.IsNaN(value) && valid.Has(row)
		}
		return vec.New(vec.Bool.Type(), out, nil), nil
	}), err
}
