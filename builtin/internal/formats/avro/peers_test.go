//go:build integration

package avro

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/weft/weft/host/vec"
)

// fastavro reads each file and writes its own, which must hold the rows that weft began with.
func TestIntegrationFastavroReadsOurFiles(t *testing.T) {
	folder := t.TempDir()
	path := func(i int) string { return filepath.Join(folder, fmt.Sprint(i, ".avro")) }
	var batches []vec.Batch
	for seed := range 40 {
		data, batch := sample(seed, 50, []string{"", "none", "bzip2", "xz"}[seed%4])
		batches = append(batches, batch)
		must(0, os.WriteFile(path(seed), data, 0o600))
	}
	schema := must(vec.ParseSchema("d9 decimal(9,2), d38 decimal(38,2), day date, at timestamp, s string"))
	known := vec.Batch{Rows: 1}
	for i, value := range []any{-125, 350, -1, 1, ""} {
		known.Columns = append(known.Columns, vec.Of(schema[i].Type, value))
	}
	must(0, os.WriteFile(filepath.Join(folder, "known"), must(write(schema, "", known)), 0o600))
	if out, err := exec.CommandContext(t.Context(), "python3", "testdata/peers.py", folder).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for i, batch := range batches {
		expect(t, must(os.ReadFile(path(i)+".copy")), batch)
	}
}
