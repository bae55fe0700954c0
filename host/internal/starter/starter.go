// Package starter holds the workspace that "weft init" writes.
package starter

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
)

// "make starter" builds the module from its source.
//
//go:embed workspace
var embedded embed.FS

const (
	module          = "extensions/privacy/privacy.wasm"
	pipelineSchema  = "schemas/pipeline.json"
	workspaceSchema = "schemas/workspace.json"
	ignoreFile      = ".gitignore"

	ignored = `# The catalog, and what the pipelines write.
/.weft/
/warehouse/
/out/
# Built plugins. The registered copies, in extensions, belong in the repository.
/plugins/**/*.wasm
`
	registration = `# The extension privacy, as "weft plugin" keeps it. Only the domains listed here may use it.
version = 1
runtime = "wasm"
module = "privacy/privacy.wasm"
sha256 = "%x"
domains = ["default", "sales"]
`
)

// Schemas are the JSON Schemas that editors are pointed to. With the zero value there are none.
type Schemas struct{ Pipeline, Workspace string }

// Write writes the workspace into a folder. It writes nothing if a file is in the way, except that a .gitignore is
// left as it is.
func Write(dir string, schemas Schemas) error {
	files, err := contents(schemas)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(filepath.Join(dir, ignoreFile)); err == nil {
		delete(files, ignoreFile)
	}
	// weft.toml comes first, as it best explains a refusal.
	names := slices.Sorted(maps.Keys(files))
	slices.Reverse(names)
	for _, name := range names {
		if err := checkFree(dir, name); err != nil {
			return err
		}
	}
	for i, name := range names {
		if err := create(filepath.Join(dir, name), files[name]); err != nil {
			for _, written := range names[:i] {
				_ = os.Remove(filepath.Join(dir, written)) // or a second try would be refused
			}
			return err
		}
	}
	return nil
}

func contents(schemas Schemas) (map[string][]byte, error) {
	tree, err := fs.Sub(embedded, "workspace")
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{ignoreFile: []byte(ignored)}
	err = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = fs.ReadFile(tree, name)
		}
		return err
	})
	files["extensions/privacy.toml"] = fmt.Appendf(nil, registration, sha256.Sum256(files[module]))
	if schemas == (Schemas{}) {
		return files, err
	}
	for name, text := range files {
		if name == config.WorkspaceFile {
			files[name] = append([]byte("#:schema ./"+workspaceSchema+"\n"), text...)
		} else if path.Dir(name) == "pipelines" {
			files[name] = append([]byte("#:schema ../"+pipelineSchema+"\n"), text...)
		}
	}
	files[pipelineSchema], files[workspaceSchema] = []byte(schemas.Pipeline), []byte(schemas.Workspace)
	return files, err
}

// checkFree fails if a file exists, or if something else stands where one of its folders should.
func checkFree(dir, name string) error {
	const hint = "name a new folder: weft init DIR"
	if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
		return diag.Errorf(diag.Span{}, "%s exists, and would be overwritten", filepath.Join(dir, name)).WithHint(hint)
	}
	for name != "." {
		name = path.Dir(name)
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return diag.Errorf(diag.Span{}, "%s exists, and is not a folder", filepath.Join(dir, name)).WithHint(hint)
		}
	}
	return nil
}

func create(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(name)
	}
	return err
}
