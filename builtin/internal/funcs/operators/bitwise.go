package operators

import (
	"fmt"
	"math/bits"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func bitwiseFunctions() []expr.Function {
	const family = "Bits"
	return []expr.Function{
		declare(family, "&", "a & b", 2, "The bits that both have.", bitwise(func(x, y int64) int64 { return x & y })),
		declare(family, "|", "a | b", 2, "The bits that either has.", bitwise(func(x, y int64) int64 { return x | y })),
		declare(family, "^", "a ^ b", 2, "The bits that only one has.", bitwise(func(x, y int64) int64 { return x ^ y })),
		declare(family, "~", "~a", 1, "Inverts each bit.", bindInvert),
		declare(family, "<<", "a << n", 2, "Shifts left.",
			shift(func(v int64, n, _ int) int64 { return v << n }), "shiftleft"),
		declare(family, ">>", "a >> n", 2, "Shifts right, keeping the sign.",
			shift(func(v int64, n, _ int) int64 { return v >> n }), "shiftright"),
		declare(family, ">>>", "a >>> n", 2, "Shifts right, filling with zeros.",
			shift(func(v int64, n, width int) int64 { return int64(uint64(v) << (64 - width) >> (64 - width + n)) }), "shiftrightunsigned"),
		declare(family, "bit_count", "bit_count(a)", 1, "The number of bits that are set.", bindBitCount),
		declare(family, "bit_get", "bit_get(a, position)", 2, "The bit at a position, counted from 0 at the right.", bindBitGet, "getbit"),
	}
}

func bitwise(combine func(x, y int64) int64) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		t, ok := coerce.Common(b.Env.ANSI, b.Args[0].Type, b.Args[1].Type)
		if ok && t.Kind == vec.Void {
			t = vec.Int32.Type()
		}
		if !t.IsInteger() {
			return nil, mismatch(b, b.Args[0].Type, b.Args[1].Type)
		}
		err := castBoth(b, t)
		return b.TotalCall(t, kernel.Map2(t, combine)), err
	}
}

func integerArg(b *expr.Binding) (vec.Type, error) {
	if t := b.Args[0].Type; t.IsInteger() {
		return t, nil
	} else if t.Kind != vec.Void {
		return t, coerce.Mismatch(b, 0, "an integer")
	}
	return vec.Int32.Type(), coerce.Cast(b, 0, vec.Int32.Type())
}

func bindInvert(b *expr.Binding) (*expr.Expr, error) {
	t, err := integerArg(b)
	return b.TotalCall(t, kernel.Map1(t, func(v int64) int64 { return ^v })), err
}

// shift takes its distance modulo the width, as Java does.
func shift(move func(v int64, n, width int) int64) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		if err := coerce.Arg(b, 0, vec.Int32, vec.Int64); err != nil {
			return nil, err
		}
		t, err := b.Args[0].Type, coerce.Arg(b, 1, vec.Int32)
		width := 8 * t.Width()
		return b.TotalCall(t, kernel.Map2(t, func(v int64, n int32) int64 { return move(v, int(n)&(width-1), width) })), err
	}
}

func bindBitCount(b *expr.Binding) (*expr.Expr, error) {
	result := vec.Int32.Type()
	if b.Args[0].Type.Kind == vec.Bool {
		return b.TotalCall(result, kernel.Map1(result, func(v bool) int32 { return int32(bit(v)) })), nil
	}
	_, err := integerArg(b)
	return b.TotalCall(result, kernel.Map1(result, func(v int64) int32 { return int32(bits.OnesCount64(uint64(v))) })), err
}

func bindBitGet(b *expr.Binding) (*expr.Expr, error) {
	t, err := integerArg(b)
	if err != nil {
		return nil, err
	}
	width, err := int32(8*t.Width()), coerce.Arg(b, 1, vec.Int32)
	return b.Call(vec.Int8.Type(), kernel.Try2(vec.Int8.Type(), func(v int64, position int32) (int8, error) {
		if position < 0 || position >= width {
			return 0, fmt.Errorf("bit_get: the position must be from 0 to %d, not %d", width-1, position)
		}
		return int8(v >> position & 1), nil
	})), err
}
