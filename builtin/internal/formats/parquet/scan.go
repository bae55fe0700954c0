package parquet

import (
	"context"
	"fmt"
	"io"
	"sync"

	pq "github.com/parquet-go/parquet-go"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
)

// dataset is a file's rows. A column of the schema past the fields is the row number.
type dataset struct {
	file   *File
	schema vec.Schema
	fields []*node
}

func (d *dataset) Schema() vec.Schema { return d.schema }

func (d *dataset) EstimateRows() int64 { return d.file.Rows() }

func (d *dataset) Scan(ctx context.Context, request format.Request) (_ format.Scan, err error) {
	if request.BatchRows <= 0 {
		request.BatchRows = vec.DefaultBatchRows
	}
	s := &scan{dataset: d, request: request, places: map[*node]int{}}
	for _, position := range request.Columns {
		if position < len(d.fields) {
			if err := s.addLeaves(d.fields[position]); err != nil {
				return nil, err
			}
		}
	}
	if s.in, err = d.file.source.Store.Open(ctx, d.file.source.Location); err != nil {
		return nil, err
	}
	if s.in.Size() != d.file.size {
		_ = s.in.Close() // nothing was read
		return nil, fmt.Errorf("%s: the file changed while it was being read", d.file.name())
	}
	return s, nil
}

type scan struct {
	*dataset
	request  format.Request
	in       store.File
	leaves   []*node
	decoders []*pq.FileColumnChunk
	places   map[*node]int // in leaves
	scratch  sync.Pool

	nextGroup int
	nextRow   int64
}

// scratch is the memory that one row group's reader leaves to the next.
type scratch struct {
	unpack  decompressor
	buffers [][]byte // for each leaf
}

func (s *scan) addLeaves(n *node) error {
	for _, child := range n.children {
		if err := s.addLeaves(child); err != nil {
			return err
		}
	}
	first := n.firstLeaf()
	if _, added := s.places[first]; added || first == nil {
		return nil
	}
	err := first.leaf.refusal
	var decoder *pq.FileColumnChunk
	if err == nil {
		decoder, err = pageDecoder(first)
	}
	if err != nil {
		return fmt.Errorf("%s: column %s: %w", s.file.name(), first.path, err)
	}
	s.places[first] = len(s.leaves)
	s.leaves, s.decoders = append(s.leaves, first), append(s.decoders, decoder)
	return nil
}

func (s *scan) Next() (format.Split, error) {
	if s.nextGroup == len(s.file.footer.RowGroups) {
		return nil, io.EOF
	}
	g := &groupReader{scan: s, number: s.nextGroup, group: &s.file.footer.RowGroups[s.nextGroup], row: s.nextRow}
	s.nextGroup, s.nextRow = s.nextGroup+1, s.nextRow+g.group.Rows
	return g.run, nil
}

func (s *scan) Close() error { return s.in.Close() }

// groupReader reads one row group.
type groupReader struct {
	*scan
	number  int
	group   *rowGroup
	row     int64 // in the file
	readers []columnReader
	current *node // for errors
}

func (g *groupReader) run(ctx context.Context, emit func(vec.Batch) error) error {
	if g.group.Rows == 0 {
		return nil
	}
	if !g.mayMatch(ctx) {
		if g.request.Skipped != nil {
			g.request.Skipped(g.group.Rows)
		}
		return nil
	}
	memory, _ := g.scratch.Get().(*scratch)
	if memory == nil {
		memory = &scratch{buffers: make([][]byte, len(g.leaves))}
	}
	defer g.close(memory)
	if err := g.open(memory); err != nil {
		return g.located(err)
	}
	for left, step := g.group.Rows, g.batchRows(); left > 0; left -= step {
		if err := ctx.Err(); err != nil {
			return err
		}
		batch, err := g.read(int(min(left, step)), left <= step)
		if err != nil {
			return g.located(err)
		}
		if err := emit(batch); err != nil {
			return err
		}
	}
	return nil
}

func (g *groupReader) located(err error) error {
	return fmt.Errorf("%s: column %s, row group %d: %w", g.file.name(), g.current.path, g.number, err)
}

// batchRows keeps batches of very wide rows small.
func (g *groupReader) batchRows() int64 {
	const batchBytes = 8 << 20
	rowBytes := int64(1)
	for _, n := range g.leaves {
		rowBytes += min(max(g.group.Columns[n.leaf.column].Meta.UncompressedSize/g.group.Rows, 0), batchBytes)
	}
	return min(max(batchBytes/rowBytes, 1), int64(g.request.BatchRows))
}

func (g *groupReader) open(memory *scratch) error {
	g.readers = make([]columnReader, len(g.leaves))
	for i, n := range g.leaves {
		r := g.readerOf(n)
		r.node, r.convert = n, converter{leaf: n.leaf}
		r.stream = pageStream{in: g.in, node: n, unpack: &memory.unpack, buffer: memory.buffers[i]}
		if err := r.stream.start(&g.group.Columns[n.leaf.column]); err != nil {
			return err
		}
		if n.rep == 0 && r.stream.valuesLeft != g.group.Rows {
			return errRowCount
		}
		r.pages = g.decoders[i].PagesFrom(&r.stream)
	}
	return nil
}

func (g *groupReader) close(memory *scratch) {
	for i := range g.readers {
		g.readers[i].close()
		memory.buffers[i] = g.readers[i].stream.buffer
	}
	g.readers = nil
	g.scratch.Put(memory)
}

func (g *groupReader) readerOf(n *node) *columnReader {
	g.current = n
	return &g.readers[g.places[n]]
}

func (g *groupReader) read(rows int, last bool) (batch vec.Batch, err error) {
	for _, n := range g.leaves {
		r := g.readerOf(n)
		if err := r.advance(rows); err != nil {
			return batch, err
		}
		if last && !r.exhausted() {
			return batch, errRowCount
		}
	}
	batch = vec.Batch{Columns: make([]*vec.Column, len(g.request.Columns)), Rows: rows}
	made := make(map[int]*vec.Column, len(batch.Columns))
	for i, position := range g.request.Columns {
		if batch.Columns[i] = made[position]; batch.Columns[i] != nil {
			continue
		}
		if position == len(g.fields) {
			batch.Columns[i] = rowNumbers(g.row, rows)
		} else if batch.Columns[i], err = g.assemble(g.fields[position], rows); err != nil {
			return batch, err
		}
		made[position] = batch.Columns[i]
	}
	g.row += int64(rows)
	return batch, nil
}

func rowNumbers(first int64, rows int) *vec.Column {
	numbers := make([]int64, rows)
	for i := range numbers {
		numbers[i] = first + int64(i)
	}
	return vec.New(vec.Int64.Type(), numbers, nil)
}
