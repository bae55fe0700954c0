package spill

import "github.com/weft/weft/host/vec"

const (
	partitionBits = 6
	// Fanout is the number of partitions.
	Fanout = 1 << partitionBits
	// Levels is how many times rows can be partitioned before the bits of their hashes run out.
	Levels = 64 / partitionBits
	// ScatterRows is a good number of rows to scatter at once: enough for large pieces, few enough for the cache.
	ScatterRows = 64 << 10
)

// Partitions is buffers that rows are dealt to by their hashes. Each level uses the next bits from the top, so the
// partitions are in the order of their hashes.
type Partitions struct {
	*Store
	Level   int
	Buffers [Fanout]*Buffer
}

// NewPartitions returns empty partitions that own the store.
func NewPartitions(store *Store, level int) *Partitions {
	p := &Partitions{Store: store, Level: level}
	for i := range p.Buffers {
		p.Buffers[i] = store.NewBuffer()
	}
	return p
}

// Scatter deals out a batch. It is safe for concurrent use.
func (p *Partitions) Scatter(batch vec.Batch, hashes []uint64) error {
	shift := 64 - partitionBits*(p.Level+1)
	var next [Fanout + 1]int
	for _, hash := range hashes {
		next[hash>>shift%Fanout+1]++
	}
	for i := range Fanout {
		next[i+1] += next[i]
	}
	starts, rows := next, make([]int32, len(hashes))
	for row, hash := range hashes {
		i := hash >> shift % Fanout
		rows[next[i]] = int32(row)
		next[i]++
	}
	for i, buffer := range p.Buffers {
		for from := starts[i]; from < starts[i+1]; from += p.space.BatchRows {
			if err := buffer.Add(batch.Take(rows[from:min(from+p.space.BatchRows, starts[i+1])])); err != nil {
				return err
			}
		}
	}
	return nil
}
