package expr

import (
	"context"
	"fmt"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/vec"
)

// Kernel computes a function for whole columns: its arguments and its result have the given number of rows, which is
// never 0. It is called from many goroutines at once.
type Kernel func(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error)

// Lazy computes a function that decides which arguments to evaluate on which rows, such as CASE or one with a lambda.
// It must use the args that it is given, not those it was bound with, since rewrites replace them.
type Lazy func(frame *Frame, args []*Expr) (*vec.Column, error)

// Frame is the rows that an expression is evaluated on. One goroutine uses it.
type Frame struct {
	Ctx  context.Context
	Rows int

	columns, params []*vec.Column // nil until taken from the parent
	parent          *Frame
	picks           []int32
}

// Eval returns the value of e, which holds no aggregate or window, for each row of a batch.
// An error from a function is a diagnostic at its place.
func Eval(ctx context.Context, e *Expr, batch vec.Batch) (*vec.Column, error) {
	return (&Frame{Ctx: ctx, Rows: batch.Rows, columns: batch.Columns}).Eval(e)
}

// Fold returns the value of a constant expression as a flat column of one row.
func Fold(ctx context.Context, e *Expr) (*vec.Column, error) {
	if !e.IsConstant() {
		return nil, diag.Errorf(e.Span, "%s must be a constant", e)
	}
	value, err := Eval(ctx, e, vec.Batch{Rows: 1})
	if err != nil {
		return nil, err
	}
	return value.Flat(), nil
}

// Narrow returns a frame of the given rows, which may repeat.
func (f *Frame) Narrow(rows []int32) *Frame {
	return &Frame{
		Ctx: f.Ctx, Rows: len(rows), parent: f, picks: rows,
		columns: make([]*vec.Column, len(f.columns)), params: make([]*vec.Column, len(f.params)),
	}
}

// Apply evaluates a lambda once for each of owners: the body sees the frame's row owners[i], and row i of each of
// params. Params beyond those that the lambda declares are ignored.
func (f *Frame) Apply(lambda *Expr, owners []int32, params ...*vec.Column) (*vec.Column, error) {
	inner, last := f.Narrow(owners), len(lambda.Args)-1
	for i, param := range lambda.Args[:last] {
		for len(inner.params) <= param.Index {
			inner.params = append(inner.params, nil)
		}
		inner.params[param.Index] = params[i]
	}
	return inner.Eval(lambda.Args[last])
}

func (f *Frame) lookup(e *Expr) *vec.Column {
	slots := f.columns
	if e.Op == Param {
		slots = f.params
	}
	if slots[e.Index] == nil {
		slots[e.Index] = f.parent.lookup(e).View(f.picks)
	}
	return slots[e.Index]
}

// Eval returns the value of e for each row of the frame.
func (f *Frame) Eval(e *Expr) (*vec.Column, error) {
	switch {
	case e.Op == Column || e.Op == Param:
		return f.lookup(e), nil
	case e.Op == Literal:
		return e.Value.Repeat(0, f.Rows), nil
	case e.Op != Call:
		return nil, diag.Errorf(e.Span, "%s has no value for a single row", e)
	case f.Rows == 0:
		return vec.NewBuilder(e.Type).Finish(), nil
	}
	result, err := f.call(e)
	if err != nil {
		if f.Ctx.Err() != nil {
			return nil, context.Cause(f.Ctx)
		}
		return nil, diag.At(e.Span, err)[0]
	}
	if result.Len() != f.Rows || result.Type.Kind != e.Type.Kind {
		return nil, fmt.Errorf("internal error: %s gave %d rows of %s, not %d of %s", e.Name, result.Len(), result.Type, f.Rows, e.Type)
	}
	return result, nil
}

func (f *Frame) call(e *Expr) (*vec.Column, error) {
	if e.Lazy != nil {
		return e.Lazy(f, e.Args)
	}
	args := make([]*vec.Column, len(e.Args))
	for i, arg := range e.Args {
		var err error
		if args[i], err = f.Eval(arg); err != nil {
			return nil, err
		}
	}
	return f.Compute(e, args...)
}

// Compute runs the Kernel of a call on columns of the frame's length: once if they are all constants, and once for each
// entry if all but a dictionary are. The results for a dictionary are kept under e's address.
func (f *Frame) Compute(e *Expr, args ...*vec.Column) (*vec.Column, error) {
	varying, last := 0, 0
	for i, arg := range args {
		if _, constant := arg.Constant(); !constant {
			varying, last = varying+1, i
		}
	}
	switch {
	case e.Volatile || f.Rows == 1:
	case varying == 0:
		one, err := e.Kernel(f.Ctx, firstRows(args), 1)
		if err != nil {
			return nil, err
		}
		return one.Repeat(0, f.Rows), nil
	case varying == 1:
		if result := callOnDictionary(f.Ctx, e, args, last); result != nil {
			return result, nil
		}
	}
	return e.Kernel(f.Ctx, args, f.Rows)
}

// firstRows cuts constants to one row.
func firstRows(constants []*vec.Column) []*vec.Column {
	out := make([]*vec.Column, len(constants))
	for i, constant := range constants {
		out[i] = constant.Repeat(0, 1)
	}
	return out
}
