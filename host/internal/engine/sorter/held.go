package sorter

import (
	"context"
	"slices"

	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
)

// held is the batches that one worker has added, as they came, while all rows fit in memory.
type held struct {
	batches     []heldBatch
	rows, bytes int64
	lease       *spill.Lease
	// bases holds what each column of the last batch was a view of.
	bases []*vec.Column
}

type heldBatch struct {
	vec.Batch
	position, bytes int64
}

// add keeps a batch, and reports whether there is still room to sort all that is held.
func (h *held) add(batch vec.Batch, position, floor int64) bool {
	h.bases = sized(h.bases, len(batch.Columns))
	kept := vec.Batch{Columns: slices.Clone(batch.Columns), Rows: batch.Rows}
	for i, c := range batch.Columns {
		// A base that is small, or that several batches share, is a dictionary. Any other may be mostly unused.
		base, _, isView := c.Encoded()
		shared := isView && c.Type.IsBytes() && base == h.bases[i] && base.Len() <= maxDictionary
		if h.bases[i] = base; isView && !shared && base.Len() > batch.Rows/2 {
			kept.Columns[i] = c.Flat()
		}
	}
	bytes := spill.Size(kept)
	h.batches = append(h.batches, heldBatch{kept, position, bytes})
	h.rows, h.bytes = h.rows+int64(batch.Rows), h.bytes+bytes
	return h.lease.Resize(h.bytes + min(2*h.bytes+scratchPerRow*h.rows, 2*floor))
}

// release hands what a worker holds to the external sort.
func (s *Sorter) release(ctx context.Context, worker int) error {
	h := &s.held[worker]
	batches := h.batches
	h.batches, h.bases = nil, nil
	for i, batch := range batches {
		batches[i], h.bytes = heldBatch{}, h.bytes-batch.bytes
		h.lease.Force(h.bytes)
		if err := s.addToRun(ctx, worker, batch.Batch, batch.position); err != nil {
			return err
		}
	}
	return nil
}
