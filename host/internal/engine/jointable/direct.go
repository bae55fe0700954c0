package jointable

import (
	"context"
	"sync/atomic"

	"github.com/weft/weft/host/vec"
)

// direct holds, for each word, one more than its first row, or 0. A last 0 stands for all other words.
type direct []int32

// newDirect gives each goroutine a range of words. It also returns the number of keys.
func newDirect(crew Crew, p packing, rows vec.Batch) (direct, int, error) {
	d, parts := make(direct, p.size+1), uint64(crew.parts(rows.Rows))
	var count atomic.Int64
	err := crew.Run(int(parts), func(ctx context.Context, part int) error {
		low, high := p.size*uint64(part)/parts, p.size*uint64(part+1)/parts
		var k packer
		own := make([]int32, min(rows.Rows, vec.DefaultBatchRows))
		// Going backwards leaves the first row of each key, without reading any slot.
		for to := rows.Rows; to > 0 && ctx.Err() == nil; to -= len(own) {
			from := max(to-len(own), 0)
			d.fill(k.pack(p, rows.Slice(from, to)), int32(from), low, high, own)
		}
		used := 0
		for _, above := range d[low:high] {
			used += bit(above != 0)
		}
		count.Add(int64(used))
		return ctx.Err()
	})
	return d, int(count.Load()), err
}

func (d direct) fill(words []uint64, first int32, low, high uint64, own []int32) {
	count := 0
	for i, word := range words {
		own[count] = int32(i)
		count += bit(word-low < high-low)
	}
	for count--; count >= 0; count-- {
		d[words[own[count]]] = first + own[count] + 1
	}
}

func (d direct) find(words []uint64, numbers []int32) {
	last := uint64(len(d) - 1)
	for row, word := range words[:len(numbers)] {
		// Go would branch for min here, as a load depends on it.
		numbers[row] = d[word^(word^last)&-uint64(bit(word > last))] - 1
	}
}
