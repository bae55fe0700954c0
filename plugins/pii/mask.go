package main

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/weft/weft/abi/guest"
)

func planMask(p *guest.Plan) error {
	in := p.Read(p.String("column"), "string")
	out := p.Write(in.Name(), "string", in)
	p.OnBatch(func(int) error {
		mask(in, out)
		return nil
	})
	return nil
}

func mask(in *guest.Column, out *guest.Builder) {
	offsets, data := in.Buffers()
	out.AppendBuffers(func(ends []int32, masked []byte) ([]int32, []byte) {
		return maskAll(ends, masked, offsets, data)
	})
	out.CopyNulls(in)
}

const (
	// block is how many bytes maskAll reads and writes at once, whatever a value's length.
	block = 32
	stars = '*' | '*'<<8 | '*'<<16
	ones  = 0x0101010101010101
)

// maskAll appends each masked value to dst and its end to ends. In WebAssembly a call or a taken branch
// costs as much as many bytes do, so usual values are searched and copied in whole words.
func maskAll(ends []int32, dst []byte, offsets []int32, src []byte) ([]int32, []byte) {
	rows, n := len(offsets)-1, len(dst)
	ends = slices.Grow(ends, rows)[:len(ends)+rows]
	added := ends[len(ends)-rows:]
	dst = slices.Grow(dst, len(src)+3*rows+2*block)
	dst = dst[:cap(dst)]
	start := 0
	for i, offset := range offsets[1:] {
		end := int(offset)
		at := -1
		if end >= block && end+block <= len(src) {
			tail := (*[block]byte)(src[end-block:])
			found := atSigns(tail[:]) | atSigns(tail[8:])<<8 | atSigns(tail[16:])<<16 | atSigns(tail[24:])<<24
			if found != 0 {
				at = end - block + bits.Len64(found) - 1
			}
		}
		if at > start && src[start] < 0x80 {
			to := (*[4 + block]byte)(dst[n:])
			binary.LittleEndian.PutUint32(to[:], uint32(src[start])|stars<<8)
			copyBlock((*[block]byte)(to[4:]), (*[block]byte)(src[at:]))
			n += 4 + end - at
		} else {
			n = len(maskOne(dst[:n], src[start:end]))
		}
		added[i], start = int32(n), end
	}
	return ends, dst[:n]
}

// atSigns sets bit i if b[i] is an @, for the first eight bytes.
func atSigns(b []byte) uint64 {
	x := binary.LittleEndian.Uint64(b) ^ '@'*ones
	zeros := ^(x&(0x7f*ones) + 0x7f*ones | x) & (0x80 * ones)
	return zeros * 0x0002040810204081 >> 56
}

func copyBlock(dst, src *[block]byte) { *dst = *src }

// maskOne appends one masked value. The domain starts at the last @, since a quoted name may hold one too.
func maskOne(dst, value []byte) []byte {
	at := len(value) - 1
	for at >= 0 && value[at] != '@' {
		at--
	}
	if at < 0 {
		at = len(value)
	}
	first := min(1, at)
	for first < at && value[first]&0xc0 == 0x80 {
		first++
	}
	return append(append(append(dst, value[:first]...), "***"...), value[at:]...)
}
