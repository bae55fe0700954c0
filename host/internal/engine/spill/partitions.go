package spill

import (
	"slices"

	"github.com/weft/weft/host/vec"
)

const (
	partitionBits = 6
	// Fanout is the number of partitions.
	Fanout = 1 << partitionBits
	// Levels is how many times rows can be partitioned before the bits of their hashes run out.
	Levels = 64 / partitionBits
	// MostBits is the most bits of a hash that one round of partitioning takes.
	MostBits = 8
)

// Partitions is buffers that rows are dealt to by their hashes. Each round uses the next bits from the top, so the
// partitions are in the order of their hashes.
type Partitions struct {
	*Store
	// Used is how many bits this round and those before it take.
	Used    int
	Buffers []*Buffer
}

// NewPartitions returns Fanout empty partitions that own the store, for rows that were partitioned level times.
func NewPartitions(store *Store, level int) *Partitions {
	return NewPartitionsByBits(store, level*partitionBits, partitionBits)
}

// NewPartitionsByBits returns empty partitions that own the store, and that go by so many bits after the used ones.
func NewPartitionsByBits(store *Store, used, bits int) *Partitions {
	p := &Partitions{Store: store, Used: used + bits, Buffers: make([]*Buffer, 1<<bits)}
	for i := range p.Buffers {
		p.Buffers[i] = store.NewBuffer()
	}
	return p
}

// AppendParts appends the partition of each hash.
func (p *Partitions) AppendParts(parts []uint8, hashes []uint64) []uint8 {
	shift, mask := uint(64-p.Used)&63, uint8(len(p.Buffers)-1)
	parts = slices.Grow(parts, len(hashes))
	added := parts[len(parts):][:len(hashes)]
	for row, hash := range hashes {
		added[row] = uint8(hash>>shift) & mask
	}
	return parts[:len(parts)+len(hashes)]
}

// Deal adds the rows of some batches, taken end to end, to the partitions that parts names. Each value is copied once,
// and rows keep their order. It is safe for concurrent use.
func (p *Partitions) Deal(batches []vec.Batch, parts []uint8) error {
	d, width := newDeal(parts, len(p.Buffers)), len(batches[0].Columns)
	pieces, sources := make([]*vec.Column, width*len(p.Buffers)), make([]*vec.Column, len(batches))
	for i := range width {
		for j, batch := range batches {
			sources[j] = batch.Columns[i]
		}
		for part, c := range d.column(sources) {
			pieces[part*width+i] = c
		}
	}
	for part, buffer := range p.Buffers {
		piece := vec.Batch{Columns: pieces[part*width:][:width], Rows: d.counts[part]}
		for from := 0; from < piece.Rows; from += p.space.BatchRows {
			if err := buffer.Add(piece.Slice(from, min(from+p.space.BatchRows, piece.Rows))); err != nil {
				return err
			}
		}
	}
	return nil
}
