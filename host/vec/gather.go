package vec

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// HasNull reports whether any row number stands for NULL.
func HasNull(rows []int32) bool {
	var signs int32
	for ; len(rows) >= 8; rows = rows[8:] {
		signs |= (rows[0] | rows[1] | rows[2] | rows[3]) | (rows[4] | rows[5] | rows[6] | rows[7])
	}
	for _, row := range rows {
		signs |= row
	}
	return signs < 0
}

// Gather sets out[i] to values[rows[i]], or to zero where the row is -1. Out may be rows itself.
func Gather[T Plain](out, values []T, rows []int32) {
	var zero T
	gather(out, values, rows, zero)
}

func gather[T Plain](out, values []T, rows []int32, missing T) {
	out = out[:len(rows)]
	i := 0
	for ; i+4 <= len(rows); i += 4 {
		from, to := rows[i:i+4:i+4], out[i:i+4:i+4]
		if from[0]|from[1]|from[2]|from[3] < 0 {
			break
		}
		to[0], to[1], to[2], to[3] = values[from[0]], values[from[1]], values[from[2]], values[from[3]]
	}
	// NULLs come at random, so a choice between two addresses beats a branch.
	choices := [2][]T{values, {missing}}
	for ; i < len(rows); i++ {
		row := rows[i]
		out[i] = choices[uint32(row)>>31][row&^(row>>31)]
	}
}

func compose(picks, rows []int32) []int32 {
	out := Unset[int32](len(rows))
	gather(out, picks, rows, -1)
	return out
}

func (b Bitmap) take(rows []int32) Bitmap {
	if b == nil && !HasNull(rows) {
		return nil
	}
	out := NoneValid(len(rows))
	for w := range out {
		chunk := rows[w<<6 : min(w<<6+64, len(rows))]
		// Each row's bit enters at the top of the word.
		var word uint64
		if len(b) == 0 {
			for _, row := range chunk {
				word = word>>1 | uint64(^row)&(1<<63)
			}
		} else {
			for _, row := range chunk {
				at := uint32(row &^ (row >> 31))
				word = word>>1 | b[at>>6]>>(at&63)<<63&uint64(^row)
			}
		}
		out[w] = word >> (64 - len(chunk))
	}
	return out
}

func (s *Strings) take(rows []int32) Strings {
	offsets := takeOffsets(s.Offsets, rows)
	size := offsets[len(rows)]
	// Short values move as one block, which is cheaper than a call to copy; the slack takes the overrun.
	const block = 32
	data := Unset[byte](size + block)
	starts, source := s.Offsets, s.Data
	from, to := unsafe.Pointer(unsafe.SliceData(source)), unsafe.Pointer(unsafe.SliceData(data))
	at := 0
	for i, end := range offsets[1:] {
		if row := rows[i]; row >= 0 {
			start, length := starts[row], end-at
			if length <= block && start >= 0 && start+block <= len(source) {
				*(*[16]byte)(unsafe.Add(to, at)) = *(*[16]byte)(unsafe.Add(from, start))
				*(*[16]byte)(unsafe.Add(to, at+16)) = *(*[16]byte)(unsafe.Add(from, start+16))
			} else {
				copy(data[at:end], source[start:start+length])
			}
		}
		at = end
	}
	return Strings{offsets, data[:size]}
}

// takeOffsets returns the offsets, from 0, that the rows have when they are laid end to end.
func takeOffsets(offsets []int, rows []int32) []int {
	out := Unset[int](len(rows) + 1)
	out[0] = 0
	ends, total := out[1:][:len(rows)], 0
	for i, row := range rows {
		if row >= 0 {
			total += offsets[int(row)+1] - offsets[row]
		}
		ends[i] = total
	}
	return out
}

// BitmapOf returns a bitmap, not nil, that marks the rows that are true.
func BitmapOf(values []bool) Bitmap {
	out := NoneValid(len(values))
	raw := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values))
	for w := range len(values) >> 6 {
		chunk := (*[64]byte)(raw[w<<6:])
		out[w] = packed(chunk[0:8]) | packed(chunk[8:16])<<8 | packed(chunk[16:24])<<16 | packed(chunk[24:32])<<24 |
			packed(chunk[32:40])<<32 | packed(chunk[40:48])<<40 | packed(chunk[48:56])<<48 | packed(chunk[56:64])<<56
	}
	for row := len(values) &^ 63; row < len(values); row++ {
		out[row>>6] |= uint64(raw[row]) << (row & 63)
	}
	return out
}

// packed turns eight bytes, each 0 or 1, into eight bits.
func packed(eight []byte) uint64 {
	return binary.LittleEndian.Uint64(eight) * 0x0102040810204080 >> 56
}

// positions lists, for each four bits, those that are set.
var positions = [16][4]int32{
	{}, {0}, {1}, {0, 1}, {2}, {0, 2}, {1, 2}, {0, 1, 2}, {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3},
}

// Rows returns those of the first count rows that are marked.
func (b Bitmap) Rows(count int) []int32 {
	if b == nil {
		rows := Unset[int32](count)
		for i := range rows {
			rows[i] = int32(i)
		}
		return rows
	}
	marked := b.Count(count)
	rows, at := Unset[int32](marked+4), 0
	for w, word := range b[:words(count)] {
		first := int32(w << 6)
		if rest := count - w<<6; rest < 64 {
			word &= 1<<rest - 1
		}
		if bits.OnesCount64(word) < 40 {
			for ; word != 0; word &= word - 1 {
				rows[at] = first + int32(bits.TrailingZeros64(word))
				at++
			}
			continue
		}
		for ; word != 0; word, first = word>>4, first+4 {
			from, to := &positions[word&15], (*[4]int32)(rows[at:])
			to[0], to[1], to[2], to[3] = first+from[0], first+from[1], first+from[2], first+from[3]
			at += int(uint64(0x4332322132212110) >> (word & 15 * 4) & 15) // the number of bits set
		}
	}
	return rows[:marked]
}

// Bools returns whether each of the first count rows is marked.
func (b Bitmap) Bools(count int) []bool {
	if b == nil {
		b = AllValid(count)
	}
	out := Unset[bool](words(count) << 6)
	raw := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(out))), len(out))
	for w, word := range b[:words(count)] {
		chunk := (*[64]byte)(raw[w<<6:])
		for i := 0; i < 64; i, word = i+8, word>>8 {
			// Each byte keeps one bit of a copy of the eight, which the sum carries to its top.
			spread := (word & 0xff * 0x0101010101010101) & 0x8040201008040201
			binary.LittleEndian.PutUint64(chunk[i:i+8], (spread+0x7f7f7f7f7f7f7f7f)>>7&0x0101010101010101)
		}
	}
	return out[:count]
}
