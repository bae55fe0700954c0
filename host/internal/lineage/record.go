// Package lineage works out which columns each written column comes from: within a pipeline from its unoptimised plan,
// and across pipelines by the places that they share.
package lineage

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/internal/pipeline"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
)

// Version is that of a stored Record. One of another version is worked out again.
const Version = 1

// Record is one pipeline's lineage, as the catalog stores it. It holds no secret.
type Record struct {
	Version int `json:"version"`
	// File is the pipeline's path from the workspace, and Hash that of its text.
	File     string   `json:"file"`
	Hash     string   `json:"hash"`
	Pipeline string   `json:"pipeline"`
	Domain   string   `json:"domain"`
	Inputs   []Place  `json:"inputs"`
	Outputs  []Output `json:"outputs"`
}

// Decode returns nil for a document that is damaged, or of another version.
func Decode(document []byte) *Record {
	var r Record
	if json.Unmarshal(document, &r) != nil || r.Version != Version {
		return nil
	}
	astray := func(l Link) bool { return l.Input < 0 || l.Input >= len(r.Inputs) }
	for _, out := range r.Outputs {
		if len(out.Values) != len(out.Columns) || slices.ContainsFunc(slices.Concat(slices.Concat(out.Values...), out.Rows), astray) {
			return nil
		}
	}
	return &r
}

// The kinds of place.
const (
	Table    = "table"
	File     = "file"
	Database = "database"
)

// Place is something that a node reads or writes.
type Place struct {
	Kind string `json:"kind"`
	Node string `json:"node"`
	// Name is a table's name, or the Location of files.
	Name string `json:"name,omitempty"`
	// Location starts at the workspace if it lies within, so that the workspace can move.
	Location string `json:"location,omitempty"`
	// Connection, with Schema and Table or with Query, says what is used in a database.
	Connection string `json:"connection,omitempty"`
	Schema     string `json:"schema,omitempty"`
	Table      string `json:"table,omitempty"`
	Query      string `json:"query,omitempty"`
	// Columns is nil if they are unknown.
	Columns []Column `json:"columns"`
	// Version is that of a table that was read. It is not stored, so that runs of one file store the same.
	Version *int64 `json:"-"`
}

// Column is a column of a place.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Output is a place that is written, and where its values come from.
type Output struct {
	Place
	// Shared marks a reference to a table that another pipeline owns.
	Shared bool `json:"shared,omitempty"`
	// Values has the inputs of each column, and Rows those that decide which rows there are and in what order.
	Values [][]Link `json:"values"`
	Rows   []Link   `json:"rows"`

	properties *plan.Properties
}

// Role says how an input bears on an output.
type Role string

// The roles. An input is direct if the output is computed from its value.
const (
	Copied     Role = "identity"
	Computed   Role = "transformation"
	Aggregated Role = "aggregation"
	Filters    Role = "filter"
	Joins      Role = "join"
	Groups     Role = "group_by"
	Sorts      Role = "sort"
	Windows    Role = "window"
	// Unknown is the role of a place that feeds a target which could not be planned.
	Unknown Role = "unknown"
)

// IsDirect reports whether values flow, or may flow, from the input.
func (r Role) IsDirect() bool { return r == Copied || r == Computed || r == Aggregated || r == Unknown }

// Link is a column of one of a Record's Inputs. Column is "" for the input as a whole.
type Link struct {
	Input  int    `json:"input"`
	Column string `json:"column"`
	Role   Role   `json:"role"`
	Steps  []Step `json:"steps"`
}

// Step is a node on the way. Expression is "" if the node only passes the column on.
type Step struct {
	Node       string `json:"node"`
	Type       string `json:"type"`
	Expression string `json:"expression"`
}

// Site turns the places of one workspace into their stored form, and back.
type Site struct {
	// Root is the workspace's folder, with slashes and without links.
	Root string
	// Hide takes secrets out of a text.
	Hide func(string) string
	// Database returns one name for all the connections to a database.
	Database func(connection string) string
}

// Exists reports whether there is a local file at a stored location.
func (s Site) Exists(location string) bool {
	if !filepath.IsAbs(location) {
		location = filepath.Join(s.Root, location)
	}
	_, err := os.Stat(location)
	return err == nil
}

// Place returns the stored form of an access.
func (s Site) Place(a pipeline.Access, schema vec.Schema) Place {
	p := Place{Kind: File, Node: a.Node, Location: s.Short(a.Location)}
	switch {
	case a.Connection != "":
		p.Kind, p.Connection, p.Query = Database, s.Hide(a.Connection), s.Hide(a.Query)
		p.Schema, p.Table = s.Hide(a.Relation.Schema), s.Hide(a.Relation.Table)
	case a.Table != "":
		p.Kind, p.Name = Table, s.Hide(a.Table)
	default:
		p.Name = cmp.Or(p.Location, s.Hide(a.Path.Value))
	}
	for _, field := range schema {
		p.Columns = append(p.Columns, Column{s.Hide(field.Name), s.Hide(field.Type.String())})
	}
	return p
}

