package reference_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host/internal/reference"
)

var update = flag.Bool("update", false, "write the generated files in docs")

func TestDocsAreFresh(t *testing.T) {
	registry := builtin.Registry()
	schema, err := reference.Schema(registry.Nodes)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"functions.md": reference.Functions(registry.Functions), "reference.md": reference.Keys(registry.Nodes), "pipeline.schema.json": schema,
	} {
		path := filepath.Join("..", "..", "..", "docs", name)
		if *update {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := os.ReadFile(path); err != nil || string(got) != want {
			t.Errorf("docs/%s is missing or stale: run 'make docs' and commit the result", name)
		}
	}
}
