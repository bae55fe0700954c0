package host_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host"
)

const lineageSources = `
[nodes]
a = { type = "source", path = "a.csv" }
b = { type = "source", path = "b.csv" }
`

// lineageWorkspace has a.csv, b.csv and some more files.
func lineageWorkspace(t *testing.T, files map[string]string) *host.Workspace {
	t.Helper()
	root := t.TempDir()
	files["a.csv"], files["b.csv"] = "id,k,x,y,at\n1,p,2,3,2026-01-01\n", "k,v,lo\np,7,0\n"
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	w, err := host.Open(root, builtin.Registry())
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// inputsOf lists a column's inputs as "a.x identity".
func inputsOf(t *testing.T, w *host.Workspace, name string) string {
	t.Helper()
	found, err := w.Lineage(t.Context(), host.LineageQuery{Name: name, Direction: "upstream", Depth: 1, Indirect: true})
	if err != nil || len(found.Warnings) > 0 {
		t.Fatal(err, found.Warnings)
	}
	var inputs []string
	for _, e := range found.Edges {
		file := strings.TrimSuffix(strings.TrimPrefix(e.From.Dataset, "file:"), ".csv")
		inputs = append(inputs, fmt.Sprintf("%s.%s %s", file, e.From.Column, e.Role))
	}
	slices.Sort(inputs)
	return strings.Join(slices.Compact(inputs), ", ")
}

func TestLineageOfEachNode(t *testing.T) {
	const (
		pivot = `type = "pivot", input = "a", column = "k", values = ["p", "q"], group_by = ["id"], `
		join  = `type = "join", input = "a", joins = [{ with = "b", `
		scd   = `, sync = "merge", natural_keys = ["id"], sequence_by = "at", scd = 2, delete_column = "gone"`
		gone  = `type = "derive", input = "a", columns = ["x < 0 AS gone"]`
	)
	for _, c := range []struct{ name, node, target, column, want string }{
		{"rename", `type = "filter", input = "a", where = "y > 0", rename = { x = "z" }`, "", "z", "a.x identity, a.y filter"},
		{"swap", `type = "filter", input = "a", where = "true", rename = { x = "y", y = "x" }`, "", "x", "a.y identity"},
		{"chain", `type = "derive", input = "a", columns = ["x + 1 AS m", "m * y AS z"]`, "", "z", "a.x transformation, a.y transformation"},
		{"constant", `type = "derive", input = "a", columns = ["1 AS x"]`, "", "x", ""},
		{"lambda", `type = "derive", input = "a", columns = ["transform(array(x), e -> e + y) AS z"]`, "", "z", "a.x transformation, a.y transformation"},
		{"window", `type = "derive", input = "a", columns = ["sum(x) OVER (PARTITION BY k ORDER BY at) AS z"]`, "", "z", "a.at window, a.k window, a.x aggregation"},
		{"beside a window", `type = "derive", input = "a", columns = ["rank() OVER (ORDER BY at) AS z"]`, "", "x", "a.x identity"},
		{"aggregate", `type = "aggregate", input = "a", group_by = ["k"], aggregates = ["sum(x) FILTER (WHERE y > 0) + 1 AS z"]`, "", "z", "a.k group_by, a.x aggregation, a.y filter"},
		{"count", `type = "aggregate", input = "a", aggregates = ["count(*) AS z"]`, "", "z", "a. group_by"},
		{"distinct", `type = "distinct", input = "a", columns = ["k"]`, "", "k", "a.k group_by, a.k identity"},
		{"join", join + `on = "a.k = b.k" }]`, "", "k_b", "a.k join, b.k identity, b.k join"},
		{"cross join", join + `kind = "cross" }], select = ["x"]`, "", "x", "a.x identity, b. group_by"},
		{"union", `type = "union", inputs = ["b", "a"], mapping = { a = { v = "x", lo = "y" } }`, "", "v", "a.x identity, b.v identity"},
		{"not in", `type = "not_in", input = "a", inner = "b", column = "x", inner_column = "v"`, "", "y", "a.x join, a.y identity, b.v join"},
		{"exists", `type = "exists", input = "a", inner = "b", on = "a.k = b.k"`, "", "y", "a.k join, a.y identity, b.k join"},
		{"lookup", `type = "lookup", input = "a", lookup = { path = "b.csv" }, rules = [{ column = "k", equals = "k" }], value = "v", priority = "lo", default = "y"`, "", "v", "a.k join, a.y transformation, b.k join, b.lo sort, b.v transformation"},
		{"beside a lookup", `type = "lookup", input = "a", lookup = "b", rules = [{ column = "k", equals = "k" }], value = "v"`, "", "x", "a.x identity"},
		{"cleanse", `type = "cleanse", input = "a", lookup = "b", column = "k", as = "z"`, "", "z", "a.k join, b.k join, b.v identity"},
		{"fuzzy", `type = "fuzzy_match", input = "a", lookup = "b", matches = [{ function = "levenshtein", column = "k", lookup_column = "k", threshold = 1, score = "z" }]`, "", "v", "a.k join, b.k join, b.v identity"},
		{"pivot", pivot + `aggregates = ["sum(x) AS s", "max(y) AS m"]`, "", "m__q", "a.id group_by, a.k group_by, a.y aggregation"},
		{"sparse pivot", pivot + `aggregates = ["sum(x) + 1 AS s", "max(y) AS m"]`, "", "s__q", "a.id group_by, a.k filter, a.k group_by, a.x aggregation"},
		{"unpivot", `type = "unpivot", input = "a", columns = ["x", "y"], key = "name", value = "z"`, "", "z", "a.x identity, a.y identity"},
		{"split", `type = "split", input = "a", expr = "split(k, ',')", as = ["z"]`, "", "z", "a.k filter, a.k transformation"},
		{"warn", `type = "expect", input = "a", rules = { r = "y > 0" }, on_fail = "warn"`, "", "x", "a.x identity"},
		{"drop", `type = "expect", input = "a", rules = { r = "y > 0" }, unique = ["id"], on_fail = "drop"`, "", "x", "a.id filter, a.x identity, a.y filter"},
		{"quarantine", `type = "expect", input = "a", rules = { r = "y > 0" }, on_fail = "quarantine"`, "", "quarantine.default_p_n.reason", "a.y filter, a.y transformation"},
		{"bad rows", `type = "source", path = "b.csv", on_bad_row = "quarantine"`, "", "quarantine.default_p_n.row", "b.k transformation, b.lo transformation, b.v transformation"},
		{"watermark", `type = "source", path = "a.csv", watermark = { column = "at" }`, `, sync = "append"`, "x", "a.at filter, a.x identity"},
		{"new files", `type = "source", path = "a.csv", new_files = true`, `, sync = "append"`, "x", "a.x identity"},
		{"order", `type = "source", path = "a.csv", repartition = ["k"], sort = ["y desc"], limit = 1`, "", "x", "a.k sort, a.x identity, a.y sort"},
		{"partition", gone, `, partition_by = ["year(at) AS z"], sort_by = ["y desc"]`, "z", "a.at transformation, a.y sort"},
		{"row id", gone, `, natural_keys = ["id"], row_id = true`, "ziw_row_id", "a.id transformation"},
		{"deleted", gone, scd, "ziw_is_deleted", "a.at sort, a.id join, a.x transformation"},
		{"period", gone, scd, "ziw_target_start_timestamp", "a.at sort, a.at transformation, a.id join"},
		{"hard delete", gone, `, sync = "merge", natural_keys = ["id"], delete_column = "gone", hard_delete = true`, "y", "a.id join, a.x filter, a.y identity"},
		{"history", gone, scd + ", history = true", "s.t_history.gone", "a.x transformation"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := lineageWorkspace(t, map[string]string{
				"p.toml": lineageSources + "n = { " + c.node + " }\n" + `out = { type = "target", input = "n", table = "s.t"` + c.target + " }\n",
			})
			if !strings.Contains(c.column, ".") {
				c.column = "s.t." + c.column
			}
			if got := inputsOf(t, w, c.column); got != c.want {
				t.Errorf("planned: got %q, want %q", got, c.want)
			}
			p, err := w.Load(filepath.Join(w.Root(), "p.toml"), host.Options{})
			if err == nil {
				_, err = p.Run(t.Context())
			}
			if err != nil || os.Remove(filepath.Join(w.Root(), "a.csv")) != nil {
				t.Fatal(err)
			}
			if got := inputsOf(t, w, c.column); got != c.want {
				t.Errorf("stored: got %q, want %q", got, c.want)
			}
		})
	}
}

