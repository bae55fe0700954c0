package pipeline

import (
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/confine"
	"github.com/weft/weft/host/internal/lake"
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
	// Table is the name of a table, in lower case. Its Location is where it lies unless the catalog says otherwise.
	Table string
	// Shared marks a write to a table that other pipelines may write too.
	Shared bool
	// Database is the same for all connections with one URL. It may hold a password.
	Database string
	// Connection, with Relation or Query, says what is used in the Database.
	Connection, Query string
	Relation          database.Name
}

// Clashes reports whether two writes would destroy each other's output.
func (a Access) Clashes(other Access) bool {
	if a.Table != "" && a.Table == other.Table {
		return !a.Shared && !other.Shared
	}
	return a.Location != "" && other.Location != "" &&
		(a.Location == other.Location || (a.Table+other.Table != "" && lake.Overlap(a.Location, other.Location)))
}

// Includes reports whether reading a, which may be a folder or a pattern, reads what was written at another.
func (a Access) Includes(written Access) bool {
	if a.Database+written.Database != "" {
		return a.Database == written.Database && a.names(written.Relation)
	}
	if a.Table != "" {
		return a.Table == written.Table
	}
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
	if store.Scheme(a.Location) != "" || a.Location == "" {
		return false
	}
	_, err := os.Stat(a.Location)
	return errors.Is(err, os.ErrNotExist)
}

// Accesses returns the places that the pipeline's sources read and its targets write. A reference both reads its table,
// since it needs it built, and writes it.
func (g *Graph) Accesses() (reads, writes []Access) {
	for _, n := range g.nodes {
		found := g.accessOf(n, n.options)
		if reference := n.options.Get("reference"); n.isTarget() && reference.IsSet() {
			if found = g.tableAccess(n, reference.Text(), "", true); n.options.Get("connection").IsSet() {
				found = g.databaseAccess(n, n.options, reference, true)
			}
			reads = append(reads, found...)
		}
		if !n.isTarget() {
			reads = append(reads, found...)
		} else if writes = append(writes, found...); n.options.Get("history").Bool() && len(found) > 0 && found[0].Table != "" {
			history := found[0]
			history.Table, history.Shared = history.Table+historySuffix, true
			if history.Database != "" {
				history.Relation.Table += historySuffix
			} else if history.Location != "" {
				history.Location += historySuffix
			}
			writes = append(writes, history)
		}
		writes = append(writes, g.quarantineOf(n)...)
		for _, options := range n.inline {
			reads = append(reads, g.accessOf(n, options)...)
		}
	}
	return reads, writes
}

var notInTableName = regexp.MustCompile(`[^A-Za-z0-9]`)

// quarantineOf returns the table to which a node adds its bad rows, if it does.
func (g *Graph) quarantineOf(n *node) []Access {
	for _, key := range []string{"on_fail", "on_bad_row"} {
		if option := n.options.Get(key); option.String() == "quarantine" {
			name := "quarantine." + notInTableName.ReplaceAllString(g.File.Domain+"_"+g.File.Name+"_"+n.name, "_")
			return g.tableAccess(n, diag.Text{Value: name, Span: option.Span}, "", true)
		}
	}
	return nil
}

func (g *Graph) accessOf(n *node, options plan.Value) []Access {
	if options.Get("connection").IsSet() {
		return g.databaseAccess(n, options, options.Get("table"), false)
	}
	text := options.Get(pathKey).Text()
	if name := options.Get("table"); name.IsSet() {
		return g.tableAccess(n, name.Text(), text.Value, false)
	}
	if location, err := g.locate(text.Value); err == nil {
		return []Access{{Node: n.name, Path: text, Location: config.WithoutLinks(location)}}
	}
	return nil
}

func (g *Graph) tableAccess(n *node, written diag.Text, folder string, shared bool) []Access {
	name, err := lake.Name(written.Value)
	if err != nil {
		return nil
	}
	access := Access{Node: n.name, Path: written, Table: name, Shared: shared}
	if warehouse, err := g.File.Workspace.Warehouse(); folder == "" && err == nil && !shared {
		folder = store.Join(warehouse, strings.Split(name, ".")...)
	}
	if location, err := g.locate(folder); err == nil {
		access.Location = config.WithoutLinks(location)
	}
	return []Access{access}
}

// locate returns the location of a path or URL as the user wrote it.
func (g *Graph) locate(written string) (string, error) { return g.File.Workspace.Locate(written) }

// Clash describes a write that Clashes with one that somebody else makes.
func (a Access) Clash(other Access, writer string) *diag.Diagnostic {
	d := diag.Errorf(a.Path.Span, "%s is also written by %s", a.Path.Value, writer).WithHint("give each target its own path")
	if a.Table != other.Table {
		d = diag.Errorf(a.Path.Span, "the paths of %s and of %s, which %s writes, are equal or nested: %s and %s",
			a.Path.Value, other.Path.Value, writer, config.ShortPath(a.Location), config.ShortPath(other.Location))
	} else if a.Table != "" {
		d.Hint = "a table has one owner; other pipelines write into it through reference"
	}
	d.Node = a.Node
	return d
}

// checkTargets refuses writes that would destroy another target's output, or the workspace's own files.
func (g *Graph) checkTargets() {
	if g.File.IsSent() {
		return
	}
	_, writes := g.Accesses()
	own := config.WithoutLinks(g.File.Path)
	for i, w := range writes {
		n, isToml := g.byName[w.Node], store.Scheme(w.Location) == "" && strings.EqualFold(path.Ext(w.Location), ".toml")
		switch other := slices.IndexFunc(writes[:i], w.Clashes); {
		case other >= 0:
			g.report(n, w.Clash(writes[other], fmt.Sprintf("the node %q", writes[other].Node)))
		case w.Location == own || (isToml && config.IsPipeline(w.Location)):
			g.report(n, diag.Errorf(w.Path.Span, "writing %s would overwrite a pipeline file", w.Path.Value))
		case isToml && path.Base(w.Location) == config.WorkspaceFile:
			g.report(n, diag.Errorf(w.Path.Span, "writing %s would overwrite a workspace's settings", w.Path.Value))
		case isToml && g.amongRegistrations(w.Location):
			g.report(n, diag.Errorf(w.Path.Span, "writing %s would change the registration of an extension", w.Path.Value))
		case isToml:
			g.report(n, diag.At(w.Path.Span, g.File.Workspace.Bounds.Check(w.Location, confine.Write)))
		}
	}
}

// warnOfFeedback names the targets that the pipeline itself reads, most often through a pattern that is too wide.
func (g *Graph) warnOfFeedback(run Run) {
	reads, writes := g.Accesses()
	for _, w := range writes {
		if i := slices.IndexFunc(reads, func(read Access) bool { return read.Table+read.Database == "" && read.Includes(w) }); i >= 0 {
			d := diag.Warningf(w.Path.Span, "the node %q reads %s, so the next run may read this output as its input",
				reads[i].Node, reads[i].Path.Value).WithHint("unless that is meant, write to another folder")
			d.Node = w.Node
			run.Warn(d)
		}
	}
}
