package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/host"
)

// branch is a dataset or a column in a tree, with the edges of one pipeline that tie it to its parent.
type branch struct {
	point    host.LineagePoint
	edges    []host.LineageEdge
	children []*branch
	// repeated marks one whose own branches stand elsewhere.
	repeated bool
}

// lineageTree shows one direction of a lineage.
type lineageTree struct {
	host.LineageQuery
	names    map[string]string
	upstream bool
	// whole says that the branches are datasets, and not columns.
	whole bool
	lines []string
}

func lineageText(found host.Lineage, query host.LineageQuery) string {
	t := &lineageTree{LineageQuery: query, names: map[string]string{}, whole: found.Column == ""}
	for _, d := range found.Datasets {
		t.names[d.ID] = d.Name
	}
	start := host.LineagePoint{Dataset: found.Start, Column: found.Column}
	t.lines = []string{t.name(start)}
	for _, direction := range []string{"upstream", "downstream"} {
		if query.Direction != direction && query.Direction != "both" && query.Direction != "" {
			continue
		}
		t.upstream = direction == "upstream"
		if root := t.grow(start, found.Edges); len(root.children) == 0 {
			t.lines = append(t.lines, "", direction+": "+t.nothing())
		} else {
			t.lines = append(t.lines, "", direction)
			t.draw(root, "")
		}
	}
	return strings.Join(each(t.lines, printable), "\n")
}

func (t *lineageTree) nothing() string {
	if t.whole || t.Indirect {
		return "nothing"
	}
	return "nothing direct (--indirect adds filters, join keys, grouping and ordering)"
}

func (t *lineageTree) name(p host.LineagePoint) string {
	if p.Column == "" {
		return t.names[p.Dataset]
	}
	return t.names[p.Dataset] + "." + p.Column
}

// ends returns the end of an edge that is nearer to the tree's root, and the other.
func (t *lineageTree) ends(e host.LineageEdge) (near, far host.LineagePoint) {
	if near, far = e.From, e.To; t.upstream {
		near, far = far, near
	}
	if t.whole {
		near.Column, far.Column = "", ""
	}
	return near, far
}

// grow goes breadth first, so that each point has its branches where it is nearest to the root.
func (t *lineageTree) grow(start host.LineagePoint, edges []host.LineageEdge) *branch {
	at := map[host.LineagePoint][]host.LineageEdge{}
	for _, e := range edges {
		near, _ := t.ends(e)
		at[near] = append(at[near], e)
	}
	root, seen := &branch{point: start}, map[host.LineagePoint]bool{start: true}
	for depth, level := 0, []*branch{root}; len(level) > 0 && (t.Depth == 0 || depth < t.Depth); depth++ {
		var next []*branch
		for _, parent := range level {
			own := at[parent.point]
			if !t.whole { // those of a pipeline whose columns are unknown
				own = slices.Concat(own, at[host.LineagePoint{Dataset: parent.point.Dataset}])
			}
			for _, e := range own {
				_, far := t.ends(e)
				i := slices.IndexFunc(parent.children, func(b *branch) bool { return b.point == far && b.edges[0].File == e.File })
				if i >= 0 {
					parent.children[i].edges = append(parent.children[i].edges, e)
					continue
				}
				child := &branch{point: far, edges: []host.LineageEdge{e}, repeated: seen[far] && len(at[far]) > 0}
				if parent.children = append(parent.children, child); !seen[far] && (t.whole || far.Column != "") {
					seen[far], next = true, append(next, child)
				}
			}
		}
		level = next
	}
	return root
}

func (t *lineageTree) draw(parent *branch, indent string) {
	for i, b := range parent.children {
		fork, below := "├── ", indent+"│   "
		if i == len(parent.children)-1 {
			fork, below = "└── ", indent+"    "
		}
		notes := []string{"pipeline " + b.edges[0].Pipeline}
		if b.edges[0].Role == "unknown" {
			notes = append(notes, "columns unknown")
		} else if !slices.ContainsFunc(b.edges, func(e host.LineageEdge) bool { return e.Direct }) {
			notes = append(notes, "indirect")
		}
		if b.repeated {
			notes = append(notes, "followed elsewhere")
		}
		t.lines = append(t.lines, fmt.Sprintf("%s%s%s  (%s)", indent, fork, t.name(b.point), strings.Join(notes, "; ")))
		margin, details := below+"  ", stepLines(b.edges)
		if len(b.children) > 0 {
			margin = below + "│ "
		}
		if t.whole {
			details = t.columnLines(b.edges)
		}
		for _, detail := range details {
			t.lines = append(t.lines, margin+detail)
		}
		t.draw(b, below)
	}
}

// stepLines gives the nodes on the way, and then what each does to the column.
func stepLines(edges []host.LineageEdge) (lines []string) {
	var nodes []string
	for _, e := range edges {
		for _, step := range e.Steps {
			if nodes = appendNew(nodes, step.Node); step.Expression != "" {
				lines = appendNew(lines, fmt.Sprintf("%s: %s", step.Node, cut(oneLine(step.Expression), 200)))
			}
		}
	}
	return append([]string{"through " + strings.Join(nodes, ", ")}, lines...)
}

// columnLines gives each written column with those that it is computed from, and then the indirect ones by their role.
func (t *lineageTree) columnLines(edges []host.LineageEdge) (lines []string) {
	var direct, indirect []string
	inputs := map[string][]string{}
	for _, e := range edges {
		switch label := e.To.Column + " <- "; {
		case e.From.Column == "":
		case e.Direct:
			direct, inputs[label] = appendNew(direct, label), appendNew(inputs[label], e.From.Column)
		case t.Indirect:
			label = strings.ReplaceAll(string(e.Role), "_", " ") + ": "
			indirect, inputs[label] = appendNew(indirect, label), appendNew(inputs[label], e.From.Column)
		}
	}
	for _, label := range slices.Concat(direct, indirect) {
		lines = append(lines, label+strings.Join(inputs[label], ", "))
	}
	return lines
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
