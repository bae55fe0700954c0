package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/internal/marks"
	"github.com/weft/weft/host/internal/pin"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/internal/sql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// Run is what a plan is made for.
type Run struct {
	ID string
	// Env's context ends when the plan is no longer in use.
	Env     *expr.Env
	Workers int
	Budget  *vec.Budget
	// Extensions are loaded as nodes name them.
	Extensions *plugin.Session
	Lake       *lake.Lake
	// Databases are the connections that nodes have asked for.
	Databases *Databases
	// Engine is how a target runs plans of its own.
	Engine engine.Options
	// Pins is nil unless the plan is for a cluster.
	Pins *pin.Set
	// FullRefresh builds tables anew.
	FullRefresh bool
	// Warn is safe for concurrent use.
	Warn func(*diag.Diagnostic)
	// Inferred, if set, is told how long each source took to open and give its columns.
	Inferred func(time.Duration)
	// Columns, if set, is told what each node gives or, if it is a target, takes, as far as errors let that be known.
	Columns func(node string, schema vec.Schema)
	// Awaited names the nodes whose files another pipeline is still to write. Their columns are taken as unknown, so
	// the plan is incomplete and serves only to find errors.
	Awaited []string
	// Trace may be nil.
	Trace *Trace
}

// lowering is the state that the nodes of one plan share.
type lowering struct {
	graph *Graph
	run   Run
	// built holds each node that was visited: its output, or nil if that is unknown.
	built map[*node]*plan.Op
	// sides holds the Write operators that nodes have beside their output.
	sides    map[*node][]*plan.Op
	problems diag.List
	// tableColumns names the columns of the tables that are read, and tablesWritten the tables that are written.
	tableColumns, tablesWritten []string
	// building is the node that was begun last, at which a cancellation or a timeout is reported.
	building *node
}

// Targets lowers every node, and returns the targets' operators.
func (g *Graph) Targets(run Run) ([]*plan.Op, error) {
	l, err := g.lower(run, g.nodes)
	if err != nil {
		return nil, err
	}
	if !g.File.IsSent() {
		g.warnOfFeedback(run)
	}
	return l.outputs((*node).isTarget), nil
}

// HasTarget reports whether any node writes.
func (g *Graph) HasTarget() bool { return slices.ContainsFunc(g.nodes, (*node).isTarget) }

// Ends lowers every node, and returns the operators of those that no other reads.
func (g *Graph) Ends(run Run) ([]*plan.Op, error) {
	l, err := g.lower(run, g.nodes)
	if err != nil {
		return nil, err
	}
	read := map[*node]bool{}
	for _, n := range g.nodes {
		for _, input := range n.inputs {
			read[input.node] = true
		}
	}
	return l.outputs(func(n *node) bool { return !read[n] }), nil
}

// Rows lowers only what one node needs, and returns the rows that it gives or, if it is a target, takes. The name ""
// stands for the last node in the file.
func (g *Graph) Rows(run Run, name string) (*plan.Op, error) {
	if name == "" && len(g.names) > 0 {
		name = g.names[len(g.names)-1]
	}
	n := g.byName[name]
	if n == nil {
		if err := g.File.Problems.Err(); err != nil {
			return nil, err
		}
		return nil, diag.Errorf(diag.Span{}, "the pipeline %q has no node %q", g.File.Name, name).WithHint(diag.Suggest(name, g.names))
	}
	l, err := g.lower(run, []*node{n})
	if err != nil {
		return nil, err
	}
	write, isWrite := l.built[n].Spec.(*plan.Write)
	switch {
	case !isWrite:
		return marks.Preview(run.Env, run.Pins, l.built[n], nil)
	case write.Sync != nil && len(n.inputs) > 0:
		return marks.Preview(run.Env, run.Pins, l.built[n.inputs[0].node], write.Marks)
	}
	return marks.Preview(run.Env, run.Pins, l.built[n].Inputs[0], write.Marks)
}

// lower builds the nodes and what they read, and returns every error that does not follow from another.
func (g *Graph) lower(run Run, nodes []*node) (*lowering, error) {
	l := &lowering{graph: g, run: run, built: map[*node]*plan.Op{}, sides: map[*node][]*plan.Op{}, problems: slices.Clone(g.File.Problems)}
	for _, n := range nodes {
		l.visit(n)
	}
	if ctx := run.Env.Ctx; ctx.Err() != nil {
		if l.building != nil {
			return nil, l.building.own(context.Cause(ctx))
		}
		return nil, context.Cause(ctx)
	}
	if run.Columns != nil {
		l.tellColumns()
	}
	built := slices.DeleteFunc(l.outputs(func(*node) bool { return true }), func(op *plan.Op) bool { return op == nil })
	l.problems = append(l.problems, marks.Check(built)...)
	var failures diag.List
	for _, d := range config.Distinct(l.problems) {
		if d.Severity == diag.Warning {
			run.Warn(d)
		} else {
			failures = append(failures, d)
		}
	}
	failures.Sort()
	return l, failures.Err()
}

