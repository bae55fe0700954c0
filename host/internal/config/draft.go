package config

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/confine"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
)

// PipelinePath returns where a file lies that is named by its path from the workspace, if Pipelines could list a
// pipeline there, and no link leads it to a place where Pipelines could not.
func (w *Workspace) PipelinePath(file string) (absolute string, ok bool) {
	root, absolute := confine.Resolve(w.Root), w.Path(file)
	if !w.mayHoldPipeline(file) || confine.Resolve(filepath.Dir(absolute)) != path.Join(root, path.Dir(file)) {
		return "", false
	}
	linked, isWithin := strings.CutPrefix(confine.Resolve(absolute), strings.TrimSuffix(root, "/")+"/")
	return absolute, isWithin && w.mayHoldPipeline(linked)
}

func (w *Workspace) mayHoldPipeline(file string) bool {
	const maxPath, maxName = 1024, 200
	name := path.Base(file)
	if !fs.ValidPath(file) || !filepath.IsLocal(file) || len(file) > maxPath || len(name) > maxName || path.Ext(name) != ".toml" ||
		name[0] == '.' || strings.EqualFold(name, WorkspaceFile) || strings.ContainsAny(file, `\:`) || strings.ContainsFunc(file, unicode.IsControl) {
		return false
	}
	for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
		if w.skips(w.Path(folder)) || w.holdsData(w.Path(folder)) || strings.EqualFold(path.Base(folder), WorkspaceFile) {
			return false
		}
	}
	// Registrations may lie in the workspace's own folder.
	return !strings.EqualFold(confine.Resolve(filepath.Dir(w.Path(file))), confine.Resolve(w.Extensions))
}

// holdsData reports whether a folder is the warehouse, a table's, or that of the registrations.
func (w *Workspace) holdsData(folder string) bool {
	warehouse, _ := w.Warehouse() // if it is wrong, no table lies there
	is := func(other string) bool { return strings.EqualFold(confine.Resolve(folder), confine.Resolve(other)) }
	return is(warehouse) || is(w.Extensions) || slices.ContainsFunc([]string{table.OwnFolder, "_delta_log", "metadata/version-hint.text"}, func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	})
}

// WouldList reports whether Pipelines would list a file, at a PipelinePath, that holds a text.
func WouldList(file string, data []byte) bool {
	return strings.HasPrefix(file, "pipelines/") || declaresNodes(data)
}

// ReadText returns the bytes of a pipeline file.
func ReadText(path string) ([]byte, error) { return readLimited(path, maxFileBytes) }

// hidesDomain reports whether a domain is written, but cannot be known.
func hidesDomain(written plan.Value, e *expander) bool {
	var problems diag.List
	return written.IsSet() && (strings.TrimSpace(e.value(written, &problems).String()) == "" || len(problems) > 0)
}

// OwnSecrets hides what the references in the pipeline's own document stand for.
func (p *Pipeline) OwnSecrets(document plan.Value) *Redactor {
	secrets := &Redactor{}
	for _, reference := range References(document) {
		secrets.Add(p.used[reference.Value])
	}
	return secrets
}

// Privileged returns the pipeline's own settings that say where credentials go, or what Spark runs.
func (p *Pipeline) Privileged() Settings {
	found, guarded := Settings{}, slices.Concat(cloudSettings(), icebergSettings())
	for key, value := range p.Settings {
		isGuarded := strings.HasPrefix(key, sparkPrefix) || slices.ContainsFunc(guarded, func(s setting) bool { return s.Name == key })
		if isGuarded && value.Span.Source == p.source {
			found[key] = value
		}
	}
	return found
}
