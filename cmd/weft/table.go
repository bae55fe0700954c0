package main

import (
	"io"
	"strings"
	"time"

	"github.com/weft/weft/host/vec"
)

const (
	// measuredRows is how many rows settle the widths of a table's columns. The rest are printed as they come.
	measuredRows = 1000
	widestCell   = 60
)

// tableWriter prints rows for people.
type tableWriter struct {
	out    io.Writer
	schema vec.Schema
	zone   *time.Location
	held   [][]string
	layout *layout
}

func newTableWriter(out io.Writer, schema vec.Schema, zone *time.Location) *tableWriter {
	names := each(schema, func(f vec.Field) string { return printable(f.Name) })
	types := each(schema, func(f vec.Field) string { return cut(printable(f.Type.String()), widestCell) })
	return &tableWriter{out: out, schema: schema, zone: zone, held: [][]string{names, types, make([]string, len(schema))}}
}

func (t *tableWriter) ChunkRows() int { return measuredRows }

func (t *tableWriter) Encode(batches []vec.Batch) (func() error, error) {
	var rows [][]string
	for _, batch := range batches {
		batch = batch.Flat()
		for row := range batch.Rows {
			rows = append(rows, each(batch.Columns, func(c *vec.Column) string { return cut(printable(t.cell(c, row)), widestCell) }))
		}
	}
	return func() error {
		if t.held = append(t.held, rows...); len(t.held) < measuredRows {
			return nil
		}
		return t.flush()
	}, nil
}

func (t *tableWriter) Close() error { return t.flush() }

func (t *tableWriter) flush() error {
	if t.layout == nil {
		l := fit(t.held, each(t.schema, func(f vec.Field) bool { return f.Type.IsNumeric() }))
		t.layout, t.held[2] = &l, each(l.widths, func(width int) string { return strings.Repeat("-", width) })
	}
	var text strings.Builder
	for _, row := range t.held {
		text.WriteString(t.layout.line(row) + "\n")
	}
	t.held = nil
	_, err := io.WriteString(t.out, text.String())
	return err
}

func (t *tableWriter) cell(c *vec.Column, row int) string {
	switch {
	case c.IsNull(row):
		return "NULL"
	case c.Type.Kind == vec.Timestamp:
		return time.UnixMicro(vec.Values[int64](c)[row]).In(t.zone).Format("2006-01-02 15:04:05.999999Z07:00")
	case c.Type.Kind != vec.String:
		return c.Text(row)
	}
	// Quotes mark only the strings that could be taken for something else.
	text := c.Strings().At(row)
	if text == "" || text == "NULL" || text != strings.TrimSpace(text) {
		return "'" + text + "'"
	}
	return text
}
