package sorter

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/weft/weft/host/vec"
)

// entry is a row with the 8 bytes of its key that are being sorted on.
type entry struct {
	word uint64
	row  int32
}

// Order returns the rows of strings in ascending order. Equal keys keep their order.
func Order(keys *vec.Strings) []int32 { return new(radix).order(keys) }

// order returns a slice that the next call reuses.
func (r *radix) order(keys *vec.Strings) []int32 {
	count := keys.Len()
	if cap(r.rows) < count {
		r.entries, r.spare, r.rows = make([]entry, count), make([]entry, count), make([]int32, count)
	}
	entries, rows := r.entries[:count], r.rows[:count]
	for row := range entries {
		entries[row] = entry{row: int32(row)}
	}
	r.keys = keys
	r.sort(entries, -8, 0)
	for i, e := range entries {
		rows[i] = e.row
	}
	return rows
}

func wordAt(key []byte, depth int) uint64 {
	if depth+8 <= len(key) {
		return binary.BigEndian.Uint64(key[depth:])
	}
	var word uint64
	for i := depth; i < len(key); i++ {
		word |= uint64(key[i]) << (56 - 8*(i-depth))
	}
	return word
}

type radix struct {
	keys           *vec.Strings
	entries, spare []entry
	rows           []int32
}

// differences returns the bits in which some words differ.
func differences(entries []entry) (differ uint64) {
	for _, e := range entries {
		differ |= e.word ^ entries[0].word
	}
	return differ
}

func (r *radix) load(entries []entry, depth int) uint64 {
	for i := range entries {
		entries[i].word = wordAt(r.keys.Bytes(int(entries[i].row)), depth)
	}
	return differences(entries)
}

// sort orders entries whose keys are equal before depth, by the highest bits that differ, and then each part.
func (r *radix) sort(entries []entry, depth, nesting int) {
	const few, deepest = 12, 64
	if len(entries) <= few {
		r.insertionSort(entries)
		return
	}
	if nesting > deepest {
		slices.SortStableFunc(entries, r.compare)
		return
	}
	differ := differences(entries)
	for differ == 0 {
		if depth += 8; r.allEndBy(entries, depth) {
			// Only zeros at their ends can tell these apart.
			slices.SortStableFunc(entries, r.compareLengths)
			return
		}
		differ = r.load(entries, depth)
		if common := bits.LeadingZeros64(differ) / 8; common >= 3 && common < 8 {
			depth += common
			differ = r.load(entries, depth)
		}
	}
	// Few entries get few parts, as an empty part costs as much as an entry.
	width := min(bits.Len(uint(len(entries))), 8)
	shift := max(bits.Len64(differ)-width, 0) & 63
	mask := byte(1<<width - 1)
	var next [256]int32
	for _, e := range entries {
		next[byte(e.word>>shift)&mask]++
	}
	var start int32
	for i, count := range next[:1<<width] {
		next[i], start = start, start+count
	}
	for _, e := range entries {
		part := byte(e.word>>shift) & mask
		r.spare[next[part]] = e
		next[part]++
	}
	copy(entries, r.spare)
	start = 0
	for _, end := range next[:1<<width] {
		if end-start > 1 {
			r.sort(entries[start:end], depth, nesting+1)
		}
		start = end
	}
}

func (r *radix) length(e entry) int { return r.keys.Offsets[e.row+1] - r.keys.Offsets[e.row] }

func (r *radix) compareLengths(a, b entry) int { return r.length(a) - r.length(b) }

func (r *radix) allEndBy(entries []entry, depth int) bool {
	return !slices.ContainsFunc(entries, func(e entry) bool { return r.length(e) > depth })
}

func (r *radix) compare(a, b entry) int {
	return bytes.Compare(r.keys.Bytes(int(a.row)), r.keys.Bytes(int(b.row)))
}

func (r *radix) insertionSort(entries []entry) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && (e.word < entries[j-1].word || e.word == entries[j-1].word && r.compare(e, entries[j-1]) < 0); j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}
