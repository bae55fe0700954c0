//go:build integration

package folder

import (
	"encoding/json"
	"os/exec"
	"testing"

	"github.com/weft/weft/builtin/internal/tables/tabletest"
	"github.com/weft/weft/host/table"
)

// The peers read each folder while it has retired and staged files, and weft then changes one that pyarrow wrote.
func TestIntegrationPeersReadFolders(t *testing.T) {
	var rows [][]any
	for id, zone := range tabletest.OddValues() {
		rows = append(rows, []any{id, []any{"", nil, "a,\"b\""}[id%3], zone})
	}
	folders := map[string]string{}
	for _, name := range []string{"parquet", "json", "csv"} {
		x := newTable(t, name, "id bigint, name string, zone string", "zone")
		x.OK(x.Put(nil, nil, []any{-1, "retired", "a b"}))
		x.OK(x.Put(x.At(0), x.Files(x.At(0)), rows...))
		must(x.Write(must(x.Open().Begin(t.Context(), x.At(1), x.Definition)), x.Batch([]any{-2, "staged", "a b"})))
		folders[name] = x.Place.Location
	}
	theirs := newTable(t, "parquet", "id bigint, name string, zone string", "zone")
	job := must(json.Marshal(map[string]any{"folders": folders, "rows": rows, "write": theirs.Place.Location}))
	if out, err := exec.CommandContext(t.Context(), "python3", "testdata/peers.py", string(job)).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	base := theirs.At(table.Latest)
	theirs.Expect(base, theirs.Batch(rows...))
	theirs.OK(theirs.Put(base, theirs.Files(base), rows[:3]...))
	theirs.Expect(theirs.At(1), theirs.Batch(rows[:3]...))
	showsLatest(theirs)
}
