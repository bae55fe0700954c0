//go:build integration

package parquet

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

func runPeers(t *testing.T, action, folder string) {
	if out, err := exec.CommandContext(t.Context(), "python3", "testdata/peers.py", action, folder).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func datasetAt(path string) format.Dataset { return open(must(os.ReadFile(path))).Dataset() }

// Each peer reads weft's file and writes its own, which must hold the rows that weft began with.
func TestPeersReadOurFiles(t *testing.T) {
	folder := t.TempDir()
	edges := schemaFrom("n int, b boolean, s string, d9 decimal(9,2), d18 decimal(18,2), d38 decimal(38,2)")
	cents := []any{-125, 350, nil}
	schemas := []vec.Schema{edges}
	files := [][][]vec.Batch{{rowsOf(edges, []any{0, nil, 1}, []any{false, nil, true}, []any{"", nil, "a"}, cents, cents, cents)}}
	for seed := range 40 {
		r := rand.New(rand.NewPCG(uint64(seed), 8))
		schema := vectest.Schema(r, 5, 3)
		schemas, files = append(schemas, schema), append(files, randomGroups(r, schema, 200))
	}
	path := func(i int) string { return filepath.Join(folder, fmt.Sprint(i, ".parquet")) }
	for i, groups := range files {
		options := WriteOptions{Compression: codecs[i%len(codecs)], BloomFilters: []int{0}}
		must(0, os.WriteFile(path(i), must(write(schemas[i], options, groups...)), 0o600))
	}
	runPeers(t, "copy", folder)
	for i, groups := range files {
		for _, peer := range []string{".pyarrow", ".duckdb"} {
			t.Run(fmt.Sprint(i, peer), func(t *testing.T) {
				d := datasetAt(path(i) + peer)
				if !d.Schema().Equal(schemas[i]) {
					t.Fatalf("got the schema %v, want %v", d.Schema(), schemas[i])
				}
				// DuckDB's dictionaries do not tell the two zeros apart.
				show := func(batches []vec.Batch) string {
					text := strings.Join(vectest.Rows(batches...), "\n")
					if peer == ".duckdb" {
						return strings.ReplaceAll(text, "-0", "0")
					}
					return text
				}
				if got, want := must(read(d, format.Request{BatchRows: 50})), slices.Concat(groups...); show(got) != show(want) {
					sameRows(t, got, want)
				}
				if rows := d.EstimateRows(); rows > 0 {
					first := vec.ConcatBatches(schemas[i], slices.Concat(groups...)).Columns[0]
					for row := range min(first.Len(), 20) {
						if skipped(d, "<=>", first.Slice(row, row+1)) == rows {
							t.Fatalf("the %s %s was skipped", first.Type, first.Text(row))
						}
					}
				}
			})
		}
	}
}

func TestTypesThatOnlyPeersWrite(t *testing.T) {
	folder := t.TempDir()
	runPeers(t, "write", folder)
	schema := schemaFrom("u8 smallint, u32 bigint, u64 decimal(20,0), half float, millis timestamp, nanos timestamp_ntz, " +
		"clock string, id string, doc string, nothing void, cents decimal(9,2)")
	d := datasetAt(filepath.Join(folder, "types.parquet"))
	if !d.Schema().Equal(schema) {
		t.Fatalf("got the schema %v", d.Schema())
	}
	sameRows(t, must(read(d, format.Request{})), rowsOf(schema,
		[]any{255, nil}, []any{math.MaxUint32, 1}, []any{vec.Int128{Lo: math.MaxUint64}, nil}, []any{float32(-1.5), float32(0x1p-24)},
		[]any{-500000, nil}, []any{-1, nil}, []any{"01:02:03.004", nil}, []any{"00000000-0000-0000-0000-0000000000ff", nil},
		[]any{"{}", nil}, []any{nil, nil}, []any{-125, nil}))

	unsigned := open(must(os.ReadFile(filepath.Join(folder, "types.parquet")))).Project(Projection{Schema: schema[1:2]})
	if skipped(unsigned, ">", vec.Of(schema[1].Type, math.MaxInt32)) != 0 || skipped(unsigned, "<", vec.Of(schema[1].Type, 1)) != 2 {
		t.Error("unsigned bounds were read in the wrong order")
	}
	d = datasetAt(filepath.Join(folder, "int96.parquet"))
	sameRows(t, must(read(d, format.Request{})), rowsOf(d.Schema(), []any{-500000, nil}))
}