// Short returns a location as it is stored.
func (s Site) Short(location string) string {
	return s.Hide(strings.TrimSuffix(strings.TrimPrefix(location, store.Join(s.Root, "")), "/"))
}

func (p Place) relation() database.Name { return database.Name{Schema: p.Schema, Table: p.Table} }

// reads reports whether reading one place, which may be a folder, a pattern or a query, reads what is written at another.
func (s Site) reads(read, written Place) bool {
	switch {
	case read.Kind == Database || written.Kind == Database:
		access := pipeline.Access{Database: Database, Relation: read.relation(), Query: read.Query}
		return read.Kind == written.Kind && s.Database(read.Connection) == s.Database(written.Connection) &&
			access.Includes(pipeline.Access{Database: Database, Relation: written.relation()})
	case read.Kind == Table:
		return written.Kind == Table && read.Name == written.Name
	case read.Location == "" || written.Location == "":
		return written.Kind == File && read.Name == written.Name
	}
	return liesIn(read, written) || pipeline.Access{Location: read.Location}.Includes(pipeline.Access{Location: written.Location})
}

// liesIn reports whether files are a table's folder, or some of those within it.
func liesIn(files, table Place) bool {
	return files.Kind == File && table.Kind == Table && table.Location != "" && strings.HasPrefix(files.Location+"/", table.Location+"/")
}

// column returns the place's own spelling of a column's name.
func (p Place) column(name string) (string, bool) {
	at := slices.IndexFunc(p.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
	if at < 0 {
		return name, false
	}
	return p.Columns[at].Name, true
}

// schema is nil if the columns are unknown.
func (p Place) schema() (schema vec.Schema) {
	for _, column := range p.Columns {
		t, err := vec.ParseType(column.Type)
		if err != nil {
			return nil
		}
		schema = append(schema, vec.Field{Name: column.Name, Type: t})
	}
	return schema
}

// Expect returns what the records say that a place holds: what is written there, or else what an earlier plan of the
// reading pipeline, which may be nil, found there.
func (s Site) Expect(a pipeline.Access, records []*Record, earlier *Record) *pipeline.Expected {
	read := s.Place(a, nil)
	for _, r := range records {
		for _, out := range r.Outputs {
			if schema := out.schema(); schema != nil && !out.Shared && read.Query == "" && s.reads(read, out.Place) {
				return &pipeline.Expected{Schema: schema, Properties: out.properties}
			}
		}
	}
	if earlier != nil {
		for _, in := range earlier.Inputs {
			if schema := in.schema(); schema != nil && in.Node == read.Node && in.same(read) {
				return &pipeline.Expected{Schema: schema}
			}
		}
	}
	return nil
}

func (p Place) same(other Place) bool {
	return p.Kind == other.Kind && p.Name == other.Name && p.Connection == other.Connection && p.Query == other.Query &&
		strings.EqualFold(p.Table, other.Table) && (p.Schema == "" || other.Schema == "" || strings.EqualFold(p.Schema, other.Schema))
}

// Unplanned counts the outputs whose columns are unknown.
func (r *Record) Unplanned() (count int) {
	for _, out := range r.Outputs {
		if out.Columns == nil {
			count++
		}
	}
	return count
}

// Recall gives the outputs whose columns are unknown those of an earlier record, and reports whether there were any.
func (r *Record) Recall(earlier *Record) (recalled bool) {
	moved := func(links []Link) []Link {
		links = slices.Clone(links)
		for i := range links {
			links[i].Input = r.input(earlier.Inputs[links[i].Input])
		}
		return links
	}
	for i, out := range r.Outputs {
		at := slices.IndexFunc(earlier.Outputs, func(old Output) bool { return old.same(out.Place) })
		if out.Columns != nil || at < 0 {
			continue
		}
		old := earlier.Outputs[at]
		r.Outputs[i], recalled = Output{Place: old.Place, Shared: old.Shared, Rows: moved(old.Rows)}, true
		for _, links := range old.Values {
			r.Outputs[i].Values = append(r.Outputs[i].Values, moved(links))
		}
	}
	return recalled
}

// input returns the position of a place among the inputs, to which it is added if it is new.
func (r *Record) input(p Place) int {
	at := slices.IndexFunc(r.Inputs, func(in Place) bool { return in.Node == p.Node && in.same(p) })
	if at < 0 {
		at, r.Inputs = len(r.Inputs), append(r.Inputs, p)
	} else if r.Inputs[at].Columns == nil {
		r.Inputs[at].Columns = p.Columns
	}
	return at
}
