package datafile

import (
	"math"
	"testing"

	"github.com/weft/weft/builtin/internal/formats/parquet"
	"github.com/weft/weft/builtin/internal/tables/tabletest"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// A type's width in a Parquet file may be less or more than in memory.
func TestAFileHasTheBoundsOfItsRowsInEveryType(t *testing.T) {
	// Each column is a middle value, the least and the greatest.
	for declared, column := range map[string]func(vec.Type) *vec.Column{
		"boolean":       valuesOf(true, false, true),
		"tinyint":       valuesOf[int8](0, math.MinInt8, math.MaxInt8),
		"smallint":      valuesOf[int16](-2, math.MinInt16, -1),
		"int":           valuesOf[int32](0, math.MinInt32, math.MaxInt32),
		"bigint":        valuesOf[int64](0, math.MinInt64, math.MaxInt64),
		"float":         valuesOf[float32](1, -2.5, 3.5),
		"double":        valuesOf(-2, math.Inf(-1), -1.5),
		"decimal(5,2)":  valuesOf[int64](-2, -99999, -1),
		"decimal(9,2)":  valuesOf[int64](0, -150, 999999999),
		"decimal(18,2)": valuesOf[int64](0, -1e17, 1e17),
		"decimal(20,2)": valuesOf(vec.Widen(0), vec.Widen(math.MinInt64), vec.Int128{Hi: 1}),
		"date":          valuesOf[int32](0, -1, 20000),
		"timestamp":     valuesOf[int64](0, -1e15, 1e15),
		"string":        func(t vec.Type) *vec.Column { return vec.Of(t, "a", "", "é") },
	} {
		x := tabletest.New(t, table.Format{}, nil, "c "+declared)
		c := column(x.Definition.Schema[0].Type)
		layout := Layout{Place: x.Place, Format: parquet.Format(), Definition: x.Definition}
		w := tabletest.Must(layout.Create(t.Context(), "a.parquet", table.Slot{}))
		x.OK(tabletest.Must(w.Encode([]vec.Batch{{Columns: []*vec.Column{c.View([]int32{0, 1, -1, 2})}, Rows: 4}}))())
		x.OK(w.Close())
		if s := w.File().Stats("c"); s.Min.Text(0) != c.Text(1) || s.Max.Text(0) != c.Text(2) || s.Nulls != 1 {
			t.Errorf("%s: got %s to %s and %d NULLs, want %s to %s and 1", declared, s.Min.Text(0), s.Max.Text(0), s.Nulls, c.Text(1), c.Text(2))
		}
	}
}

func valuesOf[T vec.Fixed](values ...T) func(vec.Type) *vec.Column {
	return func(t vec.Type) *vec.Column { return vec.New(t, values, nil) }
}
