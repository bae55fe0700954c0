package pack

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/klauspost/compress/s2"
)

// Snappy compresses pages. A general compressor spends most of its time on numbers searching for matches of a few
// bytes, so numbers get a quicker method wherever a sample shows that it does about as well.
type Snappy struct {
	out, scratch []byte
	method       method
	// low is how many bytes of a number are expected to match no other's, and rate the sample's bytes for each number.
	low  uint
	rate float64
}

type method uint8

const (
	undecided method = iota
	general
	stored
	highBytes
)

// Reset forgets what the pages so far were like.
func (s *Snappy) Reset() { s.method = undecided }

// Compress returns one block of the head and then the body, which is good until the next call. Width is that of the
// numbers that make up the body, or 0.
func (s *Snappy) Compress(head, body []byte, width int) []byte {
	const sampleValues = 1024
	out := append(binary.AppendUvarint(s.out[:0], uint64(len(head)+len(body))), s.general(head)...)
	chosen := general
	if (width == 4 || width == 8) && len(body) >= 8*sampleValues*width {
		if s.method == undecided || s.method == stored {
			middle := len(body) / width / 2 * width
			s.choose(body[middle:middle+sampleValues*width], width)
		}
		chosen = s.method
	}
	switch before := len(out); chosen {
	case stored:
		out = appendLiteral(out, body)
	case highBytes:
		out = appendNumbers(out, body, s.low)
		if rate := float64(len(out)-before) / float64(len(body)/width); rate > 1.15*s.rate || rate < 0.85*s.rate {
			s.Reset()
		}
	default:
		out = append(out, s.general(body)...)
	}
	s.out = out
	return out
}

// general returns the elements of a block, without its length.
func (s *Snappy) general(data []byte) []byte {
	s.scratch = slices.Grow(s.scratch[:0], s2.MaxEncodedLen(len(data)))
	block := s2.EncodeSnappy(s.scratch[:cap(s.scratch)], data)
	_, skip := binary.Uvarint(block)
	return block[skip:]
}

func (s *Snappy) choose(sample []byte, width int) {
	size := len(s.general(sample))
	if s.method = general; width == 4 {
		if size > len(sample)*15/16 {
			s.method = stored
		}
		return
	}
	best := min(size*9/8, len(sample))
	for low := uint(1); low <= 4; low++ {
		if s.scratch = appendNumbers(s.scratch[:0], sample, low); len(s.scratch) < best {
			best, s.method, s.low = len(s.scratch), highBytes, low
		}
	}
	s.rate = float64(best) / float64(len(sample)/width)
}

func appendLiteral(out, data []byte) []byte {
	const longestInTag, fourByteLength = 60, 63 << 2
	switch {
	case len(data) == 0:
	case len(data) <= longestInTag:
		out = append(out, byte(len(data)-1)<<2)
	default:
		out = binary.LittleEndian.AppendUint32(append(out, fourByteLength), uint32(len(data)-1))
	}
	return append(out, data...)
}

// shape is how a number is written: a literal of its low bytes, then a copy of the rest. Either may be missing.
type shape struct{ literalTag, copyTag, copyAt, size uint8 }

// shapes is indexed by the number of bits up to the highest that differs from the number that is copied from.
func shapes() (table [65]shape) {
	for differing := range table {
		switch n := uint8(differing+7) / 8; {
		case n == 0:
			table[differing] = shape{0, 1 | 4<<2, 0, 2}
		case n <= 4: // a copy has at least 4 bytes
			table[differing] = shape{(n - 1) << 2, 1 | (4-n)<<2, 1 + n, 3 + n}
		default:
			table[differing] = shape{7 << 2, 0, 9, 9}
		}
	}
	return table
}

// appendNumbers appends the elements for one or more 8-byte numbers. Each copies its high bytes from the number before
// it, or from the latest of the 255 before it that has the same bytes above the low ones.
func appendNumbers(out, data []byte, low uint) []byte {
	const widest, slack, goldenRatio = 9, 8, 0x9e3779b97f4a7c15
	count := len(data) / 8
	out = slices.Grow(appendLiteral(out, data[:8]), count*widest+slack)
	var latest [2048]uint8
	table, high := shapes(), ^uint64(0)<<(8*low)
	// The loop is bound by its instructions, and the room is made above, so it goes without bounds checks.
	from, to, size := unsafe.Pointer(unsafe.SliceData(data)), unsafe.Pointer(unsafe.SliceData(out)), len(out)
	for i := 1; i < count; i++ {
		at := unsafe.Add(from, 8*i)
		value := load(at)
		slot := &latest[value&high*goldenRatio>>53]
		back := 8 * int(max(uint8(i)-*slot, 1))
		*slot = uint8(i)
		differing, near := value^load(unsafe.Add(at, -back)), value^load(unsafe.Add(at, -8))
		if near < differing {
			back = 8
		}
		s := &table[bits.Len64(min(differing, near))]
		element := (*[widest + 2]byte)(unsafe.Add(to, size))
		element[0] = s.literalTag
		binary.LittleEndian.PutUint64(element[1:], value)
		binary.LittleEndian.PutUint16((*[2]byte)(unsafe.Add(to, size+int(s.copyAt)))[:], uint16(s.copyTag)|uint16(back>>8<<5|back<<8))
		size += int(s.size)
	}
	return out[:size]
}

func load(at unsafe.Pointer) uint64 { return binary.LittleEndian.Uint64((*[8]byte)(at)[:]) }
