// Package keys numbers the distinct values of a list of columns, of any types, in a hash table. As in Spark's groups,
// NULL equals NULL, NaN equals NaN and -0 equals 0.
package keys

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/weft/weft/host/vec"
)

// A key is a fixed number of words, and a tail of bytes for what does not fit them: long strings, nested values, and
// the rare number that looks like the NULL below. Most keys have no tail, and then a key of one word is known by its
// hash alone, which is a one-to-one function of that word.
const (
	null32      = 0x8765_4321
	null64      = 0x8765_4321_0fed_cba9
	shortString = 15
	longString  = 0xfe << 56
	nullString  = 0xff << 56
)

// place is where a column lies in the words of a key.
type place struct{ word, shift int }

func layOut(types []vec.Type) (places []place, width int) {
	half := -1 // a word whose upper half is free
	for _, t := range types {
		at := place{word: width}
		switch size := t.Width(); {
		case t.IsBytes() || size == 16:
			width += 2
		case size == 0 || size == 8:
			width++
		case half >= 0:
			at, half = place{half, 32}, -1
		default:
			half, width = width, width+1
		}
		places = append(places, at)
	}
	return places, width
}

// Encoder turns rows into keys and hashes. One goroutine uses it.
type Encoder struct {
	places []place
	width  int

	words, hashes []uint64
	tailed        []bool
	hasTails      bool
	tails         vec.Strings
}

// NewEncoder returns an encoder for columns of the types.
func NewEncoder(types []vec.Type) *Encoder {
	e := &Encoder{}
	e.places, e.width = layOut(types)
	return e
}

func resize[T any](s []T, length int) []T { return slices.Grow(s[:0], length)[:length] }

// Hash returns the hash of each row, which depends only on its values and types. The next call reuses the slice.
func (e *Encoder) Hash(batch vec.Batch) []uint64 {
	e.encode(batch)
	e.hash(batch.Rows)
	return e.hashes
}

func (e *Encoder) encode(batch vec.Batch) {
	e.words, e.tailed, e.hasTails = resize(e.words, batch.Rows*e.width), resize(e.tailed, batch.Rows), false
	clear(e.tailed)
	for i, c := range batch.Columns {
		if batch.Rows > 0 {
			e.pack(c.Flat(), e.places[i])
		}
	}
	if e.hasTails {
		e.encodeTails(batch)
	}
}

func (e *Encoder) hash(rows int) {
	const seed, first, second = 0x2545f4914f6cdd1d, 0x9e3779b97f4a7c15, 0xd6e8feb86659fd93
	e.hashes = resize(e.hashes, rows)
	hashes, words, width := e.hashes, e.words, e.width
	if width == 1 {
		for row, word := range words[:len(hashes)] {
			h := (seed ^ word) * first
			h = (h ^ h>>32) * second
			hashes[row] = h ^ h>>32
		}
	} else {
		for row := range hashes {
			h := uint64(seed)
			for _, word := range words[row*width : (row+1)*width] {
				h = (h ^ word) * first
				h ^= h >> 32
			}
			h *= second
			hashes[row] = h ^ h>>32
		}
	}
	for row := 0; e.hasTails && row < rows; row++ {
		if e.tailed[row] {
			hashes[row] ^= xxhash.Sum64(e.tails.Bytes(row))
		}
	}
}

func (e *Encoder) needTail(row int) { e.tailed[row], e.hasTails = true, true }

func (e *Encoder) tail(row int) []byte {
	if !e.hasTails {
		return nil
	}
	return e.tails.Bytes(row)
}

func (e *Encoder) pack(c *vec.Column, at place) {
	words, valid := e.words[at.word:], c.Valid()
	switch size := c.Type.Width(); {
	case c.Type.IsBytes():
		e.packStrings(words, c.Strings(), valid)
	case size == 0:
		for row := range c.Len() {
			words[row*e.width] = 0
			e.needTail(row)
		}
	case size == 16:
		raw := c.Raw()
		e.pack64(words, raw, 16, valid)
		e.pack64(words[1:], raw[8:], 16, valid)
	case size == 8:
		e.pack64(words, Canonical(c).Raw(), 8, valid)
	default:
		e.pack32(words, at.shift, Canonical(c).Raw(), size, valid)
	}
}

