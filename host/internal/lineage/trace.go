package lineage

import (
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/pipeline"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// Plan is a pipeline's unoptimised plan, or as much of it as could be made.
type Plan struct {
	Graph   *pipeline.Graph
	Trace   *pipeline.Trace
	Writes  []*plan.Op
	Unknown []pipeline.Flow
	// IsSecret reports whether a secret was put in within a span of the file.
	IsSecret func(diag.Span) bool
}

// tracer follows one plan from its sources.
type tracer struct {
	Site
	Plan
	record    *Record
	relations map[*plan.Op]relation
	inputs    map[*plan.Op]int
	// op is the operator at hand, and made counts the origins so far.
	op   *plan.Op
	made int
}

// relation is what an operator gives. Rows is nil if no column bears on which rows those are.
type relation struct {
	columns []*origin
	rows    *origin
}

// Trace adds the inputs and outputs of a plan to a record.
func (s Site) Trace(r *Record, p Plan) {
	t := &tracer{Site: s, Plan: p, record: r, relations: map[*plan.Op]relation{}, inputs: map[*plan.Op]int{}}
	plan.Walk(p.Writes, func(op *plan.Op) {
		t.op = op
		if write, ok := op.Spec.(*plan.Write); ok {
			r.Outputs = append(r.Outputs, t.write(write))
		} else {
			t.relations[op] = t.operator()
		}
	})
	for _, flow := range p.Unknown {
		out := Output{Place: s.Place(flow.To, nil), Shared: flow.To.Shared}
		for _, from := range flow.From {
			steps := []Step{t.step(from.Node, ""), t.step(flow.To.Node, "")}
			out.Rows = append(out.Rows, Link{Input: r.input(s.Place(from, nil)), Role: Unknown, Steps: slices.Compact(steps)})
		}
		r.Outputs = append(r.Outputs, out)
	}
}

func (t *tracer) step(node, expression string) Step {
	const longest = 1000
	if expression = t.Hide(expression); len(expression) > longest {
		expression = strings.ToValidUTF8(expression[:longest], "") + "..."
	}
	return Step{Node: node, Type: t.Graph.TypeOf(node), Expression: expression}
}

// origin returns something that the operator at hand makes.
func (t *tracer) origin(expression string, parents ...parent) *origin {
	t.made++
	parents = slices.DeleteFunc(parents, func(p parent) bool { return p.origin == nil })
	return &origin{step: t.step(t.op.Node, expression), order: t.made, parents: parents}
}

// passed returns columns as they leave the operator at hand unchanged.
func (t *tracer) passed(columns []*origin) []*origin {
	out := slices.Clone(columns)
	for i, column := range out {
		if column.step.Node != t.op.Node {
			out[i] = t.origin("", parent{column, Copied})
		}
	}
	return out
}

// all returns one origin for several, or nil if there are none.
func (t *tracer) all(origins ...*origin) *origin {
	if made := t.origin("", inRole(Copied, origins...)...); len(made.parents) > 0 {
		return made
	}
	return nil
}

func inRole(role Role, origins ...*origin) []parent {
	parents := make([]parent, len(origins))
	for i, o := range origins {
		parents[i] = parent{o, role}
	}
	return parents
}

func (t *tracer) source() (out relation) {
	place := t.Place(t.Graph.PlaceOf(t.Plan.Trace, t.op), t.op.Schema)
	place.Version = t.Plan.Trace.VersionOf(t.op)
	t.inputs[t.op] = t.record.input(place)
	for _, column := range place.Columns {
		read := t.origin(place.Query)
		read.read, out.columns = &Link{Input: t.inputs[t.op], Column: column.Name}, append(out.columns, read)
	}
	return out
}

func (t *tracer) write(write *plan.Write) Output {
	in, schema := t.relations[t.op.Inputs[0]], t.op.Inputs[0].Schema
	rows := relation{t.passed(in.columns), t.all(in.rows)}
	if write.Sync != nil {
		rows, schema = t.sync(write.Sync.Properties, rows, schema)
	}
	access := t.Graph.PlaceOf(t.Plan.Trace, t.op)
	out := Output{Place: t.Place(access, schema), Shared: access.Shared, Rows: rows.rows.links()}
	if write.Sync != nil {
		out.properties = &write.Sync.Properties
	}
	for _, column := range rows.columns {
		out.Values = append(out.Values, column.links())
	}
	// A source may matter only by how many rows it has, as under count(*) or a cross join.
	links := slices.Concat(slices.Concat(out.Values...), out.Rows)
	plan.Walk(t.op.Inputs, func(op *plan.Op) {
		if input, reads := t.inputs[op]; reads && !slices.ContainsFunc(links, func(l Link) bool { return l.Input == input }) {
			link := Link{Input: input, Role: Groups, Steps: []Step{t.step(op.Node, ""), t.step(t.op.Node, "")}}
			links, out.Rows = append(links, link), append(out.Rows, link)
		}
	})
	return out
}

// sync adds what a table's keys do to its aligned rows. A merge fills in the audit columns itself, and takes the last
// column, which says whether a row is a delete, without storing it.
func (t *tracer) sync(p plan.Properties, in relation, schema vec.Schema) (relation, vec.Schema) {
	effects := []*origin{in.rows}
	named := func(key string, role Role, names ...string) *origin {
		var parents []parent
		for _, name := range names {
			if at := schema.Index(strings.Trim(name, "`")); at >= 0 {
				parents = append(parents, parent{in.columns[at], role})
			}
		}
		return t.origin(key+" "+strings.Join(names, ", "), parents...)
	}
	if p.Mode == table.Merge || p.Mode == table.InsertOverwrite {
		effects = append(effects, named("natural_keys", Joins, p.NaturalKeys...), named("sequence_by", Sorts, p.SequenceBy))
	}
	for _, term := range p.SortBy {
		words := strings.FieldsFunc(term, func(r rune) bool { return strings.ContainsRune(" (),", r) })
		effects = append(effects, t.origin("sort_by "+term, named("", Sorts, words...).parents...))
	}
	if at := schema.Index(p.SequenceBy); p.SCD2 && at >= 0 && schema[at].Type.Kind >= vec.Date && schema[at].Type.Kind <= vec.TimestampNTZ {
		for _, name := range []string{"ziw_target_start_timestamp", "ziw_target_end_timestamp"} {
			in.columns[schema.Index(name)] = named("sequence_by", Computed, p.SequenceBy)
		}
	}
	if last := len(schema) - 1; p.DeleteColumn != "" {
		key := "delete_column " + p.DeleteColumn
		if at := schema.Index("ziw_is_deleted"); at >= 0 && !p.HardDelete {
			in.columns[at] = t.origin(key, parent{in.columns[last], Computed})
		} else {
			effects = append(effects, t.origin(key, parent{in.columns[last], Filters}))
		}
		in.columns, schema = in.columns[:last], schema[:last]
	}
	return relation{in.columns, t.all(effects...)}, schema
}
