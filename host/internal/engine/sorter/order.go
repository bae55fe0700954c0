package sorter

import (
	"math/bits"
	"slices"
)

// orderer sorts rows that fit in the cache. Keys are squeezed to the bits that their ranges need, and as many as fit
// share one word with the row's number. Only the rows that such a word leaves tied are sorted again, by the next bits.
// Each call reuses the memory of the last.
type orderer struct {
	entries, spare []uint64
	// words is the key at hand for each unsettled row. Its lowest left bits are still to be sorted on.
	words []uint64
	left  int
	// rows are the unsettled rows, and places is where they stand in the result. Both are nil at first, for all rows.
	rows, places []int32
	result       []int32
	radix        radix
}

func sized[T any](old []T, length int) []T { return slices.Grow(old[:0], length)[:length] }

// order returns the rows in the order of the keys. Equal rows keep their order.
func (o *orderer) order(keys []Key, count int) []int32 {
	o.entries, o.words, o.result = sized(o.entries, count), sized(o.words, count), sized(o.result, count)
	o.rows, o.places, o.left = nil, nil, 0
	clear(o.entries)
	for tieBits := 0; len(o.entries) > 0; {
		rowBits := bits.Len(uint(len(o.entries) - 1))
		var used int
		keys, used = o.pack(keys, 64-rowBits-tieBits)
		for i, entry := range o.entries {
			o.entries[i] = entry<<(rowBits&63) | uint64(i)
		}
		o.sortEntries(rowBits, tieBits+used)
		o.place(rowBits)
		if len(keys) == 0 && o.left == 0 {
			break
		}
		tieBits = o.keepTies(rowBits)
	}
	return o.result
}

// pack shifts up to room bits of keys into the entries, and returns the keys that it has not begun.
func (o *orderer) pack(keys []Key, room int) (rest []Key, used int) {
	for used < room {
		if o.left == 0 {
			// Ranking is dear, so it waits for ties if the bits so far may tell the rows apart.
			if len(keys) == 0 || keys[0].Column.Type.Width() == 0 && used >= bits.Len(uint(len(o.entries))) {
				break
			}
			o.left, keys = o.load(keys[0]), keys[1:]
			continue
		}
		take := min(o.left, room-used, 63)
		o.left, used = o.left-take, used+take
		entries, left, mask := o.entries[:len(o.words)], o.left, uint64(1)<<take-1
		for i, word := range o.words {
			entries[i] = entries[i]<<(take&63) | word>>(left&63)&mask
		}
	}
	return keys, used
}

// sortEntries sorts by so many bits above the row numbers, from the lowest digit to the highest.
func (o *orderer) sortEntries(shift, width int) {
	const few, widestDigit = 200, 12
	if slices.IsSorted(o.entries) {
		return
	}
	if len(o.entries) <= few {
		slices.Sort(o.entries)
		return
	}
	o.spare = sized(o.spare, len(o.entries))
	widest := min(widestDigit, shift)
	passes := (width + widest - 1) / widest
	digit := (width + passes - 1) / passes
	for pass := range passes {
		dealByDigit(o.spare, o.entries, shift+pass*digit, min(digit, width-pass*digit))
		o.entries, o.spare = o.spare, o.entries
	}
}

func dealByDigit(to, from []uint64, shift, width int) {
	var next [1 << 12]uint32
	mask := (uint64(1)<<width - 1) & uint64(len(next)-1)
	for _, entry := range from {
		next[entry>>(shift&63)&mask]++
	}
	var start uint32
	for i, count := range next[:mask+1] {
		next[i], start = start, start+count
	}
	for _, entry := range from {
		at := &next[entry>>(shift&63)&mask]
		to[*at] = entry
		*at++
	}
}

func (o *orderer) place(rowBits int) {
	mask := uint64(1)<<rowBits - 1
	if o.rows == nil {
		result := o.result[:len(o.entries)]
		for i, entry := range o.entries {
			result[i] = int32(entry & mask)
		}
		return
	}
	for i, entry := range o.entries {
		o.result[o.places[i]] = o.rows[entry&mask]
	}
}

// keepTies leaves only the rows that equal a neighbour, each with the number of its tie, and returns those numbers' bits.
func (o *orderer) keepTies(rowBits int) int {
	entries, mask := o.entries, uint64(1)<<rowBits-1
	rows, places, words := []int32{}, []int32{}, o.spare[:0]
	var ties uint64
	for from := 0; from < len(entries)-1; from++ {
		if entries[from]^entries[from+1] > mask {
			continue
		}
		for first := entries[from]; from < len(entries) && entries[from]^first <= mask; from++ {
			place := int32(from)
			if o.places != nil {
				place = o.places[from]
			}
			words = append(words, o.words[entries[from]&mask])
			entries[len(rows)] = ties
			rows, places = append(rows, o.result[place]), append(places, place)
		}
		from--
		ties++
	}
	o.entries, o.rows, o.places, o.words, o.spare = entries[:len(rows)], rows, places, words, o.words
	return bits.Len64(max(ties, 1) - 1)
}
