package window

import (
	"slices"

	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
)

// Tape is rows that are read by their numbers, and may lie on disk. One goroutine uses it.
type Tape struct {
	store  *spill.Store
	buffer *spill.Buffer
	get    func(i int) (vec.Batch, error)
	ends   []int
	recent []chunk
	picks  []int32
}

// chunk is rows from to to-1 of a tape.
type chunk struct {
	vec.Batch
	from, to int
}

// cachedChunks covers the current row and both ends of a few frames.
const cachedChunks = 6

// NewTape returns an empty tape in a store.
func NewTape(store *spill.Store) *Tape {
	buffer := store.NewBuffer()
	return &Tape{store: store, buffer: buffer, get: buffer.Get}
}

// TapeOf returns a tape of batches that stay in memory. Tapes that are derived from it go in the store.
func TapeOf(store *spill.Store, batches ...vec.Batch) *Tape {
	t := &Tape{store: store, get: func(i int) (vec.Batch, error) { return batches[i], nil }}
	for _, batch := range batches {
		t.ends = append(t.ends, t.rows()+batch.Rows)
	}
	return t
}

// Add appends rows.
func (t *Tape) Add(batch vec.Batch) error {
	if batch.Rows == 0 {
		return nil
	}
	t.ends = append(t.ends, t.rows()+batch.Rows)
	return t.buffer.Add(batch)
}

func (t *Tape) rows() int {
	if len(t.ends) == 0 {
		return 0
	}
	return t.ends[len(t.ends)-1]
}

func (c *chunk) holds(row int) bool { return row >= c.from && row < c.to }

// at returns the chunk that holds a row.
func (t *Tape) at(row int) (chunk, error) {
	for i, c := range t.recent {
		if c.holds(row) {
			copy(t.recent[1:], t.recent[:i])
			t.recent[0] = c
			return c, nil
		}
	}
	i, _ := slices.BinarySearch(t.ends, row+1)
	batch, err := t.get(i)
	if err != nil {
		return chunk{}, err
	}
	c := chunk{batch, t.ends[i] - batch.Rows, t.ends[i]}
	t.recent = slices.Insert(t.recent[:min(len(t.recent), cachedChunks-1)], 0, c)
	return c, nil
}

// each visits rows from to to-1, a part of a chunk at a time.
func (t *Tape) each(from, to int, visit func(part chunk) error) error {
	for from < to {
		c, err := t.at(from)
		if err != nil {
			return err
		}
		if end := min(to, c.to); from > c.from || end < c.to {
			c = chunk{c.Slice(from-c.from, end-c.from), from, end}
		}
		if err := visit(c); err != nil {
			return err
		}
		from = c.to
	}
	return nil
}

// pick visits the given rows of some columns, in stretches that each lie in one chunk. A negative row is NULL.
// The tape must not be empty.
func (t *Tape) pick(columns, rows []int, visit func(first int, picked vec.Batch) error) error {
	t.picks = slices.Grow(t.picks[:0], len(rows))
	picks := t.picks[:len(rows)]
	for i := 0; i < len(rows); {
		c, err := t.at(max(rows[i], 0))
		if err != nil {
			return err
		}
		first, from, to := i, c.from, c.to
		for ; i < len(rows) && (rows[i] < 0 || rows[i] >= from && rows[i] < to); i++ {
			picks[i] = int32(max(rows[i]-from, -1))
		}
		if err := visit(first, c.Pick(columns).Take(picks[first:i])); err != nil {
			return err
		}
	}
	return nil
}

// gather returns the given rows of a column, with NULL for a negative one.
func (t *Tape) gather(of vec.Type, column int, rows []int) (*vec.Column, error) {
	if t.rows() == 0 {
		return vec.Nulls(of, len(rows)), nil
	}
	var parts []*vec.Column
	err := t.pick([]int{column}, rows, func(_ int, picked vec.Batch) error {
		parts = append(parts, picked.Columns[0])
		return nil
	})
	return joined(of, parts), err
}

func joined(t vec.Type, parts []*vec.Column) *vec.Column {
	if len(parts) == 1 {
		return parts[0]
	}
	return vec.Concat(t, parts...)
}
