package csv

import (
	"context"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/formats/textfile"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// grid holds the places of the fields of one batch of records, row after row.
type grid struct {
	tokenizer
	width, batchRows   int
	fields, records    []textfile.Span
	allUTF8, isRegular bool
	whole              regular
}

func (d *dataset) newGrid(request format.Request) *grid {
	width := max(len(d.names), 1)
	return &grid{tokenizer: tokenizer{dialect: d.dialect}, width: width, batchRows: textfile.BatchRows(request, width)}
}

func (g *grid) reset(chunk *textfile.Chunk) {
	text := chunk.Text
	g.allUTF8 = chunk.IsUTF8()
	if g.isRegular = g.allUTF8 && g.whole.split(&g.dialect, text, g.width); g.isRegular {
		g.text, g.cells = text, text
	} else {
		g.tokenize(text)
	}
}

// tokenize prepares to go through the text field by field.
func (g *grid) tokenize(text []byte) {
	g.tokenizer.reset(text)
	size := min(g.batchRows*g.width, len(text)+g.width) // each field takes a byte
	g.whole.fields = slices.Grow(g.whole.fields[:0], size)
	g.whole.records = slices.Grow(g.whole.records[:0], size/g.width)
	g.fields, g.records = g.whole.fields[:size], g.whole.records
}

// fill reads the next batch, and reports whether there was any record, good or bad.
func (g *grid) fill(bad func(textfile.Fault)) bool {
	g.records, g.cells = g.records[:0], g.cells[:len(g.text)]
	if w := &g.whole; g.isRegular {
		from, to := w.read, min(w.read+g.batchRows, len(w.records))
		g.records, g.fields, w.read = w.records[from:to], w.fields[from*g.width:to*g.width], to
		clear(w.finished)
		return to > from
	}
	read := 0
	for ; read < g.batchRows && g.advance(g.width > 1); read++ {
		start, first := g.pos, len(g.records)*g.width
		count, problem := g.record(g.fields[first : first+g.width])
		switch {
		case problem != "":
		case count != g.width:
			problem = fmt.Sprintf("the row has %s, but %d are expected", fieldCount(count), g.width)
			if g.width == 1 {
				problem = fmt.Sprintf("the row has %s, but the file has one column; if they are one value, set csv.decimal or another csv.delimiter", fieldCount(count))
			}
		case !g.allUTF8 && !utf8.Valid(g.text[start:g.pos]):
			problem = "the row has bytes that are not valid in the file's encoding; csv.encoding names it"
		default:
			g.records = append(g.records, span(start, g.pos))
			continue
		}
		bad(textfile.Fault{Record: span(start, g.pos), At: int32(start), Reason: problem})
	}
	return read > 0
}

func fieldCount(count int) string {
	if count == 1 {
		return "1 field"
	}
	return fmt.Sprintf("%d fields", count)
}

func (g *grid) cellsOf(field int) textfile.Cells {
	if g.isRegular {
		g.finish(field)
	}
	return textfile.Cells{Text: g.cells, Spans: g.fields[min(field, len(g.fields)):], Stride: g.width, Rows: len(g.records)}
}

func (d *dataset) Scan(ctx context.Context, request format.Request) (format.Scan, error) {
	wanted := textfile.Wanted(request, len(d.columns))
	return d.source.Scan(ctx, func() textfile.ChunkParser {
		g := d.newGrid(request)
		var faults textfile.Faults
		return func(chunk *textfile.Chunk, emit func(vec.Batch) error) error {
			faults.Reset()
			for g.reset(chunk); g.fill(faults.Add); {
				batch := d.convert(g, wanted, &faults).Pick(request.Columns)
				if err := faults.Deliver(d.source.File.Name, chunk, batch, g.records, request.BadRow, emit); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

func (d *dataset) convert(g *grid, wanted []bool, faults *textfile.Faults) vec.Batch {
	batch := vec.Batch{Columns: make([]*vec.Column, len(d.columns)), Rows: len(g.records)}
	for i := range d.columns {
		if c := &d.columns[i]; wanted[i] {
			cells := g.cellsOf(c.field)
			batch.Columns[i] = c.reading.Parse(cells, func(row int, reason string) {
				at := cells.Spans[row*cells.Stride].Start
				if int(at) >= len(g.text) {
					at = g.records[row].Start
				}
				faults.Add(textfile.Fault{Record: g.records[row], At: at, Reason: fmt.Sprintf("column %q: %s", c.Name, reason)})
			})
		}
	}
	return batch
}
