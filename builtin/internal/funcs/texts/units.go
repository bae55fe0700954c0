package texts

import (
	"unicode/utf8"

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

func isASCII(s string) bool {
	for ; len(s) >= 8; s = s[8:] {
		word := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
			uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
		if word&0x8080808080808080 != 0 {
			return false
		}
	}
	var bits byte
	for i := range len(s) {
		bits |= s[i]
	}
	return bits < utf8.RuneSelf
}

func (u units) count(s string) int {
	if u {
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
