package keys

import (
	"encoding/binary"
	"slices"

	"github.com/weft/weft/host/vec"
)

// Decodable reports whether a table can give back keys of the types.
func Decodable(types []vec.Type) bool {
	return !slices.ContainsFunc(types, func(t vec.Type) bool { return t.Width() == 0 && !t.IsBytes() })
}

// Columns returns a copy of the keys with the numbers, in their canonical form. The types must be Decodable, and the
// table not frozen.
func (t *Table) Columns(numbers []int32) []*vec.Column {
	d := decoder{Table: t, numbers: numbers}
	d.places, _ = layOut(t.types)
	columns := make([]*vec.Column, len(t.types))
	for i, of := range t.types {
		if of.IsBytes() {
			columns[i] = d.strings(i)
		} else {
			columns[i] = d.fixed(i)
		}
	}
	return columns
}

type decoder struct {
	*Table
	places  []place
	numbers []int32
}

// tailFrom returns a key's tail without the long strings of the columns before one.
func (d *decoder) tailFrom(number int32, column int) []byte {
	key, tail := d.key(number), d.tail(number)
	for i, at := range d.places[:column] {
		if d.types[i].IsBytes() && key[at.word+1] == longString {
			tail = tail[key[at.word]:]
		}
	}
	return tail
}

func (d *decoder) isMarked(number int32, column int) bool {
	for marks := d.tailFrom(number, len(d.types)); len(marks) > 0; marks = marks[4:] {
		if binary.LittleEndian.Uint32(marks) == uint32(column) {
			return true
		}
	}
	return false
}

func (d *decoder) fixed(column int) *vec.Column {
	at, size := d.places[column], d.types[column].Width()
	c, raw := vec.NewRaw(d.types[column], len(d.numbers), nil)
	words := d.words[min(at.word, len(d.words)):]
	switch size {
	case 16:
		halves := as[uint64](raw)
		for i, number := range d.numbers {
			*(*[2]uint64)(halves[2*i:]) = [2]uint64(words[int(number)*d.width:])
		}
	case 8:
		unpack(as[uint64](raw), words, d.numbers, d.width, 0)
	case 4:
		unpack(as[uint32](raw), words, d.numbers, d.width, at.shift)
	case 2:
		unpack(as[uint16](raw), words, d.numbers, d.width, at.shift)
	default:
		unpack(raw, words, d.numbers, d.width, at.shift)
	}
	var valid vec.Bitmap
	for i, number := range d.numbers {
		if at.looksNull(d.words[int(number)*d.width:], size) && !d.isMarked(number, column) {
			if valid == nil {
				valid = vec.AllValid(len(d.numbers))
			}
			valid.Clear(i)
			clear(raw[i*size:][:size]) // a bool must be 0 or 1 even under a NULL
		}
	}
	return c.Masked(valid)
}

func unpack[T uint8 | uint16 | uint32 | uint64](values []T, words []uint64, numbers []int32, width, shift int) {
	for i, number := range numbers {
		values[i] = T(words[int(number)*width] >> (shift & 63))
	}
}

func (d *decoder) strings(column int) *vec.Column {
	words, width := d.words[min(d.places[column].word, len(d.words)):], d.width
	offsets, size, nulls := make([]int, len(d.numbers)+1), 0, false
	for i, number := range d.numbers {
		low, high := words[int(number)*width], words[int(number)*width+1]
		length := high >> 56
		if high >= longString {
			length = low // which is 0 for NULL
		}
		size += int(length)
		offsets[i+1], nulls = size, nulls || high == nullString
	}
	var valid vec.Bitmap
	if nulls {
		valid = vec.AllValid(len(d.numbers))
	}
	data := make([]byte, size+16) // short strings are written as whole words
	for i, number := range d.numbers {
		low, high, to := words[int(number)*width], words[int(number)*width+1], data[offsets[i]:]
		if high == longString {
			copy(to, d.tailFrom(number, column)[:low])
			continue
		}
		binary.LittleEndian.PutUint64(to[8:], high)
		binary.LittleEndian.PutUint64(to, low)
		if nulls {
			valid[i>>6] &^= (high >> 56 & 1 & (high >> 63)) << (i & 63)
		}
	}
	return vec.NewStrings(d.types[column], vec.Strings{Offsets: offsets, Data: data[:size]}, valid)
}
