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
	parts       []uint8
	bytes, most int64
}

func (o *operator) newDealer(keyTypes []vec.Type, keyAt []int, partitions *spill.Partitions) *dealer {
	return &dealer{keyAt: keyAt, encoder: keys.NewEncoder(keyTypes), partitions: partitions, most: o.space.Floor() / 2}
}

func (d *dealer) add(batch vec.Batch) error {
	return d.addHashed(batch, d.encoder.Hash(batch.Pick(d.keyAt)))
}

func (d *dealer) addHashed(batch vec.Batch, hashes []uint64) error {
	const pieceRows = 1024
	batch = spill.Detach(batch)
	d.batches, d.parts, d.bytes = append(d.batches, batch), d.partitions.AppendParts(d.parts, hashes), d.bytes+spill.Size(batch)
	if len(d.parts) < pieceRows*len(d.partitions.Buffers) && d.bytes < d.most {
		return nil
	}
	return d.flush()
}

func (d *dealer) flush() error {
	batches, parts := d.batches, d.parts
	d.batches, d.parts, d.bytes = nil, parts[:0], 0
	if len(parts) == 0 {
		return nil
	}
	return d.partitions.Deal(batches, parts)
}
