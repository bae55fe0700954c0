package vec

import (
	"math/bits"
	"slices"
)

// Bitmap marks the rows that hold a value, a bit for each as in Arrow. A nil Bitmap marks every row.
// Bits past the last row mean nothing.
type Bitmap []uint64

func words(rows int) int { return (rows + 63) >> 6 }

// NoneValid returns a bitmap that marks no row.
func NoneValid(rows int) Bitmap { return make(Bitmap, words(rows)) }

// AllValid returns a bitmap, not nil, that marks every row.
func AllValid(rows int) Bitmap {
	b := NoneValid(rows)
	for i := range b {
		b[i] = ^uint64(0)
	}
	return b
}

// Has reports whether the row holds a value.
func (b Bitmap) Has(row int) bool { return b == nil || b[row>>6]>>(row&63)&1 != 0 }

// Set marks the row. The bitmap must be the caller's own, and not nil.
func (b Bitmap) Set(row int) { b[row>>6] |= 1 << (row & 63) }

// Clear makes the row NULL. The bitmap must be the caller's own, and not nil.
func (b Bitmap) Clear(row int) { b[row>>6] &^= 1 << (row & 63) }

// Copy returns a bitmap, not nil, that the caller may change.
func (b Bitmap) Copy(rows int) Bitmap {
	if b == nil {
		return AllValid(rows)
	}
	return slices.Clone(b[:words(rows)])
}

// And marks the rows that both mark. The result may be one of the two, so it must not be changed.
func (b Bitmap) And(other Bitmap) Bitmap {
	if b == nil {
		return other
	}
	if other == nil {
		return b
	}
	both := make(Bitmap, min(len(b), len(other)))
	for i := range both {
		both[i] = b[i] & other[i]
	}
	return both
}

// Count returns how many of the first rows are marked.
func (b Bitmap) Count(rows int) int {
	if b == nil {
		return rows
	}
	count := 0
	for _, word := range b[:rows>>6] {
		count += bits.OnesCount64(word)
	}
	if rest := rows & 63; rest != 0 {
		count += bits.OnesCount64(b[rows>>6] << (64 - rest))
	}
	return count
}

func (b Bitmap) slice(from, to int) Bitmap {
	if b == nil {
		return nil
	}
	first, shift := from>>6, from&63
	if shift == 0 {
		return b[first:words(to)]
	}
	out := NoneValid(to - from)
	for i := range out {
		out[i] = b[first+i] >> shift
		if first+i+1 < len(b) {
			out[i] |= b[first+i+1] << (64 - shift)
		}
	}
	return out
}

// Not returns a new bitmap, not nil, that marks the rows that b does not.
func (b Bitmap) Not(rows int) Bitmap {
	out := b.Copy(rows)
	for i, word := range out {
		out[i] = ^word
	}
	return out
}

// Or marks the rows that either marks.
func (b Bitmap) Or(other Bitmap) Bitmap {
	if b == nil || other == nil {
		return nil
	}
	either := make(Bitmap, min(len(b), len(other)))
	for i := range either {
		either[i] = b[i] | other[i]
	}
	return either
}
