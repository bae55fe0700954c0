package lineage

import (
	"errors"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
)

// ErrUnknown is the cause of an error about a name that no dataset or column has.
var ErrUnknown = errors.New("unknown name")

// Find returns the dataset that a name or an ID stands for, and its column. If column is "", the name may end with one.
// Locate turns a path into its stored form.
func (g *Graph) Find(name, column string, locate func(path string) []string) (Point, error) {
	d := g.named(name, locate)
	// A column's name may hold dots too, so the longest name of a dataset is tried first.
	for dot := strings.LastIndexByte(name, '.'); d == nil && column == "" && dot > 0; dot = strings.LastIndexByte(name[:dot], '.') {
		if d = g.named(name[:dot], locate); d != nil {
			column = name[dot+1:]
		}
	}
	if d == nil {
		return Point{}, g.unknownDataset(name)
	}
	if column == "" {
		return Point{Dataset: d.ID}, nil
	}
	for _, spelling := range []string{column, strings.Trim(column, "`")} {
		// Of a dataset that could not be planned, any column may be asked about.
		if spelled, has := d.place.column(spelling); has || len(d.Columns) == 0 {
			return Point{d.ID, spelled}, nil
		}
	}
	return Point{}, unknown(diag.Suggest(column, d.Columns), "%s has no column %q", d.Name, column)
}

func unknown(hint, format string, args ...any) error {
	d := diag.Errorf(diag.Span{}, format, args...)
	d.Hint, d.Cause = hint, ErrUnknown
	return d
}

func (g *Graph) unknownDataset(name string) error {
	var names []string
	hint := ""
	for _, d := range g.Datasets() {
		if names = append(names, d.Name); d.Kind == Table && strings.HasSuffix(d.Name, "."+strings.ToLower(name)) {
			hint = diag.Suggest(d.Name, []string{d.Name})
		}
	}
	if dot := strings.LastIndexByte(name, '.'); hint == "" && strings.Count(name, ".") > 1 && !strings.Contains(name, "/") {
		hint = diag.Suggest(name[:dot], names)
	}
	if hint == "" {
		hint = diag.Suggest(name, names)
	}
	if hint == "" {
		hint = "weft search finds tables and columns"
	}
	return unknown(hint, "there is no table %q, and no pipeline reads or writes anything of that name", name)
}

func (g *Graph) named(name string, locate func(string) []string) *Dataset {
	all, locations := g.Datasets(), locate(name)
	connection, relation, _ := strings.Cut(name, ":")
	for _, fits := range []func(*Dataset) bool{
		func(d *Dataset) bool { return d.ID == name },
		func(d *Dataset) bool { return d.Kind == Table && strings.EqualFold(d.Name, name) },
		func(d *Dataset) bool { return d.Name == name },
		func(d *Dataset) bool { return d.place.Location != "" && slices.Contains(locations, d.place.Location) },
		func(d *Dataset) bool { return strings.EqualFold(d.Name, name) },
		func(d *Dataset) bool {
			return d.isRelation(relation) && g.site.Database(d.place.Connection) == g.site.Database(connection)
		},
		func(d *Dataset) bool { return d.isRelation(name) },
		func(d *Dataset) bool { // one of the files of a folder or a pattern; not a column after a folder's file
			return d.Kind == File && slices.ContainsFunc(locations, func(location string) bool {
				return g.site.Exists(location) && g.site.reads(d.place, Place{Kind: File, Location: location})
			})
		},
	} {
		if at := slices.IndexFunc(all, fits); at >= 0 {
			return all[at]
		}
	}
	return nil
}

func (d *Dataset) isRelation(name string) bool {
	p := d.place
	return p.Table != "" && p.Query == "" && (strings.EqualFold(p.Table, name) || strings.EqualFold(p.relation().String(), name))
}

// Walk says how far to follow edges.
type Walk struct {
	Upstream, Downstream bool
	// Depth is how many pipelines away to go, or 0 for all.
	Depth int
	// Indirect follows a column through indirect edges too. A whole dataset is always followed through them.
	Indirect bool
}

// Around returns the edges that lead to a point and those that lead from it, and the datasets that they touch.
func (g *Graph) Around(start Point, w Walk) (datasets []Dataset, edges []Edge) {
	type key struct {
		flow   int
		column string
	}
	taken, touched := map[key]bool{}, map[string]bool{start.Dataset: true}
	take := func(at int, column string) Edge {
		edge := g.flows[at].Edge
		if edge.To.Column = column; !taken[key{at, column}] {
			taken[key{at, column}], touched[edge.From.Dataset], touched[edge.To.Dataset], edges = true, true, true, append(edges, edge)
		}
		return edge
	}
	edges = []Edge{}
	if w.Upstream {
		g.follow(start, w, true, take)
	}
	if w.Downstream {
		g.follow(start, w, false, take)
	}
	for _, d := range g.Datasets() {
		if touched[d.ID] {
			datasets = append(datasets, *d)
		}
	}
	return datasets, edges
}

// follow goes breadth first, and from each point once, so that a cycle ends.
func (g *Graph) follow(start Point, w Walk, upstream bool, take func(flow int, column string) Edge) {
	whole, index := start.Column == "", g.of
	if upstream {
		index = g.into
	}
	seen, level := map[Point]bool{start: true}, []Point{start}
	for depth := 0; len(level) > 0 && (w.Depth == 0 || depth < w.Depth); depth++ {
		var next []Point
		for _, at := range level {
			for _, position := range index[at.Dataset] {
				for _, column := range g.flows[position].reached(at.Column, upstream, w.Indirect) {
					edge := take(position, column.Name)
					far := edge.To
					if upstream {
						far = edge.From
					}
					if whole {
						far.Column = ""
					}
					// A column's trail ends where the columns are unknown.
					if !seen[far] && (whole || far.Column != "") {
						seen[far], next = true, append(next, far)
					}
				}
			}
		}
		level = next
	}
}

// reached returns the written columns of the flow's edges that lead to a column, or from it. The column "" is any.
func (f flow) reached(column string, upstream, indirect bool) []Column {
	switch {
	case column == "" || f.Role == Unknown:
		return f.columns
	case !f.Direct && !indirect:
	case upstream && slices.ContainsFunc(f.columns, func(c Column) bool { return c.Name == column }):
		return []Column{{Name: column}}
	case !upstream && f.From.Column == column:
		return f.columns
	}
	return nil
}
