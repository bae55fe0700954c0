package spill

import "github.com/weft/weft/host/vec"

// Views is Detach and Size for batches that follow one another and are kept only until they are written. It leaves more
// views as they are, and counts a base that several share once. Its zero value is ready.
type Views struct {
	// bases has each column's latest.
	bases []*vec.Column
}

// Keep returns a batch that is cheap to keep, and its size.
func (v *Views) Keep(batch vec.Batch) (vec.Batch, int64) {
	const largestDictionary = 2 << 20
	out := vec.Batch{Columns: make([]*vec.Column, len(batch.Columns)), Rows: batch.Rows}
	for i, c := range batch.Columns {
		base, picks, ok := c.Encoded()
		if ok && base.Len() > 2*len(picks) && (v.bases == nil || v.bases[i] != base || base.Bytes() > largestDictionary) {
			c = c.Flat()
		}
		out.Columns[i] = c
	}
	size := v.Size(out)
	for i, c := range batch.Columns {
		v.bases[i], _, _ = c.Encoded()
	}
	return out, size
}

// Size estimates the memory that a batch adds to those before it.
func (v *Views) Size(batch vec.Batch) int64 {
	if v.bases == nil {
		v.bases = make([]*vec.Column, len(batch.Columns))
	}
	size := Size(batch)
	for i, c := range batch.Columns {
		base, _, ok := c.Encoded()
		if ok && base == v.bases[i] {
			size -= base.Bytes()
		}
		v.bases[i] = base
	}
	return size
}
