package operators

import (
	"context"

	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// hot returns a kernel that runs loop over all rows, NULL ones included. If the loop reports trouble, such as an
// overflow, careful computes the column again row by row.
func hot[A, R kernel.Value](t vec.Type, loop func(out []R, a, b operand[A]) (ok bool), careful expr.Kernel) expr.Kernel {
	return func(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		out := make([]R, rows)
		if !loop(out, operandOf[A](args[0]), operandOf[A](args[1])) {
			return careful(ctx, args, rows)
		}
		return kernel.Column(t, out, kernel.Valid(args...)), nil
	}
}

func addIntegers[T kernel.Integer](out []T, a, b operand[T]) bool {
	var signs T
	for i := range out {
		x, y := a.at(i), b.at(i)
		sum := x + y
		out[i], signs = sum, signs|(x^sum)&(y^sum)
	}
	return signs >= 0
}

func subtractIntegers[T kernel.Integer](out []T, a, b operand[T]) bool {
	var signs T
	for i := range out {
		x, y := a.at(i), b.at(i)
		difference := x - y
		out[i], signs = difference, signs|(x^y)&(x^difference)
	}
	return signs >= 0
}

func multiplyIntegers[T kernel.Integer](out []T, a, b operand[T]) bool {
	var lost int64
	for i := range out {
		product := decimal.Mul64(int64(a.at(i)), int64(b.at(i)))
		kept := T(product.Lo)
		out[i], lost = kept, lost|(int64(kept)^int64(product.Lo))|(product.Hi^int64(kept)>>63)
	}
	return lost == 0
}

func remainders[T kernel.Integer](out []T, a, b operand[T]) bool {
	for i := range out {
		divisor := b.at(i)
		if divisor == 0 {
			return false
		}
		out[i] = a.at(i) % divisor
	}
	return true
}

func add[T kernel.Number](out []T, a, b operand[T]) bool {
	for i := range out {
		out[i] = a.at(i) + b.at(i)
	}
	return true
}

func subtract[T kernel.Number](out []T, a, b operand[T]) bool {
	for i := range out {
		out[i] = a.at(i) - b.at(i)
	}
	return true
}

func multiply[T kernel.Number](out []T, a, b operand[T]) bool {
	for i := range out {
		out[i] = a.at(i) * b.at(i)
	}
	return true
}

func divide[T kernel.Float](out []T, a, b operand[T]) bool {
	for i := range out {
		divisor := b.at(i)
		if divisor == 0 {
			return false
		}
		out[i] = a.at(i) / divisor
	}
	return true
}

// addScaled is the loop of a sum of narrow decimals, which the factors bring to one scale.
func addScaled(aFactor, bFactor int64) func(out []int64, a, b operand[int64]) bool {
	return func(out []int64, a, b operand[int64]) bool {
		for i := range out {
			out[i] = a.at(i)*aFactor + b.at(i)*bFactor
		}
		return true
	}
}

func addScaledWidening(aFactor, bFactor int64) func(out []vec.Int128, a, b operand[int64]) bool {
	return func(out []vec.Int128, a, b operand[int64]) bool {
		for i := range out {
			out[i], _ = decimal.Plus(decimal.Mul64(a.at(i), aFactor), decimal.Mul64(b.at(i), bFactor))
		}
		return true
	}
}

func multiplyWidening(out []vec.Int128, a, b operand[int64]) bool {
	for i := range out {
		out[i] = decimal.Mul64(a.at(i), b.at(i))
	}
	return true
}

// multiplySmall multiplies wide decimals whose values fit 64 bits, as most do. The product then has at most 38 digits.
func multiplySmall(out []vec.Int128, a, b operand[vec.Int128]) bool {
	var excess int64
	for i := range out {
		x, y := a.at(i), b.at(i)
		excess |= (x.Hi ^ int64(x.Lo)>>63) | (y.Hi ^ int64(y.Lo)>>63)
		out[i] = decimal.Mul64(int64(x.Lo), int64(y.Lo))
	}
	return excess == 0
}
