package sql

import (
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

type nodeKind uint8

const (
	literalNode nodeKind = iota // value
	typedNode                   // the string in name, as a literal of target
	nameNode                    // path: a column, perhaps with a qualifier and fields
	starNode                    // every column or field under path
	callNode                    // the function name of args, or the extension's function in path
	castNode                    // the function name of args[0], to target
	structNode                  // a struct of args, named by their aliases
	lambdaNode                  // path holds the parameters, args[0] the body
	sharedNode                  // args[1], in which each subjectNode stands for one evaluation of args[0]
	subjectNode                 // the subject of the nearest sharedNode
)

// node is a piece of syntax, at the bytes start to end of the text.
type node struct {
	kind       nodeKind
	start, end int
	name       string
	path       []token
	args       []*node
	value      *expr.Expr
	target     vec.Type
	alias      string
	clauses    *clauses // set on a call that the user wrote by name
	height     int
}

// clauses is what a call may have beside its arguments.
type clauses struct {
	name          token
	distinct      bool
	nullTreatment bool
	ignoreNulls   bool
	filter        *node
	over          *window
}

type sortKey struct {
	key                    *node
	descending, nullsFirst bool
}

type window struct {
	start, end  int
	partitionBy []*node
	orderBy     []sortKey
	framed      bool
	byRange     bool
	from, to    frameBound
}

// frameBound is the current row when it is zero.
type frameBound struct {
	unbounded, preceding bool
	offset               *node
}

// ownName returns the name of the column or field that n is.
func (n *node) ownName() (string, bool) {
	switch {
	case n.kind == nameNode:
		return n.path[len(n.path)-1].text, true
	case n.kind == callNode && (n.name == "." || n.name == "[]"):
		return n.args[1].text()
	}
	return "", false
}

// text returns the value of a string literal.
func (n *node) text() (string, bool) {
	if n.kind != literalNode {
		return "", false
	}
	text, ok := n.value.Value.Value(0).(string)
	return text, ok
}

// word returns the spelling of an unqualified name.
func (n *node) word() (string, bool) {
	if n.kind != nameNode || len(n.path) != 1 {
		return "", false
	}
	return n.path[0].text, true
}
