package unsnappy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/s2"
)

// randomBlock holds elements of every kind, length and offset.
func randomBlock(r *rand.Rand) (block []byte, size int) {
	pairs := r.IntN(2) == 0
	for i := range r.IntN(400) {
		length, offset := 1+r.IntN(1+r.IntN(64)), 1+r.IntN(max(1, min(size, 1<<r.IntN(12)-1)))
		kind := r.IntN(4)
		if pairs && r.IntN(20) > 0 {
			kind, length = i%2*(1+r.IntN(2)), 1+r.IntN(8)
		}
		switch {
		case kind == literal || size == 0:
			if length > longestShortLiteral {
				block = append(block, 60<<2, byte(length-1))
			} else {
				block = append(block, byte(length-1)<<2)
			}
			for range length {
				block = append(block, byte(r.Int()))
			}
		case kind == copy1:
			length = 4 + length%8
			block = append(block, byte(offset>>8<<5|(length-4)<<2|copy1), byte(offset))
		case kind == copy2:
			block = binary.LittleEndian.AppendUint16(append(block, byte(length-1)<<2|copy2), uint16(offset))
		default:
			block = binary.LittleEndian.AppendUint32(append(block, byte(length-1)<<2|copy4), uint32(offset))
		}
		size += length
	}
	return append(binary.AppendUvarint(nil, uint64(size)), block...), size
}

func TestAgreesWithS2(t *testing.T) {
	r, fence := rand.New(rand.NewPCG(1, 2)), bytes.Repeat([]byte{0xa5}, 128)
	for round := range 6000 {
		block, size := randomBlock(r)
		damaged := round%2 == 1 && len(block) > 3
		if damaged {
			block[3+r.IntN(len(block)-3)] = byte(r.Int() * r.IntN(2))
		}
		want, err := s2.Decode(nil, block)
		got := append(make([]byte, size), fence...)
		sound := decodeAll(got[:size], block)
		switch {
		case !bytes.Equal(got[size:], fence):
			t.Fatalf("round %d wrote past the end", round)
		case sound && (err != nil || !bytes.Equal(got[:size], want)):
			t.Fatalf("round %d: the bytes differ (%v)", round, err)
		case !sound && !damaged:
			t.Fatalf("round %d: a sound block was refused", round)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	for name, add := range map[string]func([]byte, uint64) []byte{
		"serial": binary.LittleEndian.AppendUint64,
		"random": func(page []byte, _ uint64) []byte { return binary.LittleEndian.AppendUint64(page, r.Uint64N(1e6)) },
		"text": func(page []byte, _ uint64) []byte {
			return fmt.Appendf(page, "user%d@shop%d.example", r.IntN(1e6), r.IntN(9))
		},
	} {
		var page []byte
		for i := range uint64(1 << 17) {
			page = add(page, i)
		}
		block := s2.EncodeSnappyBetter(nil, page)
		for decoder, decode := range map[string]func(_, _ []byte) ([]byte, error){"own": Decode, "s2": s2.Decode} {
			b.Run(name+"/"+decoder, func(b *testing.B) {
				b.SetBytes(int64(len(page)))
				for b.Loop() {
					if _, err := decode(page, block); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
