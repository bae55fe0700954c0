// Package texts holds the functions of strings and binary values. Positions count characters, or bytes of a binary
// value, from 1.
package texts

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Functions returns the family.
func Functions() []expr.Function {
	return slices.Concat(
		caseFunctions(), sliceFunctions(), searchFunctions(), joinFunctions(), editFunctions(), likenessFunctions(),
		binaryFunctions(), charsetFunctions(), urlFunctions(),
	)
}

type binder = func(b *expr.Binding) (*expr.Expr, error)

// declare returns a function under the name that its signatures, parted by "; ", start with.
func declare(signatures string, least, most int, summary string, bind binder, aliases ...string) expr.Function {
	name, _, _ := strings.Cut(signatures, "(")
	return expr.Function{
		Name: name, Aliases: aliases, Family: "Strings", Signatures: strings.Split(signatures, "; "), Summary: summary,
		MinArgs: least, MaxArgs: most, Bind: bind,
	}
}

// total binds a kernel that cannot fail to arguments of the kinds.
func total(result vec.Kind, compute expr.Kernel, kinds ...vec.Kind) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		return b.TotalCall(result.Type(), compute), coerce.Args(b, kinds...)
	}
}

// fallible is total for a kernel that can fail.
func fallible(result vec.Kind, compute expr.Kernel, kinds ...vec.Kind) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		return b.Call(result.Type(), compute), coerce.Args(b, kinds...)
	}
}

// withDefaults fills in the optional arguments, the last of which has the position most-1.
func withDefaults(b *expr.Binding, most int, defaults ...*expr.Expr) {
	b.Args = append(b.Args, defaults[len(defaults)-(most-len(b.Args)):]...)
}

func stringLiteral(text string) *expr.Expr { return expr.Lit(vec.String.Type(), text) }

func intLiteral(value int) *expr.Expr { return expr.Lit(vec.Int32.Type(), value) }

// bytesKind returns Binary if all of the arguments are binary, and otherwise String.
func bytesKind(args ...*expr.Expr) vec.Kind {
	if len(args) == 0 || slices.ContainsFunc(args, func(arg *expr.Expr) bool { return arg.Type.Kind != vec.Binary }) {
		return vec.String
	}
	return vec.Binary
}

// maxResultBytes bounds what a function that multiplies its input makes for one batch.
const maxResultBytes = 1 << 30

func checkRoom(dst []byte, more int) error {
	if more > maxResultBytes-len(dst) {
		return fmt.Errorf("the result is too long: the limit is %d MiB for a batch of rows", maxResultBytes>>20)
	}
	return nil
}

// onFirstArgument hides from a kernel the constants that were read while binding.
func onFirstArgument(compute expr.Kernel) expr.Kernel {
	return func(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		return compute(ctx, args[:1], rows)
	}
}

// orNull turns any error into a NULL, for the try_ form of a function.
func orNull(convert converter) converter {
	return func(dst []byte, s string) ([]byte, error) {
		if out, err := convert(dst, s); err == nil {
			return out, nil
		}
		return nil, kernel.ErrNull
	}
}

// converter appends another form of s to dst.
type converter = func(dst []byte, s string) ([]byte, error)