func (e *Encoder) pack64(words []uint64, raw []byte, stride int, valid vec.Bitmap) {
	width := e.width
	for row := range e.tailed {
		word := binary.LittleEndian.Uint64(raw[row*stride : row*stride+8])
		if !valid.Has(row) {
			word = null64
		} else if word == null64 {
			e.needTail(row)
		}
		words[row*width] = word
	}
}

func (e *Encoder) pack32(words []uint64, shift int, raw []byte, size int, valid vec.Bitmap) {
	width := e.width
	for row := range e.tailed {
		var half uint32
		switch {
		case !valid.Has(row):
			half = null32
		case size == 4:
			if half = binary.LittleEndian.Uint32(raw[row*4 : row*4+4]); half == null32 {
				e.needTail(row)
			}
		case size == 2:
			half = uint32(binary.LittleEndian.Uint16(raw[row*2:]))
		default:
			half = uint32(raw[row])
		}
		if shift == 0 {
			words[row*width] = uint64(half)
		} else {
			words[row*width] |= uint64(half) << 32
		}
	}
}

func (e *Encoder) packStrings(words []uint64, values *vec.Strings, valid vec.Bitmap) {
	width, data, offsets := e.width, values.Data, values.Offsets
	for row := range e.tailed {
		var low, high uint64
		start := offsets[row]
		switch length := uint(offsets[row+1] - start); {
		case !valid.Has(row):
			high = nullString
		case length > shortString:
			low, high = uint64(length), longString
			e.needTail(row)
		default:
			var padded [16]byte
			bytes := &padded
			if start+16 <= len(data) {
				bytes = (*[16]byte)(data[start:])
			} else {
				copy(padded[:], data[start:])
			}
			low = binary.LittleEndian.Uint64(bytes[:8]) & (1<<(8*length) - 1)
			high = binary.LittleEndian.Uint64(bytes[8:])&(1<<(8*(max(length, 8)-8))-1) | uint64(length)<<56
		}
		words[row*width], words[row*width+1] = low, high
	}
}

func (e *Encoder) encodeTails(batch vec.Batch) {
	parts := make([]func(dst []byte, row int) []byte, len(batch.Columns))
	for i, c := range batch.Columns {
		parts[i] = tailEncoder(c.Flat())
	}
	e.tails = vec.Strings{Offsets: append(e.tails.Offsets[:0], 0), Data: e.tails.Data[:0]}
	for row, tailed := range e.tailed {
		for i := 0; tailed && i < len(parts); i++ {
			e.tails.Data = parts[i](e.tails.Data, row)
		}
		e.tails.End()
	}
}

// tailEncoder appends what the words leave open about a row.
func tailEncoder(c *vec.Column) func(dst []byte, row int) []byte {
	valid := c.Valid()
	switch {
	case c.Type.IsBytes():
		values := c.Strings()
		return func(dst []byte, row int) []byte {
			if value := values.Bytes(row); len(value) > shortString && valid.Has(row) {
				return append(dst, value...)
			}
			return dst
		}
	case c.Type.Width() == 0:
		return vec.KeyEncoder(c)
	}
	return func(dst []byte, row int) []byte {
		if valid.Has(row) {
			return append(dst, 1)
		}
		return append(dst, 0)
	}
}

// Canonical returns a column in which equal values look the same: at any depth, -0 is 0 and there is one NaN.
func Canonical(c *vec.Column) *vec.Column {
	switch {
	case c.Type.Kind == vec.Float32:
		return canonicalFloats[float32](c)
	case c.Type.Kind == vec.Float64:
		return canonicalFloats[float64](c)
	case !c.Type.Contains(vec.Float32) && !c.Type.Contains(vec.Float64):
		return c
	}
	children := make([]*vec.Column, len(c.Type.Fields))
	for i := range children {
		children[i] = Canonical(c.Child(i))
	}
	if c.Type.Kind == vec.Struct {
		return vec.NewStruct(c.Type, c.Len(), c.Valid(), children)
	}
	return vec.NewList(c.Type, c.Offsets(), c.Valid(), children...)
}

func canonicalFloats[T float32 | float64](c *vec.Column) *vec.Column {
	values := make([]T, c.Len())
	for row, value := range vec.Values[T](c) {
		if math.IsNaN(float64(value)) {
			values[row] = T(math.NaN())
		} else if value != 0 {
			values[row] = value
		}
	}
	return vec.New(c.Type, values, c.Valid())
}
