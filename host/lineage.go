package host

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/lineage"
	"github.com/weft/weft/host/store"
)

// The parts of a Lineage. They have the members that docs/lineage.md gives for JSON.
type (
	// LineageDataset is a table, files, or a table or query of a database.
	LineageDataset = lineage.Dataset
	// LineagePoint is a column of a dataset or, without a Column, all of it.
	LineagePoint = lineage.Point
	// LineageEdge says that a pipeline makes one column from another.
	LineageEdge = lineage.Edge
	// LineageStep is a node on an edge's way.
	LineageStep = lineage.Step
)

// ErrUnknownName is the cause of an error about a table or column of which no lineage is known.
var ErrUnknownName = lineage.ErrUnknown

// LineageQuery asks for the lineage of a dataset or one of its columns.
type LineageQuery struct {
	// Name is a table's name, a path, CONNECTION:TABLE or a dataset's ID. Without a Column it may end with .COLUMN.
	Name, Column string
	// Direction is "upstream", "downstream" or, by default, "both".
	Direction string
	// Depth is how many pipelines away to go, or 0 for all.
	Depth int
	// Indirect also follows a column through filters, join keys, grouping and ordering. A whole dataset always is.
	Indirect bool
	// Visible, if set, leaves out the pipelines and tables of the domains for which it is false.
	Visible func(domain string) bool
}

// Lineage is the part of the workspace's graph that leads to a dataset or a column, and from it.
type Lineage struct {
	// Start is the ID of the dataset that was asked about, and Column its own spelling of the column.
	Start    string           `json:"start"`
	Column   string           `json:"column"`
	Datasets []LineageDataset `json:"datasets"`
	Edges    []LineageEdge    `json:"edges"`
	// Warnings say what could not be worked out.
	Warnings []string `json:"warnings"`
}

// Lineage follows a dataset or a column through all the workspace's pipelines. It opens only the sources of those that
// have not succeeded since their files changed. Beside ErrUnknownName it returns the warnings, which may say why.
func (w *Workspace) Lineage(ctx context.Context, q LineageQuery) (found Lineage, err error) {
	walk := lineage.Walk{Upstream: q.Direction != "downstream", Downstream: q.Direction != "upstream", Depth: q.Depth, Indirect: q.Indirect}
	switch {
	case walk.Upstream && walk.Downstream && q.Direction != "" && q.Direction != "both":
		return found, invalid(fmt.Errorf("the direction must be upstream, downstream or both, not %q", q.Direction))
	case q.Depth < 0:
		return found, invalid(errors.New("the depth must not be negative; 0 is all"))
	}
	err = w.withSurvey(ctx, q.Visible, func(s *survey) error {
		found.Warnings = s.warnings
		start, err := s.graph.Find(q.Name, q.Column, w.storedForms)
		if err != nil {
			return &Error{Invalid: true, Diagnostics: diag.At(diag.Span{}, err)}
		}
		found.Start, found.Column = start.Dataset, start.Column
		found.Datasets, found.Edges = s.graph.Around(start, walk)
		return nil
	})
	return found, err
}

// storedForms returns what lineage may call a path: it starts at the workspace or, for a command, at the current folder.
// A server gives none for a path outside the workspace, so that a request learns nothing of what lies there.
func (w *Workspace) storedForms(path string) (forms []string) {
	site := w.lineageSite()
	if location, err := w.config.Locate(path); err == nil {
		form := site.Short(config.WithoutLinks(location))
		if w.config.Bounds == nil || !filepath.IsAbs(form) {
			forms = append(forms, form)
		}
	}
	if absolute, err := filepath.Abs(path); err == nil && path != "" && store.Scheme(path) == "" && w.config.Bounds == nil {
		forms = append(forms, site.Short(config.WithoutLinks(filepath.ToSlash(absolute))))
	}
	return forms
}

func (w *Workspace) lineageSite() lineage.Site {
	var names map[string]string
	return lineage.Site{
		Root: config.WithoutLinks(filepath.ToSlash(w.config.Root)), Hide: w.config.Secrets.Text,
		Database: func(connection string) string {
			if names == nil {
				names = w.firstConnections()
			}
			if first, known := names[connection]; known {
				return first
			}
			return connection
		},
	}
}

// firstConnections gives, for each connection, the first one to the same database, whoever logs in and how.
func (w *Workspace) firstConnections() map[string]string {
	names, byAddress, apart := map[string]string{}, map[string]string{}, w.config.Apart()
	for _, name := range apart.Connections() {
		url, err := apart.Connection(name)
		if err != nil {
			continue
		}
		namespace, database := lineage.Address(url, apart.Path)
		address := namespace + "/" + database
		if byAddress[address] == "" {
			byAddress[address] = name
		}
		names[name] = byAddress[address]
	}
	return names
}
