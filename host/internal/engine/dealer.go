package engine

import (
	"github.com/weft/weft/host/internal/engine/keys"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
)

// dealer gathers one goroutine's batches, so that the pieces which it deals to partitions are not tiny.
type dealer struct {
	keyAt       []int
	encoder     *keys.Encoder
	partitions  *spill.Partitions
	batches     []vec.Batch
	rows        int
	bytes, most int64
}

func (o *operator) newDealer(keyTypes []vec.Type, keyAt []int, partitions *spill.Partitions) *dealer {
	return &dealer{keyAt: keyAt, encoder: keys.NewEncoder(keyTypes), partitions: partitions, most: o.space.Floor() / 2}
}

func (d *dealer) add(batch vec.Batch) error {
	batch = spill.Detach(batch)
	d.batches, d.rows, d.bytes = append(d.batches, batch), d.rows+batch.Rows, d.bytes+spill.Size(batch)
	if d.rows < spill.ScatterRows && d.bytes < d.most {
		return nil
	}
	return d.flush()
}

func (d *dealer) flush() error {
	if d.rows == 0 {
		return nil
	}
	all := spill.Concat(d.batches)
	d.batches, d.rows, d.bytes = nil, 0, 0
	return d.partitions.Scatter(all, d.encoder.Hash(all.Pick(d.keyAt)))
}
