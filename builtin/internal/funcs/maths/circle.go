package maths

import "math"

// Java's sine, cosine and tangent are nearly always the nearest double, and the math package's often are not. These
// carry twice the digits to get the same.

// pair is a number held as the sum of two doubles, the second far smaller.
type pair struct{ high, low float64 }

func sum(a, b float64) pair {
	s := a + b
	part := s - a
	return pair{s, (a - (s - part)) + (b - part)}
}

func product(a, b float64) pair {
	p := float64(a * b)
	return pair{p, math.FMA(a, b, -p)}
}

func (p pair) plus(q pair) pair {
	s := sum(p.high, q.high)
	return sum(s.high, s.low+p.low+q.low)
}

func (p pair) times(q pair) pair {
	r := product(p.high, q.high)
	return pair{r.high, r.low + p.high*q.low + p.low*q.high}
}

func (p pair) negated() pair { return pair{-p.high, -p.low} }

func (p pair) over(q pair) pair {
	quotient := p.high / q.high
	return sum(quotient, (math.FMA(-quotient, q.high, p.high)+p.low-quotient*q.low)/q.high)
}

// reducible reports whether x is neither so small nor so large that the math package must be used.
func reducible(x float64) bool { return math.Abs(x) > 0x1p-27 && math.Abs(x) < 1e12 }

// sinCos takes whole quarter turns from x, and sums Taylor's series for the rest.
func sinCos(x float64) (sine, cosine pair) {
	turns := math.RoundToEven(x * (2 / math.Pi))
	r := pair{x, 0}.plus(product(-turns, math.Pi/2)).plus(product(-turns, 6.123233995736766e-17)).plus(pair{turns * 1.4973849048591698e-33, 0})
	square := r.times(r)
	z := square.high
	sineTail := z * z * (1.0/120 - z*(1.0/5040-z*(1.0/362880-z*(1.0/39916800-z*(1.0/6227020800-z*(1.0/1307674368000-z/355687428096000))))))
	cosineTail := z * z * (1.0/24 - z*(1.0/720-z*(1.0/40320-z*(1.0/3628800-z*(1.0/479001600-z*(1.0/87178291200-z*(1.0/20922789888000-z/6402373705728000)))))))
	sine = r.plus(r.times(square.over(pair{-6, 0}).plus(pair{sineTail, 0})))
	cosine = sum(1, -z/2).plus(pair{cosineTail, -square.low / 2})
	for range int64(turns) & 3 {
		sine, cosine = cosine, sine.negated()
	}
	return sine, cosine
}

func sin(x float64) float64 {
	if !reducible(x) {
		return math.Sin(x)
	}
	sine, _ := sinCos(x)
	return sine.high
}

func cos(x float64) float64 {
	if !reducible(x) {
		return math.Cos(x)
	}
	_, cosine := sinCos(x)
	return cosine.high
}

func tan(x float64) float64 {
	if !reducible(x) {
		return math.Tan(x)
	}
	sine, cosine := sinCos(x)
	return sine.over(cosine).high
}

func hypot(x, y float64) float64 {
	if size := max(math.Abs(x), math.Abs(y)); size > 1e-150 && size < 1e150 {
		return math.Sqrt(product(x, x).plus(product(y, y)).high)
	}
	return math.Hypot(x, y)
}

// refined corrects an angle, by one step of Newton's method, to that of the point (x, y).
func refined(angle float64, y, x pair) float64 {
	if size := max(math.Abs(x.high), math.Abs(y.high)); !reducible(angle) || size < 1e-150 || size > 1e150 {
		return angle
	}
	sine, cosine := sinCos(angle)
	return angle + y.times(cosine).plus(x.times(sine).negated()).high/(x.high*cosine.high+y.high*sine.high)
}

// complement returns the square root of 1 - x*x.
func complement(x float64) pair {
	square := pair{1, 0}.plus(product(-x, x))
	root := math.Sqrt(square.high)
	if root == 0 {
		return pair{}
	}
	return pair{root, (math.FMA(-root, root, square.high) + square.low) / (2 * root)}
}

func atan2(y, x float64) float64 { return refined(math.Atan2(y, x), pair{y, 0}, pair{x, 0}) }

func atan(x float64) float64 { return atan2(x, 1) }

func asin(x float64) float64 { return refined(math.Asin(x), pair{x, 0}, complement(x)) }

func acos(x float64) float64 { return refined(math.Acos(x), complement(x), pair{x, 0}) }
