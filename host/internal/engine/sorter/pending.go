package sorter

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
)

// pending is the rows that a worker has still to sort. The memory of their keys serves one run after another.
type pending struct {
	batches []vec.Batch
	keys    vec.Strings
	rows    int
	bytes   int64
	lease   *spill.Lease
	// bound, if set, is a key that has the limit's worth of rows at or before it.
	bound []byte
	// width is the length of every key, or 0 if they differ. Blocks of such keys share evenOffsets.
	width       int
	evenOffsets []int

	encoder encoder
	// latest is the keys of the batch that is being added.
	latest vec.Strings
	radix  radix
	cutoff cutoff
}

// encode ends each key with its row's position. Rows, unless nil, says which rows of their batch the keys are.
func (p *pending) encode(keys []Key, count int, rows []int32, position int64) {
	p.latest = p.encoder.encode(keys, count, 8)
	for row, end := range p.latest.Offsets[1:] {
		if rows != nil {
			row = int(rows[row])
		}
		binary.BigEndian.PutUint64(p.latest.Data[end-8:], uint64(position)+uint64(row))
	}
}

// withinBound drops the rows of the latest batch that are past the limit.
func (p *pending) withinBound(batch vec.Batch) vec.Batch {
	var rows []int32
	for row := range batch.Rows {
		if bytes.Compare(p.latest.Bytes(row), p.bound) < 0 {
			rows = append(rows, int32(row))
		}
	}
	if len(rows) == 0 {
		return vec.Batch{}
	}
	p.latest = takeStrings(p.latest, rows)
	return batch.Take(rows)
}

func takeStrings(values vec.Strings, rows []int32) vec.Strings {
	return *vec.NewStrings(vec.Binary.Type(), values, nil).Take(rows).Strings()
}

// add keeps a batch whose keys are the latest.
func (p *pending) add(batch vec.Batch) {
	if p.rows == 0 {
		p.keys.Offsets, p.width = append(p.keys.Offsets[:0], 0), p.latest.Offsets[1]
	}
	start := len(p.keys.Data)
	p.keys.Data = append(p.keys.Data, p.latest.Data...)
	for row, end := range p.latest.Offsets[1:] {
		if p.keys.Offsets = append(p.keys.Offsets, start+end); end != (row+1)*p.width {
			p.width = 0
		}
	}
	p.batches, p.rows = append(p.batches, batch), p.rows+batch.Rows
	p.bytes += spill.Size(batch) + int64(len(p.latest.Data)+8*batch.Rows)
}

// sort returns the rows and their order, up to the limit. Their keys stay until clear.
func (p *pending) sort(limit int64) (all vec.Batch, order []int32) {
	all, p.batches = spill.Concat(p.batches), nil
	order = p.radix.order(&p.keys)
	if limit > 0 && int64(len(order)) >= limit {
		order = order[:limit]
		p.bound = bytes.Clone(p.keys.Bytes(int(order[limit-1])))
	}
	return all, order
}

func (p *pending) clear() { p.keys.Data, p.rows, p.bytes = p.keys.Data[:0], 0, 0 }

// takeKeys copies the keys of some rows. Short keys of one width move as words, and need no offsets of their own.
func (p *pending) takeKeys(rows []int32) vec.Strings {
	const word = 16
	width := p.width
	if width == 0 || width > 4*word {
		return takeStrings(p.keys, rows)
	}
	if len(p.evenOffsets) <= len(rows) || p.evenOffsets[1] != width {
		p.evenOffsets = make([]int, len(rows)+1)
		for i := range p.evenOffsets {
			p.evenOffsets[i] = i * width
		}
	}
	p.keys.Data = slices.Grow(p.keys.Data, word) // the slack on both sides takes the overrun
	from, to := p.keys.Data[:cap(p.keys.Data)], make([]byte, len(rows)*width+word)
	for i, row := range rows {
		for at := 0; at < width; at += word {
			*(*[word]byte)(to[i*width+at:]) = [word]byte(from[int(row)*width+at:])
		}
	}
	return vec.Strings{Offsets: p.evenOffsets[: len(rows)+1 : len(rows)+1], Data: to[:len(rows)*width]}
}
