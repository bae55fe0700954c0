package kernel

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/weft/weft/host/vec"
)

// Within marks the values from least to greatest, which must be in order.
func Within[T int32 | int64](values []T, least, greatest T) vec.Bitmap {
	// Moving least to the bottom of the type's range leaves one comparison.
	var bottom T = 1
	bottom <<= 8*unsafe.Sizeof(bottom) - 1
	shift := bottom - least
	out, limit := vec.NoneValid(len(values)), greatest+shift
	done := markAtMostWide(out, values, shift, limit)
	markAtMost(out[done>>6:], values[done:], shift, limit)
	return out
}

func markAtMost[T int32 | int64](out vec.Bitmap, values []T, shift, limit T) {
	for w := range out {
		chunk := values[w<<6 : min(w<<6+64, len(values))]
		var word uint64
		for i := len(chunk) - 1; i >= 0; i-- {
			var bit uint64
			if chunk[i]+shift <= limit {
				bit = 1
			}
			word = word*2 + bit
		}
		out[w] = word
	}
}

// MaxNeedle is the longest text that Occurrences finds, which bounds its work for each byte.
const MaxNeedle = 64

// Occurrences tells where a text occurs in the rows of a column, from one pass over all of their bytes.
type Occurrences struct {
	starts       vec.Bitmap // a bit for each byte from first on, and a spare word
	first, width int
}

// Find searches for a needle of 1 to MaxNeedle bytes.
func Find(values *vec.Strings, needle []byte) Occurrences {
	first := values.Offsets[0]
	data := values.Data[first:values.Offsets[values.Len()]]
	starts := vec.NoneValid(len(data) + 128)
	done := markEndsWide(starts, data, needle)
	if len(needle) > 2 {
		for w, word := range starts[:done>>6] {
			for ; word != 0; word &= word - 1 {
				if at := w<<6 + bits.TrailingZeros64(word); string(data[at:at+len(needle)]) != string(needle) {
					starts.Clear(at)
				}
			}
		}
	}
	for at := done; ; at++ {
		next := bytes.Index(data[at:], needle)
		if next < 0 {
			return Occurrences{starts, first, len(needle)}
		}
		at += next
		starts.Set(at)
	}
}

// Count returns the number of occurrences, with those that overlap or span rows.
func (o *Occurrences) Count() int { return o.starts.Count(len(o.starts) << 6) }

// window returns the bits of the 64 bytes from an offset on.
func (o *Occurrences) window(from int) uint64 {
	at := uint(from - o.first)
	return o.starts[at>>6]>>(at&63) | o.starts[at>>6+1]<<1<<(^at&63)
}

// Next returns the offset of the first occurrence that lies wholly between two offsets, or -1.
func (o *Occurrences) Next(from, to int) int {
	for last := to - o.width; from <= last; from += 64 {
		if word := o.window(from); word != 0 {
			if at := from + bits.TrailingZeros64(word); at <= last {
				return at
			}
			break
		}
	}
	return -1
}

// Contains reports for each row whether it holds a needle, which may have any length.
func Contains(values *vec.Strings, needle []byte) []bool {
	out := vec.Unset[bool](values.Len())
	if len(needle) == 0 || len(needle) > MaxNeedle {
		for row := range out {
			out[row] = bytes.Contains(values.Bytes(row), needle)
		}
		return out
	}
	found, from := Find(values, needle), values.Offsets[0]
	for row, to := range values.Offsets[1:] {
		if spare := to - from - len(needle); spare < 64 {
			out[row] = bits.TrailingZeros64(found.window(from)) <= spare
		} else {
			out[row] = found.Next(from, to) >= 0
		}
		from = to
	}
	return out
}

// StartsWith reports for each row whether it starts with a prefix.
func StartsWith(values *vec.Strings, prefix []byte) []bool {
	return hasAt(values, prefix, values.Offsets, 0)
}

// EndsWith reports for each row whether it ends with a suffix.
func EndsWith(values *vec.Strings, suffix []byte) []bool {
	return hasAt(values, suffix, values.Offsets[1:], -len(suffix))
}

// hasAt looks for a text at anchors[row]+shift. One word decides for a short text, and rules most rows out for a long one.
func hasAt(values *vec.Strings, text []byte, anchors []int, shift int) []bool {
	out, data, offsets := vec.Unset[bool](values.Len()), values.Data, values.Offsets
	head, mask := binary.LittleEndian.Uint64(Padded(text)), uint64(1)<<(8*len(text))-1
	for row := range out {
		at, fits := anchors[row]+shift, offsets[row+1]-offsets[row] >= len(text)
		if at < 0 || at+8 > len(data) {
			out[row] = fits && bytes.HasPrefix(data[at:], text)
			continue
		}
		out[row] = fits && binary.LittleEndian.Uint64(data[at:])&mask == head
		if len(text) > 8 && out[row] {
			out[row] = bytes.HasPrefix(data[at:], text)
		}
	}
	return out
}

// Slack is the room that Put needs after the last byte that it is to write.
const Slack = 16

// Put copies source[from:to] to out[at:], and returns where it ends. It may spoil the Slack bytes after that, since
// moving one block is cheaper than a call to copy.
func Put(out []byte, at int, source []byte, from, to int) int {
	if to-from <= Slack && from+Slack <= len(source) {
		*(*[Slack]byte)(out[at:]) = [Slack]byte(source[from:])
	} else {
		copy(out[at:], source[from:to])
	}
	return at + to - from
}

// Padded returns a copy of a constant with the room after it that lets Put move it as a block.
func Padded(text []byte) []byte {
	out := make([]byte, len(text)+Slack)
	copy(out, text)
	return out
}
