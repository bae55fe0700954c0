package datafile

import (
	"context"
	"slices"
	"testing"

	"github.com/weft/weft/builtin/internal/formats/parquet"
	"github.com/weft/weft/builtin/internal/funcs/operators"
	"github.com/weft/weft/builtin/internal/tables/tabletest"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

func TestDeletesKeepTheirPlacesWhenAFilterSkipsRows(t *testing.T) {
	x := tabletest.New(t, table.Format{}, nil, "id int, digit int")
	var rows [][]any
	var deleted []int64
	var want, got []int32
	for id := range 10000 {
		if rows = append(rows, []any{id, id % 10}); id%7 == 0 {
			deleted = append(deleted, int64(id))
		} else if id%10 == 3 {
			want = append(want, int32(id))
		}
	}
	layout := Layout{Place: x.Place, Format: parquet.Format(), Definition: x.Definition}
	w := tabletest.Must(layout.Create(t.Context(), "a.parquet", table.Slot{}))
	x.OK(tabletest.Must(w.Encode([]vec.Batch{x.Batch(rows...)}))())
	x.OK(w.Close())

	reader := Reader{Layout: layout, Deletes: func(context.Context, table.File) (Deletes, error) { return Deletes{Positions: deleted}, nil }}
	env := expr.NewEnv(t.Context(), x.Place.Settings, operators.Functions())
	filter := tabletest.Must(env.Call(diag.Span{}, "=", expr.Ref(x.Definition.Schema, 1), expr.Lit(vec.Int32.Type(), 3)))
	request := format.Request{Columns: []int{0, 1}, Filters: []*expr.Expr{filter}}
	x.OK(format.Each(t.Context(), reader.Read([]table.File{w.File()}), request, func(batch vec.Batch) error {
		got = append(got, vec.Values[int32](batch.Columns[0])...)
		return nil
	}))
	if !slices.Equal(got, want) {
		t.Errorf("got %d rows, which are not the %d wanted", len(got), len(want))
	}
}
