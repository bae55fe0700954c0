package maths

import "math"

// Spark computes powers and logarithms with Java's StrictMath, whose results are defined by the fdlibm algorithms. The
// math package differs in the last digits, and gives log10(1000) as less than 3, so those algorithms are followed here.
// The order of the operations is part of them.

const (
	ln2High = 6.93147180369123816490e-01
	ln2Low  = 1.90821492927058770002e-10
)

func highWord(x float64) uint32 { return uint32(math.Float64bits(x) >> 32) }

// head returns x with only its first 21 bits, so that products of two such are exact.
func head(x float64) float64 { return math.Float64frombits(math.Float64bits(x) >> 32 << 32) }

func isPositiveFinite(x float64) bool { return x > 0 && x <= math.MaxFloat64 }

// normalise returns x as m * 2^k, with m from 1 up to 2, and the first 20 bits of m's fraction.
func normalise(x float64) (m, k float64, fraction uint32) {
	m, exponent := math.Frexp(x)
	return 2 * m, float64(exponent - 1), highWord(m) & 0xfffff
}

func log(x float64) float64 {
	if !isPositiveFinite(x) {
		return math.Log(x)
	}
	m, k, fraction := normalise(x)
	if fraction >= 0x6a09c {
		m, k = m/2, k+1
	}
	f := m - 1
	if (fraction+2)&0xfffff < 3 {
		return k*ln2High - ((f*f*(0.5-f*(1.0/3)) - k*ln2Low) - f)
	}
	s := f / (2 + f)
	z := s * s
	w := z * z
	r := z*(6.666666666666735130e-01+w*(2.857142874366239149e-01+w*(1.818357216161805012e-01+w*1.479819860511658591e-01))) +
		w*(3.999999999940941908e-01+w*(2.222219843214978396e-01+w*1.531383769920937332e-01))
	if fraction >= 0x6147a && fraction <= 0x6b851 {
		half := 0.5 * f * f
		return k*ln2High - ((half - (s*(half+r) + k*ln2Low)) - f)
	}
	return k*ln2High - ((s*(f-r) - k*ln2Low) - f)
}

func log10(x float64) float64 {
	if !isPositiveFinite(x) {
		return math.Log(x)
	}
	m, k, _ := normalise(x)
	if k < 0 {
		m, k = m/2, k+1
	}
	return (k*3.69423907715893078616e-13 + 4.34294481903251816668e-01*log(m)) + k*3.01029995663611771306e-01
}

// expCorrection is the term c for which exp(r) = 1 + r + r*c/(2-c), where r is within ln(2)/2 of 0.
func expCorrection(r float64) float64 {
	t := r * r
	return r - t*(1.66666666666666019037e-01+t*(-2.77777777770155933842e-03+t*(6.61375632143793436117e-05+
		t*(-1.65339022054652515390e-06+t*4.13813679705723846039e-08))))
}

func exp(x float64) float64 {
	switch size := math.Abs(x); {
	case size > 746 || math.IsNaN(x):
		return math.Exp(x)
	case size < 0x1p-28:
		return 1 + x
	case highWord(size) <= 0x3fd62e42:
		c := expCorrection(x)
		return 1 - (x*c/(c-2) - x)
	}
	k := math.Trunc(math.Log2E*x + math.Copysign(0.5, x))
	high, low := x-k*ln2High, k*ln2Low
	r := high - low
	c := expCorrection(r)
	return math.Ldexp(1-((low-r*c/(2-c))-high), int(k))
}

func pow(x, y float64) float64 {
	size := math.Abs(x)
	switch {
	case y != 0 && (math.IsNaN(y) || (size == 1 && math.IsInf(y, 0))):
		return math.NaN()
	case y == 2:
		return x * x
	case y == -1:
		return 1 / x
	case y == 0 || y == 1 || y == 0.5 || size == 1 || !isPositiveFinite(size) || math.IsInf(y, 0) || (x < 0 && y != math.Trunc(y)):
		return math.Pow(x, y)
	}
	logHigh, logLow := splitLog2(size)
	result := splitExp2(head(y)*logHigh, (y-head(y))*logHigh+y*logLow, y*logHigh)
	if x < 0 && math.Mod(y, 2) != 0 {
		return -result
	}
	return result
}

// splitLog2 returns the binary logarithm as a head and the rest.
func splitLog2(x float64) (high, low float64) {
	m, n, fraction := normalise(x)
	centre, centreHigh, centreLow := 1.0, 0.0, 0.0
	if fraction >= 0xbb67a {
		m, n = m/2, n+1
	} else if fraction > 0x3988e {
		centre, centreHigh, centreLow = 1.5, 5.84962487220764160156e-01, 1.35003920212974897128e-08
	}
	u, v := m-centre, 1/(m+centre)
	s := u * v
	sHigh, sumHigh := head(s), head(head(m)+centre)
	sLow := v * ((u - sHigh*sumHigh) - sHigh*(m-(sumHigh-centre)))
	z := s * s
	r := z * z * (5.99999999999994648725e-01 + z*(4.28571428578550184252e-01+z*(3.33333329818377432918e-01+
		z*(2.72728123808534006489e-01+z*(2.30660745775561754067e-01+z*2.06975017800338417784e-01)))))
	r += sLow * (sHigh + s)
	z = sHigh * sHigh
	tHigh := head(3 + z + r)
	u, v = sHigh*tHigh, sLow*tHigh+(r-((tHigh-3)-z))*s
	pHigh := head(u + v)
	zHigh := 9.61796700954437255859e-01 * pHigh
	zLow := -7.02846165095275826516e-09*pHigh + (v-(pHigh-u))*9.61796693925975554329e-01 + centreLow
	high = head(zHigh + zLow + centreHigh + n)
	return high, zLow - (high - n - centreHigh - zHigh)
}

// splitExp2 returns 2 to the power high + low, which is about rough.
func splitExp2(high, low, rough float64) float64 {
	if math.Abs(rough) > 1100 {
		return math.Exp2(rough)
	}
	n := math.Round(high + low)
	high -= n
	t := head(low + high)
	u, v := t*6.93147182464599609375e-01, (low-(t-high))*math.Ln2+t*-1.90465429995776804525e-09
	z := u + v
	w, c := v-(z-u), expCorrection(z)
	return math.Ldexp(1-((z*c/(c-2)-(w+z*w))-z), int(n))
}
