//go:build integration

package orc

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

// pyarrow reads weft's file and writes its own, which must hold the rows that weft began with.
func TestIntegrationPyarrow(t *testing.T) {
	folder := t.TempDir()
	var batches []vec.Batch
	for seed := range 10 {
		r := rand.New(rand.NewPCG(uint64(seed), 8))
		schema, batch := numbered(r, must(vec.ParseSchema("s string, b boolean, t tinyint, h smallint, i int, l bigint, f float, "+
			"d double, n decimal(9,2), w decimal(38,10), x binary, day date, m map<string,array<int>>, st struct<a:string,b:struct<c:int>>")))
		// pyarrow holds nanoseconds, so its years are few.
		micros := make([]int64, batch.Rows)
		for i := range micros {
			micros[i] = (r.Int64() - 1<<62) >> (11 + r.IntN(50))
		}
		schema = append(schema, vec.Field{Name: "ts", Type: vec.Timestamp.Type()})
		batch.Columns = append(batch.Columns, vec.New(vec.Timestamp.Type(), micros, nil))
		batches = append(batches, batch)
		must(0, os.WriteFile(filepath.Join(folder, fmt.Sprint(seed, ".orc")), must(write(schema, optionsFor(seed), []vec.Batch{batch})), 0o600))
	}
	if out, err := exec.CommandContext(t.Context(), "python3", "testdata/copy_files.py", folder).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for seed, batch := range batches {
		d := must(openBytes(must(os.ReadFile(filepath.Join(folder, fmt.Sprint(seed, ".copy"))))))
		got := vec.ConcatBatches(d.Schema(), must(read(d)))
		for i, want := range batch.Columns {
			compare := vec.Comparator(got.Columns[i], want)
			for row := range batch.Rows {
				if compare(row, row) != 0 {
					t.Fatalf("file %d: got %v, want %v", seed, vectest.Rows(got.Slice(row, row+1)), vectest.Rows(batch.Slice(row, row+1)))
				}
			}
		}
		checkLastGroup(t, d, batch)
	}
}
