package pack

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/weft/weft/host/vec"
)

const (
	maxDictionaryBytes  = 1 << 20
	maxDictionaryValues = 1 << 15
	// After sampleValues, a chunk whose values were nearly all new gives up its dictionary.
	sampleValues = 2048
	longestKey   = 24
	slotCount    = 1 << 16
	goldenRatio  = 0x9e3779b97f4a7c15
)

// Dictionary numbers the distinct values of a column chunk. Its memory serves one chunk after another. The functions
// that add values return false once plain values would serve better.
type Dictionary struct {
	// Values has the bytes of each distinct value, and Codes a code for each value that was added.
	Values vec.Strings
	Codes  []uint16

	limit int
	// slots is an open-addressed table of codes plus one.
	slots [slotCount]uint16
	keys  []key

	// baseCodes remembers the code, plus one, of each row of the strings that views last pointed into.
	base      *vec.Strings
	baseCodes []uint16
}

// key is a number, or all of a string of up to longestKey bytes, or the hash of a longer one.
type key struct {
	a, b, c uint64
	length  int
}

// Reset starts a chunk of so many values.
func (d *Dictionary) Reset(count int) {
	d.Values = vec.Strings{Data: d.Values.Data[:0], Offsets: append(d.Values.Offsets[:0], 0)}
	d.Codes, d.limit, d.base = slices.Grow(d.Codes[:0], count), min(maxDictionaryValues, count/2), nil
	if len(d.keys) > 0 {
		clear(d.slots[:])
	}
	d.keys = d.keys[:0]
}

// Len returns the number of distinct values.
func (d *Dictionary) Len() int { return len(d.keys) }

// extend makes room for more codes.
func (d *Dictionary) extend(count int) []uint16 {
	d.Codes = d.Codes[:len(d.Codes)+count]
	return d.Codes[len(d.Codes)-count:]
}

func (d *Dictionary) promising() bool {
	return len(d.Codes) < sampleValues || d.Len() <= len(d.Codes)-len(d.Codes)/40
}

// insert returns a new value's code plus one, or 0 if the dictionary is full.
func (d *Dictionary) insert(slot uint16, k key, value []byte) uint16 {
	if d.Len() == d.limit || len(d.Values.Data)+len(value) > maxDictionaryBytes {
		return 0
	}
	d.Values.AppendBytes(value)
	d.keys = append(d.keys, k)
	d.slots[slot] = uint16(d.Len())
	return d.slots[slot]
}

func insertNumber[T int32 | int64](d *Dictionary, slot uint16, number T) uint16 {
	var value [8]byte
	binary.LittleEndian.PutUint64(value[:], uint64(number))
	return d.insert(slot, key{a: uint64(number)}, value[:unsafe.Sizeof(number)])
}

// AddNumbers adds all the numbers of a chunk. No two lie further apart than the span.
func AddNumbers[T int32 | int64](d *Dictionary, numbers []T, span uint64) bool {
	dense, sure := span < slotCount, span < uint64(d.limit) // dense numbers are their own slots
	for part := range slices.Chunk(numbers, sampleValues) {
		codes := d.extend(len(part))
		if dense && !addDense(d, part, codes) || !dense && !addHashed(d, part, codes) || !sure && !d.promising() {
			return false
		}
	}
	return true
}

func addDense[T int32 | int64](d *Dictionary, numbers []T, codes []uint16) bool {
	codes = codes[:len(numbers)]
	for i := 0; i < len(numbers); i++ {
		// The inner loop has no call, so it keeps its state in registers.
		for ; i < len(numbers); i++ {
			code := d.slots[uint16(numbers[i])]
			if code == 0 {
				break
			}
			codes[i] = code - 1
		}
		if i < len(numbers) {
			code := insertNumber(d, uint16(numbers[i]), numbers[i])
			if code == 0 {
				return false
			}
			codes[i] = code - 1
		}
	}
	return true
}

func addHashed[T int32 | int64](d *Dictionary, numbers []T, codes []uint16) bool {
	codes = codes[:len(numbers)]
	for i, number := range numbers {
		word := uint64(number)
		slot := uint16((word ^ word>>29) * goldenRatio >> 48)
		code := d.slots[slot]
		for code != 0 && d.keys[code-1].a != word {
			slot++
			code = d.slots[slot]
		}
		if code == 0 {
			if code = insertNumber(d, slot, number); code == 0 {
				return false
			}
		}
		codes[i] = code - 1
	}
	return true
}

// AddFixed adds all the values, of one width, of a chunk.
func (d *Dictionary) AddFixed(data []byte, width int) bool {
	for start := 0; start < len(data); start += width {
		code := d.find(data, start, start+width)
		if d.Codes = append(d.Codes, code-1); code == 0 || !d.promising() {
			return false
		}
	}
	return true
}

// AddStrings adds some rows.
func (d *Dictionary) AddStrings(s *vec.Strings, rows []int32) bool {
	codes := d.extend(len(rows))
	for i, row := range rows {
		code := d.find(s.Data, s.Offsets[row], s.Offsets[row+1])
		if code == 0 {
			return false
		}
		codes[i] = code - 1
	}
	return d.promising()
}

// AddView is AddStrings for rows that come again and again, in this call or the next ones. Each is looked up once.
func (d *Dictionary) AddView(s *vec.Strings, rows []int32) bool {
	if s != d.base {
		d.base, d.baseCodes = s, slices.Grow(d.baseCodes[:0], s.Len())[:s.Len()]
		clear(d.baseCodes)
	}
	codes, known := d.extend(len(rows)), d.baseCodes
	for i := 0; i < len(rows); i++ {
		for ; i < len(rows) && known[rows[i]] != 0; i++ {
			codes[i] = known[rows[i]] - 1
		}
		if i < len(rows) {
			row := rows[i]
			if known[row] = d.find(s.Data, s.Offsets[row], s.Offsets[row+1]); known[row] == 0 {
				return false
			}
			codes[i] = known[row] - 1
		}
	}
	return d.promising()
}

// find returns a value's code plus one, or 0 if the dictionary is full.
func (d *Dictionary) find(data []byte, start, end int) uint16 {
	length := end - start
	var a, b, c uint64
	switch {
	case length > longestKey:
		a = xxhash.Sum64(data[start:end])
	case start+longestKey <= len(data):
		value, mask := data[start:start+longestKey], keyMasks[longestKey-length:][:longestKey]
		a, b, c = load64(value, 0)&maskWord(mask), load64(value, 8)&maskWord(mask[8:]), load64(value, 16)&maskWord(mask[16:])
	default:
		var value [longestKey]byte
		copy(value[:], data[start:end])
		a, b, c = load64(value[:], 0), load64(value[:], 8), load64(value[:], 16)
	}
	high, low := bits.Mul64(a+uint64(length)+c*0xc2b2ae3d27d4eb4f^goldenRatio, b^0xd6e8feb86659fd93)
	slot := uint16((high ^ low) * goldenRatio >> 48)
	for ; d.slots[slot] != 0; slot++ {
		code := d.slots[slot]
		if k := &d.keys[code-1]; (k.a^a)|(k.b^b)|(k.c^c)|uint64(k.length^length) == 0 &&
			(length <= longestKey || bytes.Equal(d.Values.Bytes(int(code-1)), data[start:end])) {
			return code
		}
	}
	return d.insert(slot, key{a, b, c, length}, data[start:end])
}

// keyMasks is longestKey bytes of ones, then as many of zeros.
const keyMasks = "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff" +
	"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"

func maskWord(mask string) uint64 { return binary.LittleEndian.Uint64([]byte(mask[:8])) }
