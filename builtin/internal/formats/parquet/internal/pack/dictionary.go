package pack

import (
	"encoding/binary"
	"slices"
	"unsafe"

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
	// unknown and found are the rows of a view that have no code yet, and then their codes.
	unknown []int32
	found   []uint16
}

// key is a number, or all of a string of up to longestKey bytes, or the hash of a longer one.
type key struct {
	a, b, c uint64
	length  int
}

// Reset starts a chunk of so many values.
func (d *Dictionary) Reset(count int) {
	d.Values = vec.Strings{Data: d.Values.Data[:0], Offsets: append(d.Values.Offsets[:0], 0)}
	d.Codes, d.limit, d.base = Reserve(d.Codes[:0], count), min(maxDictionaryValues, count/2), nil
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
	d.Values.Data, d.Values.Offsets = Reserve(d.Values.Data, len(value)), Reserve(d.Values.Offsets, 1)
	d.Values.AppendBytes(value)
	d.keys = append(Reserve(d.keys, 1), k)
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
