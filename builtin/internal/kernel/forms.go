package kernel

import (
	"context"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Map1 is for a function that always has a value.
func Map1[A, R Value](t vec.Type, f func(A) R) expr.Kernel {
	return func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		a, valid, out := Values[A](args[0]), Valid(args...), make([]R, rows)
		for row := range out {
			if valid.Has(row) {
				out[row] = f(a[row])
			}
		}
		return Column(t, out, valid), nil
	}
}

// Map2 is Map1 for two arguments.
func Map2[A, B, R Value](t vec.Type, f func(A, B) R) expr.Kernel {
	return func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		a, b, valid, out := Values[A](args[0]), Values[B](args[1]), Valid(args...), make([]R, rows)
		for row := range out {
			if valid.Has(row) {
				out[row] = f(a[row], b[row])
			}
		}
		return Column(t, out, valid), nil
	}
}

// Map3 is Map1 for three arguments.
func Map3[A, B, C, R Value](t vec.Type, f func(A, B, C) R) expr.Kernel {
	return Try3(t, func(a A, b B, c C) (R, error) { return f(a, b, c), nil })
}

// Try1 is for a function that may give ErrNull or another error.
func Try1[A, R Value](t vec.Type, f func(A) (R, error)) expr.Kernel {
	return Rows(t, func(args []*vec.Column) func(int) (R, error) {
		a := Values[A](args[0])
		return func(row int) (R, error) { return f(a[row]) }
	})
}

// Try2 is Try1 for two arguments.
func Try2[A, B, R Value](t vec.Type, f func(A, B) (R, error)) expr.Kernel {
	return Rows(t, func(args []*vec.Column) func(int) (R, error) {
		a, b := Values[A](args[0]), Values[B](args[1])
		return func(row int) (R, error) { return f(a[row], b[row]) }
	})
}

// Try3 is Try1 for three arguments.
func Try3[A, B, C, R Value](t vec.Type, f func(A, B, C) (R, error)) expr.Kernel {
	return Rows(t, func(args []*vec.Column) func(int) (R, error) {
		a, b, c := Values[A](args[0]), Values[B](args[1]), Values[C](args[2])
		return func(row int) (R, error) { return f(a[row], b[row], c[row]) }
	})
}

// Text1 is for a function that appends a string or binary result to dst, which holds earlier rows. It may give ErrNull
// or another error.
func Text1[A Value](t vec.Type, f func(dst []byte, a A) ([]byte, error)) expr.Kernel {
	return TextRows(t, func(args []*vec.Column) func([]byte, int) ([]byte, error) {
		a := Values[A](args[0])
		return func(dst []byte, row int) ([]byte, error) { return f(dst, a[row]) }
	})
}

// Text2 is Text1 for two arguments.
func Text2[A, B Value](t vec.Type, f func(dst []byte, a A, b B) ([]byte, error)) expr.Kernel {
	return TextRows(t, func(args []*vec.Column) func([]byte, int) ([]byte, error) {
		a, b := Values[A](args[0]), Values[B](args[1])
		return func(dst []byte, row int) ([]byte, error) { return f(dst, a[row], b[row]) }
	})
}

// Text3 is Text1 for three arguments.
func Text3[A, B, C Value](t vec.Type, f func(dst []byte, a A, b B, c C) ([]byte, error)) expr.Kernel {
	return TextRows(t, func(args []*vec.Column) func([]byte, int) ([]byte, error) {
		a, b, c := Values[A](args[0]), Values[B](args[1]), Values[C](args[2])
		return func(dst []byte, row int) ([]byte, error) { return f(dst, a[row], b[row], c[row]) }
	})
}
