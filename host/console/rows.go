package console

import (
	"strings"
	"time"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

type columnJSON struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

func columnsOf(schema vec.Schema) []columnJSON {
	columns := make([]columnJSON, len(schema))
	for i, field := range schema {
		columns[i] = columnJSON{field.Name, field.Type.String()}
	}
	return columns
}

// rowsJSON is the API's Rows, and the writer that gathers them. Give a preview or a read its wanted and its open.
type rowsJSON struct {
	Columns     []columnJSON     `json:"columns"`
	Rows        [][]*string      `json:"rows"`
	More        bool             `json:"more"`
	Diagnostics []diagnosticJSON `json:"diagnostics"`
	limit       int64
	bytes       int
	zone        *time.Location
}

func newRows(limit int64) *rowsJSON {
	return &rowsJSON{Columns: []columnJSON{}, Rows: [][]*string{}, Diagnostics: []diagnosticJSON{}, limit: limit}
}

// wanted is one more than the limit, to learn whether rows are left out.
func (r *rowsJSON) wanted() int64 { return r.limit + 1 }

func (r *rowsJSON) open(schema vec.Schema, settings expr.Settings) (format.Writer, error) {
	r.Columns, r.zone = columnsOf(schema), settings.Zone
	return r, nil
}

// onEvent keeps the warnings of a preview.
func (r *rowsJSON) onEvent(event host.Event) {
	if event.Warning != nil {
		r.Diagnostics = append(r.Diagnostics, diagnosticOf(event.Warning))
	}
}

func (r *rowsJSON) ChunkRows() int { return int(r.wanted()) }

func (r *rowsJSON) Encode(batches []vec.Batch) (func() error, error) {
	var rows [][]*string
	for _, batch := range batches {
		batch = batch.Flat()
		for row := range batch.Rows {
			cells := make([]*string, len(batch.Columns))
			for i, column := range batch.Columns {
				cells[i] = cellText(column, row, r.zone)
			}
			rows = append(rows, cells)
		}
	}
	return func() error {
		for _, row := range rows {
			r.add(row)
		}
		return nil
	}, nil
}

// add keeps whole rows only: a value that was cut could be taken for the real one.
func (r *rowsJSON) add(row []*string) {
	for _, cell := range row {
		if cell != nil {
			r.bytes += len(*cell)
		}
	}
	if r.More = int64(len(r.Rows)) >= r.limit || r.bytes > mostRowBytes; !r.More {
		r.Rows = append(r.Rows, row)
	}
}

func (r *rowsJSON) Close() error { return nil }

func cellText(column *vec.Column, row int, zone *time.Location) *string {
	switch {
	case column.IsNull(row):
		return nil
	case column.Type.Kind == vec.Timestamp:
		return new(time.UnixMicro(vec.Values[int64](column)[row]).In(zone).Format("2006-01-02 15:04:05.999999Z07:00"))
	case column.Type.Kind == vec.String:
		return new(strings.Clone(column.Strings().At(row)))
	}
	return new(column.Text(row))
}
