package compile

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/vec"
)

// value is one of an operator's expressions, which may have to become a column before the operator's own query.
// It is always hoisted whole, so that CASE and its kin spare the rows that they would.
type value struct {
	// at holds the expression, and is given the column that stands for it.
	at **expr.Expr
	// guards, if set, pick the rows for which it is computed.
	guards []*expr.Expr
	// asColumn hoists even what Spark could compute in place.
	asColumn bool
}

func valuesAt(exprs []*expr.Expr, asColumn bool) []value {
	values := make([]value, len(exprs))
	for i := range exprs {
		values[i] = value{at: &exprs[i], asColumn: asColumn}
	}
	return values
}

func (v value) parts() []*expr.Expr { return append(slices.Clip(v.guards), *v.at) }

// inexact holds for all that is volatile too.
func (c *compiler) inexact(e *expr.Expr) bool { return c.workersPart(e) != nil }

// workersPart returns the part of e that keeps it from Spark, or nil. That may be a constant that fails: Spark would
// compute it while planning, even if no row comes.
func (c *compiler) workersPart(e *expr.Expr) *expr.Expr {
	found := c.Printer.Inexact(e)
	if found != nil {
		return found
	}
	e.Any(func(part *expr.Expr) bool {
		if part.Op == expr.Call && !part.Total && part.Name != "raise_error" && part.IsConstant() {
			if _, err := expr.Fold(c.ctx, part); err != nil {
				found = part
			}
		}
		return found != nil
	})
	return found
}

// hoist appends a column for each value that is inexact, guarded or asked for as one, and readies the rows for the others.
// The expressions take in's first column to be at offset; those that they are replaced by do not.
func (o *operator) hoist(in relation, offset int, values []value) (_ relation, err error) {
	var inWorker, inSQL []value
	var printed []*expr.Expr
	for _, v := range values {
		if slices.ContainsFunc(v.parts(), o.inexact) {
			inWorker = append(inWorker, v)
			continue
		}
		*v.at, v.guards = shifted(*v.at, -offset), shiftedAll(v.guards, -offset)
		if e := *v.at; len(v.guards) > 0 || (v.asColumn && e.Op != expr.Column) {
			inSQL = append(inSQL, v)
		} else {
			printed = append(printed, e)
		}
	}
	if len(inWorker) > 0 {
		if in, err = o.inWorker(in, offset, nil, inWorker); err != nil {
			return in, err
		}
	}
	if len(inSQL) > 0 {
		if in, err = o.inSQL(in, inSQL); err != nil {
			return in, err
		}
	}
	return in.before(printed...), nil
}

// hoistFixed is hoist for an operator that shuffles.
func (o *operator) hoistFixed(in relation, offset int, values []value) (relation, error) {
	in, err := o.hoist(in, offset, values)
	if err != nil {
		return in, err
	}
	return o.fixed(in)
}

func shifted(e *expr.Expr, by int) *expr.Expr {
	if by == 0 {
		return e
	}
	return e.Remap(func(i int) int { return i + by })
}

func shiftedAll(exprs []*expr.Expr, by int) []*expr.Expr {
	out := make([]*expr.Expr, len(exprs))
	for i, e := range exprs {
		out[i] = shifted(e, by)
	}
	return out
}

func (o *operator) inSQL(in relation, values []value) (relation, error) {
	for _, v := range values {
		in = in.before(v.parts()...)
	}
	s := o.from(in).All()
	for _, v := range values {
		s.Add(computedName, *v.at, v.guards...)
	}
	out, err := o.query(s, in)
	if err == nil {
		point(values, out.Schema)
	}
	return out, err
}

const computedName = "computed"

// point replaces the values by the last columns of a schema.
func point(values []value, schema vec.Schema) {
	for i, v := range values {
		column := expr.Ref(schema, len(schema)-len(values)+i)
		column.Span = (*v.at).Span
		*v.at = column
	}
}

// inWorker has weft's worker keep the rows that meet the conditions, and append the values.
func (o *operator) inWorker(in relation, offset int, conditions []*expr.Expr, values []value) (relation, error) {
	slots, schema, all := slotsOf(o.Op), slices.Clone(in.Schema), slices.Clone(conditions)
	task := computation{Offset: offset, Conditions: slots.numbers(conditions)}
	for _, v := range values {
		task.Columns = append(task.Columns, slots.numbers(v.parts()))
		schema, all = append(schema, vec.Field{Name: computedName, Type: (*v.at).Type}), append(all, v.parts()...)
	}
	params, err := json.Marshal(task)
	if err != nil {
		return in, err
	}
	work := step.Work{
		Action: computeAction, Op: o.Op, Params: params, Purpose: o.purpose(all),
		Inputs: []step.Input{{Relation: in.Relation}}, Ordered: in.Arranged && len(in.Order) > 0, Outputs: []vec.Schema{schema},
	}
	rows, err := o.job.Work(o.ctx, work)
	if err != nil {
		return in, err
	}
	rows.Order, rows.Arranged = in.Order, work.Ordered
	out := relation{Relation: rows, traits: in.traits, total: in.total, fromWorker: true}
	out.loose, out.costly, out.thinned = in.loose || slices.ContainsFunc(all, (*expr.Expr).IsVolatile), true, false
	point(values, schema)
	return out, nil
}

// purpose names what keeps expressions from Spark.
func (c *compiler) purpose(exprs []*expr.Expr) string {
	var causes []string
	for _, e := range exprs {
		if part := c.workersPart(e); part != nil && !slices.Contains(causes, sparksql.Describe(part)) {
			causes = append(causes, sparksql.Describe(part))
		}
	}
	return "computes " + strings.Join(causes, ", ")
}

// refuseInexact is for aggregate and window functions, which only Spark can compute.
func (c *compiler) refuseInexact(functions []*expr.Expr) error {
	var problems diag.List
	for _, function := range functions {
		if part := c.Printer.Inexact(function); part != nil {
			problems.Add(diag.Errorf(function.Span, "%s cannot run on Spark, which would not give exactly the same result", sparksql.Describe(part)).
				WithHint("run the pipeline with --engine native"))
		}
	}
	return problems.Err()
}
