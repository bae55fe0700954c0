package datafile

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/builtin/internal/formats/parquet"
	"github.com/weft/weft/builtin/internal/funcs/operators"
	"github.com/weft/weft/builtin/internal/tables/tabletest"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

func TestReadingByIDWithDeletesAndPruning(t *testing.T) {
	x := tabletest.New(t, table.Format{}, nil, "zone string, id int", "zone")
	layout := Layout{Place: x.Place, Format: parquet.Format(), Definition: x.Definition, Mappings: []format.Mapping{{ID: 1}, {ID: 2}}}
	w := tabletest.Must(layout.Create(t.Context(), "a.parquet", table.Slot{Partition: []any{"a"}}))
	x.OK(tabletest.Must(w.Encode([]vec.Batch{x.Batch([]any{"a", 1}, []any{"a", 2}, []any{"a", 3})}))())
	x.OK(w.Close())
	written := w.File()
	if stats := written.Stats("id"); stats.Min.Value(0) != int32(1) || stats.Max.Value(0) != int32(3) || written.Rows != 3 {
		t.Errorf("the file is %+v, with %+v", written, stats)
	}

	schema := tabletest.Must(vec.ParseSchema("zone string, renamed bigint, id int"))
	layout.Definition.Schema, layout.Mappings, written.Stats = schema, []format.Mapping{{ID: 1}, {ID: 2}, {ID: 3}}, nil
	reader := Reader{Layout: layout, Deletes: func(context.Context, table.File) (Deletes, error) { return Deletes{Positions: []int64{1}}, nil }}
	env := expr.NewEnv(t.Context(), x.Place.Settings, operators.Functions())
	filter := tabletest.Must(env.Call(diag.Span{}, "=", expr.Ref(schema, 0), expr.Lit(vec.String.Type(), "a")))
	rows := reader.Read([]table.File{{Path: "never opened", Rows: 1, Partition: []any{"b"}}, written})
	var got []string
	x.OK(format.Each(t.Context(), rows, format.Request{Columns: []int{1, 0, 2}, Filters: []*expr.Expr{filter}}, func(batch vec.Batch) error {
		got = append(got, vectest.Rows(batch)...)
		return nil
	}))
	if want := []string{`1 "a" <nil>`, `3 "a" <nil>`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestShortBoundsStillBound(t *testing.T) {
	for _, text := range []string{strings.Repeat("é", 9), "ab" + strings.Repeat("\U0010FFFF", 3), "abcd\ud7ffxyz"} {
		bound := vec.Of(vec.String.Type(), text)
		low, high := Shorten(bound, 7, false).Value(0).(string), Shorten(bound, 7, true).Value(0).(string)
		if low > text || high < text || len(high) > 8 {
			t.Errorf("%q is cut to %q and %q", text, low, high)
		}
	}
}
