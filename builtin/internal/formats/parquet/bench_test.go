package parquet

import (
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// orders returns one row group of a typical fact table.
func orders() (vec.Schema, []vec.Batch) {
	schema := schemaFrom("id bigint, customer bigint, quantity int, price double, discount double, " +
		"amount decimal(12,2), day date, status string, city string, email string")
	r := rand.New(rand.NewPCG(1, 1))
	batches := make([]vec.Batch, rowGroupRows/vec.DefaultBatchRows)
	for i := range batches {
		columns := make([][]any, len(schema))
		for row := range vec.DefaultBatchRows {
			for j, value := range []any{
				i*vec.DefaultBatchRows + row, r.IntN(1e6), r.IntN(50), r.Float64() * 100, float64(r.IntN(30)) / 100, r.IntN(1e7),
				18000 + r.IntN(2000), fmt.Sprint("s", r.IntN(5)), fmt.Sprint("city ", r.IntN(1000)), fmt.Sprintf("user%d@shop.example", r.IntN(1e6)),
			} {
				if (j == 4 || j == 8) && r.IntN(10) == 0 {
					value = nil
				}
				columns[j] = append(columns[j], value)
			}
		}
		batches[i] = rowsOf(schema, columns...)[0]
	}
	return schema, batches
}

func BenchmarkWrite(b *testing.B) {
	schema, batches := orders()
	b.ReportAllocs()
	w := must(NewWriter(io.Discard, schema, WriteOptions{}))
	for b.Loop() {
		if err := must(w.Encode(batches))(); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N*rowGroupRows)/b.Elapsed().Seconds(), "rows/s")
}

func BenchmarkRead(b *testing.B) {
	schema, batches := orders()
	d := open(must(write(schema, WriteOptions{}, batches, batches, batches, batches))).Dataset()
	request := format.Request{Columns: format.AllColumns(schema)}
	for b.Loop() {
		if err := format.Each(b.Context(), d, request, func(vec.Batch) error { return nil }); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(int64(b.N)*d.EstimateRows())/b.Elapsed().Seconds(), "rows/s")
}
