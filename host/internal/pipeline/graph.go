// Package pipeline checks the graph of a pipeline's nodes, and lowers it to a typed plan.
package pipeline

import (
	"errors"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/registry"
)

// sourceType is the type of node that an inline source has.
const sourceType = "source"

// maxChain bounds the nodes that read one another in a row, and with them the depth of the plan.
const maxChain = 1000

// Graph is a pipeline's nodes, checked as far as is possible without opening anything. It does not change once made.
type Graph struct {
	File     *config.Pipeline
	registry *registry.Registry
	nodes    []*node
	byName   map[string]*node
	names    []string
	failures int
}

type node struct {
	name string
	span diag.Span
	// kind is nil if the type is unknown.
	kind    *plan.Node
	options plan.Value
	inputs  []edge
	// inline holds the checked options of inline sources, by where they start in the file.
	inline       map[int]plan.Value
	problems     diag.List
	badReference bool
	// chain counts the nodes on the longest way from a source to this one.
	chain int
}

// edge is a node that another reads, and the place that says so.
type edge struct {
	node *node
	span diag.Span
}

// NewGraph checks each node's options and its links to the others. What it finds is reported when it is lowered.
func NewGraph(file *config.Pipeline, r *registry.Registry) *Graph {
	g := &Graph{File: file, registry: r, byName: map[string]*node{}}
	for _, written := range file.Nodes {
		n := &node{name: written.Table.Key, span: written.Table.KeySpan, options: written.Table, inline: map[int]plan.Value{}}
		g.nodes, g.names, g.byName[n.name] = append(g.nodes, n), append(g.names, n.name), n
		n.badReference = len(written.Problems) > 0
		g.report(n, written.Problems)
		g.checkOptions(n)
	}
	for _, n := range g.nodes {
		if n.kind != nil {
			visitOptions(n.options, n.kind.Options, func(v plan.Value, kind plan.Kind) { g.link(n, v, kind) })
		}
	}
	g.findCycles()
	g.checkTargets()
	return g
}

// Names returns the nodes' names in the order of the file.
func (g *Graph) Names() []string { return g.names }

// TypeOf returns the type of a node, or "" if there is no such node or type.
func (g *Graph) TypeOf(name string) string {
	if n := g.byName[name]; n != nil && n.kind != nil {
		return n.kind.Type
	}
	return ""
}

func (g *Graph) report(n *node, err error) {
	found := n.own(err)
	n.problems, g.failures = append(n.problems, found...), g.failures+len(found)
}

// own returns the diagnostics in err as the node's.
func (n *node) own(err error) diag.List {
	found := diag.At(n.span, err)
	for _, d := range found {
		if d.Node == "" {
			d.Node = n.name
		}
	}
	return found
}

// buildable reports whether building the node can find errors that do not follow from those that it has.
func (n *node) buildable() bool {
	return !slices.ContainsFunc(n.problems, func(d *diag.Diagnostic) bool { return !errors.Is(d, config.ErrStrayKey) })
}

func (n *node) isTarget() bool { return n.kind != nil && n.kind.Target }

// kind finds a type of node. Of two with one name the later stands, so that a program can replace a built-in one.
func (g *Graph) kind(name string) *plan.Node {
	for i, kind := range slices.Backward(g.registry.Nodes) {
		if kind.Type == name {
			return &g.registry.Nodes[i]
		}
	}
	return nil
}

func (g *Graph) checkOptions(n *node) {
	if _, isTable := n.options.Data.(plan.Members); !isTable {
		g.report(n, n.options.Errorf("a node must be a table").WithHint("write [nodes.NAME], and its keys below"))
		return
	}
	if strings.TrimSpace(n.name) == "" {
		g.report(n, errors.New("a node's name must not be empty"))
		return
	}
	if n.kind = g.kind(n.options.Get("type").String()); n.kind == nil {
		g.report(n, g.unknownType(n))
		return
	}
	var problems diag.List
	n.options, problems = config.Check(n.options, slices.Concat(n.kind.Options, HostOptions(n.kind)))
	markHarmlessMisspellings(problems)
	g.report(n, slices.DeleteFunc(problems, func(d *diag.Diagnostic) bool { return n.unfilled(d.Span) }))
}

// markHarmlessMisspellings lets a node be checked further when a misspelt key is one that no other depends on.
func markHarmlessMisspellings(problems diag.List) {
	for _, key := range []string{"select", "exclude", "sort", "limit", "comment"} {
		hint := diag.Suggest(key, []string{key})
		for _, d := range problems {
			if d.Hint == hint {
				d.Cause = config.ErrStrayKey
			}
		}
	}
}

