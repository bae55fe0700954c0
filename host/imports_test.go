package host_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/weft/weft/"

// contracts may each import only those before them, and abi.
var contracts = []string{
	"host/diag", "host/vec", "host/expr", "host/store", "host/format", "host/table", "host/database", "host/plan", "host/registry",
}

// owners keep each heavy dependency within one package.
var owners = map[string]string{
	"github.com/parquet-go/parquet-go": "builtin/internal/formats/parquet",
	"github.com/apache/arrow-go":       "abi/process/wire",
	"github.com/hashicorp/go-plugin":   "host/internal/plugin/process",
	"gocloud.dev":                      "builtin/internal/stores/cloud",
	"github.com/go-sql-driver/mysql":   "builtin/internal/databases/mysql",
	"github.com/apache/iceberg-go":     "builtin/internal/tables/iceberg",
	"github.com/spf13/cobra":           "cmd",
	"github.com/jackc/pglogrepl":       "builtin/internal/databases/postgres/pgcapture",
	"github.com/tetratelabs/wazero":    "host/internal/plugin",
}

func within(name string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return name == root || strings.HasPrefix(name, root+"/") })
}

func mayImport(from, imported string) bool {
	to, ours := strings.CutPrefix(imported, module)
	if !ours {
		for dependency, owner := range owners {
			if within(imported, dependency) && !within(from, owner, "cmd/bench") {
				return false
			}
		}
		site, _, _ := strings.Cut(imported, "/")
		return !strings.Contains(site, ".") || !within(from, "abi", "plugins") || within(from, "abi/process")
	}
	rank := slices.IndexFunc(contracts, func(contract string) bool { return within(from, contract) })
	switch {
	case within(to, "abi"):
		return true
	case within(from, "abi"):
		return false
	case within(from, "plugins"):
		return within(to, from)
	case rank >= 0:
		return within(to, contracts[:rank+1]...)
	case within(from, "builtin"):
		return within(to, "builtin") || within(to, contracts...)
	case within(from, "host/internal"):
		return within(to, "host/internal") || within(to, contracts...)
	case within(from, "host"):
		return within(to, "host")
	}
	return true
}

func TestImportsRunOneWay(t *testing.T) {
	root, imports := os.DirFS(".."), 0
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name() == "node_modules" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path.Join("..", name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			// A package of test helpers, like a test, may import anything.
			if imports++; !strings.HasSuffix(file.Name.Name, "test") && !mayImport(path.Dir(name), strings.Trim(spec.Path.Value, `"`)) {
				t.Errorf("%s must not import %s", name, spec.Path.Value)
			}
		}
		return nil
	})
	if err != nil || imports == 0 {
		t.Fatalf("after %d imports: %v", imports, err)
	}
}
