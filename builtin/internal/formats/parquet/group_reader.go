package parquet

import (
	"context"
	"fmt"
	"slices"

	"github.com/weft/weft/host/vec"
)

// groupReader reads portions of row groups, one after another.
type groupReader struct {
	*scan
	portion
	readers []columnReader
	memory  workspace
	states  []sieveState // of each sieve
	current *node        // for errors

	// The batch being read: its first row in the group, the rows that it spans, and those that no filter has removed,
	// or nil for all. Each of columns is nil or has the chosen rows.
	first   int64
	span    int
	chosen  []int32
	columns []*vec.Column
	sifting bool
}

func (g *groupReader) open() error {
	if g.states = make([]sieveState, len(g.sieves)); g.readers == nil {
		g.readers = make([]columnReader, len(g.leaves))
	}
	for _, n := range g.leaves {
		r := g.readerOf(n)
		*r = columnReader{
			pageStream: pageStream{in: g.in, node: n, shared: &g.memory, pageBuffers: r.pageBuffers},
			convert:    converter{leaf: n.leaf}, rep: r.rep, def: r.def, picks: r.picks,
		}
		if err := r.start(&g.group.Columns[n.leaf.column]); err != nil {
			return err
		}
		if n.rep == 0 && r.valuesLeft != g.group.Rows {
			return errRowCount
		}
	}
	return nil
}

func (g *groupReader) run(ctx context.Context, emit func(vec.Batch) error) error {
	// While filters keep few rows, a batch spans more, so that it is worth its fixed costs.
	const widestSpan = 8
	most := g.rowsThatFit()
	step := min(most, g.request.BatchRows)
	most = min(most, widestSpan*step)
	for i := range g.states {
		g.states[i].rest = 0
	}
	span := step
	for g.first = g.from; g.first < g.to; g.first += int64(g.span) {
		if err := ctx.Err(); err != nil {
			return err
		}
		g.span = int(min(int64(span), g.to-g.first))
		batch, err := g.readBatch(ctx)
		if err != nil {
			return g.located(err)
		}
		g.skipped(int64(g.span - batch.Rows))
		for from := 0; from < batch.Rows; from += step {
			if err := emit(batch.Slice(from, min(from+step, batch.Rows))); err != nil {
				return err
			}
		}
		span = min(most, step*max(1, 7*g.span/8/max(batch.Rows, 1)))
	}
	g.columns = nil
	return nil
}

func (g *groupReader) located(err error) error {
	return fmt.Errorf("%s: column %s, row group %d: %w", g.file.name(), g.current.path, g.number, err)
}

// rowsThatFit keeps batches of very wide rows small.
func (g *groupReader) rowsThatFit() int {
	const batchBytes = 8 << 20
	rowBytes := int64(1)
	for _, n := range g.leaves {
		rowBytes += min(max(g.group.Columns[n.leaf.column].Meta.UncompressedSize/g.group.Rows, 0), batchBytes)
	}
	return int(max(batchBytes/rowBytes, 1))
}

func (g *groupReader) readerOf(n *node) *columnReader {
	g.current = n
	return &g.readers[g.places[n]]
}

// rows counts the chosen rows.
func (g *groupReader) rows() int {
	if g.chosen == nil {
		return g.span
	}
	return len(g.chosen)
}

func (g *groupReader) readBatch(ctx context.Context) (vec.Batch, error) {
	g.chosen, g.columns = nil, make([]*vec.Column, len(g.request.Columns))
	if err := g.sift(ctx); err != nil || g.rows() == 0 {
		return vec.Batch{}, err
	}
	for i := range g.columns {
		if err := g.load(i); err != nil {
			return vec.Batch{}, err
		}
	}
	return vec.Batch{Columns: g.columns, Rows: g.rows()}, nil
}

// load reads the chosen rows of one of the request's columns, which may ask for a field more than once.
func (g *groupReader) load(column int) error {
	if g.columns[column] != nil {
		return nil
	}
	position := g.request.Columns[column]
	c, err := g.readField(position)
	for i := column; i < len(g.columns); i++ {
		if g.request.Columns[i] == position {
			g.columns[i] = c
		}
	}
	return err
}

func (g *groupReader) readField(position int) (*vec.Column, error) {
	if position == len(g.fields) {
		if g.chosen == nil {
			return rowNumbers(g.row+g.first, g.span), nil
		}
		return vec.New(vec.Int64.Type(), mapped(g.chosen, func(row int32) int64 { return g.row + g.first + int64(row) }), nil), nil
	}
	leaves, chosen, rows := g.fieldLeaves[position], g.chosen, g.rows()
	if slices.ContainsFunc(leaves, (*node).isRepeated) {
		chosen, rows = nil, g.span
	}
	for _, n := range leaves {
		r := g.readerOf(n)
		if err := r.seek(g.first); err != nil {
			return nil, err
		}
		if err := r.advance(g.span, chosen); err != nil {
			return nil, err
		}
		if r.row == g.group.Rows && !r.exhausted() {
			return nil, errRowCount
		}
	}
	c, err := g.assemble(g.fields[position], rows)
	if err == nil && rows != g.rows() {
		c = c.View(g.chosen)
	}
	return c, err
}

func (n *node) isRepeated() bool { return n.rep > 0 }

func rowNumbers(first int64, rows int) *vec.Column {
	numbers := vec.Unset[int64](rows)
	for i := range numbers {
		numbers[i] = first + int64(i)
	}
	return vec.New(vec.Int64.Type(), numbers, nil)
}
