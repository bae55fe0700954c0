package spill

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

func TestDealtRowsReachTheirPartitionsInOrder(t *testing.T) {
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 5))
		schema := vectest.Schema(r, 1+r.IntN(3), r.IntN(2))
		p := NewPartitionsByBits((&Space{Workers: 1, BatchRows: 50}).NewStore(1), r.IntN(9), 1+r.IntN(MostBits)>>r.IntN(4))
		batches, want := make([]vec.Batch, 1+r.IntN(4)), make([][]string, len(p.Buffers))
		var parts []uint8
		for i := range batches {
			picks := make([]int32, 1+r.IntN(200))
			for row := range picks {
				picks[row] = r.Int32N(4) - 1
			}
			batches[i] = vectest.Batch(r, schema, len(picks))
			if seed%3 == 0 {
				batches[i] = vectest.Batch(r, schema, 3).Flat().View(picks)
			}
			for _, row := range vectest.Rows(batches[i]) {
				hash := r.Uint64()
				part := hash >> (64 - p.Used) % uint64(len(want))
				parts, want[part] = p.AppendParts(parts, []uint64{hash}), append(want[part], row)
			}
		}
		if err := p.Deal(batches, parts); err != nil {
			t.Fatal(err)
		}
		for part, buffer := range p.Buffers {
			var got []string
			err := buffer.Each(func(batch vec.Batch) error { got = append(got, vectest.Rows(batch)...); return nil })
			if err != nil || !slices.Equal(got, want[part]) {
				t.Fatalf("seed %d, %v: partition %d has %v, not %v (%v)", seed, schema, part, got, want[part], err)
			}
		}
	}
}
