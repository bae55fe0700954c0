// Package kernel turns functions of single values into kernels over columns.
//
// Every kernel made here gives NULL where an argument is NULL, and does not call the function for that row. A type
// parameter is the Go type of the column's kind, with string for both strings and binary. Each constructor takes the
// result's type first.
package kernel

import (
	"context"
	"errors"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// ErrNull, returned unwrapped by a row's function, makes that row NULL. Any other error fails the call.
var ErrNull = errors.New("no value")

func isNull(err error) bool { return err == ErrNull } //nolint:errorlint // it is never wrapped, and this runs for each row

// Valid marks the rows in which no argument is NULL. The result must not be changed.
func Valid(args ...*vec.Column) vec.Bitmap {
	var valid vec.Bitmap
	for _, arg := range args {
		if one, constant := arg.Constant(); !constant {
			valid = valid.And(arg.Valid())
		} else if one.IsNull(0) {
			return vec.NoneValid(arg.Len())
		}
	}
	return valid
}

// Rows is the general form, for any arguments: prepare reads one call's columns and returns the function of a row.
func Rows[R Value](t vec.Type, prepare func(args []*vec.Column) func(row int) (R, error)) expr.Kernel {
	return func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		compute, out := prepare(args), make([]R, rows)
		valid, owned := Valid(args...), false
		for row := range out {
			if !valid.Has(row) {
				continue
			}
			value, err := compute(row)
			switch {
			case err == nil:
				out[row] = value
			case !isNull(err):
				return nil, err
			default:
				if !owned {
					valid, owned = valid.Copy(rows), true
				}
				valid.Clear(row)
			}
		}
		return Column(t, out, valid), nil
	}
}

const sampleRows = 32

// TextRows is Rows for a string or binary result, which the function of a row appends to dst.
func TextRows(t vec.Type, prepare func(args []*vec.Column) func(dst []byte, row int) ([]byte, error)) expr.Kernel {
	return func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		compute, out := prepare(args), vec.MakeStrings(rows, 0)
		valid, owned := Valid(args...), false
		for row := range rows {
			// The first rows tell how much room the rest will need, within reason.
			if row == sampleRows {
				out.Data = vec.Grow(out.Data, min((len(out.Data)+len(out.Data)/4)/sampleRows+2, 512)*(rows-row))
			}
			if valid.Has(row) {
				data, err := compute(out.Data, row)
				switch {
				case err == nil:
					out.Data = data
				case !isNull(err):
					return nil, err
				default:
					if !owned {
						valid, owned = valid.Copy(rows), true
					}
					valid.Clear(row)
				}
			}
			out.End()
		}
		return vec.NewStrings(t, out, valid), nil
	}
}

// Null returns a kernel whose every row is NULL.
func Null(t vec.Type) expr.Kernel {
	return func(_ context.Context, _ []*vec.Column, rows int) (*vec.Column, error) {
		return vec.Nulls(t, rows), nil
	}
}

// Retype returns a kernel that gives its first argument under a type of the same layout.
func Retype(t vec.Type) expr.Kernel {
	return func(_ context.Context, args []*vec.Column, _ int) (*vec.Column, error) {
		return args[0].Retype(t), nil
	}
}
