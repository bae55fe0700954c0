package config

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/confine"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/store"
)

// Confined returns the workspace with Bounds: its own folder, its warehouse and the allowed paths, but for its
// registrations and the files that hold the secrets of weft.toml.
func (w *Workspace) Confined(allowed []string) *Workspace {
	bounds := &confine.Bounds{Root: w.Root, Private: []string{w.Extensions}}
	if confine.Within(confine.Resolve(w.Root), confine.Resolve(w.Extensions)) {
		bounds.Private = nil // registrations are .toml files, which no pipeline writes
	}
	for _, path := range allowed {
		if absolute, err := filepath.Abs(path); err == nil && path != "" {
			bounds.Allowed = append(bounds.Allowed, absolute)
		}
	}
	if warehouse, err := w.Warehouse(); err == nil && store.Scheme(warehouse) == "" {
		bounds.Allowed = append(bounds.Allowed, warehouse)
	}
	for _, reference := range References(w.file) {
		if path, isFile := strings.CutPrefix(reference.Value, "file:"); isFile && path != "" {
			bounds.Private = append(bounds.Private, w.Path(path))
		}
	}
	// These may be links, to places with other names.
	bounds.Private = append(bounds.Private, w.Path(WorkspaceFile), w.Path(".weft"), w.Path(".git"))
	confined := *w
	confined.Bounds = bounds
	return &confined
}

// Apart returns the workspace for the use of one pipeline, whose secrets then neither pile up in a server nor blot out
// the messages of others.
func (w *Workspace) Apart() *Workspace {
	w.Secrets.mu.RLock()
	defer w.Secrets.mu.RUnlock()
	apart := *w
	apart.Secrets = &Redactor{
		forms: slices.Clone(w.Secrets.forms), fragments: maps.Clone(w.Secrets.fragments), places: slices.Clone(w.Secrets.places),
	}
	return &apart
}

// References returns each env:NAME and file:PATH that stands between ${ and } in a document's strings.
func References(v plan.Value) (found []diag.Text) {
	for _, item := range v.Items() {
		found = append(found, References(item)...)
	}
	for text, at := v.Text(), 0; at < len(text.Value); {
		switch rest := text.Value[at:]; {
		case strings.HasPrefix(rest, "$${"):
			at += len("$${")
		case strings.HasPrefix(rest, "${"):
			name, _, closed := strings.Cut(rest[len("${"):], "}")
			if !closed {
				return found
			}
			end := at + len(name) + len("${}")
			if strings.HasPrefix(name, "env:") || strings.HasPrefix(name, "file:") {
				found = append(found, diag.Text{Value: name, Span: text.SpanOf(at, end)})
			}
			at = end
		default:
			at++
		}
	}
	return found
}

// confineCatalog drops an Iceberg catalog that the pipeline itself puts in a file out of bounds. No store opens that file.
func (p *Pipeline) confineCatalog() {
	const key = "iceberg_catalog"
	catalog := p.Settings[key]
	if file, isFile := strings.CutPrefix(catalog.String(), "sqlite:"); isFile && catalog.Span.Source == p.source {
		if err := p.Workspace.Bounds.Check("/"+strings.TrimLeft(file, "/"), confine.Write); err != nil {
			p.Problems.Add(catalog.Errorf("%w", err))
			delete(p.Settings, key)
		}
	}
}
