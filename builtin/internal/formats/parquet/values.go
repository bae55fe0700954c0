package parquet

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"
	"unsafe"

	"github.com/weft/weft/host/vec"
)

// values is a run of physical values: of one width in data (a boolean is a byte), or with width 0, between offsets.
type values struct {
	width   int
	data    []byte
	offsets []int
}

// cast views memory as values of another type.
func cast[To, From any](from []From) []To {
	var one From
	var other To
	size := int(unsafe.Sizeof(one)) * len(from)
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(from))), size/int(unsafe.Sizeof(other)))
}

func makeValues(width, room int) values {
	if width == 0 {
		return values{offsets: make([]int, 1, room+1)}
	}
	return values{width: width, data: make([]byte, 0, room*width)}
}

func (v *values) len() int {
	if v.width == 0 {
		return len(v.offsets) - 1
	}
	return len(v.data) / v.width
}

func (v *values) at(i int) []byte {
	if v.width == 0 {
		return v.data[v.offsets[i]:v.offsets[i+1]]
	}
	return v.data[i*v.width : (i+1)*v.width]
}

func (v *values) add(value []byte) {
	if v.data = append(v.data, value...); v.width == 0 {
		v.offsets = append(v.offsets, len(v.data))
	}
}

// extend lengthens a slice, and returns it and the new part.
func extend[T any](s []T, count int) (whole, added []T) {
	whole = slices.Grow(s, count)[:len(s)+count]
	return whole, whole[len(s):]
}

// gather adds the values of source at the rows.
func (v *values) gather(source *values, rows []int32) {
	if v.width != 1 && v.width != 4 && v.width != 8 {
		for _, row := range rows {
			v.add(source.at(int(row)))
		}
		return
	}
	var added []byte
	switch v.data, added = extendUnset(v.data, len(rows)*v.width); v.width {
	case 1:
		vec.Gather(added, source.data, rows)
	case 4:
		vec.Gather(cast[int32](added), cast[int32](source.data), rows)
	default:
		vec.Gather(cast[int64](added), cast[int64](source.data), rows)
	}
}

// spread moves the values to the rows that valid marks, and leaves zeros or empty values in the others.
func (v *values) spread(valid vec.Bitmap, rows int) {
	count := v.len()
	if v.width == 0 {
		v.offsets, _ = extend(v.offsets, rows-count)
		for row := rows - 1; row >= count; row-- {
			v.offsets[row+1] = v.offsets[count]
			count -= int(valid[row>>6] >> (row & 63) & 1)
		}
		return
	}
	v.data, _ = extend(v.data, (rows-count)*v.width)
	switch v.width {
	case 1:
		spread(v.data, count, valid, 0)
	case 4:
		spread(cast[uint32](v.data), count, valid, 0)
	case 8:
		spread(cast[uint64](v.data), count, valid, 0)
	default:
		for row := rows - 1; row >= count; row-- {
			if valid.Has(row) {
				count--
				copy(v.at(row), v.at(count))
			} else {
				clear(v.at(row))
			}
		}
	}
}

func spread[T byte | int32 | uint32 | uint64](s []T, count int, valid vec.Bitmap, null T) {
	for end := len(s); end > count; {
		start := (end - 1) &^ 63
		rows, word := s[start:end], valid[start>>6]<<(start+64-end)
		// NULLs come at random, so a mask beats a branch.
		for row := len(rows) - 1; row >= 0; row-- {
			mask := int64(word) >> 63
			count, word = count+int(mask), word<<1
			rows[row] = (s[count]^null)&T(mask) ^ null
		}
		end = start
	}
}

func (v *values) strings() vec.Strings {
	if v.width == 0 {
		return vec.Strings{Offsets: v.offsets, Data: v.data}
	}
	offsets := make([]int, v.len()+1)
	for i := range offsets {
		offsets[i] = i * v.width
	}
	return vec.Strings{Offsets: offsets, Data: v.data}
}

var errNotText = errors.New("a string is not valid UTF-8")

func checkText(s vec.Strings) error {
	end := s.Offsets[s.Len()]
	text := s.Data[s.Offsets[0]:end]
	if isASCII(text) {
		return nil
	}
	splitsRune := func(offset int) bool { return offset < end && !utf8.RuneStart(s.Data[offset]) }
	if !utf8.Valid(text) || slices.ContainsFunc(s.Offsets, splitsRune) {
		return errNotText
	}
	return nil
}

func isASCII(text []byte) bool {
	var seen uint64
	for ; len(text) >= 32; text = text[32:] {
		words := (*[4]uint64)(unsafe.Pointer(&text[0]))
		seen |= words[0] | words[1] | words[2] | words[3]
	}
	for _, b := range text {
		seen |= uint64(b)
	}
	return seen&0x8080808080808080 == 0
}

func countLevel(levels []byte, level uint8) int { return bytes.Count(levels, []byte{level}) }
