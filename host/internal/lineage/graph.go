package lineage

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Dataset is a table, files, or a table or query of a database.
type Dataset struct {
	ID   string `json:"id"`
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Domain is that of the pipeline that writes it, or "" if none does.
	Domain string `json:"domain"`
	// Types has the type of each of Columns.
	Columns []string `json:"columns"`
	Types   []string `json:"types"`

	// File is that of the pipeline that writes it or, if none does, of one that reads it.
	File string `json:"file"`

	place Place
}

// Point is a column of a dataset, by the dataset's ID. Column is "" for the dataset as a whole.
type Point struct {
	Dataset string `json:"dataset"`
	Column  string `json:"column"`
}

// Edge says that a pipeline makes one column from another.
type Edge struct {
	From     Point  `json:"from"`
	To       Point  `json:"to"`
	File     string `json:"file"`
	Pipeline string `json:"pipeline"`
	// Direct is false if From only decides which rows there are, or their groups or order. Role says how.
	Direct bool   `json:"direct"`
	Role   Role   `json:"role"`
	Steps  []Step `json:"steps"`
}

// Known is a table that exists, whether or not a pipeline still writes it.
type Known struct {
	Place
	Domain string
}

// Graph is the lineage of a workspace.
type Graph struct {
	site     Site
	datasets map[string]*Dataset
	// written are the datasets that a read may turn out to be.
	written []*Dataset
	// shown holds the IDs of the datasets that may be seen.
	shown    map[string]bool
	flows    []flow
	into, of map[string][]int
}

// flow is the edges from one column. Those that bear on the rows reach every column, and are not spelled out until asked for.
type flow struct {
	Edge
	columns []Column
}

// Join links the records of a workspace. It keeps only what the pipelines and tables of the visible domains show.
func (s Site) Join(records []*Record, tables []Known, visible func(domain string) bool) *Graph {
	g := &Graph{site: s, datasets: map[string]*Dataset{}, shown: map[string]bool{}, into: map[string][]int{}, of: map[string][]int{}}
	for _, shared := range []bool{false, true} { // owners first, since they give the domain
		for _, r := range records {
			for _, out := range r.Outputs {
				if out.Shared == shared {
					g.addWritten(out.Place, r.Domain, r.File)
				}
			}
		}
		for _, known := range tables {
			g.addWritten(known.Place, known.Domain, "")
		}
	}
	show := func(d *Dataset) bool {
		g.shown[d.ID] = d.Domain == "" || visible(d.Domain)
		return g.shown[d.ID]
	}
	for _, d := range g.written {
		g.shown[d.ID] = visible(d.Domain)
	}
	for _, r := range records {
		if visible(r.Domain) {
			g.link(r, show)
		}
	}
	return g
}

func (g *Graph) addWritten(p Place, domain, file string) {
	d := g.dataset(p)
	if !slices.Contains(g.written, d) {
		d.Domain, d.File, g.written = domain, file, append(g.written, d)
	}
	d.place.Location = cmp.Or(d.place.Location, p.Location)
	d.add(p.Columns)
}

// dataset returns the one that a place is, under whichever of its names.
func (g *Graph) dataset(p Place) *Dataset {
	for _, d := range g.written {
		if liesIn(p, d.place) || (p.Kind == Database && p.Query == "" && g.site.reads(p, d.place)) {
			return d
		}
	}
	name, id := p.Name, p.Kind+":"+p.Name
	if p.Kind == Database {
		if name = g.site.Database(p.Connection) + ":" + p.relation().String(); p.Query != "" {
			name = p.Connection + ":" + p.Name
		}
		id = p.Kind + ":" + strings.ToLower(name)
	}
	if g.datasets[id] == nil {
		p.Columns = nil
		g.datasets[id] = &Dataset{ID: id, Kind: p.Kind, Name: name, Columns: []string{}, Types: []string{}, place: p}
	}
	return g.datasets[id]
}

func (d *Dataset) add(columns []Column) {
	has := map[string]bool{}
	for _, name := range d.Columns {
		has[strings.ToLower(name)] = true
	}
	for _, column := range columns {
		if !has[strings.ToLower(column.Name)] {
			d.Columns, d.Types, d.place.Columns = append(d.Columns, column.Name), append(d.Types, column.Type), append(d.place.Columns, column)
		}
	}
}

// sources returns the dataset that a pipeline reads, and then those that it takes in as a folder, a pattern or a query.
func (g *Graph) sources(r *Record, in Place) []*Dataset {
	if in.Query != "" {
		in.Name = "query of " + r.Pipeline + "." + in.Node
	}
	own := g.dataset(in)
	own.add(in.Columns)
	own.File = cmp.Or(own.File, r.File)
	found := []*Dataset{own}
	for _, d := range g.written {
		if d != own && g.site.reads(in, d.place) {
			found = append(found, d)
		}
	}
	return found
}

func (g *Graph) link(r *Record, show func(*Dataset) bool) {
	sources := make([][]*Dataset, len(r.Inputs))
	for i, in := range r.Inputs {
		sources[i] = g.sources(r, in)
		for _, d := range sources[i] {
			show(d)
		}
	}
	for _, out := range r.Outputs {
		to := g.dataset(out.Place)
		add := func(links []Link, columns []Column) {
			for _, link := range links {
				for _, from := range sources[link.Input] {
					if name, has := from.place.column(link.Column); g.shown[from.ID] && (has || name == "") {
						edge := Edge{Point{from.ID, name}, Point{Dataset: to.ID}, r.File, r.Pipeline, link.Role.IsDirect(), link.Role, link.Steps}
						g.into[to.ID], g.of[from.ID] = append(g.into[to.ID], len(g.flows)), append(g.of[from.ID], len(g.flows))
						g.flows = append(g.flows, flow{edge, columns})
					}
				}
			}
		}
		if !g.shown[to.ID] {
			continue
		}
		columns := slices.Clone(out.Columns)
		for i, links := range out.Values {
			columns[i].Name, _ = to.place.column(columns[i].Name)
			add(links, columns[i:i+1])
		}
		if columns == nil {
			columns = []Column{{}}
		}
		add(out.Rows, columns)
	}
}

// Datasets returns those that may be seen, by their IDs.
func (g *Graph) Datasets() (all []*Dataset) {
	for _, id := range slices.Sorted(maps.Keys(g.datasets)) {
		if g.shown[id] {
			all = append(all, g.datasets[id])
		}
	}
	return all
}
