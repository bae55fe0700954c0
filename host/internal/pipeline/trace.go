package pipeline

import (
	"context"
	"slices"
	"strings"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/align"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// Trace notes, for lineage, which place each operator without inputs reads.
type Trace struct {
	// Expect, if set, returns what is known of a place without opening it, or nil. That stands in for a place that
	// cannot be opened, so the plan must never run.
	Expect func(Access) *Expected
	// Trust takes what is expected even of a place that can be opened.
	Trust bool

	sources map[*plan.Op]*builder
}

// Expected is what a place holds, or will once its pipeline has run.
type Expected struct {
	Schema vec.Schema
	// Properties, if set, are those of a table's owner.
	Properties *plan.Properties
}

// Flow is a place that a target writes, and the places that feed it.
type Flow struct {
	To   Access
	From []Access
}

// Traced lowers as much as it can. It returns the Write operators that were built, the targets that were not, and why.
func (g *Graph) Traced(run Run) (writes []*plan.Op, unknown []Flow, err error) {
	l, err := g.lower(run, g.nodes)
	if l != nil {
		writes = slices.DeleteFunc(l.outputs((*node).isTarget), func(op *plan.Op) bool { return op == nil || op.Node == "" })
	}
	return writes, slices.DeleteFunc(g.Flows(), func(f Flow) bool { return l != nil && l.built[g.byName[f.To.Node]] != nil }), err
}

// Flows returns what can be told of each target without a plan.
func (g *Graph) Flows() (flows []Flow) {
	_, places := g.Accesses()
	for _, place := range places {
		flows = append(flows, Flow{place, g.feeding(g.byName[place.Node], map[*node]bool{})})
	}
	return flows
}

func (g *Graph) feeding(n *node, seen map[*node]bool) (reads []Access) {
	if seen[n] {
		return nil
	}
	if seen[n] = true; !n.isTarget() {
		reads = g.accessOf(n, n.options)
	}
	for _, options := range n.inline {
		reads = append(reads, g.accessOf(n, options)...)
	}
	for _, input := range n.inputs {
		reads = append(reads, g.feeding(input.node, seen)...)
	}
	return reads
}

// PlaceOf returns what a Write operator writes, or what an operator without inputs reads. Of a node type that names
// its place in a way of its own, only Node and Path are set.
func (g *Graph) PlaceOf(trace *Trace, op *plan.Op) Access {
	n, label := g.byName[op.Node], op.Node
	var found []Access
	switch spec := op.Spec.(type) {
	case *plan.Write:
		switch label = spec.Label; {
		case spec.Sync == nil:
			found = g.accessOf(n, n.options)
		case spec.Sync.Connection.Value == "":
			found = g.tableAccess(n, spec.Sync.Table, spec.Sync.Path.Value, spec.Sync.Reference)
		default:
			name, _ := database.ParseName(spec.Sync.Table.Value) // it was planned under this name
			found = []Access{{Node: n.name, Connection: spec.Sync.Connection.Value, Relation: name, Shared: spec.Sync.Reference}}
		}
	case *plan.Scan:
		label = spec.Label
	}
	if b := trace.sources[op]; b != nil {
		found = g.accessOf(b.node, b.options)
	}
	if len(found) == 0 {
		return Access{Node: op.Node, Path: diag.Text{Value: label}}
	}
	return found[0]
}

// VersionOf returns the version of the table that an operator without inputs reads, or nil.
func (t *Trace) VersionOf(op *plan.Op) *int64 {
	if b := t.sources[op]; b != nil {
		return b.version
	}
	return nil
}

// buildTraced builds a node, and notes the operators with which a source begins.
func (b *builder) buildTraced(kind *plan.Node) (*plan.Op, error) {
	trace := b.run.Trace
	if trace == nil || kind.Type != sourceType {
		return kind.Build(b)
	}
	op, err := b.buildOrExpect(kind)
	if op == nil {
		return nil, err
	}
	if trace.sources == nil {
		trace.sources = map[*plan.Op]*builder{}
	}
	plan.Walk([]*plan.Op{op}, func(under *plan.Op) {
		if len(under.Inputs) == 0 {
			trace.sources[under] = b
		}
	})
	return op, err
}

func (b *builder) buildOrExpect(kind *plan.Node) (*plan.Op, error) {
	if b.run.Trace.Expect == nil {
		return kind.Build(b)
	}
	schema, sides, written := b.expectedSchema(), b.sides[b.node], b.tablesWritten
	if schema == nil || !b.run.Trace.Trust {
		if op, err := kind.Build(b); schema == nil || diag.At(b.node.span, err).Err() == nil {
			return op, err
		}
	}
	b.sides[b.node], b.tablesWritten, b.tableColumns = sides, written, append(b.tableColumns, schema.Names()...)
	return kind.Build(standIn{b, schema})
}

// expectedSchema returns the columns that a source would scan, or nil if only opening it can tell.
func (b *builder) expectedSchema() (schema vec.Schema) {
	for _, item := range b.options.Get("schema").Items() {
		field, err := vec.ParseField(item.String())
		if err != nil {
			return nil
		}
		schema = append(schema, field)
	}
	if places := b.graph.accessOf(b.node, b.options); schema == nil && len(places) > 0 {
		if expected := b.run.Trace.Expect(places[0]); expected != nil {
			schema = slices.Clone(expected.Schema)
		}
	}
	for _, item := range b.options.Get("types").Items() {
		if t, err := vec.ParseType(item.String()); err == nil && schema.Index(item.Key) >= 0 {
			schema[schema.Index(item.Key)].Type = t
		}
	}
	if name := b.options.Get("file_column").String(); name != "" && schema != nil && schema.Index(name) < 0 {
		schema = append(schema, vec.Field{Name: name, Type: vec.String.Type()})
	}
	return schema
}

// standIn has a source read an empty table in place of its own files or database, and do the same to the rows.
type standIn struct {
	*builder
	schema vec.Schema
}

func (s standIn) Options() plan.Value {
	members := plan.Members{{Key: "table", Span: s.options.Span, Data: diag.Text{Value: "stand.in", Span: s.options.Span}}}
	for _, key := range []string{"flatten", "where", "watermark", "on_bad_row"} {
		if option := s.options.Get(key); option.IsSet() {
			members = append(members, option)
		}
	}
	return plan.Value{Span: s.options.Span, Data: members}
}

func (s standIn) Table(plan.TableRef) (table.Snapshot, error) {
	return emptyTable{schema: s.schema}, nil
}

// emptyTable has only the methods that a source calls.
type emptyTable struct {
	table.Snapshot
	schema vec.Schema
}

func (emptyTable) Version() int64                              { return 0 }
func (emptyTable) Files(context.Context) ([]table.File, error) { return nil, nil }
func (t emptyTable) Read([]table.File) format.Dataset          { return format.InMemory(t.schema) }

// expectTable plans a write as if its table were new or, for a reference, as its owner will build it. It returns nil
// unless the plan is only for lineage.
func (b *builder) expectTable(r align.Request) *plan.Op {
	if b.run.Trace == nil || b.run.Trace.Expect == nil {
		return nil
	}
	if r.Sync.Managed = ""; r.Sync.Reference {
		places := b.graph.tableAccess(b.node, r.Sync.Table, "", true)
		if r.Sync.Connection.Value != "" {
			places = b.graph.databaseAccess(b.node, b.options, b.options.Get("reference"), true)
		}
		if len(places) == 0 {
			return nil
		}
		expected := b.run.Trace.Expect(places[0])
		if expected == nil || expected.Properties == nil {
			return nil
		}
		r.Stored = &align.Stored{Definition: table.Definition{Schema: expected.Schema}, Properties: expected.Properties}
		for _, item := range expected.Properties.PartitionBy {
			r.Stored.Definition.PartitionBy = append(r.Stored.Definition.PartitionBy, partitionName(item, expected.Schema))
		}
	}
	aligned, err := align.Align(r)
	if err != nil {
		return nil
	}
	r.Sync.Properties = aligned.Properties
	write := &plan.Write{Label: r.Sync.Connection.Value + ":" + r.Sync.Table.Value, Sync: &r.Sync}
	return &plan.Op{Spec: write, Inputs: []*plan.Op{aligned.Rows}, Schema: vec.Schema{}}
}

// partitionName returns the column that a partition's name, or named expression, stands for.
func partitionName(item string, schema vec.Schema) string {
	if schema.Index(unquote(item)) >= 0 {
		return unquote(item)
	}
	return unquote(item[strings.LastIndexByte(item, ' ')+1:])
}
