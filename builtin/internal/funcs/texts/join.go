package texts

import (
	"context"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func joinFunctions() []expr.Function {
	return []expr.Function{
		declare("concat(value, ...); a || b", 0, expr.Variadic, "Strings, binary values or arrays end to end. NULL if any is NULL.", bindConcat),
		declare("concat_ws(sep, value, ...)", 1, expr.Variadic, "Strings and the elements of arrays with sep between them, skipping NULLs.", bindConcatWS),
		declare("elt(n, value, ...)", 2, expr.Variadic, "The n-th of the values.", bindElt),
		declare("reverse(str); reverse(array)", 1, 1, "The characters or elements in reverse order.", bindReverse),
	}
}

func isArray(e *expr.Expr) bool { return e.Type.Kind == vec.Array }

func bindConcat(b *expr.Binding) (*expr.Expr, error) {
	if slices.ContainsFunc(b.Args, isArray) {
		t, err := coerce.Unify(b)
		return b.TotalCall(t, concatArrays), err
	}
	kind := bytesKind(b.Args...)
	return total(kind, func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		return vec.NewStrings(kind.Type(), concatStrings(args, rows), kernel.Valid(args...)), nil
	}, kind)(b)
}

// piece reads an argument of concat where it lies: through picks if it is a view, and otherwise at row&mask.
type piece struct {
	vec.Strings
	picks []int32
	mask  int
}

func pieceOf(c *vec.Column) (p piece, size int) {
	if one, constant := c.Constant(); constant {
		text := one.Strings().Bytes(0)
		return piece{Strings: vec.Strings{Offsets: []int{0, len(text)}, Data: kernel.Padded(text)}}, c.Len() * len(text)
	}
	base, picks, isView := c.Encoded()
	if !isView || vec.HasNull(picks) {
		return piece{Strings: *c.Strings(), mask: -1}, c.Strings().Size()
	}
	p = piece{Strings: *base.Strings(), picks: picks}
	for _, at := range picks {
		size += p.Offsets[at+1] - p.Offsets[at]
	}
	return p, size
}

func concatStrings(args []*vec.Column, rows int) vec.Strings {
	pieces, total := make([]piece, len(args)), 0
	for i, arg := range args {
		var size int
		pieces[i], size = pieceOf(arg)
		total += size
	}
	data, offsets, end := vec.Unset[byte](total+kernel.Slack), vec.Unset[int](rows+1), 0
	offsets[0] = 0
	for row := range rows {
		for i := range pieces {
			p := &pieces[i]
			at := row & p.mask
			if p.picks != nil {
				at = int(p.picks[row])
			}
			end = kernel.Put(data, end, p.Data, p.Offsets[at], p.Offsets[at+1])
		}
		offsets[row+1] = end
	}
	return vec.Strings{Offsets: offsets, Data: data[:end]}
}

func concatArrays(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
	out, valid := vec.NewBuilder(args[0].Type), kernel.Valid(args...)
	for row := range rows {
		if !valid.Has(row) {
			out.AppendNull()
			continue
		}
		for _, arg := range args {
			offsets := arg.Offsets()
			out.Child(0).AppendRange(arg.Child(0), offsets[row], offsets[row+1])
		}
		out.EndRow()
	}
	return out.Finish(), nil
}

func bindConcatWS(b *expr.Binding) (*expr.Expr, error) {
	for i, arg := range b.Args {
		t := vec.String.Type()
		if i > 0 && isArray(arg) {
			t = vec.ArrayOf(t)
		}
		if err := coerce.To(b, i, t); err != nil {
			return nil, err
		}
	}
	return b.TotalCall(vec.String.Type(), concatWS), nil
}

func concatWS(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
	type part struct {
		values  *vec.Strings
		valid   vec.Bitmap
		offsets []int // of an array
	}
	parts := make([]part, len(args)-1)
	for i, arg := range args[1:] {
		if arg.Type.Kind == vec.Array {
			parts[i].offsets, arg = arg.Offsets(), arg.Child(0)
		}
		parts[i].values, parts[i].valid = arg.Strings(), arg.Valid()
	}
	out, separators := vec.MakeStrings(rows, 8*rows*len(parts)), kernel.Values[string](args[0])
	for row := range rows {
		separator := ""
		for _, p := range parts {
			from, to := row, row+1
			if p.offsets != nil {
				from, to = p.offsets[from], p.offsets[to]
			}
			for at := from; at < to; at++ {
				if p.valid.Has(at) {
					out.Data, separator = append(append(out.Data, separator...), p.values.Bytes(at)...), separators[row]
				}
			}
		}
		out.End()
	}
	return vec.NewStrings(vec.String.Type(), out, kernel.Valid(args[0])), nil
}

func bindElt(b *expr.Binding) (*expr.Expr, error) {
	kind, ansi := bytesKind(b.Args[1:]...), b.Env.ANSI
	// Only the chosen value is evaluated.
	call := b.LazyCall(kind.Type(), !ansi, func(frame *expr.Frame, args []*expr.Expr) (*vec.Column, error) {
		index, err := frame.Eval(args[0])
		if err != nil {
			return nil, err
		}
		chosen, valid := make([][]int32, len(args)), index.Valid()
		for row, n := range vec.Values[int32](index) {
			if valid.Has(row) && n >= 1 && int(n) < len(args) {
				chosen[n] = append(chosen[n], int32(row))
			} else if valid.Has(row) && ansi {
				return nil, fmt.Errorf("elt: the index %d is out of bounds: there are %d values", n, len(args)-1)
			}
		}
		values, picks := vec.NewBuilder(kind.Type()), slices.Repeat([]int32{-1}, frame.Rows)
		for n := 1; n < len(args); n++ {
			value, err := frame.Narrow(append([]int32{}, chosen[n]...)).Eval(args[n])
			if err != nil {
				return nil, err
			}
			for i, row := range chosen[n] {
				picks[row] = int32(values.Len() + i)
			}
			values.AppendRange(value, 0, value.Len())
		}
		return values.Finish().Take(picks), nil
	})
	return call, coerce.Args(b, vec.Int32, kind)
}

func bindReverse(b *expr.Binding) (*expr.Expr, error) {
	if isArray(b.Args[0]) {
		return b.TotalCall(b.Args[0].Type, reverseArrays), nil
	}
	return total(vec.String, kernel.Text1(vec.String.Type(), func(dst []byte, s string) ([]byte, error) {
		for s != "" {
			_, size := utf8.DecodeLastRuneInString(s)
			dst, s = append(dst, s[len(s)-size:]...), s[:len(s)-size]
		}
		return dst, nil
	}), vec.String)(b)
}

func reverseArrays(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
	offsets := args[0].Offsets()
	picks := make([]int32, offsets[rows])
	for row := range rows {
		for at := offsets[row]; at < offsets[row+1]; at++ {
			picks[at] = int32(offsets[row] + offsets[row+1] - 1 - at)
		}
	}
	return vec.NewList(args[0].Type, offsets, args[0].Valid(), args[0].Child(0).Take(picks)), nil
}