// unfilled reports whether a value may still hold a reference that could not be filled in, and so cannot be judged.
func (n *node) unfilled(value diag.Span) bool {
	if !n.badReference || !value.Known() {
		return false
	}
	written := value.Source.Text[value.Start:value.End]
	return strings.IndexAny(written, `"'`) == 0 && strings.Contains(written, "${")
}

func (g *Graph) unknownType(n *node) error {
	types := make([]string, len(g.registry.Nodes))
	for i, kind := range g.registry.Nodes {
		types[i] = kind.Type
	}
	written, all := n.options.Get("type"), "the types are "+strings.Join(types, ", ")
	if _, isText := written.Data.(diag.Text); !isText {
		if written.IsSet() {
			return written.Errorf("type must be a string").WithHint(all)
		}
		return n.options.Errorf(`the key "type" is missing`).WithHint(all)
	}
	hint := diag.Suggest(written.String(), types)
	if hint == "" {
		hint = all
	}
	return written.Errorf("unknown node type %q", written.String()).WithHint(hint)
}

// visitOptions calls visit with each single value in a checked table, and its declared kind.
func visitOptions(table plan.Value, options []plan.Option, visit func(plan.Value, plan.Kind)) {
	for _, option := range options {
		visitOption(table.Get(option.Name), option, visit)
	}
}

func visitOption(v plan.Value, option plan.Option, visit func(plan.Value, plan.Kind)) {
	switch {
	case !v.IsSet():
	case option.Keyed || option.List:
		option.List, option.Keyed = option.List && option.Keyed, false
		for _, item := range v.Items() {
			visitOption(item, option, visit)
		}
	case option.Kind == plan.Table:
		visitOptions(v, option.Fields, visit)
	default:
		visit(v, option.Kind)
	}
}

// link follows an option that names another node, or checks the inline source that stands in for one.
func (g *Graph) link(n *node, v plan.Value, kind plan.Kind) {
	if kind != plan.Input && kind != plan.InputOrSource {
		return
	}
	_, isInline := v.Data.(plan.Members)
	switch input, source := g.byName[v.String()], g.kind(sourceType); {
	case isInline && source == nil:
		g.report(n, v.Errorf("an inline source needs the node type %q, which this host lacks", sourceType))
	case isInline:
		options, problems := config.Check(v, slices.Concat(source.Options, commonOptions()))
		n.inline[v.Span.Start] = options
		g.report(n, problems)
	case input == nil:
		d := v.Errorf("there is no node %q", v.String())
		if g.failures < config.MaxErrors {
			d.Hint = diag.Suggest(v.String(), slices.DeleteFunc(slices.Clone(g.names), func(s string) bool { return s == n.name }))
		}
		if !n.unfilled(v.Span) {
			g.report(n, d)
		}
	case input.isTarget():
		g.report(n, v.Errorf("%q is a target, which gives no rows", input.name).WithHint("read the target's input instead"))
	default:
		n.inputs = append(n.inputs, edge{input, v.Span})
	}
}

// findCycles reports each cycle at the link that closes it, and cuts that link.
func (g *Graph) findCycles() {
	const finished = -1
	var path []string
	depth := map[*node]int{}
	var visit func(n *node)
	visit = func(n *node) {
		path = append(path, n.name)
		depth[n] = len(path)
		n.inputs = slices.DeleteFunc(n.inputs, func(input edge) bool {
			at := depth[input.node]
			if at == 0 {
				visit(input.node)
			} else if at != finished {
				g.report(n, diag.Errorf(input.span, "the nodes form a cycle: %s", cycleText(n.name, path[at-1:])))
			}
			return at > 0
		})
		path, depth[n] = path[:len(path)-1], finished
		g.measureChain(n)
	}
	for _, n := range g.nodes {
		if depth[n] == 0 {
			visit(n)
		}
	}
}

// measureChain reports the first node of a chain that is past the limit. Those that read it are then not built.
func (g *Graph) measureChain(n *node) {
	for _, input := range n.inputs {
		n.chain = max(n.chain, input.node.chain)
	}
	if n.chain++; n.chain == maxChain+1 {
		g.report(n, diag.Errorf(n.span, "more than %d nodes read one another in a chain", maxChain).
			WithHint("write the rows to a target, and go on from there in another pipeline"))
	}
}

func cycleText(first string, rest []string) string {
	const shown = 20
	if len(rest) > shown {
		rest = append(slices.Clone(rest[:shown]), "...", first)
	}
	return first + " reads " + strings.Join(rest, ", which reads ")
}
