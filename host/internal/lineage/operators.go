package lineage

import (
	"slices"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// operator returns where the columns and the rows of the operator at hand come from.
func (t *tracer) operator() relation {
	if len(t.op.Inputs) == 0 {
		return t.source()
	}
	in := t.relations[t.op.Inputs[0]]
	narrowed := func(effects ...*origin) relation {
		return relation{t.passed(in.columns), t.all(append(effects, in.rows)...)}
	}
	switch spec := t.op.Spec.(type) {
	case *plan.Project:
		return relation{t.values(in.columns, t.op.Schema, spec.Exprs), t.all(in.rows)}
	case *plan.Filter:
		return narrowed(t.uses(in.columns, Filters, "where ", spec.Conditions...)...)
	case *plan.Watermark:
		return narrowed(t.uses(in.columns, Filters, "watermark ", spec.Column)...)
	case *plan.Sort:
		return narrowed(t.order(in.columns, spec.Keys)...)
	case *plan.Repartition:
		return narrowed(append(t.uses(in.columns, Sorts, "repartition by ", spec.Keys...), t.order(in.columns, spec.Order)...)...)
	case *plan.Check:
		if spec.OnFail == plan.DropRow || spec.OnFail == plan.SetRowAside {
			return narrowed(t.rules(spec, in.columns, t.op.Schema, Filters)...)
		}
	case *plan.Aggregate:
		groups := t.uses(in.columns, Groups, "group by ", spec.Groups...)
		return relation{t.values(in.columns, t.op.Schema, slices.Concat(spec.Groups, spec.Aggregates)), t.all(append(groups, in.rows)...)}
	case *plan.Window:
		added := t.values(in.columns, t.op.Schema[len(in.columns):], spec.Functions)
		return relation{append(t.passed(in.columns), added...), t.all(in.rows)}
	case *plan.Join:
		right := t.relations[t.op.Inputs[1]]
		both := slices.Concat(in.columns, right.columns)
		keys := t.uses(both, Joins, "on ", spec.Conditions...)
		return relation{t.passed(both[:len(t.op.Schema)]), t.all(append(keys, in.rows, right.rows)...)}
	case *plan.Union:
		return t.union()
	case *plan.Lookup:
		return t.lookup(spec, in, t.relations[t.op.Inputs[1]])
	case *plan.Explode:
		return t.explode(spec, in)
	case *plan.Transform:
		return t.transform(spec, in)
	case *plan.Rejected:
		return t.rejected(t.op.Inputs[0])
	}
	return narrowed()
}

func (t *tracer) order(columns []*origin, keys []expr.SortKey) (effects []*origin) {
	for _, key := range keys {
		effects = append(effects, t.uses(columns, Sorts, "order by ", key.Expr)...)
	}
	return effects
}

func (t *tracer) rules(check *plan.Check, columns []*origin, schema vec.Schema, role Role) (effects []*origin) {
	for _, rule := range check.Rules {
		if rule.Condition != nil {
			effects = append(effects, t.uses(columns, role, "rule "+rule.Name+": ", rule.Condition)...)
		}
		for _, at := range rule.Unique {
			effects = append(effects, t.uses(columns, role, "unique ", expr.Ref(schema, at))...)
		}
	}
	return effects
}

func (t *tracer) union() (out relation) {
	var rows []*origin
	for _, input := range t.op.Inputs {
		rows = append(rows, t.relations[input].rows)
	}
	for i := range t.op.Schema {
		var alike []*origin
		for _, input := range t.op.Inputs {
			alike = append(alike, t.relations[input].columns[i])
		}
		out.columns = append(out.columns, t.all(alike...))
	}
	out.rows = t.all(rows...)
	return out
}

// lookup keeps every row, so its rules, and what chose the table's rows, bear only on the columns that it adds.
func (t *tracer) lookup(spec *plan.Lookup, in, table relation) relation {
	both := slices.Concat(in.columns, table.columns)
	effects := append(t.uses(both, Sorts, "prefer ", spec.Prefer...), table.rows)
	for _, rule := range spec.Rules {
		text := "on " + t.text(rule.Input) + " " + rule.Comparison + " " + t.text(rule.Table)
		effects = append(effects, t.origin(text, append(t.parents(both, rule.Input, Joins), t.parents(both, rule.Table, Joins)...)...))
	}
	found := t.origin("", inRole(Copied, effects...)...)
	value := t.origin("", append(t.parents(both, spec.Value, Copied), parent{found, Copied})...)
	value.part = spec.Value
	return relation{append(t.passed(in.columns), value, found), t.all(in.rows)}
}

func (t *tracer) explode(spec *plan.Explode, in relation) relation {
	out, added := relation{t.passed(in.columns), t.all(in.rows)}, t.op.Schema[len(in.columns):]
	for i, field := range added {
		if spec.Collection != nil {
			text := "explode(" + t.text(spec.Collection) + ") AS " + vec.QuoteName(field.Name)
			out.columns = append(out.columns, t.origin(text, t.parents(in.columns, spec.Collection, Computed)...))
			continue
		}
		var stacked []*origin
		for _, row := range spec.Stack {
			if at := i - (len(added) - len(row)); at >= 0 { // a position comes first
				stacked = append(stacked, t.values(in.columns, added[i:], row[at:at+1])...)
			}
		}
		out.columns = append(out.columns, t.origin("", inRole(Copied, stacked...)...))
	}
	if spec.Collection != nil {
		out.rows = t.all(append(t.uses(in.columns, Filters, "a row for each element of ", spec.Collection), in.rows)...)
	}
	return out
}

// transform takes a class at its word for where its outputs come from.
func (t *tracer) transform(spec *plan.Transform, in relation) (out relation) {
	var shaping, read []parent
	for i, use := range spec.Uses {
		input := t.relations[t.op.Inputs[i]]
		for _, at := range use.Keys {
			shaping = append(shaping, parent{input.columns[at], Groups})
		}
		for _, order := range use.Order {
			shaping = append(shaping, parent{input.columns[order.Column], Sorts})
		}
		for _, at := range use.Reads {
			read = append(read, parent{input.columns[at], Filters})
		}
		if i > 0 {
			shaping = append(shaping, parent{input.rows, Copied})
		}
	}
	for i, field := range t.op.Schema {
		if at, passes := spec.Passes(i); passes {
			out.columns = append(out.columns, t.passed(in.columns[at:at+1])...)
			continue
		}
		parents := slices.Clone(shaping)
		for _, source := range spec.Sources(i) {
			parents = append(parents, parent{t.relations[t.op.Inputs[source.Input]].columns[source.Column], Computed})
		}
		out.columns = append(out.columns, t.origin(spec.Label+" AS "+vec.QuoteName(field.Name), parents...))
	}
	if out.rows = t.all(in.rows); spec.Shape != abi.ShapeColumns || spec.SetAside != nil {
		out.rows = t.all(in.rows, t.origin(spec.Label, append(shaping, read...)...))
	}
	return out
}

func (t *tracer) rejected(from *plan.Op) relation {
	if len(from.Inputs) == 0 {
		row := t.origin("the unreadable row", inRole(Computed, t.relations[from].columns...)...)
		return relation{columns: []*origin{row, t.origin(""), t.origin(""), t.origin("")}}
	}
	in, reason := t.relations[from.Inputs[0]], t.origin("")
	switch spec := from.Spec.(type) {
	case *plan.Check:
		reason = t.origin("", inRole(Copied, t.rules(spec, in.columns, from.Schema, Computed)...)...)
	case *plan.Transform:
		reason = t.origin(spec.Label)
		for _, at := range spec.Uses[0].Reads {
			reason.parents = append(reason.parents, parent{in.columns[at], Computed})
		}
	}
	return relation{append(t.passed(in.columns), reason), t.all(t.relations[from].rows)}
}
