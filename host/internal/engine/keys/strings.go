package keys

import (
	"encoding/binary"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/weft/weft/host/vec"
)

// packStrings writes two words for each string, width apart. It marks the rows that are too long for them, and
// reports whether there is one.
func packStrings(words []uint64, width int, values *vec.Strings, valid vec.Bitmap, tailed []bool) (long bool) {
	data, offsets := values.Data, values.Offsets
	for row := range tailed {
		var low, high uint64
		start := offsets[row]
		switch length := uint(offsets[row+1] - start); {
		case !valid.Has(row):
			high = nullString
		case length > shortString:
			low, high, tailed[row], long = uint64(length), longString, true, true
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
	return long
}

// dictionary is the words of NULL, and then of each string in the base of a view.
type dictionary struct {
	base  *vec.Column
	words []uint64
	long  []bool
	// usable is false if some string is long.
	packed, usable bool
}

// pack does as packStrings without gathering the strings, if c is a view of few short ones.
func (d *dictionary) pack(words []uint64, width int, c *vec.Column) bool {
	base, picks, ok := c.Encoded()
	if !ok || base.Len() > mostCodes {
		return false
	}
	if base != d.base {
		if d.base, d.packed = base, false; base.Len() > 2*len(picks) {
			return false // until it comes again
		}
	}
	if !d.packed {
		d.words, d.long = resize(d.words, 2*base.Len()+2), resize(d.long, base.Len())
		d.words[0], d.words[1] = 0, nullString
		d.packed, d.usable = true, !packStrings(d.words[2:], 2, base.Strings(), base.Valid(), d.long)
	}
	if !d.usable {
		return false
	}
	entries := d.words
	for row, pick := range picks {
		*(*[2]uint64)(words[row*width:]) = [2]uint64(entries[2*int(pick)+2:])
	}
	return true
}

func (e *Encoder) tail(row int) []byte {
	if !e.tailed[row] {
		return nil
	}
	return e.tails.Bytes(row)
}

// encodeTails gives each tailed row its long strings and nested values, in the order of the columns, and then the
// number of each column whose value only looks like NULL.
func (e *Encoder) encodeTails(batch vec.Batch) {
	if !e.odd && len(e.long) == 1 {
		e.tails = *batch.Columns[e.long[0]].Strings()
		return
	}
	var parts, marks []func(dst []byte, row int) []byte
	for i, c := range batch.Columns {
		switch {
		case c.Type.IsBytes():
			parts = append(parts, longStrings(c))
		case c.Type.Width() == 0:
			parts = append(parts, vec.KeyEncoder(c.Flat()))
		case e.odd:
			marks = append(marks, e.falseNulls(c, i))
		}
	}
	parts = append(parts, marks...)
	tails := vec.Strings{Offsets: append(e.ownTails.Offsets[:0], 0), Data: e.ownTails.Data[:0]}
	for row, tailed := range e.tailed {
		for i := 0; tailed && i < len(parts); i++ {
			tails.Data = parts[i](tails.Data, row)
		}
		tails.End()
	}
	e.tails, e.ownTails = tails, tails
}

func longStrings(c *vec.Column) func(dst []byte, row int) []byte {
	values, valid := c.Strings(), c.Valid()
	return func(dst []byte, row int) []byte {
		if value := values.Bytes(row); len(value) > shortString && valid.Has(row) {
			return append(dst, value...)
		}
		return dst
	}
}

func (e *Encoder) falseNulls(c *vec.Column, column int) func(dst []byte, row int) []byte {
	valid, at, size := c.Valid(), e.places[column], c.Type.Width()
	return func(dst []byte, row int) []byte {
		if valid.Has(row) && at.looksNull(e.words[row*e.width:], size) {
			return binary.LittleEndian.AppendUint32(dst, uint32(column))
		}
		return dst
	}
}

// looksNull reports whether a key has the words of NULL for a number of so many bytes.
func (p place) looksNull(key []uint64, size int) bool {
	if size < 8 {
		return uint32(key[p.word]>>p.shift) == null32
	}
	return key[p.word] == null64 && key[p.word+size/16] == null64
}

func (e *Encoder) hashTails() {
	const step, mostFolded, first, second = 16, 128, 0xa0761d6478bd642f, 0xe7037ed1a0b428db
	fold := func(hash uint64, bytes *[step]byte) uint64 {
		high, low := bits.Mul64(binary.LittleEndian.Uint64(bytes[:8])^first, binary.LittleEndian.Uint64(bytes[8:])^hash)
		return high ^ low
	}
	hashes, tails := e.hashes[:len(e.tailed)], e.tails
	for row, tailed := range e.tailed {
		if !tailed {
			continue
		}
		hash, tail := hashes[row], tails.Bytes(row)
		if len(tail) < step || len(tail) > mostFolded {
			hashes[row] = hash ^ xxhash.Sum64(tail)
			continue
		}
		for at := 0; at+step < len(tail); at += step {
			hash = fold(hash, (*[step]byte)(tail[at:]))
		}
		high, low := bits.Mul64(fold(hash, (*[step]byte)(tail[len(tail)-step:]))^first, second)
		hashes[row] = high ^ low
	}
}
