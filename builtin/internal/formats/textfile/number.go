package textfile

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"unsafe"

	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/builtin/internal/textual"
)

func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

func isDigit(c byte) bool { return c-'0' < 10 }

func trim(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	for n := len(text); n > 0 && (text[n-1] == ' ' || text[n-1] == '\t'); n-- {
		text = text[:n-1]
	}
	return text
}

// plain reads an optional minus and up to 18 digits, with at most one mark among them. Scale is -1 without a mark.
func plain(text []byte, mark byte) (digits int64, scale int, negative, ok bool) {
	if negative = len(text) > 0 && text[0] == '-'; negative {
		text = text[1:]
	}
	markAt := -1
	for i, c := range text {
		if d := c - '0'; d < 10 {
			digits = digits*10 + int64(d)
		} else if c == mark && markAt < 0 {
			markAt = i
		} else {
			return 0, 0, false, false
		}
	}
	if markAt < 0 {
		return digits, -1, negative, len(text) > 0 && len(text) <= 18
	}
	return digits, len(text) - 1 - markAt, negative, len(text) > 1 && len(text) <= 19
}

func parseInt(text []byte) (int64, bool) {
	digits, scale, negative, ok := plain(text, '.')
	if !ok {
		return textual.ParseInt(view(text))
	}
	if scale >= 0 {
		// 7.0 is whole, as programs write it in a column with NULLs; 7.000 may be seven thousand.
		unit := decimal.Pow10Int64(scale)
		if scale == 0 || scale == 3 || digits%unit != 0 {
			return 0, false
		}
		digits /= unit
	}
	if negative {
		return -digits, true
	}
	return digits, true
}

// withPoint returns a number's text with a point for its mark. With another mark, a point would group thousands.
func withPoint(text []byte, mark byte, scratch []byte) (string, bool) {
	if mark == '.' {
		return view(text), true
	}
	scratch = append(scratch[:0], text...)
	if i := bytes.IndexByte(text, mark); i >= 0 {
		scratch[i] = '.'
	}
	return view(scratch), bytes.IndexByte(text, '.') < 0
}

func parseFloat(text []byte, mark byte, bitSize int, scratch []byte) (float64, bool) {
	// Both the digits and the power of ten are exact, so one division rounds correctly.
	if digits, scale, negative, ok := plain(text, mark); ok && digits < 1<<53 && bitSize == 64 {
		f := float64(digits) / math.Pow10(max(scale, 0))
		if negative {
			return -f, true
		}
		return f, true
	}
	number, ok := withPoint(text, mark, scratch)
	if !ok || !strings.ContainsFunc(number, func(r rune) bool { return r >= '0' && r <= '9' }) {
		f, isNumber := textual.ParseFloat(number, bitSize)
		return f, ok && isNumber
	}
	f, err := strconv.ParseFloat(number, bitSize)
	return f, err == nil && strings.IndexByte(number, '_') < 0 && strings.IndexByte(number, 'x') < 0 && strings.IndexByte(number, 'X') < 0
}

// doubleHolds reports whether the double nearest to a number, which has no sign, prints with the same digits.
func doubleHolds(text []byte, mark byte) bool {
	var a, b [40]byte
	number, _ := withPoint(text, mark, a[:])
	f, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return false
	}
	printed := significant(b[:0], strconv.AppendFloat(b[:0], f, 'e', -1, 64))
	return bytes.Equal(significant(a[:0], text), printed)
}

// significant appends a number's digits, without zeros at either end.
func significant(dst, number []byte) []byte {
	for _, c := range number {
		if c|0x20 == 'e' {
			break
		}
		if isDigit(c) && (c != '0' || len(dst) > 0) {
			dst = append(dst, c)
		}
	}
	for len(dst) > 0 && dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}
