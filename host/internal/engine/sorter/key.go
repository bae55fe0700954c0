package sorter

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/weft/weft/host/vec"
)

// Key is a column to order by.
type Key struct {
	Column                 *vec.Column
	Descending, NullsFirst bool
}

// Encode returns bytes for each row that compare as the rows do under the keys, with the order of vec.Comparator.
// Equal rows get equal bytes, and no row's bytes start with another's.
func Encode(keys []Key, rows int) vec.Strings { return new(encoder).encode(keys, rows, 0) }

// encoder is memory that each call reuses.
type encoder struct {
	offsets, next []int
	data          []byte
}

func zeroed[T any](old []T, length int) []T { return append(old[:0], make([]T, length)...) }

// encode leaves so many spare bytes at the end of each row.
func (e *encoder) encode(keys []Key, rows, spare int) vec.Strings {
	e.offsets = zeroed(e.offsets, rows+1)
	offsets, varying := e.offsets, make([]*vec.Strings, len(keys))
	for i, key := range keys {
		width := key.Column.Type.Width()
		if spare += 1 + width; width == 0 {
			varying[i] = delimited(key.Column.Flat())
			for row, end := range varying[i].Offsets {
				offsets[row] += end
			}
		}
	}
	for row := range offsets {
		offsets[row] += row * spare
	}
	e.data, e.next = zeroed(e.data, offsets[rows]), append(e.next[:0], offsets[:rows]...)
	data, next := e.data, e.next
	for i, key := range keys {
		w := writer{data: data, next: next, valid: key.Column.Valid()}
		if key.Descending {
			w.flip = math.MaxUint64
		}
		w.marks(key.NullsFirst)
		if varying[i] != nil {
			w.bytes(varying[i])
		} else {
			w.fixed(key.Column)
		}
	}
	return vec.Strings{Offsets: offsets, Data: data}
}

// delimited returns each value of a column of no fixed width as bytes that show where they end. A NULL has none.
func delimited(c *vec.Column) *vec.Strings {
	if c.Type.IsBytes() {
		return escaped(c.Strings(), c.Valid())
	}
	out := vec.MakeStrings(c.Len(), 0)
	var children []Key
	elements := 0
	for i := range c.Type.Fields {
		children, elements = append(children, Key{Column: c.Child(i), NullsFirst: true}), c.Child(i).Len()
	}
	inner := Encode(children, elements)
	for row := range c.Len() {
		switch {
		case len(children) == 0 || !c.Valid().Has(row):
		case c.Type.Kind == vec.Struct:
			out.Data = append(out.Data, inner.Bytes(row)...)
		default:
			for element := c.Offsets()[row]; element < c.Offsets()[row+1]; element++ {
				out.Data = append(append(out.Data, 1), inner.Bytes(element)...)
			}
			out.Data = append(out.Data, 0)
		}
		out.End()
	}
	return &out
}

// escaped ends each value with two zero bytes, and follows a zero within it by a 1.
func escaped(values *vec.Strings, valid vec.Bitmap) *vec.Strings {
	rows := values.Len()
	out := vec.MakeStrings(rows, values.Size()+2*rows)
	hasZero := bytes.IndexByte(values.Data[values.Offsets[0]:values.Offsets[rows]], 0) >= 0
	for row := range rows {
		if valid.Has(row) {
			value := values.Bytes(row)
			for hasZero {
				before, after, found := bytes.Cut(value, []byte{0})
				if !found {
					break
				}
				out.Data, value = append(append(out.Data, before...), 0, 1), after
			}
			out.Data = append(append(out.Data, value...), 0, 0)
		}
		out.End()
	}
	return &out
}

// writer adds one column to the keys of all rows.
type writer struct {
	data  []byte
	next  []int
	valid vec.Bitmap
	flip  uint64
}

func (w *writer) marks(nullsFirst bool) {
	null := byte(2)
	if nullsFirst {
		null = 0
	}
	for row, at := range w.next {
		if w.data[at] = 1; !w.valid.Has(row) {
			w.data[at] = null
		}
		w.next[row]++
	}
}

func (w *writer) bytes(values *vec.Strings) {
	for row, at := range w.next {
		w.next[row] += copy(w.data[at:], values.Bytes(row))
		for ; w.flip != 0 && at < w.next[row]; at++ {
			w.data[at] = ^w.data[at]
		}
	}
}

// put adds the top size bytes of a word, or zeros under a NULL.
func (w *writer) put(row int, word uint64, size int) {
	at := w.next[row]
	if w.next[row] += size; !w.valid.Has(row) {
		return
	}
	if word ^= w.flip; size == 8 {
		binary.BigEndian.PutUint64(w.data[at:], word)
		return
	}
	for i := range size {
		w.data[at+i] = byte(word >> (56 - 8*i))
	}
}

const sign = 1 << 63

func putIntegers[T int8 | int16 | int32 | int64](w *writer, c *vec.Column, size int) {
	for row, value := range vec.Values[T](c) {
		w.put(row, uint64(value)<<(64-8*size)^sign, size)
	}
}

// floatWord orders the bits of a float that are at the top of a word.
func floatWord(value float64, bits uint64) uint64 {
	switch {
	case math.IsNaN(value):
		return math.MaxUint64
	case value == 0:
		return sign
	case value < 0:
		return ^bits
	}
	return bits | sign
}

func (w *writer) fixed(c *vec.Column) {
	switch size := c.Type.Width(); {
	case c.Type.Kind == vec.Bool:
		for row, value := range c.Raw() {
			w.put(row, uint64(value)<<56, 1)
		}
	case c.Type.Kind == vec.Float32:
		for row, value := range vec.Values[float32](c) {
			w.put(row, floatWord(float64(value), uint64(math.Float32bits(value))<<32), 4)
		}
	case c.Type.Kind == vec.Float64:
		for row, value := range vec.Values[float64](c) {
			w.put(row, floatWord(value, math.Float64bits(value)), 8)
		}
	case c.Type.Kind == vec.Calendar:
		for row, value := range vec.Values[vec.Interval](c) {
			w.put(row, uint64(value.Months)<<32^sign, 4)
			w.put(row, uint64(value.Days)<<32^sign, 4)
			w.put(row, uint64(value.Micros)^sign, 8)
		}
	case size == 16:
		for row, value := range vec.Values[vec.Int128](c) {
			w.put(row, uint64(value.Hi)^sign, 8)
			w.put(row, value.Lo, 8)
		}
	case size == 8:
		putIntegers[int64](w, c, size)
	case size == 4:
		putIntegers[int32](w, c, size)
	case size == 2:
		putIntegers[int16](w, c, size)
	default:
		putIntegers[int8](w, c, size)
	}
}
