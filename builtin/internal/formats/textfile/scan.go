package textfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// ChunkParser turns chunks into batches. It keeps its scratch memory from one chunk to the next.
type ChunkParser func(chunk *Chunk, emit func(vec.Batch) error) error

type scan struct {
	*chunker
	parsers sync.Pool
}

// Scan returns a scan with a split for each chunk.
func (s *Source) Scan(ctx context.Context, newParser func() ChunkParser) (format.Scan, error) {
	c, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	return &scan{c, sync.Pool{New: func() any { return newParser() }}}, nil
}

func (s *scan) Next() (format.Split, error) {
	b, err := s.next()
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, emit func(vec.Batch) error) error {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		return s.use(b, func(chunk *Chunk) error {
			parse := s.parsers.Get().(ChunkParser)
			if err := parse(chunk, emit); err != nil {
				return err
			}
			s.parsers.Put(parse)
			return nil
		})
	}, nil
}

func (s *scan) Close() error { return s.text.Close() }

// Survey looks at all of a source in parallel. Each worker gets its own look, which returns what to do with its
// findings; those steps run one at a time, in the order of the chunks, while the workers go on.
func (s *Source) Survey(ctx context.Context, workers int, newLook func() func(*Chunk) (merge func() error)) error {
	c, err := s.open(ctx)
	if err != nil {
		return err
	}
	defer c.text.Close()
	type task struct {
		block *block
		merge chan func() error
	}
	workers = max(workers, 1)
	tasks, inOrder := make(chan task, workers), make(chan task, 4*workers)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(tasks)
		defer close(inOrder)
		for {
			b, err := c.next()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			t := task{b, make(chan func() error, 1)}
			select {
			case inOrder <- t:
				tasks <- t
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
	})
	for range workers {
		group.Go(func() error {
			look := newLook()
			for t := range tasks {
				var merge func() error
				if err := c.use(t.block, func(chunk *Chunk) error { merge = look(chunk); return nil }); err != nil {
					merge = func() error { return err }
				}
				t.merge <- merge
			}
			return nil
		})
	}
	group.Go(func() error {
		for t := range inOrder {
			if merge := <-t.merge; merge != nil {
				if err := cmp.Or(context.Cause(ctx), merge()); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return group.Wait()
}

// Fault is why a record cannot be read.
type Fault struct {
	// Record is the whole record, and At a place in it, in the chunk's text.
	Record Span
	At     int32
	Reason string
}

// Faults collects the faults of one batch.
type Faults struct {
	list []Fault
	// counted is a place in the chunk, and lines how many stand before it.
	counted int32
	lines   int64
}

// Add notes a fault. Of those of one record, the first stands.
func (f *Faults) Add(fault Fault) { f.list = append(f.list, fault) }

// Len returns how many faults wait for Deliver.
func (f *Faults) Len() int { return len(f.list) }

// Reset prepares for another chunk.
func (f *Faults) Reset() { *f = Faults{list: f.list[:0]} }

// Deliver emits a batch without its faulty rows, which go to badRow. If that is nil, the first of them is the error,
// and the rows before it are emitted first: a reader that wants no more than those never meets it.
func (f *Faults) Deliver(name string, chunk *Chunk, batch vec.Batch, records []Span,
	badRow func(format.BadRow) error, emit func(vec.Batch) error,
) error {
	var failure error
	if len(f.list) > 0 {
		slices.SortStableFunc(f.list, func(a, b Fault) int { return cmp.Compare(a.Record.Start, b.Record.Start) })
		f.list = slices.CompactFunc(f.list, func(a, b Fault) bool { return a.Record.Start == b.Record.Start })
		batch = batch.Take(f.goodRows(records, badRow == nil))
	}
	for _, fault := range f.list {
		f.lines += CountLines(chunk.Text[f.counted:fault.At])
		f.counted = fault.At
		line := chunk.Line + f.lines
		if badRow == nil {
			failure = fmt.Errorf("%s: line %d: %s", name, line, fault.Reason)
			break
		}
		raw := strings.ToValidUTF8(string(bytes.TrimRight(fault.Record.Of(chunk.Text), "\r\n")), "\ufffd")
		if err := badRow(format.BadRow{File: name, Line: line, Raw: raw, Reason: fault.Reason}); err != nil {
			return err
		}
	}
	f.list = f.list[:0]
	if batch.Rows > 0 {
		if err := emit(batch); err != nil {
			return err
		}
	}
	return failure
}

func (f *Faults) goodRows(records []Span, stopAtFirst bool) []int32 {
	rows, faults := make([]int32, 0, len(records)), f.list
	for row, record := range records {
		if stopAtFirst && record.Start >= f.list[0].Record.Start {
			break
		}
		for len(faults) > 0 && faults[0].Record.Start < record.Start {
			faults = faults[1:]
		}
		if len(faults) == 0 || faults[0].Record.Start != record.Start {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// Span is a range of a chunk's text. As a value, one with a negative Start is NULL, and ends there too.
type Span struct{ Start, End int32 }

// Null returns the span of a NULL.
func Null() Span { return Span{-1, -1} }

// IsNull reports whether the span is NULL.
func (s Span) IsNull() bool { return s.Start < 0 }

// Of returns the span's text.
func (s Span) Of(text []byte) []byte { return text[s.Start:s.End] }

// Format completes a text format from its OpenTogether.
func Format(f format.Format) format.Format {
	f.Untyped = true
	f.Open = func(ctx context.Context, file format.File, options format.ReadOptions) (format.Dataset, error) {
		datasets, err := f.OpenTogether(ctx, []format.File{file}, options)
		if err != nil {
			return nil, err
		}
		return datasets[0], nil
	}
	return f
}

// Wanted marks the columns that a scan must convert. When bad rows are set aside that is all of them, so that which
// rows stay does not depend on which columns are used.
func Wanted(request format.Request, columns int) []bool {
	wanted := slices.Repeat([]bool{request.BadRow != nil}, columns)
	for _, i := range request.Columns {
		wanted[i] = true
	}
	return wanted
}

// BatchRows returns the rows in a batch, which are fewer if they are wide.
func BatchRows(request format.Request, columns int) int {
	const maxCells = 1 << 18
	return max(min(cmp.Or(request.BatchRows, vec.DefaultBatchRows), maxCells/max(columns, 1)), 1)
}
