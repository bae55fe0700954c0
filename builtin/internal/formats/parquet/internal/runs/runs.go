// Package runs decodes Parquet's hybrid of repeated and bit-packed runs, which holds levels and dictionary indexes.
package runs

import "encoding/binary"

// Reader reads values in order. Its methods report false if the runs are malformed or end too early.
type Reader struct {
	width int
	rest  []byte // after the current run
	// allowed is how many values the runs that follow may state.
	allowed int

	left   int    // in the current run
	packed []byte // from the start of a bit-packed run to the end of all; nil in a repeated run
	at     int    // the place of the next value in packed
	value  uint32 // of a repeated run
}

// NewReader returns a reader of at most count values, of 0 to 32 bits each.
func NewReader(data []byte, width, count int) Reader {
	const padding = 1 << 16 // more than any writer adds to its last run
	return Reader{width: width, rest: data, allowed: count + padding}
}

// take returns how many of the wanted values the current run has, after starting one if need be. It is 0 at the end.
func (r *Reader) take(wanted int) int {
	for r.left == 0 {
		head, size := binary.Uvarint(r.rest)
		if size <= 0 || head>>1 > uint64(max(r.allowed, 0)) {
			return 0
		}
		count, data := int(head>>1), r.rest[size:]
		switch size = (r.width + 7) / 8; {
		case count == 0:
			size = 0
		case head&1 != 0:
			// Some writers leave the last run unpadded.
			if count, size = 8*count, count*r.width; size > len(data) {
				count, size = 8*len(data)/r.width, len(data)
			}
			r.packed, r.at = data, 0
		case size > len(data):
			return 0
		default:
			r.packed, r.value = nil, 0
			for i, b := range data[:size] {
				r.value |= uint32(b) << (8 * i)
			}
		}
		if count > r.allowed {
			return 0
		}
		r.left, r.allowed, r.rest = count, r.allowed-count, data[size:]
	}
	count := min(wanted, r.left)
	r.left, r.at = r.left-count, r.at+count
	return count
}

// Skip passes values.
func (r *Reader) Skip(count int) bool {
	for count > 0 {
		taken := r.take(count)
		if taken == 0 {
			return false
		}
		count -= taken
	}
	return true
}

// AllAre reports whether the next values all repeat one. It does not pass them, and does not look into packed runs.
func (r Reader) AllAre(value uint32, count int) bool {
	for count > 0 {
		taken := r.take(count)
		if taken == 0 || r.packed != nil || r.value != value {
			return false
		}
		count -= taken
	}
	return true
}

// Indexes fills out, and returns the greatest value.
func (r *Reader) Indexes(out []int32) (highest uint32, ok bool) {
	for len(out) > 0 {
		count := r.take(len(out))
		switch {
		case count == 0:
			return 0, false
		case r.packed == nil:
			fill(out[:count], int32(r.value))
			highest = max(highest, r.value)
		default:
			highest = max(highest, unpack(out[:count], r.packed, r.width, r.at-count))
		}
		out = out[count:]
	}
	return highest, true
}

// Levels fills out with values, none of which may be above highest. The width must be that of highest.
func (r *Reader) Levels(out []byte, highest uint8) bool {
	for len(out) > 0 {
		count := r.take(len(out))
		switch {
		case count == 0 || (r.packed == nil && r.value > uint32(highest)):
			return false
		case r.packed == nil:
			// The levels that follow are written over the excess.
			if word := uint64(r.value) * everyByte; count <= 16 && len(out) >= 16 {
				binary.LittleEndian.PutUint64(out, word)
				binary.LittleEndian.PutUint64(out[8:], word)
			} else {
				fill(out[:count], byte(r.value))
			}
		case r.width == 1 && r.at == count:
			Bits(out[:count], r.packed)
		case unpackEach(out[:count], r.packed, r.width, r.at-count) > uint32(highest):
			return false
		}
		out = out[count:]
	}
	return true
}

const everyByte = 0x0101010101010101

// Bits gives each byte of out a bit of packed.
func Bits(out, packed []byte) {
	const ownBit = 0x8040201008040201
	whole := len(out) / 8
	for i, b := range packed[:whole] {
		binary.LittleEndian.PutUint64(out[8*i:], (uint64(b)*everyByte&ownBit+0x7f*everyByte)>>7&everyByte)
	}
	for i := 8 * whole; i < len(out); i++ {
		out[i] = packed[whole] >> (i & 7) & 1
	}
}

func fill[T any](out []T, value T) {
	done := min(len(out), 32)
	for i := range done {
		out[i] = value
	}
	for done < len(out) {
		done += copy(out[done:], out[:done])
	}
}

// unpackEach fills out with the packed values from the one at first, and returns the greatest.
func unpackEach[T byte | int32](out []T, packed []byte, width, first int) (highest uint32) {
	mask, bit := uint64(1)<<width-1, first*width
	for i := range out {
		var word uint64
		if from := packed[bit>>3:]; len(from) >= 8 {
			word = binary.LittleEndian.Uint64(from)
		} else {
			for j, b := range from {
				word |= uint64(b) << (8 * j)
			}
		}
		value := uint32(word >> (bit & 7) & mask)
		out[i], highest, bit = T(value), max(highest, value), bit+width
	}
	return highest
}
