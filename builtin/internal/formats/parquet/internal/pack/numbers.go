package pack

import (
	"encoding/binary"
	"math/bits"
)

// numbers writes each 8 bytes as a literal of the low ones and a copy of the rest: from the number before, or from the
// latest of the 255 before that has the same high bytes.
type numbers struct {
	// low is how many bytes are expected to match nothing. The first phase bytes of the data are passed over, which
	// for a double brings the bytes that vary, just under the exponent, to the low end.
	low, phase int

	high   uint64
	latest [2048]uint8
	// shapes is indexed by the number of leading bits that a number shares with the one it copies from.
	shapes [65]shape
}

// shape is how a number is written. Its literal or its copy may be missing.
type shape struct{ literalTag, copyTag, copyAt, size uint8 }

// append appends the Snappy elements of two or more numbers.
func (n *numbers) append(out, data []byte, loop func(n *numbers, out, data []byte) (written int)) []byte {
	const widest = 9
	n.high, n.latest = ^uint64(0)<<(8*n.low), [len(n.latest)]uint8{}
	for shared := range n.shapes {
		switch low := uint8(8 - shared/8); {
		case low == 0:
			n.shapes[shared] = shape{0, 1 | 4<<2, 0, 2}
		case low <= 4: // a copy has at least 4 bytes
			n.shapes[shared] = shape{(low - 1) << 2, 1 | (4-low)<<2, 1 + low, 3 + low}
		default:
			n.shapes[shared] = shape{7 << 2, 0, widest, widest}
		}
	}
	count := (len(data) - n.phase) / 8
	end := n.phase + 8*count
	out = Reserve(appendLiteral(out, data[:n.phase+8]), count*widest)
	written := loop(n, out[len(out):cap(out)], data[n.phase:end])
	return appendLiteral(out[:len(out)+written], data[end:])
}

// encodePortable writes all numbers but the first.
func (n *numbers) encodePortable(out, data []byte) (written int) {
	for at := 8; at < len(data); at += 8 {
		value := load64(data, at)
		slot := &n.latest[value&n.high*goldenRatio>>53]
		back := 8 * int(max(uint8(at>>3)-*slot, 1))
		*slot = uint8(at >> 3)
		differing, near := value^load64(data, at-back), value^load64(data, at-8)
		if near < differing {
			back = 8
		}
		s := n.shapes[bits.LeadingZeros64(min(differing, near))]
		element := out[written : written+11]
		element[0] = s.literalTag
		binary.LittleEndian.PutUint64(element[1:], value)
		binary.LittleEndian.PutUint16(element[s.copyAt:], uint16(s.copyTag)|uint16(back>>8<<5|back<<8))
		written += int(s.size)
	}
	return written
}
