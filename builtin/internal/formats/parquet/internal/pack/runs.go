package pack

import (
	"encoding/binary"
	"unsafe"
)

// AppendRun appends, in Parquet's hybrid of runs and packed bits, one value of a width in bits so many times.
func AppendRun(out []byte, value uint16, width, count int) []byte {
	out = append(binary.AppendUvarint(out, uint64(count)<<1), byte(value))
	if width > 8 {
		out = append(out, byte(value>>8))
	}
	return out
}

// AppendBits appends the first bits of a bitmap's bytes in the same encoding.
func AppendBits(out, bitmap []byte, count int) []byte {
	groups := (count + 7) / 8
	return append(binary.AppendUvarint(out, uint64(groups)<<1|1), bitmap[:groups]...)
}

// AppendRuns appends values of from 1 to 15 bits in the same encoding.
func AppendRuns(out []byte, values []uint16, width int) []byte {
	const lanes = 0x0001000100010001
	shortest := max(8, 32/width) // a shorter run takes more room than its bits
	data := bytesOf(values)
	start := 0
	for at := 0; at+8 <= len(values); {
		group := data[2*at : 2*at+16]
		first := binary.LittleEndian.Uint64(group)
		if first != binary.LittleEndian.Uint64(group[8:]) || first != first&0xffff*lanes {
			at += 8
			continue
		}
		end := at + 8
		for end+4 <= len(values) && binary.LittleEndian.Uint64(data[2*end:]) == first {
			end += 4
		}
		for end < len(values) && values[end] == uint16(first) {
			end++
		}
		if end-at < shortest {
			at += 8
			continue
		}
		out = AppendRun(appendPacked(out, values[start:at], width), uint16(first), width, end-at)
		start, at = end, end
	}
	return appendPacked(out, values[start:], width)
}

func bytesOf(values []uint16) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 2*len(values))
}

// appendPacked pads the values to a multiple of 8.
func appendPacked(out []byte, values []uint16, width int) []byte {
	if len(values) == 0 {
		return out
	}
	const slack = 16
	groups, whole := (len(values)+7)/8, len(values)/8
	out = Reserve(binary.AppendUvarint(out, uint64(groups)<<1|1), groups*width+slack)
	free := out[len(out):cap(out)]
	packGroups(free, bytesOf(values), uint(width))
	if whole < groups {
		var last [8]uint16
		copy(last[:], values[8*whole:])
		packGroups(free[whole*width:], bytesOf(last[:]), uint(width))
	}
	return out[:len(out)+groups*width]
}

// packGroups closes the gaps between pairs of values, then pairs of pairs, then the halves of a group.
func packGroups(out, data []byte, width uint) {
	const even = 0x0000ffff0000ffff
	one, two, four := uint64(1)<<(width&63), uint64(1)<<(2*width&63), uint64(1)<<(4*width&63)
	rest := (64 - 4*width) & 63
	for at := uint(0); len(data) >= 16; data, at = data[16:], at+width {
		a, b := binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint64(data[8:])
		a, b = a&even+a>>16&even*one, b&even+b>>16&even*one
		a, b = a&0xffffffff+a>>32*two, b&0xffffffff+b>>32*two
		group := out[at : at+16]
		binary.LittleEndian.PutUint64(group, a+b*four)
		binary.LittleEndian.PutUint64(group[8:], b>>rest)
	}
}
