package host_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host"
)

// windowCase is a line of a .cases file whose expression needs the engine, and what Spark gives for it.
type windowCase struct {
	Expr, Input, Type, Error string
	Values                   []*string
	Approximate              bool
	Config                   struct{ ANSI *bool }
}

const windowPipeline = `[config]
ansi = %t
[nodes.rows]
type = "source"
path = %q
%s
[nodes.derived]
type = "derive"
input = "rows"
columns = [%q, "typeof(w) AS type", "CAST(w AS string) AS value"]
sort = ["id"]
[nodes.out]
type = "target"
input = "derived"
path = "out.jsonl"
`

func readLines(t *testing.T, path string) []string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(data)), "\n")
}

func TestWindowsGiveSparksValues(t *testing.T) {
	r, dir := builtin.Registry(), t.TempDir()
	inputs, err := filepath.Abs("internal/sql/testdata/inputs")
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(dir, "p.toml")
	for _, line := range slices.Concat(readLines(t, "testdata/windows.cases"), readLines(t, "testdata/window_edges.cases")) {
		var c windowCase
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		input := filepath.Join(inputs, c.Input)
		text := fmt.Sprintf(windowPipeline, c.Config.ANSI == nil || *c.Config.ANSI, input+".jsonl",
			list("schema", readLines(t, input+".schema")...), c.Expr+" AS w")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, options := range []host.Options{{Workers: 1}, {Workers: 4, BatchRows: 3, Memory: 1, SpillDir: dir}} {
			loaded, err := host.LoadAll([]string{file}, r, options)
			if err == nil && c.Error == "check" {
				err = loaded[0].Check(t.Context())
			} else if err == nil {
				_, err = loaded[0].Run(t.Context())
			}
			if (err != nil) != (c.Error != "") {
				t.Errorf("%s: the error is %v, want %q", c.Expr, err, c.Error)
			} else if err == nil {
				c.compare(t, readLines(t, filepath.Join(dir, "out.jsonl")))
			}
		}
	}
}

func (c windowCase) compare(t *testing.T, lines []string) {
	if len(lines) != len(c.Values) {
		t.Fatalf("%s: %d rows, want %d", c.Expr, len(lines), len(c.Values))
	}
	for i, line := range lines {
		var got struct {
			Type  string
			Value *string
		}
		if err := json.Unmarshal([]byte(line), &got); err != nil {
			t.Fatal(err)
		}
		if value, want := c.shown(got.Value), c.shown(c.Values[i]); got.Type != c.Type || value != want {
			t.Errorf("%s: row %d is %s %s, want %s %s", c.Expr, i+1, got.Type, value, c.Type, want)
			return
		}
	}
}

func (c windowCase) shown(value *string) string {
	if value == nil {
		return "NULL"
	}
	if number, err := strconv.ParseFloat(*value, 64); err == nil && c.Approximate {
		return fmt.Sprintf("%.9g", number)
	}
	return strconv.Quote(*value)
}