func (l *lowering) tellColumns() {
	for n, op := range l.built {
		if n.isTarget() && len(n.inputs) > 0 {
			op = l.built[n.inputs[0].node]
		}
		if op != nil {
			l.run.Columns(n.name, op.Schema)
		}
	}
}

// outputs puts the side targets first. After a crash between two commits, rows that no mark guards may then be recorded
// twice, but never not at all.
func (l *lowering) outputs(wanted func(*node) bool) (ops []*plan.Op) {
	for _, n := range l.graph.nodes {
		ops = append(ops, l.sides[n]...)
	}
	for _, n := range l.graph.nodes {
		if wanted(n) {
			ops = append(ops, l.built[n])
		}
	}
	return ops
}

func (l *lowering) visit(n *node) {
	if _, seen := l.built[n]; seen || len(l.problems) > config.MaxErrors {
		return
	}
	l.built[n] = nil
	l.problems = append(l.problems, n.problems...)
	if n.kind != nil && !n.kind.Target {
		l.problems = append(l.problems, n.own(checkLimit(n.options))...)
	}
	ready := n.buildable() && !slices.Contains(l.run.Awaited, n.name)
	for _, input := range n.inputs {
		l.visit(input.node)
		ready = ready && l.built[input.node] != nil
	}
	if !ready {
		if n.kind != nil {
			l.checkSyntax(n, slices.Concat(n.kind.Options, HostOptions(n.kind)))
		}
		return
	}
	if l.run.Env.Ctx.Err() != nil {
		return
	}
	l.building = n
	op, err := l.build(n, n.kind, n.options)
	l.problems = append(l.problems, n.own(err)...)
	if op == nil {
		l.checkSyntax(n, HostOptions(n.kind))
	}
	// A stray key may have been meant to change the columns, so those who read them are not judged.
	if op != nil && len(n.problems) == 0 {
		stamp(op, n)
		for _, side := range l.sides[n] {
			stamp(side, n)
		}
		l.built[n] = op
	}
}

// checkSyntax finds what can be found in the expressions of a node that cannot be built.
func (l *lowering) checkSyntax(n *node, options []plan.Option) {
	visitOptions(n.options, options, func(v plan.Value, kind plan.Kind) {
		if (kind == plan.Expression || kind == plan.NamedExpression) && !n.unfilled(v.Span) {
			l.problems = append(l.problems, n.own(sql.CheckSyntax(v.Text()))...)
		}
	})
}

// build lowers a node, or its inline source. Beside an error it returns an operator if the columns are known.
func (l *lowering) build(n *node, kind *plan.Node, options plan.Value) (op *plan.Op, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			op, err = nil, fmt.Errorf("internal error in the node type %s: %v", kind.Type, cause)
		}
	}()
	if kind.Type == "source" && l.run.Inferred != nil {
		defer func(start time.Time) { l.run.Inferred(time.Since(start)) }(time.Now())
	}
	b := &builder{lowering: l, node: n, options: options}
	op, err = b.buildTraced(kind)
	if diag.At(n.span, err).Err() != nil {
		return nil, err
	}
	if op == nil {
		return nil, fmt.Errorf("internal error: the node type %s gave no operator", kind.Type)
	}
	if _, writes := op.Spec.(*plan.Write); writes != kind.Target {
		return nil, fmt.Errorf("internal error: the node type %s must write if, and only if, it is a target", kind.Type)
	}
	if kind.Target {
		return op, err
	}
	for _, column := range op.Schema {
		if nestsDeeperThan(column.Type, vec.MaxNesting) {
			return nil, fmt.Errorf("the type of the column %q is nested more than %d deep", column.Name, vec.MaxNesting)
		}
	}
	op, commonErr := b.applyCommon(op)
	return op, errors.Join(err, commonErr)
}

// nestsDeeperThan finds the types that expressions build up, which no parser has seen.
func nestsDeeperThan(t vec.Type, levels int) bool {
	return levels < 0 || slices.ContainsFunc(t.Fields, func(f vec.Field) bool { return nestsDeeperThan(f.Type, levels-1) })
}

// stamp marks the operators that are new with the node that made them.
func stamp(op *plan.Op, n *node) {
	if op.Node != "" {
		return
	}
	op.Node = n.name
	if !op.Span.Known() {
		op.Span = n.span
	}
	for _, input := range op.Inputs {
		stamp(input, n)
	}
}
