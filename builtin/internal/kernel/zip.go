package kernel

import (
	"context"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Loop fills out from two operands of its length, NULL rows included, and reports whether every result is right.
type Loop[A, B, R vec.Fixed] func(out []R, a []A, b []B) (ok bool)

// Zip returns a kernel that runs a loop over its two arguments. If the loop reports trouble, such as an overflow,
// careful computes the column again row by row.
func Zip[A, B, R vec.Fixed](t vec.Type, loop Loop[A, B, R], careful expr.Kernel) expr.Kernel {
	return func(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		out := vec.Unset[R](rows)
		if !Run(out, args[0], args[1], loop) {
			return careful(ctx, args, rows)
		}
		return Column(t, out, Valid(args...)), nil
	}
}

// stretch is the rows that a loop gets at a time, and so the length to which a constant is spread.
const stretch = 256

// Run fills out by a loop over two columns, which it reads as Values does.
func Run[A, B, R vec.Fixed](out []R, a, b *vec.Column, loop Loop[A, B, R]) bool {
	x, xMask := operand[A](a)
	y, yMask := operand[B](b)
	for at := 0; at < len(out); at += stretch {
		n := min(stretch, len(out)-at)
		if !loop(out[at:at+n], x[at&xMask:][:n], y[at&yMask:][:n]) {
			return false
		}
	}
	return true
}

func operand[T vec.Fixed](c *vec.Column) (values []T, mask int) {
	if _, constant := c.Constant(); constant {
		return Values[T](c.Slice(0, min(stretch, c.Len()))), 0
	}
	return Values[T](c), -1
}

// Each returns a kernel that runs a loop over its one argument, NULL rows included. Trouble is as for Zip.
func Each[A, R vec.Fixed](t vec.Type, loop func(out []R, a []A) (ok bool), careful expr.Kernel) expr.Kernel {
	return func(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		out := vec.Unset[R](rows)
		if !loop(out, Values[A](args[0])) {
			return careful(ctx, args, rows)
		}
		return Column(t, out, args[0].Valid()), nil
	}
}

// Unspread returns a column to be read at row&mask, so that a constant is never laid out.
func Unspread(c *vec.Column) (_ *vec.Column, mask int) {
	if one, constant := c.Constant(); constant {
		return one, 0
	}
	return c, -1
}
