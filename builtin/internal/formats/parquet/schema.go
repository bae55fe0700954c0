package parquet

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/host/vec"
)

// node is a field of a file at any depth, with the wrapper groups of lists and maps folded away.
type node struct {
	name, path string
	id         int32
	t          vec.Type
	// The node has a row for each level pair that repeats at rep or less and is defined to at least exists. The row is
	// not NULL if it is defined to at least def.
	rep, exists, def uint8
	children         []*node
	leaf             *leaf
	// guide is a leaf under a nested node that is read only for its levels, when no child is read.
	guide *node
}

// firstLeaf returns the first leaf at or under the node. It is nil if the file stores nothing for the node.
func (n *node) firstLeaf() *node {
	if n.leaf != nil {
		return n
	}
	for _, child := range n.children {
		if first := child.firstLeaf(); first != nil {
			return first
		}
	}
	return n.guide
}

func schemaOf(nodes []*node) vec.Schema {
	schema := make(vec.Schema, len(nodes))
	for i, n := range nodes {
		schema[i] = vec.Field{Name: n.name, Type: n.t}
	}
	return schema
}

// element is a node of the schema as the file spells it.
type element struct {
	*meta.SchemaElement
	children []*element
	column   int
}

func (e *element) isRepeated() bool { return e.RepetitionType.V == meta.Repeated }

func (e *element) isLeaf() bool { return e.column >= 0 }

func (e *element) converted(t deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && e.ConvertedType.V == t
}

func (e *element) isList() bool {
	_, list := e.LogicalType.Value.(*meta.ListType)
	return list || e.converted(deprecated.List)
}

func (e *element) isMap() bool {
	_, isMap := e.LogicalType.Value.(*meta.MapType)
	return isMap || e.converted(deprecated.Map) || e.converted(deprecated.MapKeyValue)
}

type schemaParser struct {
	elements []meta.SchemaElement
	leaves   int
}

var errBadSchema = errors.New("the footer is damaged: its schema is malformed")

func (p *schemaParser) parse() ([]*node, error) {
	root, err := p.next(0)
	if err != nil {
		return nil, err
	}
	if len(p.elements) > 0 {
		return nil, errBadSchema
	}
	fields := fieldsOf(root, node{})
	for _, field := range fields {
		if nesting(field.t) > vec.MaxNesting {
			return nil, fmt.Errorf("column %s is nested more than %d deep", field.path, vec.MaxNesting)
		}
	}
	return fields, nil
}

func nesting(t vec.Type) int {
	deepest := 0
	for _, field := range t.Fields {
		deepest = max(deepest, 1+nesting(field.Type))
	}
	return deepest
}

func (p *schemaParser) next(depth int) (*element, error) {
	if depth > 2*vec.MaxNesting+1 {
		return nil, fmt.Errorf("a column is nested more than %d deep", vec.MaxNesting)
	}
	if len(p.elements) == 0 {
		return nil, errBadSchema
	}
	e := &element{SchemaElement: &p.elements[0], column: -1}
	p.elements = p.elements[1:]
	if e.RepetitionType.V < meta.Required || e.RepetitionType.V > meta.Repeated {
		return nil, errBadSchema
	}
	if depth > 0 && e.Type.Valid && e.NumChildren.V == 0 {
		e.column = p.leaves
		p.leaves++
	}
	for range e.NumChildren.V {
		child, err := p.next(depth + 1)
		if err != nil {
			return nil, err
		}
		e.children = append(e.children, child)
	}
	return e, nil
}

// within returns a node under parent that is there whenever parent is not NULL.
func within(parent node, e *element) node {
	n := node{name: e.Name, path: vec.QuoteName(e.Name), id: e.FieldID, rep: parent.rep, exists: parent.exists, def: parent.def}
	if parent.path != "" {
		n.path = parent.path + "." + n.path
	}
	return n
}

// repeating returns the place of a list's elements.
func repeating(list node) node {
	return node{name: "element", path: list.path, rep: list.rep + 1, exists: list.def + 1, def: list.def + 1}
}

func fieldsOf(group *element, parent node) []*node {
	fields := make([]*node, len(group.children))
	for i, child := range group.children {
		fields[i] = fieldOf(child, parent)
	}
	return fields
}

func fieldOf(e *element, parent node) *node {
	n := within(parent, e)
	switch e.RepetitionType.V {
	case meta.Repeated:
		return listOf(n, valueOf(e, repeating(n)))
	case meta.Optional:
		n.def++
	}
	return valueOf(e, n)
}

func listOf(n node, item *node) *node {
	n.t, n.children = vec.ArrayOf(item.t), []*node{item}
	return &n
}

// valueOf gives n the type of an element, whose own repetition has been dealt with.
func valueOf(e *element, n node) *node {
	if e.isLeaf() {
		n.leaf = newLeaf(e)
		n.t = n.leaf.stored
		return &n
	}
	if len(e.children) == 1 && e.children[0].isRepeated() {
		inner, item := e.children[0], repeating(n)
		switch {
		case e.isMap() && len(inner.children) == 2:
			n.children = fieldsOf(inner, item)
			n.t = vec.MapOf(n.children[0].t, n.children[1].t)
			return &n
		case e.isMap() && len(inner.children) == 1, e.isList() && isListWrapper(inner, e.Name):
			return listOf(n, fieldOf(inner.children[0], item))
		case e.isList():
			return listOf(n, valueOf(inner, item))
		}
	}
	n.children = fieldsOf(e, n)
	n.t = vec.StructOf(schemaOf(n.children)...)
	return &n
}

// isListWrapper tells the middle level of a standard list from the element of a legacy two-level one.
func isListWrapper(repeated *element, list string) bool {
	return len(repeated.children) == 1 && !repeated.children[0].isRepeated() &&
		repeated.Name != "array" && repeated.Name != list+"_tuple"
}
