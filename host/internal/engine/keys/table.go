package keys

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/weft/weft/host/vec"
)

// Table numbers keys from 0, in the order in which they first come. It probes linearly from the low bits of a hash,
// which leaves the high ones to partitions.
type Table struct {
	types []vec.Type
	width int
	slots []slot
	// The keys, by number. Tails may end early, after the last key that has one.
	hashes, words []uint64
	tails         vec.Strings

	// direct, if set, gives the number of the one-word key base+i.
	direct     []int32
	base       uint64
	nullNumber int32
}

type slot struct {
	hash uint64
	// above is one more than the key's number, and 0 in an empty slot.
	above int32
}

// NewTable returns an empty table for columns of the types. With no types, all rows have one key.
func NewTable(types []vec.Type) *Table {
	_, width := layOut(types)
	return &Table{types: types, width: width, tails: vec.MakeStrings(0, 0)}
}

// Len returns the number of keys.
func (t *Table) Len() int { return len(t.hashes) }

// Hashes returns the hash of each key, as Encoder.Hash gives it.
func (t *Table) Hashes() []uint64 { return t.hashes }

// Bytes returns the memory held.
func (t *Table) Bytes() int64 {
	return int64(16*len(t.slots) + 8*(cap(t.hashes)+cap(t.words)+cap(t.tails.Offsets)) + cap(t.tails.Data) + 4*len(t.direct))
}

// Reserve makes room for so many more keys.
func (t *Table) Reserve(more int) {
	need := t.Len() + more
	if need*2 <= len(t.slots) {
		return
	}
	old := t.slots
	t.slots = make([]slot, 1<<bits.Len(uint(need*2-1)))
	room := len(t.slots)/2 - t.Len()
	t.hashes, t.words = slices.Grow(t.hashes, room), slices.Grow(t.words, room*t.width)
	slots, mask := t.slots, uint64(len(t.slots)-1)
	for _, s := range old {
		if s.above != 0 {
			at := s.hash & mask
			for slots[at].above != 0 {
				at = (at + 1) & mask
			}
			slots[at] = s
		}
	}
}

// empty forgets the keys, and keeps the memory unless they used little of it.
func (t *Table) empty() {
	if len(t.slots) > 8*(t.Len()+vec.DefaultBatchRows) {
		*t = *NewTable(t.types)
		return
	}
	clear(t.slots)
	t.hashes, t.words = t.hashes[:0], t.words[:0]
	t.tails = vec.Strings{Offsets: t.tails.Offsets[:1], Data: t.tails.Data[:0]}
}

func (t *Table) key(number int32) []uint64 { return t.words[int(number)*t.width:][:t.width] }

func (t *Table) tail(number int32) []byte {
	if int(number) >= t.tails.Len() {
		return nil
	}
	return t.tails.Bytes(int(number))
}

// Freeze ends insertion. If the keys are integers that lie close together, an array replaces the hashing.
func (t *Table) Freeze() {
	if len(t.types) != 1 || t.width != 1 || t.tails.Len() > 0 {
		return
	}
	null, low, high := t.null(), uint64(math.MaxUint64), uint64(0)
	for _, word := range t.words {
		if word != null {
			low, high = min(low, word), max(high, word)
		}
	}
	if low > high || high-low > uint64(8*t.Len()) || (low < null && null < high) {
		return
	}
	t.direct, t.base, t.nullNumber = slices.Repeat([]int32{-1}, int(high-low)+1), low, -1
	for number, word := range t.words {
		if word == null {
			t.nullNumber = int32(number)
		} else {
			t.direct[word-low] = int32(number)
		}
	}
	t.slots, t.hashes, t.words = nil, nil, nil
}

func (t *Table) null() uint64 {
	if t.types[0].Width() == 8 {
		return null64
	}
	return null32
}

func (t *Table) findDirect(e *Encoder, numbers []int32) {
	direct, base, null := t.direct, t.base, t.null()
	for row, word := range e.words {
		switch at := word - base; {
		case at < uint64(len(direct)):
			numbers[row] = direct[at]
		case word == null && !e.tailed[row]:
			numbers[row] = t.nullNumber
		default:
			numbers[row] = -1
		}
	}
}

// Ordered returns the keys' numbers by ascending hash, an order that does not depend on how the keys came.
func (t *Table) Ordered() []int32 {
	order := make([]int32, t.Len())
	if len(order) < 2 {
		return order
	}
	low := slices.Min(t.hashes)
	bucketBits := bits.Len(uint(len(order))) + 1
	shift := max(bits.Len64(slices.Max(t.hashes)-low)-bucketBits, 0)
	next := make([]int32, 1<<bucketBits+1)
	for _, hash := range t.hashes {
		next[(hash-low)>>shift+1]++
	}
	for i := 1; i < len(next); i++ {
		next[i] += next[i-1]
	}
	for number, hash := range t.hashes {
		bucket := (hash - low) >> shift
		order[next[bucket]] = int32(number)
		next[bucket]++
	}
	for i := 1; i < len(order); i++ {
		for j := i; j > 0 && t.hashes[order[j]] <= t.hashes[order[j-1]] && t.compare(order[j], order[j-1]) < 0; j-- {
			order[j], order[j-1] = order[j-1], order[j]
		}
	}
	return order
}

func (t *Table) compare(a, b int32) int {
	if t.hashes[a] != t.hashes[b] {
		return cmp.Compare(t.hashes[a], t.hashes[b])
	}
	return cmp.Or(slices.Compare(t.key(a), t.key(b)), bytes.Compare(t.tail(a), t.tail(b)))
}
