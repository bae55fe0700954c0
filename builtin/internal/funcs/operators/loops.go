package operators

import (
	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/vec"
)

func addIntegers[T kernel.Integer](out, a, b []T) bool {
	var signs T
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		x, y := a[i], b[i]
		sum := x + y
		out[i], signs = sum, signs|(x^sum)&(y^sum)
	}
	return signs >= 0
}

func subtractIntegers[T kernel.Integer](out, a, b []T) bool {
	var signs T
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		x, y := a[i], b[i]
		difference := x - y
		out[i], signs = difference, signs|(x^y)&(x^difference)
	}
	return signs >= 0
}

func multiplyIntegers[T kernel.Integer](out, a, b []T) bool {
	var lost int64
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		product := decimal.Mul64(int64(a[i]), int64(b[i]))
		kept := T(product.Lo)
		out[i], lost = kept, lost|(int64(kept)^int64(product.Lo))|(product.Hi^int64(kept)>>63)
	}
	return lost == 0
}

func remainders[T kernel.Integer](out, a, b []T) bool {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		divisor := b[i]
		if divisor == 0 {
			return false
		}
		out[i] = a[i] % divisor
	}
	return true
}

// quotients leaves the divisor -1, which can overflow, to the careful path.
func quotients[T kernel.Integer](out, a, b []T) bool {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		if b[i] == 0 || b[i] == -1 {
			return false
		}
		out[i] = a[i] / b[i]
	}
	return true
}

func add[T kernel.Number](out, a, b []T) bool {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] + b[i]
	}
	return true
}

func subtract[T kernel.Number](out, a, b []T) bool {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] - b[i]
	}
	return true
}

func multiply[T kernel.Number](out, a, b []T) bool {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] * b[i]
	}
	return true
}

func divide[T kernel.Float](out, a, b []T) bool {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		divisor := b[i]
		if divisor == 0 {
			return false
		}
		out[i] = a[i] / divisor
	}
	return true
}

// addScaled is the loop of a sum of narrow decimals, which the factors bring to one scale.
func addScaled(aFactor, bFactor int64) kernel.Loop[int64, int64, int64] {
	return func(out []int64, a, b []int64) bool {
		a, b = a[:len(out)], b[:len(out)]
		for i := range out {
			out[i] = a[i]*aFactor + b[i]*bFactor
		}
		return true
	}
}

func addScaledWidening(aFactor, bFactor int64) kernel.Loop[int64, int64, vec.Int128] {
	return func(out []vec.Int128, a, b []int64) bool {
		a, b = a[:len(out)], b[:len(out)]
		for i := range out {
			out[i], _ = decimal.Plus(decimal.Mul64(a[i], aFactor), decimal.Mul64(b[i], bFactor))
		}
		return true
	}
}

func multiplyWidening(out []vec.Int128, a, b []int64) bool {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = decimal.Mul64(a[i], b[i])
	}
	return true
}

// The loops of wide decimals take values that fit 64 bits, as most do. A result then has at most 38 digits.

// excess is 0 for a value that fits 64 bits.
func excess(v vec.Int128) int64 { return v.Hi ^ int64(v.Lo)>>63 }

func addSmall(aFactor, bFactor int64) kernel.Loop[vec.Int128, vec.Int128, vec.Int128] {
	return func(out, a, b []vec.Int128) bool {
		var lost int64
		a, b = a[:len(out)], b[:len(out)]
		for i := range out {
			lost |= excess(a[i]) | excess(b[i])
			out[i], _ = decimal.Plus(decimal.Mul64(int64(a[i].Lo), aFactor), decimal.Mul64(int64(b[i].Lo), bFactor))
		}
		return lost == 0
	}
}

func multiplySmall(out, a, b []vec.Int128) bool {
	var lost int64
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		lost |= excess(a[i]) | excess(b[i])
		out[i] = decimal.Mul64(int64(a[i].Lo), int64(b[i].Lo))
	}
	return lost == 0
}

func multiplySmallByNarrow(out, a []vec.Int128, b []int64) bool {
	var lost int64
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		lost |= excess(a[i])
		out[i] = decimal.Mul64(int64(a[i].Lo), b[i])
	}
	return lost == 0
}

func multiplyNarrowBySmall(out []vec.Int128, a []int64, b []vec.Int128) bool {
	return multiplySmallByNarrow(out, b, a)
}
