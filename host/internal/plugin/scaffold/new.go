package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
)

// A template's name ends in .tmpl, so that no tool takes it for weft's own code.
//
//go:embed all:templates
var templates embed.FS

// Project is a plugin to be written.
type Project struct {
	Dir, Name, Language string
	// Place is the way from the sample pipeline's workspace to Dir: empty, or ending in a slash.
	Place string
	// Extra files are written too.
	Extra map[string][]byte
}

// New writes a language's SDK and templates into a folder that is missing or empty. In the paths and the text of
// templates, @name@ stands for the plugin's name, @ident@ for that name as a lower-case identifier, and @dir@ for its
// Place within a TOML string, as in path = "@dir@people.csv".
func New(p Project) error {
	i := slices.Index(Languages(), p.Language)
	if i < 0 {
		return diag.Errorf(diag.Span{}, "unknown language %q", p.Language).WithHint("choose one of " + strings.Join(Languages(), ", "))
	}
	if entries, err := os.ReadDir(p.Dir); len(entries) > 0 {
		return diag.Errorf(diag.Span{}, "%s is not empty", p.Dir).WithHint("name a new folder")
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	files, err := languages()[i].sdk()
	if err != nil {
		return err
	}
	fill := strings.NewReplacer("@name@", p.Name, "@ident@", identifier(p.Name),
		"@dir@", strings.NewReplacer(`\`, `\\`, `"`, `\"`, "${", "$${").Replace(p.Place))
	if err := addTemplates(files, p.Language, fill); err != nil {
		return err
	}
	maps.Copy(files, p.Extra)
	return write(p.Dir, files)
}

func identifier(name string) string {
	if name = strings.ToLower(strings.ReplaceAll(name, "-", "_")); name[0] >= '0' && name[0] <= '9' {
		return "plugin_" + name
	}
	return name
}

func addTemplates(files map[string][]byte, set string, fill *strings.Replacer) error {
	tree, err := fs.Sub(templates, "templates/"+set)
	if err != nil {
		return err
	}
	found, err := filesOf(tree, "")
	for name, text := range found {
		files[fill.Replace(strings.TrimSuffix(name, ".tmpl"))] = []byte(fill.Replace(string(text)))
	}
	return err
}

// write replaces no file, and writes none if one is in the way.
func write(dir string, files map[string][]byte) error {
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s exists, and would be overwritten", filepath.Join(dir, name))
		}
	}
	for _, name := range names {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, files[name], 0o644); err != nil {
			return err
		}
	}
	return nil
}
