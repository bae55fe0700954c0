package jointable

import (
	"context"
	"math/bits"
	"sync/atomic"

	"github.com/weft/weft/host/vec"
)

// hashed is a table with linear probing, at most half full. A slot is 0, or the low bits of a word above one more than
// its first row. Each goroutine fills one part of the slots, within which probing wraps around.
type hashed struct {
	slots []uint64
	// words is by row, and nil if the slots have room for whole words, or if the caller checks the keys themselves.
	words          []uint64
	rowBits, shift uint
	partMask       uint32
}

func mix(word uint64) uint64 {
	word *= 0x9e3779b97f4a7c15
	return (word ^ word>>32) * 0xd6e8feb86659fd93
}

// newHashed also returns the number of keys. The table is nil if they crowd into one part.
func newHashed(crew Crew, p packing, rows vec.Batch) (*hashed, int, error) {
	slotBits, parts := uint(bits.Len(uint(2*rows.Rows))), crew.parts(rows.Rows)
	h := &hashed{
		slots: make([]uint64, 1<<slotBits), rowBits: uint(bits.Len(uint(rows.Rows))), shift: 64 - slotBits,
		partMask: uint32(1<<slotBits/parts - 1),
	}
	// Whole words must also differ from what is left of absent.
	var words []uint64
	if p.hashOf != nil || p.size >= absent>>h.rowBits {
		words = make([]uint64, rows.Rows)
		err := crew.share(rows, func(int) func(int, vec.Batch) {
			var k packer
			return func(first int, block vec.Batch) { copy(words[first:], k.pack(p, block)) }
		})
		if err != nil {
			return nil, 0, err
		}
	}
	if p.hashOf == nil {
		h.words = words
	}
	var count atomic.Int64
	var crowded atomic.Bool
	err := crew.Run(parts, func(ctx context.Context, part int) error {
		var k packer
		f := filler{hashed: h, start: uint32(part) * (h.partMask + 1)}
		clear(h.slots[f.start:][:h.partMask+1]) // a fresh page that is read before it is written faults twice
		err := eachBlock(ctx, rows, 0, rows.Rows, func(first int, block vec.Batch) {
			if words != nil {
				f.add(words[first:][:block.Rows], first)
			} else {
				f.add(k.pack(p, block), first)
			}
		})
		if count.Add(int64(f.count)); f.count == h.partMask && parts > 1 {
			crowded.Store(true)
		}
		return err
	})
	if crowded.Load() {
		return nil, 0, err
	}
	return h, int(count.Load()), err
}

// search is the rows that are still looked for, with the slot that each is at and what that holds.
type search struct {
	rows   []int32
	places []uint32
	slots  []uint64
}

func (s *search) reserve(count int) {
	s.rows, s.places, s.slots = resize(s.rows, count), resize(s.places, count), resize(s.slots, count)
}

// load is a loop of its own so that many cache misses are under way at once.
func (h *hashed) load(places []uint32, into []uint64) {
	slots := h.slots
	into = into[:len(places)]
	for i, at := range places {
		into[i] = slots[at]
	}
}

func (h *hashed) after(at uint32) uint32 { return at&^h.partMask | (at+1)&h.partMask }

// walk returns the place of a word's slot, or of the empty one that it would take.
func (h *hashed) walk(word uint64, at uint32) uint32 {
	rowBits := h.rowBits & 63
	for ; ; at = h.after(at) {
		slot := h.slots[at]
		if above := slot ^ word<<rowBits; slot == 0 || (above>>rowBits == 0 && (h.words == nil || h.words[above-1] == word)) {
			return at
		}
	}
}

// filler inserts the keys of one part.
type filler struct {
	*hashed
	search       search
	start, count uint32
}

func (f *filler) add(words []uint64, first int) {
	f.search.reserve(len(words))
	rows, places, count := f.search.rows, f.search.places, 0
	shift, start, mask := f.shift&63, f.start, f.partMask
	for row, word := range words {
		at := uint32(mix(word) >> shift)
		rows[count], places[count] = int32(row), at
		count += bit(at&^mask == start) & bit(word != absent)
	}
	f.load(places[:count], f.search.slots)
	for i, row := range rows[:count] {
		// One slot stays empty, to end every search.
		if at := f.walk(words[row], places[i]); f.slots[at] == 0 && f.count < mask {
			f.slots[at] = words[row]<<(f.rowBits&63) | uint64(first+int(row)+1)
			f.count++
		}
	}
}

// find moves all rows a slot at a time, which leaves no branch to mispredict.
func (h *hashed) find(s *search, words []uint64, numbers []int32) {
	s.reserve(len(words))
	rows, places, count, shift := s.rows, s.places, 0, h.shift&63
	for row, word := range words {
		rows[count], places[count], numbers[row] = int32(row), uint32(mix(word)>>shift), -1
		count += bit(word != absent)
	}
	for count > 0 {
		h.load(places[:count], s.slots)
		count = h.step(s, count, words, numbers)
	}
	if h.words == nil {
		return
	}
	for row, number := range numbers {
		if word := words[row]; number >= 0 && h.words[number] != word {
			numbers[row] = int32(h.slots[h.walk(word, uint32(mix(word)>>shift))]&(1<<h.rowBits-1)) - 1
		}
	}
}

// step settles the rows whose slot is theirs or empty, and returns how many go on to the next.
func (h *hashed) step(s *search, count int, words []uint64, numbers []int32) (left int) {
	rows, places, slots, rowBits, mask := s.rows[:count], s.places[:count], s.slots[:count], h.rowBits&63, h.partMask
	for i, row := range rows {
		slot, at := slots[i], places[i]
		above := slot ^ words[row]<<rowBits
		other := bit(above>>rowBits != 0)
		numbers[row] = (int32(above) - 1) | -int32(other)
		rows[left], places[left] = row, at&^mask|(at+1)&mask
		left += other & bit(slot != 0)
	}
	return left
}
