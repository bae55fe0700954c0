package decimal

import (
	"math"
	"strconv"
	"unsafe"

	"github.com/weft/weft/host/vec"
)

// ToFloat64 returns the double nearest to v, which has the given scale.
func ToFloat64(v vec.Int128, scale int) float64 {
	// Both operands are exact here, so the one division rounds correctly.
	if small, ok := v.Int64(); ok && small < 1<<53 && small > -1<<53 && scale >= 0 && scale <= 22 {
		return float64(small) / math.Pow10(scale)
	}
	return nearest(v, scale, 64)
}

// ToFloat64s is ToFloat64 for narrow decimals. It reports whether all were small enough for its results to be right.
func ToFloat64s(out []float64, values []int64, scale int) bool {
	var magnitudes int64
	divisor := math.Pow10(scale)
	for i, v := range values {
		out[i], magnitudes = float64(v)/divisor, magnitudes|(v^v>>63)
	}
	return magnitudes < 1<<53
}

// ToFloat32 returns the float nearest to v, which has the given scale.
func ToFloat32(v vec.Int128, scale int) float32 {
	if small, ok := v.Int64(); ok && small < 1<<24 && small > -1<<24 && scale >= 0 && scale <= 10 {
		return float32(small) / float32(math.Pow10(scale))
	}
	return float32(nearest(v, scale, 32))
}

func nearest(v vec.Int128, scale, bitSize int) float64 {
	var buffer [64]byte
	text := strconv.AppendInt(append(v.AppendDecimal(buffer[:0], 0), 'e'), int64(-scale), 10)
	// The only error is of range, and comes with the infinity that is wanted.
	value, _ := strconv.ParseFloat(unsafe.String(&text[0], len(text)), bitSize)
	return value
}

// Shortest returns the decimal of fewest digits that reads back as f, which must be finite. Its scale may be negative.
func Shortest(f float64) (unscaled int64, scale int) {
	var buffer [32]byte
	text := strconv.AppendFloat(buffer[:0], math.Abs(f), 'e', -1, 64)
	at, exponent := 0, 0
	for scale = -1; text[at] != 'e'; at++ {
		if text[at] != '.' {
			unscaled, scale = unscaled*10+int64(text[at]-'0'), scale+1
		}
	}
	for _, digit := range text[at+2:] {
		exponent = exponent*10 + int(digit-'0')
	}
	if text[at+1] == '-' {
		exponent = -exponent
	}
	if f < 0 {
		unscaled = -unscaled
	}
	return unscaled, scale - exponent
}

// FromFloat returns f as a value of type t, rounding its Shortest form half up. NaN and the infinities do not fit.
func FromFloat(f float64, t vec.Type) (vec.Int128, bool) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return vec.Int128{}, false
	}
	// Away from a half, the error in scaling cannot change the outcome.
	scaled := f * math.Pow10(t.Scale)
	if whole := math.RoundToEven(scaled); math.Abs(scaled) < 1e12 && math.Abs(scaled-whole) < 0.499 {
		return vec.Widen(int64(whole)), Fits(vec.Widen(int64(whole)), t.Precision)
	}
	unscaled, scale := Shortest(f)
	return Convert(vec.Widen(unscaled), scale, t)
}
