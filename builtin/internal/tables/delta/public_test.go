package delta

import (
	"bytes"
	"encoding/json"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	jsonfile "github.com/weft/weft/builtin/internal/formats/json"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/table"
)

// exactRow spells a row of JSON so that equal numbers are equal text.
func exactRow(row []byte) string {
	decoder := json.NewDecoder(bytes.NewReader(row))
	decoder.UseNumber()
	var value any
	must(0, decoder.Decode(&value))
	var exact func(any) any
	exact = func(value any) any {
		switch v := value.(type) {
		case json.Number:
			n, _ := new(big.Rat).SetString(string(v))
			return n.String()
		case []any:
			for i := range v {
				v[i] = exact(v[i])
			}
		case map[string]any:
			for key := range v {
				v[key] = exact(v[key])
			}
		}
		return value
	}
	return string(toJSON(exact(value)))
}

// The tables are not ours to ship: WEFT_PUBLIC_DATA names the folder that has them, and what delta-rs reads in them.
func TestPublicTables(t *testing.T) {
	root := os.Getenv("WEFT_PUBLIC_DATA")
	if root == "" {
		t.Skip("WEFT_PUBLIC_DATA is not set")
	}
	var expected map[string]struct {
		Rows    int
		Columns []string
		First   []json.RawMessage
	}
	must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(root, "expected.json"))), &expected))
	for name, want := range expected {
		if !strings.HasPrefix(name, "delta/") {
			continue
		}
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			must(0, os.CopyFS(folder, os.DirFS(filepath.Join(root, name))))
			tb := tableAt(folder)
			s := latest(tb)
			var text bytes.Buffer
			w := must(jsonfile.Format().Create(&text, s.Definition().Schema, format.WriteOptions{Settings: tb.place.Settings}))
			must(0, must(w.Encode(contents(s)))())
			must(0, w.Close())
			var got, wanted []string
			for line := range bytes.Lines(text.Bytes()) {
				got = append(got, exactRow(line))
			}
			for _, row := range want.First {
				wanted = append(wanted, exactRow(row))
			}
			slices.Sort(got)
			slices.Sort(wanted)
			if len(got) != want.Rows || !slices.Equal(s.Definition().Schema.Names(), want.Columns) || wanted != nil && !slices.Equal(got, wanted) {
				t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(wanted, "\n"))
			}
			before := contents(s)
			must(tb.History(ctx))
			if s.Writable(false) == nil {
				must(0, write(tb, s.Definition(), table.Commit{}))
				must(tb.Vacuum(ctx, table.Retention{From: s.Version() + 1, Since: time.Now().Add(time.Hour)}))
				sameRows(t, contents(latest(tb)), before...)
			}
		})
	}
}
