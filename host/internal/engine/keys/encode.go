// Package keys numbers the distinct values of a list of columns, of any types, in a hash table. As in Spark's groups,
// NULL equals NULL, NaN equals NaN and -0 equals 0.
package keys

import (
	"math"
	"slices"
	"unsafe"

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
	places       []place
	width        int
	dictionaries []dictionary // by column

	words, hashes []uint64
	tailed        []bool
	hasTails      bool
	// long lists the columns in which the batch has long strings, and odd says that it has tails of another kind.
	long []int
	odd  bool
	// tails counts only in the rows that are tailed. It is a column's own memory, or else ownTails.
	tails, ownTails vec.Strings
}

// NewEncoder returns an encoder for columns of the types.
func NewEncoder(types []vec.Type) *Encoder {
	e := &Encoder{dictionaries: make([]dictionary, len(types))}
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
	e.words, e.tailed = resize(e.words, batch.Rows*e.width), resize(e.tailed, batch.Rows)
	e.long, e.odd = e.long[:0], false
	clear(e.tailed)
	for i, c := range batch.Columns {
		if batch.Rows > 0 {
			e.pack(c, i)
		}
	}
	if e.hasTails = e.odd || len(e.long) > 0; e.hasTails {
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
	if e.hasTails {
		e.hashTails()
	}
}

// as returns the memory of fixed-width values as numbers that are no wider than they are.
func as[T integer | uint16 | uint32 | uint64](raw []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(raw))), len(raw)/int(unsafe.Sizeof(T(0))))
}

func (e *Encoder) pack(c *vec.Column, column int) {
	at := e.places[column]
	words := e.words[at.word:]
	if c.Type.IsBytes() {
		if e.dictionaries[column].pack(words, e.width, c) {
			return
		}
		if packStrings(words, e.width, c.Strings(), c.Valid(), e.tailed) {
			e.long = append(e.long, column)
		}
		return
	}
	switch c = Canonical(c); c.Type.Width() {
	case 0:
		for row := range e.tailed {
			words[row*e.width] = 0
			e.needTail(row)
		}
	case 16:
		e.pack128(words, as[uint64](c.Raw()), c.Valid())
	case 8:
		packNumbers(e, words, 0, as[uint64](c.Raw()), c.Valid(), null64)
	case 4:
		packNumbers(e, words, at.shift, as[uint32](c.Raw()), c.Valid(), null32)
	case 2:
		packNumbers(e, words, at.shift, as[uint16](c.Raw()), c.Valid(), null32)
	default:
		packNumbers(e, words, at.shift, c.Raw(), c.Valid(), null32)
	}
}

func (e *Encoder) needTail(row int) { e.tailed[row], e.odd = true, true }

func packNumbers[T uint8 | uint16 | uint32 | uint64](e *Encoder, words []uint64, shift int, values []T, valid vec.Bitmap, null uint64) {
	width := e.width
	if valid == nil && shift == 0 {
		for row, value := range values {
			if words[row*width] = uint64(value); uint64(value) == null {
				e.needTail(row)
			}
		}
		return
	}
	for row, value := range values {
		word := uint64(value)
		if word == null && valid.Has(row) {
			e.needTail(row)
		}
		if !valid.Has(row) {
			word = null
		}
		if shift != 0 {
			word = words[row*width] | word<<32
		}
		words[row*width] = word
	}
}

func (e *Encoder) pack128(words, halves []uint64, valid vec.Bitmap) {
	for row := range e.tailed {
		low, high := halves[2*row], halves[2*row+1]
		if !valid.Has(row) {
			low, high = null64, null64
		} else if low == null64 && high == null64 {
			e.needTail(row)
		}
		words[row*e.width], words[row*e.width+1] = low, high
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
