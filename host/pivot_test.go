package host_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host"
)

// A pivot of plain calls groups once, and one with any other expression twice.
func TestBothKindsOfPivotGiveTheSameCells(t *testing.T) {
	r, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	var rows strings.Builder
	for range 600 {
		kind, value := []string{`"a"`, `"b"`, `"c"`, `"other"`, "null"}[r.IntN(5)], []string{"1", "2", "-7", "null"}[r.IntN(4)]
		if kind == `"other"` {
			value = "0"
		}
		fmt.Fprintf(&rows, `{"g": %d, "kind": %s, "v": %s}`+"\n", r.IntN(60), kind, value)
	}
	if err := os.WriteFile(filepath.Join(dir, "in.jsonl"), []byte(rows.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	const calls = `"count(*) AS n", "count(DISTINCT v) AS d", "avg(14 / v) AS q", "first(v) AS f", "collect_list(v) AS l", "max(kind) AS m"`
	for _, groups := range []string{`group_by = ["g"]`, ""} {
		text := "[nodes.in]\ntype = 'source'\npath = 'in.jsonl'\n"
		for name, last := range map[string]string{"once": "sum(v)", "twice": "sum(v) + 0"} {
			text += fmt.Sprintf("[nodes.%[1]s]\ntype = 'pivot'\ninput = 'in'\ncolumn = 'kind'\nvalues = ['c', 'a', 'absent', 'b']\n%s\n"+
				"aggregates = [%s, '%s AS s']\n[nodes.%[1]s_out]\ntype = 'target'\ninput = '%[1]s'\npath = '%[1]s.jsonl'\n", name, groups, calls, last)
		}
		for _, options := range []host.Options{{Workers: 1}, {Workers: 3, BatchRows: 16, Memory: 24 << 10}} {
			runText(t, builtin.Registry(), dir, text, options)
			once, twice := readLines(t, filepath.Join(dir, "once.jsonl")), readLines(t, filepath.Join(dir, "twice.jsonl"))
			slices.Sort(once)
			slices.Sort(twice)
			if !slices.Equal(once, twice) || !strings.Contains(once[0], "n__") {
				t.Fatalf("%q with %+v: %s", groups, options, firstDifference(once, twice))
			}
		}
	}
}
