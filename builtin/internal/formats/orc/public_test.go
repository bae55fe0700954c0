package orc

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	jsonformat "github.com/weft/weft/builtin/internal/formats/json"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// TestPublicFiles reads other writers' files, which are not ours to ship.
func TestPublicFiles(t *testing.T) {
	folder := os.Getenv("WEFT_PUBLIC_DATA")
	if folder == "" {
		t.Skip("WEFT_PUBLIC_DATA is not set")
	}
	var expected map[string]struct {
		Rows    int
		Columns []string
		First   []any
		NonNull map[string]int `json:"non_null"`
	}
	must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(folder, "expected.json"))), &expected))
	for name, want := range expected {
		if !strings.HasPrefix(name, "orc/") {
			continue
		}
		d := must(openBytes(must(os.ReadFile(filepath.Join(folder, name)))))
		schema := d.Schema()
		batches, err := read(d)
		all := vec.ConcatBatches(schema, batches)
		if err != nil || all.Rows != want.Rows || !slices.Equal(schema.Names(), want.Columns) {
			t.Fatalf("%s: %d rows of %v: %v", name, all.Rows, schema, err)
		}
		for i, c := range all.Columns {
			if count := all.Rows - c.NullCount(); count != want.NonNull[schema[i].Name] {
				t.Errorf("%s: %s has %d values", name, schema[i].Name, count)
			}
		}
		var text bytes.Buffer
		must(0, must(must(jsonformat.Format().Create(&text, schema, format.WriteOptions{})).Encode([]vec.Batch{all.Slice(0, len(want.First))}))())
		rows := json.NewDecoder(&text)
		for _, first := range want.First {
			var row any
			if err := rows.Decode(&row); err != nil || !reflect.DeepEqual(row, first) {
				t.Errorf("%s: got %v, want %v", name, row, first)
			}
		}
	}
}
