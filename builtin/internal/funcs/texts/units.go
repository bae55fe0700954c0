package texts

import (
	"encoding/binary"
	"unicode/utf8"
	"unsafe"

	"github.com/weft/weft/host/vec"
)

// units measures text in characters or, when true, in bytes, which is also right for ASCII.
type units bool

const characters units = false

// unitsOf returns the quickest units that are right for all of the columns.
func unitsOf(columns ...*vec.Column) units {
	for _, c := range columns {
		if c.Type.Kind != vec.Binary && !allASCII(c) {
			return characters
		}
	}
	return true
}

func allASCII(c *vec.Column) bool {
	if one, constant := c.Constant(); constant {
		c = one
	}
	values := c.Strings()
	whole := vec.Strings{Offsets: []int{values.Offsets[0], values.Offsets[values.Len()]}, Data: values.Data}
	return isASCII(whole.At(0))
}

const highBits = 0x8080808080808080

func isASCII(s string) bool {
	text := unsafe.Slice(unsafe.StringData(s), len(s))
	word := binary.LittleEndian.Uint64
	for ; len(text) >= 32; text = text[32:] {
		if (word(text)|word(text[8:])|word(text[16:])|word(text[24:]))&highBits != 0 {
			return false
		}
	}
	var bits uint64
	for ; len(text) >= 8; text = text[8:] {
		bits |= word(text)
	}
	for _, c := range text {
		bits |= uint64(c)
	}
	return bits&highBits == 0
}

func (u units) count(s string) int {
	if bool(u) || isASCII(s) {
		return len(s)
	}
	return utf8.RuneCountInString(s)
}

// offset returns the number of bytes in the first n units of s, or in all of it.
func (u units) offset(s string, n int) int {
	if n >= len(s) || u {
		return max(min(n, len(s)), 0)
	}
	for at := range s {
		if n <= 0 {
			return at
		}
		n--
	}
	return len(s)
}

// substring counts a negative position from the end, and takes 0 as 1.
func (u units) substring(s string, position, length int) string {
	start := max(position-1, 0)
	if position < 0 {
		start = u.count(s) + position
	}
	s = s[u.offset(s, start):]
	return s[:u.offset(s, length+min(start, 0))]
}
