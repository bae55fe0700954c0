package csv

import (
	"context"

	"github.com/weft/weft/builtin/internal/formats/textfile"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// Findings is what opening a file detected and inferred, with which it can be read without being studied again.
type Findings struct {
	Delimiter, Null string
	Quote, Escape   int
	Skip, SkipLines int64
	Fields          int
	Columns         []FoundColumn
}

// FoundColumn is how a column is read.
type FoundColumn struct {
	Column     vec.Field
	Field      int
	QuotedNull string
	Choices    textfile.Choices
}

// FindingsOf returns nil for a dataset that is not a CSV file.
func FindingsOf(rows format.Dataset) *Findings {
	d, ok := rows.(*dataset)
	if !ok {
		return nil
	}
	found := &Findings{
		Delimiter: d.delimiter, Null: d.null, Quote: d.quote, Escape: d.escape,
		Skip: d.source.Skip, SkipLines: d.source.SkipLines, Fields: len(d.names),
	}
	for i, c := range d.columns {
		found.Columns = append(found.Columns, FoundColumn{d.schema[i], c.field, c.style.QuotedNull, c.reading.Choices()})
	}
	return found
}

// Reopen returns a file's rows as they were found under the same options. It reads nothing.
func Reopen(file format.File, options format.ReadOptions, found Findings) (format.Dataset, error) {
	shared, err := styleOf(options)
	if err != nil {
		return nil, err
	}
	d := &dataset{dialect: dialect{found.Delimiter, found.Quote, found.Escape, found.Null}, names: make([]string, found.Fields), rows: -1}
	d.source = sourceOf(file, options, textfile.DefaultChunkBytes)
	d.source.Skip, d.source.SkipLines, d.source.Cut = found.Skip, found.SkipLines, d.lastRecordEnd
	for _, c := range found.Columns {
		style := shared
		style.QuotedNull = c.QuotedNull
		d.columns = append(d.columns, column{Field: c.Column, field: c.Field, style: &style, reading: c.Choices.Reading(c.Column.Type, &style)})
		d.schema = append(d.schema, c.Column)
	}
	return d, nil
}

func (d *dataset) Divide(ctx context.Context, request format.Request, size func(int64) int64) ([][]byte, error) {
	return d.source.Divide(ctx, request.Workers, size)
}

func (d *dataset) Part(_ context.Context, part []byte) (_ format.Dataset, err error) {
	some := *d
	some.source, err = d.source.Part(part)
	return &some, err
}