func TestLineageShowsExpressionsAsWritten(t *testing.T) {
	w := lineageWorkspace(t, map[string]string{"p.toml": lineageSources + `
found = { type = "lookup", input = "a", lookup = "b", rules = [{ column = "k", equals = "k" }], value = "v", as = "w" }
lagged = { type = "derive", input = "found", columns = ["lag(w) OVER (ORDER BY id) + x AS l"] }
summed = { type = "aggregate", input = "lagged", group_by = ["k"], aggregates = ["max(l) - min(l) AS spread"] }
out = { type = "target", input = "summed", table = "s.t" }`})
	found, err := w.Lineage(t.Context(), host.LineageQuery{Name: "b.csv", Column: "v"})
	if err != nil || len(found.Edges) != 1 {
		t.Fatal(found, err)
	}
	want := "[{b source } {found lookup v AS w} {lagged derive lag(w, 1) over (order by id) + x AS l} " +
		"{summed aggregate max(l) - min(l) AS spread} {out target }]"
	if got := fmt.Sprint(found.Edges[0].Steps); got != want {
		t.Errorf("got %s", got)
	}
}

func TestLineageOfAPlanWithVeryManyPaths(t *testing.T) {
	text := lineageSources + `n0 = { type = "filter", input = "a", where = "true" }` + "\n"
	for i := range 60 {
		text += fmt.Sprintf("l%[1]d = { type = 'derive', input = 'n%[1]d', columns = ['x + y AS x', 'x - y AS y'] }\n"+
			"n%[2]d = { type = 'union', inputs = ['n%[1]d', 'l%[1]d'] }\n", i, i+1)
	}
	w := lineageWorkspace(t, map[string]string{"p.toml": text + `out = { type = "target", input = "n60", table = "s.t" }`})
	if got, want := inputsOf(t, w, "s.t.x"), "a.x transformation, a.y transformation"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
