package keys

import (
	"bytes"
	"slices"
)

// probe sets the number of each key in c, or -1. If told to insert, it notes in c.fresh the rows with new keys.
//
// It goes by the hashes alone and compares the keys afterwards, in short loops whose cache misses overlap. If two keys
// turn out to share a hash, it starts again with care.
func (t *Table) probe(c *Cursor, numbers []int32, insert bool) {
	const cachedSlots, stride = 16 << 10, 256
	hashes, slots, mask, before := c.encoder.hashes, t.slots, uint64(len(t.slots)-1), t.Len()
	c.fresh = resize(c.fresh, len(hashes))
	added := 0
	for from := 0; from < len(hashes); from += stride {
		to := min(from+stride, len(hashes))
		if len(slots) > cachedSlots {
			var sum int32
			for _, hash := range hashes[from:to] {
				sum += slots[hash&mask].above
			}
			c.touched = sum
		}
		if insert {
			added = insertHashes(slots, hashes[:to], numbers, c.fresh, from, before, added)
		} else {
			findHashes(slots, hashes[from:to], numbers[from:to])
		}
	}
	c.fresh = c.fresh[:added]
	t.add(&c.encoder, c.fresh)
	if !t.confirm(c, numbers) {
		t.forgetFrom(before)
		c.fresh = c.fresh[:0]
		t.probeKeys(c, numbers, insert)
	}
}

// slotOf returns the slot that has a hash, or else the empty one where it belongs.
func slotOf(slots []slot, hash uint64) *slot {
	mask := uint64(len(slots) - 1)
	at := hash & mask
	for min(uint64(slots[at].above), slots[at].hash^hash) != 0 {
		at = (at + 1) & mask
	}
	return &slots[at]
}

func findHashes(slots []slot, hashes []uint64, numbers []int32) {
	for row, hash := range hashes {
		numbers[row] = slotOf(slots, hash).above - 1
	}
}

// insertHashes has no branch on whether a hash is new, which no processor could predict.
func insertHashes(slots []slot, hashes []uint64, numbers, fresh []int32, from, before, added int) int {
	for row := from; row < len(hashes); row++ {
		hash := hashes[row]
		s := slotOf(slots, hash)
		isNew := (s.above - 1) >> 31 // all ones or all zeros
		fresh[added] = int32(row)
		added -= int(isNew)
		above := s.above | int32(before+added)&isNew
		*s, numbers[row] = slot{hash, above}, above-1
	}
	return added
}

// add keeps the keys of some rows, whose slots are already set.
func (t *Table) add(e *Encoder, rows []int32) {
	if len(rows) == 0 {
		return
	}
	before := t.Len()
	t.hashes, t.words = t.hashes[:before+len(rows)], t.words[:(before+len(rows))*t.width]
	gatherKeys(t.hashes[before:], e.hashes, rows, 1)
	gatherKeys(t.words[before*t.width:], e.words, rows, t.width)
	if !e.hasTails {
		return
	}
	size := 0
	for _, row := range rows {
		size += len(e.tail(int(row)))
	}
	if size > cap(t.tails.Data)-len(t.tails.Data) {
		t.tails.Data = slices.Grow(t.tails.Data, max(size, len(t.tails.Data)/2))
	}
	for t.tails.Len() < before {
		t.tails.End()
	}
	for _, row := range rows {
		t.tails.AppendBytes(e.tail(int(row)))
	}
}

func gatherKeys(to, from []uint64, rows []int32, width int) {
	if width == 1 {
		for i, row := range rows {
			to[i] = from[row]
		}
		return
	}
	for i, row := range rows {
		key := to[i*width:][:width]
		for j, word := range from[int(row)*width:][:len(key)] {
			key[j] = word
		}
	}
}

// difference is 0 if a starts with b.
func difference(a, b []uint64) (bits uint64) {
	a = a[:len(b)]
	for i, word := range b {
		bits |= a[i] ^ word
	}
	return bits
}

// confirm reports whether each row has the key that its hash found.
func (t *Table) confirm(c *Cursor, numbers []int32) bool {
	e, width := &c.encoder, t.width
	tails := e.hasTails || t.tails.Len() > 0
	if !tails && width < 2 {
		return true
	}
	var bits uint64
	held, words := t.words, e.words
	for row, number := range numbers {
		if number >= 0 {
			bits |= difference(held[int(number)*width:], words[row*width:][:width])
		}
	}
	if !tails || bits != 0 {
		return bits == 0
	}
	var sum byte
	for _, number := range numbers {
		if tail := t.tail(max(number, 0)); len(tail) > 0 {
			sum += tail[0] + tail[len(tail)-1]
		}
	}
	c.touched = int32(sum)
	for row, number := range numbers {
		if number >= 0 && !bytes.Equal(t.tail(number), e.tail(row)) {
			return false
		}
	}
	return true
}

// forgetFrom undoes the latest insertions, last first, so that no chain of slots is broken.
func (t *Table) forgetFrom(number int) {
	if number == t.Len() {
		return // readers share the table
	}
	for _, hash := range slices.Backward(t.hashes[number:]) {
		*slotOf(t.slots, hash) = slot{}
	}
	t.hashes, t.words = t.hashes[:number], t.words[:number*t.width]
	if t.tails.Len() > number {
		t.tails.Offsets, t.tails.Data = t.tails.Offsets[:number+1], t.tails.Data[:t.tails.Offsets[number]]
	}
}

func (t *Table) probeKeys(c *Cursor, numbers []int32, insert bool) {
	e, slots, mask := &c.encoder, t.slots, uint64(len(t.slots)-1)
	for row := range numbers {
		hash, key, tail := e.hashes[row], e.words[row*t.width:][:t.width], e.tail(row)
		at := hash & mask
		s := slots[at]
		for s.above != 0 && (s.hash != hash || !slices.Equal(t.key(s.above-1), key) || !bytes.Equal(t.tail(s.above-1), tail)) {
			at = (at + 1) & mask
			s = slots[at]
		}
		if s.above == 0 && insert {
			c.fresh = append(c.fresh, int32(row))
			t.add(e, c.fresh[len(c.fresh)-1:])
			s = slot{hash, int32(t.Len())}
			slots[at] = s
		}
		numbers[row] = s.above - 1
	}
}
