package parquet

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/weft/weft/host/vec"
)

const (
	maxDictionaryBytes  = 1 << 20
	maxDictionaryValues = 1 << 15
	// After sampleValues, a chunk whose values were nearly all new gives up its dictionary.
	sampleValues = 4096
)

// dictionary numbers the distinct values of a column chunk. Its memory serves one chunk after another.
type dictionary struct {
	values values
	count  int
	limit  int
	// slots is an open-addressed table of codes plus one; keys holds each code's number, or the hash of its bytes.
	slots []int32
	shift uint
	keys  []uint64
	codes []int32

	// baseCodes remembers the code, plus one, of each row of the base that views last pointed into.
	base      *vec.Column
	baseCodes []int32
}

// encode gives each piece its codes, or returns false if plain values would serve better.
func (d *dictionary) encode(pieces []piece, width int) bool {
	rows := 0
	for i := range pieces {
		rows += pieces[i].column.Len()
	}
	d.reset(width, rows)
	defer func() { d.base = nil }()
	for i := range pieces {
		p, first := &pieces[i], len(d.codes)
		var fits bool
		if base, picks, isView := p.column.Encoded(); isView && width == 0 && base.Len() <= 4*rows {
			fits = d.addView(base, picks)
		} else {
			fits = d.addValues(p.physical(width))
		}
		if !fits || (len(d.codes) >= sampleValues && d.count > len(d.codes)/100*95) {
			return false
		}
		p.codes = d.codes[first:]
	}
	return d.count > 0 && d.count <= len(d.codes)/2
}

func (d *dictionary) reset(width, rows int) {
	d.values = values{width: width, data: d.values.data[:0], offsets: append(d.values.offsets[:0], 0)}
	d.count, d.limit = 0, min(maxDictionaryValues, rows/2)
	size := bits.Len(uint(d.limit)) + 1
	d.slots, d.shift = resize(d.slots, 1<<size), uint(64-size)
	clear(d.slots)
	d.keys, d.codes = resize(d.keys, d.limit+1), resize(d.codes, rows)[:0]
}

func (d *dictionary) addValues(v *values) bool {
	var codes []int32
	d.codes, codes = extend(d.codes, v.len())
	switch v.width {
	case 4:
		return addNumbers(d, cast[uint32](v.data), codes)
	case 8:
		return addNumbers(d, cast[uint64](v.data), codes)
	}
	for i := range codes {
		if codes[i] = d.codeOf(v.at(i)); codes[i] < 0 {
			return false
		}
	}
	return true
}

func (d *dictionary) addView(base *vec.Column, picks []int32) bool {
	if base != d.base {
		d.base, d.baseCodes = base, resize(d.baseCodes, base.Len())
		clear(d.baseCodes)
	}
	text, valid, codes := base.Strings(), base.Valid(), d.codes
	for _, pick := range picks {
		if pick < 0 || !valid.Has(int(pick)) {
			continue
		}
		code := d.baseCodes[pick] - 1
		if code < 0 {
			if code = d.codeOf(text.Bytes(int(pick))); code < 0 {
				return false
			}
			d.baseCodes[pick] = code + 1
		}
		codes = append(codes, code)
	}
	d.codes = codes
	return true
}

const goldenRatio = 0x9e3779b97f4a7c15

func addNumbers[T uint32 | uint64](d *dictionary, numbers []T, codes []int32) bool {
	slots, keys, shift, mask := d.slots, d.keys, d.shift&63, uint64(len(d.slots)-1)
	for i, number := range numbers {
		key := uint64(number)
		at := (key ^ key>>32) * goldenRatio >> shift
		for slots[at] != 0 && keys[slots[at]-1] != key {
			at = (at + 1) & mask
		}
		if slots[at] == 0 && !d.insert(at, key, cast[byte](numbers[i:i+1])) {
			return false
		}
		codes[i] = slots[at] - 1
	}
	return true
}

// codeOf returns a value's code, or -1 if the dictionary is full.
func (d *dictionary) codeOf(value []byte) int32 {
	// A value of under 8 bytes is its own key, with its length in the top byte; a longer one's hash has the top bit set.
	var key uint64
	short := len(value) < 8
	switch {
	case !short:
		key = xxhash.Sum64(value) | 1<<63
	case cap(value) >= 8:
		key = binary.LittleEndian.Uint64(value[:8])&(1<<(8*len(value))-1) | uint64(len(value))<<56
	default:
		var padded [8]byte
		padded[7] = byte(copy(padded[:], value))
		key = binary.LittleEndian.Uint64(padded[:])
	}
	at := (key ^ key>>32) * goldenRatio >> d.shift
	for ; d.slots[at] != 0; at = (at + 1) & uint64(len(d.slots)-1) {
		if code := d.slots[at] - 1; d.keys[code] == key && (short || bytes.Equal(d.values.at(int(code)), value)) {
			return code
		}
	}
	if !d.insert(at, key, value) {
		return -1
	}
	return d.slots[at] - 1
}

func (d *dictionary) insert(slot, key uint64, value []byte) bool {
	if d.count == d.limit || len(d.values.data)+len(value) > maxDictionaryBytes {
		return false
	}
	d.values.add(value)
	d.keys[d.count] = key
	d.count++
	d.slots[slot] = int32(d.count)
	return true
}
