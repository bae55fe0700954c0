package optimize

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
)

// positions is a set of columns, ascending.
type positions []int

func (p positions) with(more ...int) positions {
	all := slices.Concat(p, more)
	slices.Sort(all)
	return slices.Compact(all)
}

// within returns the members from first up to end, counted from first.
func (p positions) within(first, end int) positions {
	var out positions
	for _, position := range p {
		if position >= first && position < end {
			out = append(out, position-first)
		}
	}
	return out
}

func (p positions) shifted(by int) positions { return mapped(p, func(i int) int { return i + by }) }

func (p positions) indexOf(position int) int {
	i, _ := slices.BinarySearch(p, position)
	return i
}

func pick[T any](items []T, p positions) []T { return mapped(p, func(i int) T { return items[i] }) }

// pruned is an operator cut down to the columns that its readers want.
type pruned struct {
	// The expressions in spec still name the inputs' columns by their old positions.
	spec plan.Spec
	// reads is what it needs of its inputs' columns, counted across all of them; gives is what is left of its own.
	reads, gives positions
}

// pruneColumns removes the columns that nothing reads, and the work of making them.
func pruneColumns(roots []*plan.Op) []*plan.Op {
	var order []*plan.Op
	plan.Walk(roots, func(op *plan.Op) { order = append(order, op) })
	wanted := map[*plan.Op]positions{}
	for _, root := range roots {
		wanted[root] = format.AllColumns(root.Schema)
	}
	cuts := map[*plan.Op]pruned{}
	for _, op := range slices.Backward(order) {
		cuts[op] = prune(op, wanted[op])
		for i, reads := range readsByInput(op, cuts[op].reads) {
			wanted[op.Inputs[i]] = wanted[op.Inputs[i]].with(reads...)
		}
	}
	return rebuild(roots, func(op *plan.Op, inputs []*plan.Op) *plan.Op {
		cut := cuts[op]
		for i, reads := range readsByInput(op, cut.reads) {
			if _, beside := op.Spec.(*plan.Rejected); !beside {
				inputs[i] = narrowed(inputs[i], cuts[op.Inputs[i]].gives, reads)
			}
		}
		out := withInputs(op, inputs...)
		out.Schema = op.Schema.Pick(cut.gives)
		out.Spec = rewriteExprs(cut.spec, func(e *expr.Expr) *expr.Expr { return e.Remap(cut.reads.indexOf) })
		return withoutNeedlessPick(out)
	})
}

func readsByInput(op *plan.Op, reads positions) []positions {
	byInput, first := make([]positions, len(op.Inputs)), 0
	for i, input := range op.Inputs {
		byInput[i] = reads.within(first, first+len(input.Schema))
		first += len(input.Schema)
	}
	return byInput
}

func columnsRead(spec plan.Spec) positions {
	var reads []int
	rewriteExprs(spec, func(e *expr.Expr) *expr.Expr {
		reads = append(reads, e.Columns()...)
		return e
	})
	return positions(nil).with(reads...)
}

func prune(op *plan.Op, wanted positions) pruned {
	switch s := op.Spec.(type) {
	case *plan.Scan:
		s = copyOf(s)
		s.Columns = pick(s.Columns, wanted)
		return pruned{s, nil, wanted}
	case *plan.Project:
		s = &plan.Project{Exprs: pick(s.Exprs, wanted)}
		return pruned{s, columnsRead(s), wanted}
	case *plan.Aggregate:
		groups := len(s.Groups)
		s = &plan.Aggregate{Groups: s.Groups, Aggregates: pick(s.Aggregates, wanted.within(groups, len(op.Schema)))}
		return pruned{s, columnsRead(s), wanted.with(format.AllColumns(op.Schema[:groups])...)}
	case *plan.Filter, *plan.Sort, *plan.Repartition, *plan.Limit, *plan.Join:
		reads := wanted.with(columnsRead(s)...)
		return pruned{s, reads, reads.within(0, len(op.Schema))}
	case *plan.Explode:
		return pruneExplode(op, s, wanted)
	case *plan.Lookup:
		return pruneLookup(op, wanted)
	case *plan.Union:
		var reads positions
		for i := range op.Inputs {
			reads = append(reads, wanted.shifted(i*len(op.Schema))...)
		}
		return pruned{s, reads, wanted}
	case *plan.Window:
		return pruneWindow(op, s, wanted)
	case *plan.Rejected:
		return pruned{s, nil, format.AllColumns(op.Schema)}
	case *plan.Transform:
		return pruneTransform(op, s, wanted)
	}
	var all positions
	for _, input := range op.Inputs {
		all = append(all, positions(format.AllColumns(input.Schema)).shifted(len(all))...)
	}
	return pruned{op.Spec, all, format.AllColumns(op.Schema)}
}

func pruneTransform(op *plan.Op, transform *plan.Transform, wanted positions) pruned {
	needs := make([]positions, len(op.Inputs))
	var reads positions
	first := 0
	for i, input := range op.Inputs {
		needs[i] = transform.Needs(i, wanted)
		if i == 0 && op.SetsAside() {
			needs[i] = format.AllColumns(input.Schema)
		}
		reads = append(reads, needs[i].shifted(first)...)
		first += len(input.Schema)
	}
	move := func(input, column int) int { return needs[input].indexOf(column) }
	return pruned{transform.Pruned(wanted, move), reads, wanted}
}

// narrowed drops the columns that an input gives for its own sake or for its other readers.
func narrowed(input *plan.Op, gives, reads positions) *plan.Op {
	if len(gives) == len(reads) {
		return input
	}
	kept := positions(mapped(reads, gives.indexOf))
	out := plan.NewProject(input, pick(input.Schema.Names(), kept), pick(expr.Refs(input.Schema), kept))
	out.Node, out.Span = input.Node, input.Span
	return out
}

// withoutNeedlessPick lets a Project read past one below it that only picks columns for the node before.
func withoutNeedlessPick(op *plan.Op) *plan.Op {
	if _, ok := op.Spec.(*plan.Project); !ok {
		return op
	}
	input := op.Inputs[0]
	below, ok := input.Spec.(*plan.Project)
	if !ok || input.Node != input.Inputs[0].Node ||
		slices.ContainsFunc(below.Exprs, func(e *expr.Expr) bool { return e.Op != expr.Column }) {
		return op
	}
	op.Inputs = input.Inputs
	op.Spec = rewriteExprs(op.Spec, func(e *expr.Expr) *expr.Expr { return inlined(e, below.Exprs) })
	return op
}
