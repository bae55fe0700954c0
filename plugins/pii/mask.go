package main

import (
	"math/bits"
	"slices"
	"unsafe"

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

// block is how many bytes maskUsual reads and writes at once, whatever a value's length.
const block = 32

// maskAll appends each masked value to dst and its end to ends.
func maskAll(ends []int32, dst []byte, offsets []int32, src []byte) ([]int32, []byte) {
	rows := len(offsets) - 1
	ends = slices.Grow(ends, rows)
	// A value grows by three bytes at most.
	dst = slices.Grow(dst, len(src)+3*rows+2*block)
	// Rows first up to last have a block of src on both sides of their end.
	first, _ := slices.BinarySearch(offsets[1:], block)
	last, _ := slices.BinarySearch(offsets[1:], int32(len(src)-block+1))
	for i := 0; i < rows; i++ {
		if first <= i && i < last {
			done := maskUsual(ends[len(ends)-1:len(ends)+last-i], unsafe.Pointer(unsafe.SliceData(dst)), offsets[i:last+1], unsafe.Pointer(&src[0]))
			ends, i = ends[:len(ends)+done], i+done
			dst = dst[:ends[len(ends)-1]]
		}
		if i < rows {
			dst = maskOne(dst, src[offsets[i]:offsets[i+1]])
			ends = append(ends, int32(len(dst)))
		}
	}
	return ends, dst
}

// maskUsual masks values for as long as they start with an ASCII character and have an @ in their last
// block, and returns how many it did. It fills ends after the first. In WebAssembly each call and each
// taken branch of Go costs as much as dozens of bytes do, so it has none but the loop's, and works on
// whole words without bounds checks: maskAll makes sure of the room.
func maskUsual(ends []int32, dst unsafe.Pointer, offsets []int32, src unsafe.Pointer) int {
	const stars = '*'<<8 | '*'<<16 | '*'<<24
	in, out := unsafe.Pointer(&offsets[0]), unsafe.Pointer(&ends[0])
	i, n := 0, int(ends[0])
	for size := 4 * (len(offsets) - 1); i < size; i += 4 {
		start, end := int(*(*int32)(unsafe.Add(in, i))), int(*(*int32)(unsafe.Add(in, i+4)))
		tail := (*[4]uint64)(unsafe.Add(src, end-block))
		found := atSigns(tail[0]) | atSigns(tail[1])<<8 | atSigns(tail[2])<<16 | atSigns(tail[3])<<24
		at, initial := end-block-1+bits.Len64(found), *(*byte)(unsafe.Add(src, start))
		// Each term is negative when the value is unusual.
		if (int(found)-1)|(at-start-1)|int(int8(initial)) < 0 {
			break
		}
		*(*uint32)(unsafe.Add(dst, n)) = uint32(initial) | stars
		to, domain := (*[4]uint64)(unsafe.Add(dst, n+4)), (*[4]uint64)(unsafe.Add(src, at))
		to[0], to[1], to[2], to[3] = domain[0], domain[1], domain[2], domain[3]
		n += 4 + end - at
		*(*int32)(unsafe.Add(out, i+4)) = int32(n)
	}
	return i / 4
}

// atSigns sets bit i if byte i of a word is an @.
func atSigns(word uint64) uint64 {
	const ones = 0x0101010101010101
	x := word ^ '@'*ones
	zeros := ^(x&(0x7f*ones) + 0x7f*ones | x) & (0x80 * ones)
	return zeros * 0x0002040810204081 >> 56
}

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
