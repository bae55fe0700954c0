package jointable

import (
	"math/bits"
	"sync"

	"github.com/weft/weft/host/internal/engine/keys"
	"github.com/weft/weft/host/vec"
)

// Set holds the values of a column, and perhaps a few others: it is a bitmap of integers that lie close together, and
// otherwise a Bloom filter.
type Set struct {
	t     vec.Type
	span  span
	exact bool
	marks []uint64
	shift uint
	tools sync.Pool // of *packer
}

// NewSet returns the set of the values in some columns of one type, or nil if reserve refuses its bytes.
func NewSet(t vec.Type, columns []*vec.Column, reserve func(bytes int64) bool) *Set {
	s, rows := &Set{t: t, span: emptySpan()}, 0
	s.tools.New = func() any { return &packer{encoder: keys.NewEncoder([]vec.Type{t})} }
	tools := s.tools.Get().(*packer)
	for _, c := range columns {
		if rows += c.Len(); IsInteger(t) {
			s.span = s.span.with(spanOf(c, &tools.wide))
		}
	}
	s.span = s.span.orZero()
	const bitsPerRow, fewBits = 64, 16 << 20
	wordBits, width := uint(bits.Len(uint(rows/4+1))), s.span.width()
	switch s.exact = IsInteger(t) && width < uint64(max(bitsPerRow*rows, fewBits)) && reserve(int64(width/8+16)); {
	case s.exact:
		s.marks = make([]uint64, (width+1)/64+1)
	case reserve(8 << wordBits):
		s.marks, s.shift = make([]uint64, 1<<wordBits), 64-wordBits
	default:
		return nil
	}
	for _, c := range columns {
		s.add(tools, c)
	}
	return s
}

func (s *Set) add(tools *packer, c *vec.Column) {
	if !s.exact {
		for _, hash := range s.hashes(tools, c) {
			s.marks[hash>>(s.shift&63)] |= pattern(hash)
		}
		return
	}
	for _, word := range tools.pack(packing{spans: []span{s.span}}, alone(c)) {
		if word != absent {
			s.marks[word>>6] |= 1 << (word & 63)
		}
	}
}

func alone(c *vec.Column) vec.Batch { return vec.Batch{Columns: []*vec.Column{c}, Rows: c.Len()} }

func pattern(hash uint64) uint64 { return 1<<(hash>>14&63) | 1<<(hash>>20&63) | 1<<(hash>>26&63) }

func (s *Set) hashes(tools *packer, c *vec.Column) []uint64 {
	if !IsInteger(s.t) {
		return tools.encoder.Hash(alone(c))
	}
	hashes := resize(tools.words, c.Len())
	for row, value := range Integers(c, &tools.wide) {
		hashes[row] = mix(uint64(value))
	}
	tools.words = hashes
	return hashes
}

// Bytes returns the memory held.
func (s *Set) Bytes() int64 { return 8 * int64(len(s.marks)) }

// Bounds returns, for integers, two rows between which all values lie. Otherwise it returns nil.
func (s *Set) Bounds() *vec.Column {
	if !IsInteger(s.t) {
		return nil
	}
	switch low, high := s.span.low, s.span.high; s.t.Width() {
	case 1:
		return vec.New(s.t, []int8{int8(low), int8(high)}, nil)
	case 2:
		return vec.New(s.t, []int16{int16(low), int16(high)}, nil)
	case 4:
		return vec.New(s.t, []int32{int32(low), int32(high)}, nil)
	default:
		return vec.New(s.t, []int64{low, high}, nil)
	}
}

// Test says which rows may be in the set, and how many. What it says of a NULL means nothing.
func (s *Set) Test(c *vec.Column) (held []bool, count int) {
	tools := s.tools.Get().(*packer)
	defer s.tools.Put(tools)
	held = make([]bool, c.Len())
	if s.exact {
		return held, s.testBits(Integers(c, &tools.wide), held)
	}
	marks, shift := s.marks, s.shift&63
	for row, hash := range s.hashes(tools, c)[:len(held)] {
		has := pattern(hash)&^marks[hash>>shift] == 0
		held[row] = has
		count += bit(has)
	}
	return held, count
}

func (s *Set) testBits(values []int64, held []bool) (count int) {
	marks, low, beyond := s.marks, s.span.low, s.span.width()+1
	for row, value := range values[:len(held)] {
		at := uint64(value - low)
		at ^= (at ^ beyond) & -uint64(bit(at > beyond))
		has := marks[at>>6] >> (at & 63) & 1
		held[row] = has != 0
		count += int(has)
	}
	return count
}
