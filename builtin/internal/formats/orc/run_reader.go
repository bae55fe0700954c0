package orc

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"
)

const maxRun = 512

// The kinds of run in version 2 of the integer encoding.
const (
	runRepeat = iota
	runDirect
	runPatched
	runDelta
)

// runs reads values that are stored in runs.
type runs[T any] struct {
	*stream
	decode    func(run []T) []T // appends the next run
	run, left []T
	values    []T
}

// read returns values that are good until the next call. There are fewer only after a failure.
func (r *runs[T]) read(count int) []T {
	r.values = r.values[:0]
	for len(r.values) < count && r.err == nil {
		if len(r.left) == 0 {
			r.run = r.decode(r.run[:0])
			r.left = r.run
		}
		n := min(count-len(r.values), len(r.left))
		r.values, r.left = append(r.values, r.left[:n]...), r.left[n:]
	}
	return r.values
}

func (r *runs[T]) seek(p *positions) {
	r.stream.seek(p)
	r.left = nil
	r.read(int(r.position(p, 2*maxRun)))
}

func byteRuns(s *stream) *runs[byte] {
	return &runs[byte]{stream: s, decode: func(run []byte) []byte {
		header := int(int8(s.byte()))
		if header < 0 {
			return s.appendTo(run, -header)
		}
		value := s.byte()
		for range header + 3 {
			run = append(run, value)
		}
		return run
	}}
}

// flagRuns reads booleans, which are the bits of byte runs.
type flagRuns struct{ runs[bool] }

func newFlagRuns(s *stream) *flagRuns {
	bytes := byteRuns(s)
	return &flagRuns{runs[bool]{stream: s, decode: func(run []bool) []bool {
		bytes.run = bytes.decode(bytes.run[:0])
		for _, b := range bytes.run {
			run = append(run, b&128 != 0, b&64 != 0, b&32 != 0, b&16 != 0, b&8 != 0, b&4 != 0, b&2 != 0, b&1 != 0)
		}
		return run
	}}}
}

func (r *flagRuns) seek(p *positions) {
	r.stream.seek(p)
	r.left = nil
	r.read(int(8*r.position(p, 2*maxRun) + r.position(p, 8)))
}

type integerDecoder struct {
	*stream
	signed  bool
	padded  []byte
	patches []int64
}

func integerRuns(s *stream, encoding uint64, signed bool) *runs[int64] {
	d := &integerDecoder{stream: s, signed: signed}
	if encoding < encodingDirectV2 {
		return &runs[int64]{stream: s, decode: d.version1}
	}
	return &runs[int64]{stream: s, decode: d.version2}
}

func (d *integerDecoder) value(stored uint64) int64 {
	if d.signed {
		return protowire.DecodeZigZag(stored)
	}
	return int64(stored)
}

func (d *integerDecoder) version1(run []int64) []int64 {
	header := int(int8(d.byte()))
	if header >= 0 {
		step := int64(int8(d.byte()))
		return sequence(run, header+3, d.value(d.varint()), step)
	}
	for range -header {
		run = append(run, d.value(d.varint()))
	}
	return run
}

func sequence(run []int64, count int, first, step int64) []int64 {
	run = resize(run, count)
	for i := range run {
		run[i], first = first, first+step
	}
	return run
}

func (d *integerDecoder) version2(run []int64) []int64 {
	header := int(d.byte())
	if header>>6 == runRepeat {
		return sequence(run, header&7+3, d.value(d.bigEndian(header>>3+1)), 0)
	}
	code := header >> 1 & 31
	run = resize(run, header&1<<8+int(d.byte())+1)
	switch header >> 6 {
	case runDirect:
		d.unpack(run, widthOf(code))
		if d.signed {
			for i, stored := range run {
				run[i] = protowire.DecodeZigZag(uint64(stored))
			}
		}
	case runPatched:
		d.patched(run, widthOf(code))
	default:
		d.delta(run, code)
	}
	return run
}

func (d *integerDecoder) bigEndian(bytes int) (value uint64) {
	for range bytes {
		value = value<<8 | uint64(d.byte())
	}
	return value
}

func (d *integerDecoder) delta(run []int64, code int) {
	first, step := d.value(d.varint()), protowire.DecodeZigZag(d.varint())
	if code == 0 || len(run) < 2 {
		sequence(run, len(run), first, step)
		return
	}
	run[0], run[1] = first, first+step
	d.unpack(run[2:], widthOf(code))
	sign := step>>63 | 1
	for i := 2; i < len(run); i++ {
		run[i] = run[i-1] + sign*run[i]
	}
}

func (d *integerDecoder) patched(run []int64, width int) {
	third, fourth := int(d.byte()), int(d.byte())
	baseBytes, patchWidth, gapWidth := third>>5+1, widthOf(third&31), fourth>>5+1
	stored, sign := d.bigEndian(baseBytes), uint64(1)<<(8*baseBytes-1)
	base := int64(stored &^ sign)
	if stored&sign != 0 {
		base = -base
	}
	if patchWidth+gapWidth > 64 {
		d.fail(damaged("a patch is wider than 64 bits"))
		return
	}
	d.unpack(run, width)
	d.patches = resize(d.patches, fourth&31)
	d.unpack(d.patches, widthOf(codeOf(patchWidth+gapWidth)))
	var place uint64
	for _, patch := range d.patches {
		if place += uint64(patch) >> patchWidth; place >= uint64(len(run)) {
			d.fail(damaged("a patch lies outside its run"))
			return
		}
		run[place] |= patch & (1<<patchWidth - 1) << width
	}
	for i := range run {
		run[i] += base
	}
}

// unpack reads values of a width from widthOf, highest bit first. Each lies within eight bytes.
func (d *integerDecoder) unpack(into []int64, width int) {
	size := (len(into)*width + 7) / 8
	d.padded = d.appendTo(resize(d.padded, size+8)[:0], size)[:size+8]
	packed, drop := d.padded, uint(64-width)&63
	for i := range into {
		bit := uint(i * width)
		into[i] = int64(binary.BigEndian.Uint64(packed[bit>>3:]) << (bit & 7) >> drop)
	}
}

// widthOf returns the number of bits that a five-bit code stands for.
func widthOf(code int) int {
	switch {
	case code < 24:
		return code + 1
	case code < 28:
		return 26 + 2*(code-24)
	}
	return 40 + 8*(code-28)
}

// codeOf returns the code of the least width that holds the bits.
func codeOf(bits int) int {
	switch {
	case bits <= 24:
		return max(bits, 1) - 1
	case bits <= 32:
		return 24 + (bits-25)/2
	}
	return 28 + (bits-33)/8
}
