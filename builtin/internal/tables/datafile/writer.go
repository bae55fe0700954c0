package datafile

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// Writer is a table.FileWriter.
type Writer struct {
	layout Layout
	stored []int
	out    counter
	inner  format.Writer
	file   table.File
	stats  []summary
}

// summariser is a format.Writer that finds the statistics of some columns as it encodes them.
type summariser interface {
	EncodeAndSummarise(batches []vec.Batch, found func(column int, ends *vec.Column, nulls int64)) (add func() error, err error)
}

type counter struct {
	store.Writer
	bytes atomic.Int64
}

func (c *counter) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	c.bytes.Add(int64(n))
	return n, err
}

// Create starts the file at a path from the table's folder. The path must be one that no other writer picks.
func (l Layout) Create(ctx context.Context, path string, slot table.Slot) (*Writer, error) {
	w := &Writer{layout: l, stored: l.stored(), stats: make([]summary, len(l.Definition.Schema))}
	w.file = table.File{Path: path, Partition: append([]any{}, slot.Partition...), Bucket: -1, Hidden: slot.Hidden}
	if l.Definition.Buckets > 0 {
		w.file.Bucket = slot.Bucket
	}
	var err error
	if w.out.Writer, err = l.Place.Store.Create(ctx, store.Join(l.Place.Location, path), false); err != nil {
		return nil, err
	}
	if w.inner, err = l.start(&w.out); err != nil {
		w.out.Abort()
		return nil, err
	}
	return w, nil
}

// ChunkRows returns the file format's.
func (w *Writer) ChunkRows() int { return w.inner.ChunkRows() }

// Size returns how many bytes have been written.
func (w *Writer) Size() int64 { return w.out.bytes.Load() }

// Encode prepares a chunk of all the definition's columns.
func (w *Writer) Encode(batches []vec.Batch) (add func() error, err error) {
	for _, name := range w.layout.Definition.Required {
		position := w.layout.position(name)
		for _, batch := range batches {
			if position >= 0 && batch.Columns[position].NullCount() > 0 {
				return nil, fmt.Errorf("column %q of %s is declared NOT NULL, and a row has NULL in it", name, w.layout.Place.Name)
			}
		}
	}
	picked, stats, rows := make([]vec.Batch, len(batches)), make([]summary, len(w.stats)), 0
	for i, batch := range batches {
		picked[i], rows = batch.Pick(w.stored), rows+batch.Rows
	}
	known := make([]bool, len(stats))
	if inner, ok := w.inner.(summariser); ok && !w.layout.NoStats {
		add, err = inner.EncodeAndSummarise(picked, func(column int, ends *vec.Column, nulls int64) {
			i := w.stored[column]
			stats[i], known[i] = summary{min: ends.Slice(0, 1), max: ends.Slice(1, 2), nulls: nulls}, true
		})
	} else {
		add, err = w.inner.Encode(picked)
	}
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(stats) && !w.layout.NoStats; i++ {
		if known[i] {
			continue
		}
		for _, batch := range batches {
			stats[i].merge(summarise(batch.Columns[i]))
		}
	}
	addChunk := add
	return func() error {
		w.file.Rows += int64(rows)
		for i := range stats {
			w.stats[i].merge(stats[i])
		}
		return addChunk()
	}, nil
}

// Close ends the file and makes it durable.
func (w *Writer) Close() error {
	if err := w.inner.Close(); err != nil {
		w.out.Abort()
		return err
	}
	return w.out.Commit()
}

// File describes the closed file. The bounds of strings and binary values are cut to MaxBoundBytes.
func (w *Writer) File() table.File {
	file := w.file
	file.Size = w.Size()
	if !w.layout.NoStats {
		stats := make(map[string]table.Stats, len(w.stats))
		for i, field := range w.layout.Definition.Schema {
			stats[field.Name] = w.stats[i].stats()
		}
		file.Stats = func(column string) table.Stats { return stats[column] }
	}
	return file
}

// Staged is the files that a change has started. Its zero value is ready, and it is safe for concurrent use.
type Staged struct {
	mu      sync.Mutex
	writers []*Writer
	adopted []adopted
	kept    bool
}

// Create is Layout.Create for a file that Abort deletes.
func (s *Staged) Create(ctx context.Context, l Layout, path string, slot table.Slot) (*Writer, error) {
	w, err := l.Create(ctx, path, slot)
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.writers = append(s.writers, w)
	}
	return w, err
}

type adopted struct {
	place table.Place
	path  string
}

// Adopt has Abort also delete a file that another process wrote, by its path from the table's folder.
func (s *Staged) Adopt(place table.Place, path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.adopted = append(s.adopted, adopted{place, path})
}

// Settle takes the outcome of the write that commits. Unless it is table.ErrConflict, a version may hold the files, so
// Abort then leaves them.
func (s *Staged) Settle(outcome error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept = s.kept || !errors.Is(outcome, table.ErrConflict)
}

// Abort deletes the files, and the folders that this leaves empty. What it fails to delete is left to a vacuum.
func (s *Staged) Abort() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.writers {
		if w.out.Abort(); !s.kept {
			_ = Delete(context.Background(), w.layout.Place, w.file.Path)
		}
	}
	for i := 0; i < len(s.adopted) && !s.kept; i++ {
		_ = Delete(context.Background(), s.adopted[i].place, s.adopted[i].path)
	}
	s.writers, s.adopted = nil, nil
}
