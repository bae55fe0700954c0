// Package windows declares the functions that only a window can compute. The engine computes them, by name.
package windows

import (
	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Functions returns the window functions.
func Functions() []expr.Function {
	all := []expr.Function{
		ranking("row_number", "The row's place in its partition, from 1.", vec.Int32),
		ranking("rank", "One more than the number of rows that sort before this one.", vec.Int32),
		ranking("dense_rank", "The rank, without gaps after ties.", vec.Int32),
		ranking("percent_rank", "The rank, scaled to run from 0 to 1.", vec.Float64),
		ranking("cume_dist", "The share of the partition's rows that sort before this one or with it.", vec.Float64),
		{
			Name: "ntile", Signatures: []string{"ntile([buckets])"}, MaxArgs: 1, Bind: bindNtile,
			Summary: "The row's bucket, from 1, when its partition is cut into nearly equal buckets.",
		},
		shifting("lag", "The value so many rows before this one, or the default if there is no such row."),
		shifting("lead", "The value so many rows after this one, or the default if there is no such row."),
		{
			Name: "nth_value", Signatures: []string{"nth_value(expr, n)"}, MinArgs: 2, MaxArgs: 2, TakesNullTreatment: true,
			Summary: "The value in the frame's row n, from 1.",
			Bind:    func(b *expr.Binding) (*expr.Expr, error) { return call(b, b.Args[0].Type), count(b, 1, true) },
		},
	}
	for i := range all {
		all[i].Family = "Windows"
	}
	return all
}

func call(b *expr.Binding, t vec.Type) *expr.Expr {
	return &expr.Expr{Op: expr.Window, Type: t, Name: b.Name, Args: b.Args, Span: b.Span, IgnoreNulls: b.IgnoreNulls}
}

func ranking(name, summary string, kind vec.Kind) expr.Function {
	return expr.Function{
		Name: name, Signatures: []string{name + "()"}, Summary: summary,
		Bind: func(b *expr.Binding) (*expr.Expr, error) { return call(b, kind.Type()), nil },
	}
}

// count makes argument i an int literal, which is 1 if it is left out.
func count(b *expr.Binding, i int, positive bool) error {
	if i == len(b.Args) {
		b.Args = append(b.Args, expr.Lit(vec.Int32.Type(), 1))
	}
	if err := coerce.Arg(b, i, vec.Int32); err != nil {
		return err
	}
	value, err := b.Constant(i)
	if err != nil {
		return err
	}
	n, ok := value.(int32)
	switch {
	case !ok:
		return b.Errorf(i, "argument %d must not be NULL", i+1)
	case positive && n <= 0:
		return b.Errorf(i, "argument %d must be positive, not %d", i+1, n)
	}
	b.Args[i] = expr.Lit(vec.Int32.Type(), n)
	return nil
}

func bindNtile(b *expr.Binding) (*expr.Expr, error) {
	if len(b.Args) == 1 && b.Args[0].Type.Kind != vec.Int32 {
		return nil, coerce.Mismatch(b, 0, "an int")
	}
	err := count(b, 0, true)
	return call(b, vec.Int32.Type()), err
}

func shifting(name, summary string) expr.Function {
	return expr.Function{
		Name: name, Signatures: []string{name + "(expr[, offset[, default]])"}, Summary: summary,
		MinArgs: 1, MaxArgs: 3, TakesNullTreatment: true,
		Bind: func(b *expr.Binding) (*expr.Expr, error) {
			err := count(b, 1, false)
			if err == nil && len(b.Args) == 3 {
				err = coerce.To(b, 2, b.Args[0].Type)
			}
			return call(b, b.Args[0].Type), err
		},
	}
}
