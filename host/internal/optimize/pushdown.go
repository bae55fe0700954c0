package optimize

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// condition is a filter on its way down, with the operator that it came from.
type condition struct {
	*expr.Expr
	from *plan.Op
}

func conditionsOf(op *plan.Op, exprs []*expr.Expr) []condition {
	return mapped(exprs, func(e *expr.Expr) condition { return condition{e, op} })
}

type pusher struct {
	readers map[*plan.Op]int
	shared  map[*plan.Op]*plan.Op
}

// pushFilters moves each condition as near to the scans as it can go.
func pushFilters(roots []*plan.Op) []*plan.Op {
	p := pusher{readers: map[*plan.Op]int{}, shared: map[*plan.Op]*plan.Op{}}
	for _, root := range roots {
		p.readers[root]++
	}
	plan.Walk(roots, func(op *plan.Op) {
		for _, input := range op.Inputs {
			p.readers[input]++
		}
	})
	return mapped(roots, func(root *plan.Op) *plan.Op { return p.push(root, nil) })
}

// push returns op with the conditions applied to its output, in order.
func (p *pusher) push(op *plan.Op, pending []condition) *plan.Op {
	if p.readers[op] == 1 {
		return p.pushInto(op, pending)
	}
	if p.shared[op] == nil {
		p.shared[op] = p.pushInto(op, nil)
	}
	return filtered(p.shared[op], pending)
}

func (p *pusher) pushInto(op *plan.Op, pending []condition) *plan.Op {
	switch s := op.Spec.(type) {
	case *plan.Scan:
		return filtered(withScanFilters(op, s, pending), pending)
	case *plan.Filter:
		return p.push(op.Inputs[0], append(conditionsOf(op, s.Conditions), pending...))
	case *plan.Join:
		return p.pushIntoJoin(op, s, pending)
	}
	var below, above []condition
	for _, c := range pending {
		// One that can fail must stay behind those that guard it.
		if moved := beneath(op, c.Expr); moved != nil && (len(above) == 0 || !c.CanFail()) {
			below = append(below, condition{moved, c.from})
		} else {
			above = append(above, c)
		}
	}
	inputs := make([]*plan.Op, len(op.Inputs))
	for i, input := range op.Inputs {
		inputs[i] = p.push(input, below)
		if _, union := op.Spec.(*plan.Union); !union {
			below = nil
		}
	}
	return filtered(withTop(withInputs(op, inputs...), above), above)
}

// beneath returns the condition as it reads on op's input, or nil if it cannot be applied there.
func beneath(op *plan.Op, c *expr.Expr) *expr.Expr {
	if c.IsVolatile() {
		return nil
	}
	switch s := op.Spec.(type) {
	case *plan.Explode:
		return beneathExplode(op, c)
	case *plan.Sort, *plan.Repartition, *plan.Union:
		return c
	case *plan.Project:
		return inlined(c, s.Exprs)
	case *plan.Aggregate:
		// A group stands for both 0 and -0, which a condition may tell apart.
		if len(s.Groups) > 0 && !readsFloats(c) {
			return inlined(c, s.Groups)
		}
	case *plan.Window:
		if keepsWholePartitions(s, c) {
			return c
		}
	case *plan.Transform:
		if moved, ok := s.Below(c); ok {
			return moved
		}
	}
	return nil
}

func readsFloats(c *expr.Expr) bool {
	return c.Any(func(e *expr.Expr) bool {
		return e.Op == expr.Column && (e.Type.Contains(vec.Float32) || e.Type.Contains(vec.Float64))
	})
}

// inlined replaces a condition's columns by their definitions. It gives nil if one is more than a column, a literal or
// a safe cast of a column, since it would be computed twice.
func inlined(c *expr.Expr, definitions []*expr.Expr) *expr.Expr {
	for _, i := range c.Columns() {
		if i >= len(definitions) || definitions[i] == nil {
			return nil
		}
		d := definitions[i]
		if d.Op == expr.Call && d.Name == "cast" && d.Total {
			d = d.Args[0]
		}
		if d.Op != expr.Column && d.Op != expr.Literal {
			return nil
		}
	}
	return c.Substitute(func(column *expr.Expr) *expr.Expr { return definitions[column.Index] })
}

func withScanFilters(op *plan.Op, scan *plan.Scan, pending []condition) *plan.Op {
	scan = copyOf(scan)
	scan.Filters = slices.Clone(scan.Filters)
	for _, c := range pending {
		if !c.IsVolatile() {
			scan.Filters = append(scan.Filters, c.Remap(func(i int) int { return scan.Columns[i] }))
		}
	}
	op = withInputs(op)
	op.Spec = scan
	return op
}

// filtered applies the conditions in order, in one Filter for each run of them from one node, so that each node
// reports the rows that it removed.
func filtered(input *plan.Op, conditions []condition) *plan.Op {
	var filter *plan.Filter
	for _, c := range conditions {
		if filter == nil || c.from.Node != input.Node {
			filter = &plan.Filter{}
			input = &plan.Op{Spec: filter, Inputs: []*plan.Op{input}, Schema: input.Schema, Node: c.from.Node, Span: c.from.Span}
		}
		filter.Conditions = append(filter.Conditions, c.Expr)
	}
	return input
}
