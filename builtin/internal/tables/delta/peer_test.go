//go:build integration

package delta

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/builtin/internal/formats/parquet"
	"github.com/weft/weft/builtin/internal/stores/local"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

func runPeer(t *testing.T, action, folder string) {
	if out, err := exec.CommandContext(t.Context(), "python3", "testdata/peer.py", action, folder).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// peerRows returns what delta-rs last read in a table.
func peerRows(folder string) []vec.Batch {
	file := format.File{Store: local.Store{}, Location: folder + ".parquet"}
	return must(batchesOf(must(parquet.Format().Open(ctx, file, format.ReadOptions{}))))
}

func TestIntegrationDeltaRSReadsOurTables(t *testing.T) {
	root, want := t.TempDir(), map[string][]vec.Batch{}
	put := func(name string, d table.Definition, batches ...vec.Batch) {
		must(0, write(tableAt(filepath.Join(root, name)), d, table.Commit{Operation: table.Append, Record: []byte("{}")}, batches...))
		want[name] = append(want[name], batches...)
	}
	d := define("id int, b boolean, i8 tinyint, i64 bigint, f float, x double, d9 decimal(9,2), d38 decimal(38,2), `a (b)` string, " +
		"bin binary, day date, ts timestamp, ntz timestamp_ntz, nested struct<a:array<int>,m:map<string,bigint>>")
	long := strings.Repeat("é", 40)
	for _, rows := range [][][]any{
		{{1, false, 0, 0, 0, 0, 0, 0, "", []byte{}, 0, 0, 0, []any{[]any{1, nil}, []vec.Entry{{Key: "k", Value: 1}}}}},
		{{2, true, -128, 9007199254740993, float32(0.1), 2.5, -125, math.MaxInt64, long + "z", []byte{255}, -1, 1001, -1001, nil},
			{3, true, 127, math.MinInt64, float32(1.1), math.Inf(1), 350, -125, long, []byte{0}, 20000, 1999, 1999, nil}},
		{{4, nil, nil, nil, float32(math.NaN()), math.NaN(), nil, nil, nil, nil, nil, nil, nil, nil},
			{5, nil, nil, nil, 7, math.Inf(-1), nil, nil, nil, nil, nil, 253402300799999999, nil, nil}},
		{{6, true, -128, 9007199254740993, float32(0.1), 2.5, -125, math.MaxInt64, long + "z", []byte{255}, -1, 1001, -1001, nil},
			{7, true, 127, math.MinInt64, float32(1.1), 1e300, 350, -125, long, []byte{0}, 20000, 1999, 1999, nil}},
		{{8, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil}},
	} {
		put("types", d, batchOf(d.Schema, rows...))
	}
	d = define("id int, p string", "p")
	for i, value := range []any{"in/out", "a b", "a%20b", "x&y", "9:30", "5$", "k=v", "..", "é", "a+b", "#?", nil, long + long + long + long} {
		put("places", d, batchOf(d.Schema, []any{i, value}))
	}
	d = define("id int, b boolean, n bigint, day date, ts timestamp, ntz timestamp_ntz", "b", "n", "day", "ts", "ntz")
	put("keys", d, batchOf(d.Schema, []any{1, false, -5, -1, 1_000_001, 1_000_001}), batchOf(d.Schema, []any{2, nil, nil, nil, nil, nil}))
	for seed := range 6 {
		r := rand.New(rand.NewPCG(uint64(seed), 5))
		if d := (table.Definition{Schema: vectest.Schema(r, 5, 2)}); check(table.Place{}, d) == nil {
			put(fmt.Sprint("random", seed), d, vectest.Batch(r, d.Schema, 30))
		}
	}
	must(tableAt(filepath.Join(root, "places")).Vacuum(ctx, table.Retention{From: 11}))
	for name, tb := range map[string]*Table{
		"vector": tableWithVector(filepath.Join(root, "vector"), "u"), "mapped": mappedTable(filepath.Join(root, "mapped"), "name"),
	} {
		must(tb.Vacuum(ctx, table.Retention{From: 99}))
		want[name] = contents(latest(tb))
	}
	tb := tableWithVector(filepath.Join(root, "rewritten"), "i")
	want["rewritten"] = contents(latest(tb))
	must(0, write(tb, define("x bigint"), table.Commit{Operation: table.Merge, Remove: filesOf(latest(tb))}, want["rewritten"]...))
	runPeer(t, "read", root)
	for name, batches := range want {
		t.Run(name, func(t *testing.T) {
			sameRows(t, peerRows(filepath.Join(root, name)), batches...)
			sameRows(t, contents(latest(tableAt(filepath.Join(root, name)))), batches...)
		})
	}
}

func TestIntegrationTakingTurnsWithDeltaRS(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "shared")
	tb := tableAt(folder)
	runPeer(t, "create", folder)
	s := latest(tb)
	sameRows(t, contents(s), peerRows(folder)...)
	d := s.Definition()
	wantError(t, appendRows(tb, d, []any{nil, "a b"}), "NOT NULL")
	var rewritten []vec.Batch
	for _, file := range filesOf(s) {
		rewritten = append(rewritten, batchOf(d.Schema, []any{file.Stats("id").Max.Value(0).(int64) + 10, file.Partition[0]}))
	}
	must(0, write(tb, d, table.Commit{Operation: table.Merge, Remove: filesOf(s), Record: []byte(`"mark"`)}, rewritten...))
	runPeer(t, "change", folder)
	if _, err := os.Stat(tb.commitLocation(s.Version() + 1)); err == nil {
		t.Fatal("delta-rs did not clean up the log")
	}
	s = latest(tb)
	wantRows(t, s, []any{12, "a%20b"}, []any{13, "é/="}, []any{14, nil}, []any{20, "a b"})
	sameRows(t, contents(s), peerRows(folder)...)
	if string(s.Record()) != `"mark"` {
		t.Errorf("got the record %s", s.Record())
	}
}
