package sorter

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
)

func BenchmarkSort(b *testing.B) {
	const rows = 1 << 20
	r := rand.New(rand.NewPCG(1, 1))
	random, rising, addresses := make([]int64, rows), make([]int64, rows), vec.MakeStrings(rows, 0)
	for i := range random {
		random[i], rising[i] = r.Int64(), int64(i)
		addresses.Append(fmt.Sprintf("person%d@host.example", r.IntN(rows/4)*37))
	}
	all := vec.Batch{Rows: rows, Columns: []*vec.Column{
		vec.New(vec.Int64.Type(), random, nil), vec.New(vec.Int64.Type(), rising, nil), vec.NewStrings(vec.Binary.Type(), addresses, nil),
	}}
	for name, spec := range map[string]Spec{
		"numbers": {By: []By{{Column: 0}}, Limit: -1}, "sorted": {By: []By{{Column: 1}}, Limit: -1}, "strings": {By: []By{{Column: 2}}, Limit: -1},
		"top": {By: []By{{Column: 0}}, Limit: 100}, "last": {By: []By{{Column: 1, Descending: true}}, Limit: 100},
	} {
		b.Run(name, func(b *testing.B) {
			check := func(err error) {
				if err != nil {
					b.Fatal(err)
				}
			}
			for b.Loop() {
				s := New(&spill.Space{Workers: 1, BatchRows: vec.DefaultBatchRows}, spec)
				for from := 0; from < rows; from += vec.DefaultBatchRows {
					check(s.Add(b.Context(), 0, all.Slice(from, from+vec.DefaultBatchRows), int64(from)))
				}
				for _, task := range s.Tasks() {
					check(task(b.Context(), 0))
				}
				for _, stretch := range s.Ranges() {
					check(stretch(0, func(vec.Batch) error { return nil }))
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		})
	}
}
