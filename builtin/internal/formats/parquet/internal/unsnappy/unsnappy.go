// Package unsnappy decodes Snappy blocks. Its assembly has a loop for pages of numbers, which hold a tiny literal and
// copy for each value, and one for text, whose order no processor predicts, that treats both kinds alike.
package unsnappy

import (
	"encoding/binary"

	"github.com/klauspost/compress/s2"
)

// The kinds of element.
const literal, copy1, copy2, copy4 = 0, 1, 2, 3

const longestShortLiteral = 60

// Decode returns a block's bytes, in dst if that has just their length.
func Decode(dst, block []byte) ([]byte, error) {
	if hasAssembly() && decodeAll(dst, block) {
		return dst, nil
	}
	return s2.Decode(dst, block)
}

// decodeAll reports whether it filled dst from a sound block.
func decodeAll(dst, block []byte) bool {
	size, start := binary.Uvarint(block)
	if start <= 0 || start > binary.MaxVarintLen32 || size != uint64(len(dst)) {
		return false
	}
	end, used := Continue(dst, 0, block[start:])
	return end == len(dst) && start+used == len(block)
}

// Continue decodes elements after the first bytes of dst, which they may copy from. It stops at one that is cut short,
// wrong or does not fit. What dst holds past the end is unspecified.
func Continue(dst []byte, first int, elements []byte) (end, used int) {
	for end = first; used < len(elements); {
		end, used = decodeMany(dst, elements, end, used)
		d, s, sound := decodeOne(dst, elements, end, used)
		if !sound {
			break
		}
		end, used = d, s
	}
	return end, used
}

func decodeOne(dst, src []byte, d, s int) (nextD, nextS int, sound bool) {
	tag := int(src[s])
	length := tag>>2 + 1
	extra := [4]int{max(0, length-longestShortLiteral), 1, 2, 4}[tag&3]
	if s++; extra > len(src)-s {
		return 0, 0, false
	}
	number := 0
	for i, b := range src[s : s+extra] {
		number |= int(b) << (8 * i)
	}
	s += extra
	switch tag & 3 {
	case literal:
		if extra > 0 {
			length = number + 1
		}
		if length > len(src)-s || length > len(dst)-d {
			return 0, 0, false
		}
		copy(dst[d:], src[s:s+length])
		return d + length, s + length, true
	case copy1:
		length, number = 4+tag>>2&7, number|tag>>5<<8
	}
	if number == 0 || number > d || length > len(dst)-d {
		return 0, 0, false
	}
	for from, end := d-number, d+length; d < end; {
		d += copy(dst[d:end], dst[from:d])
	}
	return d, s, true
}
