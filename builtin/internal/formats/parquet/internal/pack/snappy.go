package pack

import (
	"encoding/binary"

	"github.com/klauspost/compress/s2"
)

// Snappy compresses pages. A general compressor spends most of its time searching for matches of a few bytes, so plain
// values get a quicker method wherever a sample shows that it does about as well.
type Snappy struct {
	out, scratch []byte
	method       method
	// ratio is what the method made of the sample.
	ratio   float64
	numbers numbers
	affixes affixes
}

type method uint8

const (
	undecided method = iota
	general
	stored
	byHighBytes
	byAffixes
)

// Strings is the width of plain strings, each after its length.
const Strings = -1

// Reset forgets what the pages so far were like. It must be called before values of another width.
func (s *Snappy) Reset() { s.method = undecided }

// Compress returns one block of the head and then the body, which is good until the next call. Width is that of the
// plain values that make up the body, or 0 if it holds anything else.
func (s *Snappy) Compress(head, body []byte, width int) []byte {
	const smallestSampled = 64 << 10
	out := Reserve(s.out[:0], len(head)+len(body)*5/4+4*margin)
	out = append(binary.AppendUvarint(out, uint64(len(head)+len(body))), s.general(head)...)
	chosen := general
	if len(body) >= smallestSampled && (width == 4 || width == 8 || width == Strings) {
		if s.method == undecided || s.method == stored {
			s.choose(body, width)
		}
		chosen = s.method
	}
	before := len(out)
	switch chosen {
	case stored:
		out = appendLiteral(out, body)
	case byHighBytes:
		out = s.numbers.append(out, body, (*numbers).encode)
	case byAffixes:
		out = s.affixes.append(out, body, (*affixes).encode)
	default:
		out = append(out, s.general(body)...)
	}
	if change := float64(len(out)-before) / float64(len(body)) / s.ratio; chosen > stored && (change > 1.15 || change < 0.8) {
		s.Reset()
	}
	s.out = out
	return out
}

// general returns the elements of a block, without its length.
func (s *Snappy) general(data []byte) []byte {
	s.scratch = Reserve(s.scratch[:0], s2.MaxEncodedLen(len(data)))
	block := s2.EncodeSnappy(s.scratch[:cap(s.scratch)], data)
	_, skip := binary.Uvarint(block)
	return block[skip:]
}

func (s *Snappy) choose(body []byte, width int) {
	const numbersSampled, stringBytesSampled = 1024, 32 << 10
	from, to := 0, 0
	if width == Strings {
		for to < stringBytesSampled {
			to = recordEnd(body, to)
		}
	} else {
		from = len(body) / width / 2 * width
		to = from + numbersSampled*width
	}
	sample := body[from:to]
	usual := len(s.general(sample))
	best := min(usual+usual/10, len(sample))
	improves := func(m method, elements []byte) bool {
		if s.scratch = elements; len(elements) >= best {
			return false
		}
		s.method, best = m, len(elements)
		return true
	}
	switch s.method = general; {
	case width == 4 && usual > len(sample)*15/16:
		s.method = stored
	case width == 8:
		n, chosen := &s.numbers, [2]int{}
		for _, way := range [][2]int{{1, 0}, {2, 0}, {3, 0}, {4, 0}, {1, 6}, {2, 5}, {3, 4}, {4, 3}} {
			if n.low, n.phase = way[0], way[1]; improves(byHighBytes, n.append(s.scratch[:0], sample, (*numbers).encode)) {
				chosen = way
			}
		}
		n.low, n.phase = chosen[0], chosen[1]
	case width == Strings:
		a, chosen := &s.affixes, affixSettings{}
		ways := []affixSettings{{8, 8, 0}, {11, 8, 0}, {11, 14, 0}, {16, 8, 0}, {16, 16, 0}}
		if shift := sharedEnd(sample); shift > 0 {
			ways = append(ways, affixSettings{11, 8, shift}, affixSettings{14, 8, shift})
		}
		for _, way := range ways {
			if a.affixSettings = way; improves(byAffixes, a.append(s.scratch[:0], sample, (*affixes).encode)) {
				chosen = way
			}
		}
		a.affixSettings = chosen
	}
	s.ratio = float64(best) / float64(len(sample))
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
