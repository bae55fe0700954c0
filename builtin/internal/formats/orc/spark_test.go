//go:build integration

package orc

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// edgeRows returns eight rows of the values that statistics and bloom filters get wrong most easily.
func edgeRows() (vec.Schema, vec.Batch) {
	schema := must(vec.ParseSchema("id int, l bigint, f float, d double, n decimal(9,2), w decimal(38,10), s string, " +
		"day date, ts timestamp, ntz timestamp_ntz, a array<timestamp>, st struct<day:date,n:decimal(9,2)>"))
	micros := func(text string) int64 { return must(time.Parse(time.DateTime, text)).UnixMicro() }
	moments := []any{
		micros("1900-01-02 00:00:00"), micros("1969-12-31 23:59:58.123456"), micros("2026-03-08 02:30:00.000001"), nil,
		micros("2026-11-01 08:30:00.5"), micros("2026-11-01 09:30:00.5"), micros("1969-12-31 23:59:59.000999"), micros("9999-12-31 23:59:59.999999"),
	}
	var wide []vec.Int128
	for _, value := range []int64{0, 1, -1e10, 1e12, math.MaxInt64, math.MinInt64, 15e9, 1000} {
		wide = append(wide, vec.Widen(value))
	}
	wide[4].Hi = 1 << 60
	nan, minusZero := math.NaN(), math.Copysign(0, -1)
	columns := []*vec.Column{
		vec.Of(schema[0].Type, 0, 1, 2, 3, 4, 5, 6, 7),
		vec.Of(schema[1].Type, math.MinInt64, -1, 0, nil, math.MaxInt64, math.MaxInt64, -1<<40, 1<<53+1),
		vec.Of(schema[2].Type, float32(0.1), float32(-1.1), float32(2.5), nil, float32(minusZero), float32(1), float32(math.Inf(1)), float32(16.7)),
		vec.Of(schema[3].Type, 0.1, 0.0, minusZero, nil, nan, 1.5, math.Inf(-1), nan),
		vec.Of(schema[4].Type, 0, 100, -1, nil, 10000, 999999999, -150, 10),
		vec.New(schema[5].Type, wide, nil),
		vec.Of(schema[6].Type, "", "Zoë and more than eight bytes", "\uffee", nil, "😀", "\uffee!", "a😀", "a\uffee"),
		vec.Of(schema[7].Type, -719162, -354285, -171605, nil, -141438, -141427, 20000, 2932896),
		vec.Of(schema[8].Type, moments...),
		vec.Of(schema[9].Type, append(moments[2:], micros("0001-01-01 00:00:00"), -500000)...),
	}
	columns = append(columns,
		vec.NewList(schema[10].Type, []int{0, 0, 3, 3, 4, 5, 5, 6, 8}, nil, columns[8]),
		vec.NewStruct(schema[11].Type, 8, nil, []*vec.Column{columns[7], columns[4]}))
	return schema, vec.Batch{Columns: columns, Rows: 8}
}

func TestIntegrationSpark(t *testing.T) {
	folder := t.TempDir()
	schema, batch := edgeRows()
	var stripes [][]vec.Batch
	for _, span := range [][2]int{{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 6}, {6, 8}} {
		stripes = append(stripes, []vec.Batch{batch.Slice(span[0], span[1])})
	}
	texts := map[string][]any{}
	for i, c := range batch.Columns {
		column := make([]any, batch.Rows)
		for row := range column {
			if !c.IsNull(row) {
				column[row] = strings.Trim(c.Text(row), "'")
			}
		}
		texts[schema[i].Name] = column
	}
	data := must(write(schema, format.WriteOptions{BloomFilters: format.AllColumns(schema)}, stripes...))
	must(0, os.WriteFile(filepath.Join(folder, "weft.orc"), data, 0o600))
	must(0, os.WriteFile(filepath.Join(folder, "text.json"), must(json.Marshal(texts)), 0o600))
	if out, err := exec.CommandContext(t.Context(), "python3", "testdata/check_spark.py", folder).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	// Spark adds a column of times that its calendar and zone spell differently.
	old := vec.Of(vec.Timestamp.Type(), int64(-62135596800e6), int64(-30610224000e6), int64(-2745446400e6), int64(-2208988801e6), nil, nil, nil, nil)
	schema, batch.Columns = append(schema, vec.Field{Name: "old", Type: old.Type}), append(batch.Columns, old)
	d := must(openBytes(must(os.ReadFile(must(filepath.Glob(filepath.Join(folder, "spark", "*.orc")))[0]))))
	if !d.Schema().Equal(schema) {
		t.Fatalf("Spark wrote the schema %v", d.Schema())
	}
	sameRows(t, must(read(d)), []vec.Batch{batch})
}
