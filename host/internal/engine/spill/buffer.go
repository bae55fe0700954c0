package spill

import (
	"sync"

	"github.com/weft/weft/host/vec"
)

// Store is the memory and the one file that several buffers share.
type Store struct {
	space   *Space
	scratch sync.Pool // of *[]byte

	mutex sync.Mutex
	lease *Lease
	file  *file
	size  int64
}

// NewStore returns a store whose memory is a lease of so many parts.
func (s *Space) NewStore(parts int) *Store {
	return &Store{space: s, lease: s.Lease(parts), scratch: sync.Pool{New: func() any { return new([]byte) }}}
}

// Close frees the store's memory and file. Its buffers cannot be read afterwards.
func (s *Store) Close() {
	s.lease.Release()
	if s.file != nil {
		s.space.remove(s.file)
		s.file = nil
	}
}

// Buffer is a list of batches of one schema. Any goroutines may add to it, and once they have finished, read it.
type Buffer struct {
	store  *Store
	schema vec.Schema
	pieces []piece
	// Rows and Bytes are the totals, in memory and on disk together.
	Rows, Bytes int64
	// Spilled says that some batch is on disk.
	Spilled bool
}

// piece is a batch in memory, or if size is not 0, its row count and its place in the file.
type piece struct {
	batch        vec.Batch
	offset, size int64
}

// NewBuffer returns an empty buffer.
func (s *Store) NewBuffer() *Buffer { return &Buffer{store: s} }

// Len returns the number of batches.
func (b *Buffer) Len() int { return len(b.pieces) }

// Add appends a batch.
func (b *Buffer) Add(batch vec.Batch) error {
	batch = Detach(batch)
	s, bytes := b.store, Size(batch)
	s.mutex.Lock()
	b.Rows, b.Bytes = b.Rows+int64(batch.Rows), b.Bytes+bytes
	if len(batch.Columns) == 0 || s.lease.Resize(s.lease.held+bytes) {
		b.pieces = append(b.pieces, piece{batch: batch})
		s.mutex.Unlock()
		return nil
	}
	s.mutex.Unlock()
	return b.write(batch)
}

func (b *Buffer) write(batch vec.Batch) error {
	s := b.store
	data := s.scratch.Get().(*[]byte)
	defer s.scratch.Put(data)
	*data = append((*data)[:0], 0) // so that no piece on disk is empty
	for _, c := range batch.Columns {
		*data = appendColumn(*data, c)
	}
	offset, err := b.place(batch, int64(len(*data)))
	if err != nil {
		return err
	}
	if _, err := s.file.WriteAt(*data, offset); err != nil {
		return s.space.explain(err)
	}
	s.space.Written.Add(int64(len(*data)))
	return nil
}

// place sets a part of the file aside for a batch.
func (b *Buffer) place(batch vec.Batch, size int64) (offset int64, err error) {
	s := b.store
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.file == nil {
		if s.file, err = s.space.create(); err != nil {
			return 0, err
		}
	}
	if !b.Spilled {
		b.Spilled, b.schema = true, schemaOf(batch)
	}
	b.pieces = append(b.pieces, piece{vec.Batch{Rows: batch.Rows}, s.size, size})
	s.size += size
	return s.size - size, nil
}

// Get returns a batch by its number.
func (b *Buffer) Get(i int) (vec.Batch, error) {
	s, p := b.store, b.pieces[i]
	if p.size == 0 {
		return p.batch, nil
	}
	data := s.scratch.Get().(*[]byte)
	defer s.scratch.Put(data)
	if int64(cap(*data)) < p.size {
		*data = make([]byte, p.size)
	}
	if _, err := s.file.ReadAt((*data)[:p.size], p.offset); err != nil {
		return vec.Batch{}, s.space.explain(err)
	}
	d := decoder((*data)[1:p.size])
	return vec.Batch{Columns: d.columns(b.schema, p.batch.Rows), Rows: p.batch.Rows}, nil
}

// Each visits the batches in order.
func (b *Buffer) Each(visit func(vec.Batch) error) error {
	for i := range b.pieces {
		batch, err := b.Get(i)
		if err == nil {
			err = visit(batch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Drop empties the buffer and gives its memory back.
func (b *Buffer) Drop() {
	s := b.store
	s.mutex.Lock()
	defer s.mutex.Unlock()
	held := s.lease.held
	for _, p := range b.pieces {
		if len(p.batch.Columns) > 0 {
			held -= Size(p.batch)
		}
	}
	s.lease.Force(max(held, 0))
	b.pieces = nil
}

// Detach returns a batch that is cheap to keep: views are copied out of bases larger than themselves, while small
// dictionaries and constants stay.
func Detach(batch vec.Batch) vec.Batch {
	out := vec.Batch{Columns: make([]*vec.Column, len(batch.Columns)), Rows: batch.Rows}
	for i, c := range batch.Columns {
		if base, picks, ok := c.Encoded(); ok && base.Len() > len(picks)/2 {
			c = c.Flat()
		}
		out.Columns[i] = c
	}
	return out
}

// Size estimates the memory of a batch once its columns are flat, as reading them makes them.
func Size(batch vec.Batch) int64 {
	const header = 200
	size := int64(header)
	for _, c := range batch.Columns {
		size += c.Bytes()
		base, _, ok := c.Encoded()
		if !ok {
			base, ok = c.Constant()
		}
		if ok && base.Len() > 0 {
			size += max(base.Bytes()-header, 0) * int64(c.Len()) / int64(base.Len())
		}
	}
	return size
}

// Concat returns one or more batches end to end, with flat columns.
func Concat(batches []vec.Batch) vec.Batch {
	if len(batches) == 1 {
		return batches[0].Flat()
	}
	return vec.ConcatBatches(schemaOf(batches[0]), batches)
}

func schemaOf(batch vec.Batch) vec.Schema {
	schema := make(vec.Schema, len(batch.Columns))
	for i, c := range batch.Columns {
		schema[i].Type = c.Type
	}
	return schema
}
