package compile

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/sparksql/selects"
	"github.com/weft/weft/host/plan"
)

// cut parts conditions before the first for which test holds.
func cut(conditions []*expr.Expr, test func(*expr.Expr) bool) (before, from []*expr.Expr) {
	if at := slices.IndexFunc(conditions, test); at >= 0 {
		return conditions[:at], conditions[at:]
	}
	return conditions, nil
}

// filter takes up to three steps: what Spark may move anywhere, what may fail, and what only the worker can test.
func (o *operator) filter(in relation, conditions []*expr.Expr) (_ relation, err error) {
	exact, inexact := cut(conditions, o.inexact)
	safe, failing := cut(exact, (*expr.Expr).CanFail)
	for _, part := range [][]*expr.Expr{safe, failing} {
		if len(part) == 0 {
			continue
		}
		in = in.before(part...)
		if in, err = o.query(o.from(in).All().Where(part), in); err != nil {
			return in, err
		}
		in.thinned = true
	}
	if len(inexact) > 0 {
		return o.inWorker(in, 0, inexact, nil)
	}
	return in, nil
}

func (o *operator) project(in relation, spec *plan.Project) (relation, error) {
	exprs := slices.Clone(spec.Exprs)
	in, err := o.hoist(in, 0, valuesAt(exprs, false))
	if err != nil {
		return in, err
	}
	s := o.from(in)
	for i, e := range exprs {
		s.Add(o.Schema[i].Name, e)
	}
	return o.query(s, in)
}

func (o *operator) explode(in relation, spec *plan.Explode) (_ relation, err error) {
	own := plan.Explode{Collection: spec.Collection, KeepEmpty: spec.KeepEmpty}
	var values []value
	if spec.Collection != nil {
		values = []value{{at: &own.Collection}}
	}
	for i, row := range spec.Stack {
		own.Stack = append(own.Stack, slices.Clone(row))
		values = append(values, valuesAt(own.Stack[i], false)...)
	}
	if o.ordered {
		if in, err = o.numbered(in); err != nil { // so that the elements of a row stay together
			return in, err
		}
	}
	if in, err = o.hoist(in, 0, values); err != nil {
		return in, err
	}
	width := len(o.inputs[0].Schema)
	added := o.Schema[width:]
	fields := slices.Clone(added)
	if spec.Position {
		fields = fields[1:]
	}
	for i := range fields {
		fields[i].Name = o.Hide(fields[i].Name)
	}
	s := o.from(in).Pass(0, width)
	position := s.Explode(&own, fields)
	for i, field := range added {
		s.Add(field.Name, &expr.Expr{Op: expr.Column, Type: field.Type, Index: position + 1 + len(fields) - len(added) + i})
	}
	if in.thinned = true; o.ordered {
		in.Order = append(slices.Clip(in.Order), ascending(position))
	}
	return o.query(s, in)
}

// union orders its rows by their input, and then by columns that hold the Order of each input.
func (o *operator) union() (relation, error) {
	all := relation{Relation: step.Relation{Arranged: true}, total: true}
	schema, branches := slices.Clone(o.Schema), make([]selects.Branch, len(o.inputs))
	var order []step.Term
	for i := range branches {
		in, err := o.input(i)
		if err != nil {
			return in, err
		}
		all.traits, all.total, all.Arranged = all.and(in.traits), all.total && in.total, all.Arranged && in.Arranged
		columns, next := slices.Repeat([]int{-1}, len(schema)), 0
		for column := range o.Schema {
			columns[column] = column
		}
		for _, term := range in.Order {
			// Inputs share a column wherever that keeps the terms of each in turn.
			field := in.Schema[term.Column]
			for next < len(order) && (order[next].Descending != term.Descending || order[next].NullsFirst != term.NullsFirst ||
				!schema[order[next].Column].Type.Equal(field.Type)) {
				next++
			}
			if next == len(order) {
				order = append(order, step.Term{Column: len(schema), Descending: term.Descending, NullsFirst: term.NullsFirst})
				schema, columns = append(schema, field), append(columns, -1)
			}
			columns[order[next].Column] = term.Column
			next++
		}
		branches[i] = selects.Branch{Table: in.table(), Columns: columns}
	}
	for i, branch := range branches {
		branches[i].Columns = append(branch.Columns, slices.Repeat([]int{-1}, len(schema)-len(branch.Columns))...)
	}
	for i := range schema {
		schema[i].Name = o.Hide(schema[i].Name)
	}
	if o.ordered {
		all.Order = append([]step.Term{ascending(len(schema))}, order...)
	}
	return o.query(selects.Union(o.Printer, schema, branches).Pass(0, len(o.Schema)), all)
}
