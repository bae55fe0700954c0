package fuel

import (
	"cmp"
	"math"
	"slices"
)

const activeSegment = 0

// dataSegment is bytes that a module's memory starts with.
type dataSegment struct {
	start uint64
	data  []byte
}

func (s dataSegment) end() uint64 { return s.start + uint64(len(s.data)) }

// joinSegments returns a data section that fills memory alike with fewer segments. Go's linker cuts its data into tens
// of thousands, to leave out runs of zeros, and wazero spends longer on each than on copying hundreds of bytes. Unless
// all lie apart at constant addresses, the section stays as it is.
func joinSegments(section []byte) []byte {
	const widestGap = 1024
	segments, ok := readSegments(section)
	if !ok || len(segments) == 0 {
		return section
	}
	slices.SortStableFunc(segments, func(a, b dataSegment) int { return cmp.Compare(a.start, b.start) })
	joined, padding := segments[:1], uint64(0)
	for _, next := range segments[1:] {
		last := &joined[len(joined)-1]
		switch gap := next.start - last.end(); {
		case next.start < last.end():
			return section
		case gap > widestGap || padding+gap > 4*uint64(len(section)): // so that a module cannot grow without limit
			joined = append(joined, next)
		default:
			last.data, padding = append(append(last.data, make([]byte, gap)...), next.data...), padding+gap
		}
	}
	out := appendU32(nil, uint32(len(joined)))
	for _, s := range joined {
		out = appendSized(append(appendI32(append(out, activeSegment, opI32Const), uint32(s.start)), opEnd), s.data)
	}
	return out
}

// readSegments reports false unless each segment has a constant address.
func readSegments(section []byte) (segments []dataSegment, ok bool) {
	r := &reader{data: section}
	r.vector(func() {
		constant := r.u32() == activeSegment && r.byte() == opI32Const
		start := r.number(5)
		if negative := r.data[r.at-1]&0x40 != 0; !constant || negative || start > math.MaxInt32 || r.byte() != opEnd {
			r.fail("the address is not a constant")
		}
		segments = append(segments, dataSegment{start, slices.Clip(r.sized())})
	})
	return segments, r.err == nil && !r.more()
}
