package sorter

import (
	"bytes"
	"context"
	"slices"

	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
)

const (
	runRows = 256 << 10
	// fanIn is the most runs on disk that are merged at once, with a block of each in memory.
	fanIn = 256
)

// run is sorted rows, in blocks that have their encoded keys as one more column.
type run struct {
	blocks    *spill.Buffer
	firstKeys [][]byte
	blockRows int
}

func keysOf(batch vec.Batch) *vec.Strings { return batch.Columns[len(batch.Columns)-1].Strings() }

func (s *Sorter) addToRun(ctx context.Context, worker int, batch vec.Batch, position int64) error {
	p := &s.pending[worker]
	var rows []int32
	if s.limited() && s.Limit > 0 && len(s.By) > 0 {
		if rows = p.cutoff.within(s.By[0].Of(batch), int(s.Limit)); len(rows) == 0 {
			return nil
		}
		if len(rows) < batch.Rows {
			batch = batch.Take(rows)
		}
	}
	p.encode(s.keys(batch), batch.Rows, rows, position)
	batch.Columns = batch.Columns[s.Computed:]
	if p.bound != nil {
		batch = p.withinBound(batch)
	}
	if batch.Rows == 0 {
		return nil
	}
	p.add(spill.Detach(batch))
	if s.Limit > 0 && int64(p.rows)/2 >= s.Limit {
		all, order := p.sort(s.Limit)
		p.latest = p.takeKeys(order)
		p.clear()
		p.add(all.Take(order))
	}
	// Sorting copies the rows once, and needs two entries for each.
	if p.rows >= runRows || !p.lease.Resize(2*p.bytes+36*int64(p.rows)) {
		return s.flush(ctx, worker)
	}
	return nil
}

// flush makes a run of what a worker has added.
func (s *Sorter) flush(ctx context.Context, worker int) error {
	p := &s.pending[worker]
	defer p.lease.Release()
	if p.rows == 0 {
		return nil
	}
	const smallestBlock, largestBlock = 4 << 10, 4 << 20
	blockBytes := min(max(s.space.Floor()/(fanIn/4), smallestBlock), largestBlock)
	r := s.newRun(int(min(int64(s.space.BatchRows), blockBytes*int64(p.rows)/p.bytes+1)))
	all, order := p.sort(s.Limit)
	defer p.clear()
	for rows := range slices.Chunk(order, r.blockRows) {
		block := all.Take(rows)
		block.Columns = append(block.Columns, vec.NewStrings(vec.Binary.Type(), p.takeKeys(rows), nil))
		if err := r.add(ctx, block); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sorter) newRun(blockRows int) *run {
	r := &run{blocks: s.store.NewBuffer(), blockRows: blockRows}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.runs = append(s.runs, r)
	return r
}

func (r *run) add(ctx context.Context, block vec.Batch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	r.firstKeys = append(r.firstKeys, bytes.Clone(keysOf(block).Bytes(0)))
	return r.blocks.Add(block)
}

// passes returns merges that must be done before the last one.
func (s *Sorter) passes() (merges []Task) {
	s.dropScratch()
	if !slices.ContainsFunc(s.runs, func(r *run) bool { return r.blocks.Spilled }) {
		return nil
	}
	for len(s.runs)+len(merges) > fanIn && len(s.runs) > 1 {
		count := min(fanIn, len(s.runs), len(s.runs)+len(merges)-fanIn+1)
		group := slices.Clone(s.runs[:count])
		s.runs = s.runs[count:]
		merges = append(merges, func(ctx context.Context, _ int) error {
			merged := s.newRun(blockRowsOf(group))
			err := merge(group, nil, nil, true, func(block vec.Batch) error { return merged.add(ctx, block.Flat()) })
			for _, r := range group {
				r.blocks.Drop()
			}
			return err
		})
	}
	return merges
}

func (s *Sorter) dropScratch() {
	for i, p := range s.pending {
		s.pending[i] = pending{lease: p.lease}
	}
}

func blockRowsOf(runs []*run) int {
	total := 0
	for _, r := range runs {
		total += r.blockRows
	}
	return total / len(runs)
}

// merges cuts the last merge into ranges.
func (s *Sorter) merges() (ranges []Range) {
	s.dropScratch()
	var firstKeys [][]byte
	for _, r := range s.runs {
		firstKeys = append(firstKeys, r.firstKeys...)
	}
	slices.SortFunc(firstKeys, bytes.Compare)
	// Each range reads about one block of each run that its neighbour reads too.
	step := 4 * len(s.runs)
	for i := 0; i < len(firstKeys); i += step {
		var to []byte
		if i+step < len(firstKeys) {
			to = firstKeys[i+step]
		}
		ranges = append(ranges, func(_ int, emit func(vec.Batch) error) error {
			return merge(s.runs, firstKeys[i], to, false, emit)
		})
	}
	return ranges
}
