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
			v := verdict{decider: decider, decided: make([]bool, frame.Rows), open: frame.Rows}
			for _, term := range terms {
				if err := v.consider(frame, term); err != nil {
					return nil, err
				}
			}
			return v.column(), nil
		}), err
	}
}

// verdict is the state of a chain of ANDs or ORs.
type verdict struct {
	decider bool
	decided []bool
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
	values, valid := vec.Values[bool](truth), truth.Valid()
	decided, decider, count := v.decided[:len(values)], v.decider, 0
	for row, value := range values {
		now := bit(decided[row]) | bit(value == decider)&bit(valid.Has(row))
		decided[row], count = now != 0, count+now
	}
	v.open, v.known = frame.Rows-count, v.known.And(valid)
	return nil
}

func (v *verdict) considerOpen(frame *expr.Frame, term *expr.Expr) error {
	rows, count := make([]int32, v.open+1), 0
	for row, decided := range v.decided {
		rows[count] = int32(row)
		count += bit(!decided)
	}
	truth, err := frame.Narrow(rows[:count]).Eval(term)
	if err != nil {
		return err
	}
	valid := truth.Valid()
	if valid != nil {
		v.known = v.known.Copy(frame.Rows)
	}
	for i, value := range vec.Values[bool](truth) {
		if !valid.Has(i) {
			v.known.Clear(int(rows[i]))
			continue
		}
		v.decided[rows[i]] = value == v.decider
		v.open -= bit(value == v.decider)
	}
	return nil
}

func (v *verdict) column() *vec.Column {
	if v.known != nil {
		v.known = v.known.Copy(len(v.decided))
		for row, decided := range v.decided {
			v.known[row>>6] |= uint64(bit(decided)) << (row & 63)
		}
	}
	if !v.decider {
		for row, decided := range v.decided {
			v.decided[row] = !decided
		}
	}
	return vec.New(vec.Bool.Type(), v.decided, v.known)
}

func bindNot(b *expr.Binding) (*expr.Expr, error) {
	err := coerce.Args(b, vec.Bool)
	return b.TotalCall(vec.Bool.Type(), func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		out := make([]bool, rows)
		for row, value := range vec.Values[bool](args[0]) {
			out[row] = !value
		}
		return vec.New(vec.Bool.Type(), out, args[0].Valid()), nil
	}), err
}

func nullTest(wanted bool) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		return b.TotalCall(vec.Bool.Type(), func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
			out := make([]bool, rows)
			for row := range out {
				out[row] = args[0].IsNull(row) == wanted
			}
			return vec.New(vec.Bool.Type(), out, nil), nil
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
