package maths

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func integerFunctions() []expr.Function {
	return []expr.Function{
		declare("conv", "digits, from_base, to_base", 3, 3, "Rewrites a 64-bit number in another base, from 2 to 36. A negative to_base gives a signed result.", bindConv),
		declare("bin", "n", 1, 1, "The binary digits of a bigint.", bindBin),
		declare("factorial", "n", 1, 1, "The product of 1 to n; NULL unless n is from 0 to 20.", bindFactorial),
		declare("width_bucket", "x, from, to, count", 4, 4, "Which of count equal buckets, numbered from 1, holds x; 0 before them and count + 1 after.", bindWidthBucket),
	}
}

func bindBin(b *expr.Binding) (*expr.Expr, error) {
	err := coerce.Args(b, vec.Int64)
	return b.TotalCall(vec.String.Type(), kernel.Text1(vec.String.Type(), func(dst []byte, v int64) ([]byte, error) {
		return strconv.AppendUint(dst, uint64(v), 2), nil
	})), err
}

func bindFactorial(b *expr.Binding) (*expr.Expr, error) {
	err := coerce.Args(b, vec.Int32)
	return b.TotalCall(vec.Int64.Type(), kernel.Try1(vec.Int64.Type(), func(n int32) (int64, error) {
		if n < 0 || n > 20 {
			return 0, kernel.ErrNull
		}
		product := int64(1)
		for ; n > 1; n-- {
			product *= int64(n)
		}
		return product, nil
	})), err
}

func bindConv(b *expr.Binding) (*expr.Expr, error) {
	err, ansi := coerce.Args(b, vec.String, vec.Int32), b.Env.ANSI
	call := b.Call(vec.String.Type(), kernel.Text3(vec.String.Type(), func(dst []byte, text string, from, to int32) ([]byte, error) {
		text = strings.Trim(text, " ")
		if text == "" || from < 2 || from > 36 || max(to, -to) < 2 || max(to, -to) > 36 {
			return nil, kernel.ErrNull
		}
		digits, negative := strings.CutPrefix(text, "-")
		value, fits := leadingNumber(digits, uint64(from))
		if !fits && ansi {
			return nil, fmt.Errorf("arithmetic overflow: conv of %.80q does not fit 64 bits", text)
		}
		return appendInBase(dst, value, negative, int(to)), nil
	}))
	call.Total = !ansi
	return call, err
}

// leadingNumber reads digits up to the first that the base lacks. A number that does not fit gives the greatest.
func leadingNumber(digits string, base uint64) (value uint64, fits bool) {
	for _, c := range []byte(digits) {
		digit := base
		if c >= '0' && c <= '9' {
			digit = uint64(c - '0')
		} else if letter := c | 0x20; letter >= 'a' && letter <= 'z' {
			digit = uint64(letter-'a') + 10
		}
		if digit >= base {
			break
		}
		hi, lo := bits.Mul64(value, base)
		if value = lo + digit; hi != 0 || value < lo {
			return math.MaxUint64, false
		}
	}
	return value, true
}

func appendInBase(dst []byte, value uint64, negative bool, base int) []byte {
	switch large := int64(value) < 0; {
	case base > 0 && negative && large:
		value = math.MaxUint64
	case base > 0 && negative:
		value = -value
	case base < 0 && large:
		dst, value = append(dst, '-'), -value
	case base < 0 && negative:
		dst = append(dst, '-')
	}
	start := len(dst)
	dst = strconv.AppendUint(dst, value, max(base, -base))
	for i := start; i < len(dst); i++ {
		if dst[i] >= 'a' {
			dst[i] -= 'a' - 'A'
		}
	}
	return dst
}

func bindWidthBucket(b *expr.Binding) (*expr.Expr, error) {
	kind, read := vec.Float64, kernel.Values[float64]
	if t := b.Args[0].Type; t.Kind == vec.YearMonth || t.Kind == vec.DayTime {
		kind, read = t.Kind, func(c *vec.Column) []float64 { return kernel.Convert[int64, float64](kernel.Values[int64](c)) }
	}
	err := coerce.Args(b, kind, kind, kind, vec.Int64)
	return b.TotalCall(vec.Int64.Type(), kernel.Rows(vec.Int64.Type(), func(args []*vec.Column) func(int) (int64, error) {
		x, from, to, count := read(args[0]), read(args[1]), read(args[2]), kernel.Values[int64](args[3])
		return func(row int) (int64, error) { return bucket(x[row], from[row], to[row], count[row]) }
	})), err
}

func bucket(x, from, to float64, count int64) (int64, error) {
	if from > to {
		x, from, to = -x, -from, -to
	}
	switch {
	case count <= 0 || count == math.MaxInt64 || math.IsNaN(x) || !(from < to) || math.IsInf(from, 0) || math.IsInf(to, 0):
		return 0, kernel.ErrNull
	case x < from:
		return 0, nil
	case x >= to:
		return count + 1, nil
	}
	return kernel.Saturate(float64(count)*(x-from)/(to-from)) + 1, nil
}
