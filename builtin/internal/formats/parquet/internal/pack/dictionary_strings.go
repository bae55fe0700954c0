package pack

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/weft/weft/host/vec"
)

// blockRows strings are looked up together, so that their cache misses overlap.
const blockRows = 256

// AddFixed adds all the values, of one width, of a chunk.
func (d *Dictionary) AddFixed(data []byte, width int) bool {
	offsets, rows := make([]int, blockRows+1), make([]int32, blockRows)
	for i := range rows {
		offsets[i+1], rows[i] = (i+1)*width, int32(i)
	}
	for part := range slices.Chunk(data, blockRows*width) {
		if !d.AddStrings(&vec.Strings{Offsets: offsets, Data: part}, rows[:len(part)/width]) {
			return false
		}
	}
	return true
}

// AddStrings adds some rows.
func (d *Dictionary) AddStrings(s *vec.Strings, rows []int32) bool {
	return d.lookUp(s, rows, d.extend(len(rows))) && d.promising()
}

// AddView is AddStrings for rows that come again and again, in this call or the next ones. Each is looked up once.
func (d *Dictionary) AddView(s *vec.Strings, rows []int32) bool {
	if s != d.base {
		d.base, d.baseCodes = s, Reserve(d.baseCodes[:0], s.Len())[:s.Len()]
		clear(d.baseCodes)
	}
	codes := d.extend(len(rows))
	if translate(codes, rows, d.baseCodes) {
		return d.promising()
	}
	known, unknown := d.baseCodes, d.unknown[:0]
	for _, row := range rows {
		if known[row] == 0 {
			known[row], unknown = 1, append(unknown, row)
		}
	}
	d.unknown, d.found = unknown, Reserve(d.found[:0], len(unknown))[:len(unknown)]
	if !d.lookUp(s, unknown, d.found) {
		return false
	}
	for i, row := range unknown {
		known[row] = d.found[i] + 1
	}
	return translate(codes, rows, known) && d.promising()
}

// translate reports whether every row had a code.
//
//go:noinline
func translate(codes []uint16, rows []int32, known []uint16) bool {
	var seen uint16
	codes = codes[:len(rows)]
	for i, row := range rows {
		code := known[row] - 1
		codes[i], seen = code, seen|code
	}
	return seen < maxDictionaryValues
}

// lookUp finds or makes the codes of some rows. It returns false if the dictionary is full.
func (d *Dictionary) lookUp(s *vec.Strings, rows []int32, codes []uint16) bool {
	var b block
	for len(rows) > 0 {
		count := min(len(rows), blockRows)
		b.hash(s, rows[:count])
		for _, i := range b.guess(d, codes[:count]) {
			code := d.find(b.slots[i], &b.keys[i], s.Bytes(int(rows[i])))
			if code == 0 {
				return false
			}
			codes[i] = code - 1
		}
		rows, codes = rows[count:], codes[count:]
	}
	return true
}

type block struct {
	keys   [blockRows]key
	slots  [blockRows]uint16
	unsure [blockRows]uint8
}

func (b *block) hash(s *vec.Strings, rows []int32) {
	offsets, data := s.Offsets, s.Data
	for i, row := range rows {
		start, end := offsets[row], offsets[row+1]
		length := end - start
		var x, y, z uint64
		switch {
		case length > longestKey:
			x = xxhash.Sum64(data[start:end])
		case start+longestKey <= len(data):
			value, mask := data[start:start+longestKey], keyMasks[longestKey-length:][:longestKey]
			x, y, z = load64(value, 0)&maskWord(mask), load64(value, 8)&maskWord(mask[8:]), load64(value, 16)&maskWord(mask[16:])
		default:
			var value [longestKey]byte
			copy(value[:], data[start:end])
			x, y, z = load64(value[:], 0), load64(value[:], 8), load64(value[:], 16)
		}
		high, low := bits.Mul64(x+uint64(length)+z*0xc2b2ae3d27d4eb4f^goldenRatio, y^0xd6e8feb86659fd93)
		k := &b.keys[uint8(i)]
		k.a, k.b, k.c, k.length = x, y, z, length
		b.slots[uint8(i)] = uint16((high ^ low) * goldenRatio >> 48)
	}
}

// guess takes the code in each value's first slot, without a branch, and returns the values for which it may be wrong.
func (b *block) guess(d *Dictionary, codes []uint16) []uint8 {
	keys, count := d.keys, 0
	for i := range codes {
		wrong := uint64(1)
		if len(keys) > 0 {
			// An empty slot tries the first code, which is right whenever its key is.
			code, k := max(d.slots[b.slots[uint8(i)]], 1)-1, &b.keys[uint8(i)]
			codes[i], wrong = code, k.difference(&keys[code])|uint64(longestKey-k.length)>>63
		}
		b.unsure[uint8(count)] = uint8(i)
		count += int((wrong | -wrong) >> 63)
	}
	return b.unsure[:count]
}

func (k *key) difference(other *key) uint64 {
	return (k.a ^ other.a) | (k.b ^ other.b) | (k.c ^ other.c) | uint64(k.length^other.length)
}

// find returns a value's code plus one, or 0 if the dictionary is full.
func (d *Dictionary) find(slot uint16, k *key, value []byte) uint16 {
	for ; d.slots[slot] != 0; slot++ {
		code := d.slots[slot]
		if k.difference(&d.keys[code-1]) == 0 && (k.length <= longestKey || bytes.Equal(d.Values.Bytes(int(code-1)), value)) {
			return code
		}
	}
	return d.insert(slot, *k, value)
}

// keyMasks is longestKey bytes of ones, then as many of zeros.
const keyMasks = "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff" +
	"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"

func maskWord(mask string) uint64 { return binary.LittleEndian.Uint64([]byte(mask[:8])) }
