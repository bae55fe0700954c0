package pipeline

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/store"
)

// pathKey is the key under which sources and targets name their files.
const pathKey = "path"

// Access is a place that a node reads or writes.
type Access struct {
	Node string
	Path diag.Text
	// Location is the same for all spellings of one place.
	Location string
}

// Includes reports whether reading a, which may be a folder or a pattern, reads what was written at another.
func (a Access) Includes(written Access) bool {
	for location := written.Location; ; {
		if matched, _ := path.Match(a.Location, location); matched || a.Location == location {
			return true
		}
		slash := strings.LastIndexByte(location, '/')
		if slash <= 0 {
			return false
		}
		location = location[:slash]
	}
}

// IsMissing reports whether the place is a local one that does not exist.
func (a Access) IsMissing() bool {
	if store.Scheme(a.Location) != "" {
		return false
	}
	_, err := os.Stat(a.Location)
	return errors.Is(err, os.ErrNotExist)
}

// Accesses returns the places that the pipeline's sources read and its targets write.
func (g *Graph) Accesses() (reads, writes []Access) {
	add := func(list *[]Access, n *node, options plan.Value) {
		text := options.Get(pathKey).Text()
		if location, err := g.locate(text.Value); err == nil {
			*list = append(*list, Access{n.name, text, withoutLinks(location)})
		}
	}
	for _, n := range g.nodes {
		if n.isTarget() {
			add(&writes, n, n.options)
		} else {
			add(&reads, n, n.options)
		}
		for _, options := range n.inline {
			add(&reads, n, options)
		}
	}
	return reads, writes
}

// locate returns the location of a path or URL as the user wrote it.
func (g *Graph) locate(written string) (string, error) { return g.File.Workspace.Locate(written) }

// withoutLinks resolves the symbolic links in as much of a local path as exists.
func withoutLinks(location string) string {
	if store.Scheme(location) != "" {
		return location
	}
	if resolved, err := filepath.EvalSymlinks(location); err == nil {
		return filepath.ToSlash(resolved)
	}
	parent := filepath.Dir(location)
	if len(parent) >= len(location) {
		return filepath.ToSlash(location)
	}
	return path.Join(withoutLinks(parent), filepath.Base(location))
}

// checkTargets refuses writes that would destroy another target's output, or the workspace's own files.
func (g *Graph) checkTargets() {
	_, writes := g.Accesses()
	own, writers := withoutLinks(g.File.Path), map[string]string{}
	for _, w := range writes {
		n, isToml := g.byName[w.Node], store.Scheme(w.Location) == "" && strings.EqualFold(path.Ext(w.Location), ".toml")
		switch other, taken := writers[w.Location]; {
		case taken:
			g.report(n, diag.Errorf(w.Path.Span, "%s is also written by the node %q", w.Path.Value, other).
				WithHint("give each target its own path"))
		case w.Location == own || (isToml && config.IsPipeline(w.Location)):
			g.report(n, diag.Errorf(w.Path.Span, "writing %s would overwrite a pipeline file", w.Path.Value))
		case isToml && path.Base(w.Location) == config.WorkspaceFile:
			g.report(n, diag.Errorf(w.Path.Span, "writing %s would overwrite a workspace's settings", w.Path.Value))
		case isToml && g.amongRegistrations(w.Location):
			g.report(n, diag.Errorf(w.Path.Span, "writing %s would change the registration of an extension", w.Path.Value))
		default:
			writers[w.Location] = w.Node
		}
	}
}

// warnOfFeedback names the targets that the pipeline itself reads, most often through a pattern that is too wide.
func (g *Graph) warnOfFeedback(run Run) {
	reads, writes := g.Accesses()
	for _, w := range writes {
		if i := slices.IndexFunc(reads, func(read Access) bool { return read.Includes(w) }); i >= 0 {
			d := diag.Warningf(w.Path.Span, "the node %q reads %s, so the next run may read this output as its input",
				reads[i].Node, reads[i].Path.Value).WithHint("unless that is meant, write to another folder")
			d.Node = w.Node
			run.Warn(d)
		}
	}
}
