package maths

import "math"

// These take the same steps as Java and Spark, to end on the same last digit.

// halfExp returns exp(x) / 2, also where exp(x) alone overflows.
func halfExp(x float64) float64 {
	if whole := exp(x); !math.IsInf(whole, 0) {
		return whole / 2
	}
	root := exp(x / 2)
	return root / 2 * root
}

func sinh(x float64) float64 {
	size, half := math.Abs(x), math.Copysign(0.5, x)
	switch t := math.Expm1(size); {
	case size < 0x1p-28:
		return x
	case size < 1:
		return half * (2*t - t*t/(t+1))
	case size < 22:
		return half * (t + t/(t+1))
	}
	return math.Copysign(halfExp(size), x)
}

func cosh(x float64) float64 {
	switch size := math.Abs(x); {
	case size < math.Ln2/2:
		t := math.Expm1(size)
		return 1 + t*t/(2*(1+t))
	case size < 22:
		t := exp(size)
		return t/2 + 0.5/t
	default:
		return halfExp(size)
	}
}

func tanh(x float64) float64 {
	size := math.Abs(x)
	if size >= 1 {
		return math.Copysign(1-2/(math.Expm1(2*size)+2), x)
	}
	t := math.Expm1(-2 * size)
	return math.Copysign(t/(t+2), x)
}

func asinh(x float64) float64 {
	if math.IsInf(x*x, 0) {
		return math.Copysign(log(math.Abs(x))+math.Ln2, x)
	}
	return log(x + math.Sqrt(x*x+1))
}

func acosh(x float64) float64 {
	switch {
	case x < 1:
		return math.NaN()
	case math.IsInf(x*x, 0):
		return log(x) + math.Ln2
	}
	return log(x + math.Sqrt(x*x-1))
}
