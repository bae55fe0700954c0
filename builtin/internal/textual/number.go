// Package textual reads and writes values as Spark's casts from and to string do, without allocating, and holds the
// calendar and time-zone arithmetic that this takes. Parsers ignore white space around a value.
package textual

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"strings"
)

func isDigit(c byte) bool { return c-'0' <= 9 }

func allDigits(s string) bool { return leadingDigits(s) == len(s) }

func leadingDigits(s string) int {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}

// trim removes spaces and ASCII control characters from both ends.
func trim(s string) string {
	for s != "" && (s[0] <= ' ' || s[0] == 0x7f) {
		s = s[1:]
	}
	for s != "" && (s[len(s)-1] <= ' ' || s[len(s)-1] == 0x7f) {
		s = s[:len(s)-1]
	}
	return s
}

func cutSign(s string) (rest string, negative bool) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[1:], s[0] == '-'
	}
	return s, false
}

// ParseBool reads true, t, yes, y and 1, and their opposites, in any letter case.
func ParseBool(s string) (value, ok bool) {
	s = trim(s)
	for i, word := range [...]string{"true", "false", "t", "f", "yes", "no", "y", "n", "1", "0"} {
		if len(s) == len(word) && strings.EqualFold(s, word) {
			return i%2 == 0, true
		}
	}
	return false, false
}

// ParseInt reads a sign and digits.
func ParseInt(s string) (int64, bool) {
	digits, negative := cutSign(trim(s))
	value, ok := signedDigits(digits, negative)
	return value, ok && digits != ""
}

// ParseIntTruncating is ParseInt that also takes a fraction and drops it, as a cast does in legacy mode.
func ParseIntTruncating(s string) (int64, bool) {
	digits, negative := cutSign(trim(s))
	whole, fraction, _ := strings.Cut(digits, ".")
	value, ok := signedDigits(whole, negative)
	return value, ok && digits != "" && allDigits(fraction)
}

func signedDigits(digits string, negative bool) (int64, bool) {
	var value uint64
	for i := range len(digits) {
		if !isDigit(digits[i]) || value > math.MaxInt64/10 {
			return 0, false
		}
		value = value*10 + uint64(digits[i]-'0')
	}
	if negative {
		return -int64(value), value <= 1<<63
	}
	return int64(value), value < 1<<63
}

// ParseFloat reads a number of 32 or 64 bits as Java does, and NaN, Inf and Infinity in any letter case.
func ParseFloat(s string, bitSize int) (float64, bool) {
	if bitSize == 64 {
		if value, ok := parseShortFloat(s); ok {
			return value, true
		}
	}
	s = trim(s)
	unsigned, _ := cutSign(s)
	switch {
	case unsigned == "" || strings.IndexByte(s, '_') >= 0:
		return 0, false
	case unsigned == "NaN":
		return math.NaN(), true
	case isDigit(unsigned[0]) || unsigned[0] == '.':
		if last := s[len(s)-1] | 0x20; last == 'd' || last == 'f' {
			s = s[:len(s)-1]
		}
	}
	value, err := strconv.ParseFloat(s, bitSize)
	return value, err == nil || errors.Is(err, strconv.ErrRange)
}

// parseShortFloat reads up to 15 digits without an exponent, for which one division is exact.
func parseShortFloat(s string) (float64, bool) {
	s, negative := cutSign(s)
	if len(s) == 0 || len(s) > 15 || s == "." {
		return 0, false
	}
	digits, point := int64(0), -1
	for i := range len(s) {
		switch c := s[i]; {
		case isDigit(c):
			digits = digits*10 + int64(c-'0')
		case c == '.' && point < 0:
			point = i
		default:
			return 0, false
		}
	}
	value := float64(digits)
	if point >= 0 {
		value /= math.Pow10(len(s) - 1 - point)
	}
	if negative {
		value = -value
	}
	return value, true
}

// AppendFloat writes a number of 32 or 64 bits as Java's toString does: 1.0, 0.001, 1.0E7, NaN, -Infinity.
func AppendFloat(dst []byte, f float64, bitSize int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size == 0 || (size >= 1e-3 && size < 1e7):
		dst = strconv.AppendFloat(dst, f, 'f', -1, bitSize)
		if f == math.Trunc(f) {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	var buffer [32]byte
	text := strconv.AppendFloat(buffer[:0], f, 'E', -1, bitSize)
	if bytes.IndexByte(text, '.') < 0 {
		// Java picks the nearest of two digits or more, so the least double is 4.9E-324.
		text = strconv.AppendFloat(buffer[:0], f, 'E', 1, bitSize)
	}
	sign := bytes.IndexByte(text, 'E') + 1
	if dst = append(dst, text[:sign]...); text[sign] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimPrefix(text[sign+1:], []byte("0"))...)
}

// appendPadded writes a value that is not negative with at least the given number of digits.
func appendPadded(dst []byte, value int64, width int) []byte {
	for limit := int64(10); width > 1; width, limit = width-1, limit*10 {
		if value < limit {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendInt(dst, value, 10)
}

// appendFraction writes a point and microseconds without trailing zeros, or nothing for none.
func appendFraction(dst []byte, micros int64) []byte {
	if micros == 0 {
		return dst
	}
	return bytes.TrimRight(appendPadded(append(dst, '.'), micros, 6), "0")
}

// fractionMicros returns the microseconds that the digits after a point stand for, dropping what is finer.
func fractionMicros(digits string) int64 {
	var micros int64
	for i := range 6 {
		if micros *= 10; i < len(digits) {
			micros += int64(digits[i] - '0')
		}
	}
	return micros
}
