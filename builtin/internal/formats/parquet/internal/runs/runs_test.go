package runs

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomRuns(r *rand.Rand, width int) (data []byte, values []uint32) {
	next := func() uint32 { return uint32(r.Uint64N(1 << width)) }
	for range 1 + r.IntN(6) {
		count := 1 + r.IntN(70)
		if r.IntN(2) == 0 {
			value := next()
			data = binary.AppendUvarint(data, uint64(count)<<1)
			data = append(data, binary.LittleEndian.AppendUint32(nil, value)[:(width+7)/8]...)
			values = append(values, slices.Repeat([]uint32{value}, count)...)
			continue
		}
		packed := make([]byte, count*width)
		for i := range 8 * count {
			value := next()
			values = append(values, value)
			for bit := range width {
				packed[(i*width+bit)/8] |= byte(value>>bit&1) << ((i*width + bit) % 8)
			}
		}
		data = append(binary.AppendUvarint(data, uint64(count)<<1|1), packed...)
	}
	return data, values
}

func TestReadsWhatWasWritten(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for round := range 33 * 30 {
		width := round % 33
		data, values := randomRuns(r, width)
		reader := NewReader(data, width, len(values))
		for len(values) > 0 {
			want := values[:1+r.IntN(len(values))]
			values = values[len(want):]
			if reader.AllAre(want[0], len(want)) && slices.Min(want) != slices.Max(want) {
				t.Fatalf("round %d: the values are not all the same", round)
			}
			var ok bool
			switch way := r.IntN(3); {
			case way == 0:
				ok = reader.Skip(len(want))
			case way == 1 && width <= 8:
				got := make([]byte, len(want))
				ok = reader.Levels(got, 1<<width-1) && slices.EqualFunc(got, want, func(a byte, b uint32) bool { return uint32(a) == b })
			default:
				got := make([]int32, len(want))
				highest, read := reader.Indexes(got)
				ok = read && highest == slices.Max(want) && slices.EqualFunc(got, want, func(a int32, b uint32) bool { return uint32(a) == b })
			}
			if !ok {
				t.Fatalf("round %d: the values differ", round)
			}
		}
		if reader.Skip(1) {
			t.Fatalf("round %d: a value was made up", round)
		}
	}
}

func TestMalformedLevels(t *testing.T) {
	for data, want := range map[string]bool{
		"\x08\x02": true, "\x03\xaa": true, "\x00\x08\x02": true, // repeated, unpadded, and after an empty run
		"\x08\x03": false, "\x03\xea": false, "\x06\x02": false, "\x08": false, "\x03": false, "\xfe\xff\xff\x7f\x02": false,
	} {
		if reader := NewReader([]byte(data), 2, 4); reader.Levels(make([]byte, 4), 2) != want {
			t.Errorf("%q: want %v", data, want)
		}
	}
}
