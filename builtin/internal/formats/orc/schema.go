package orc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/host/vec"
)

// The kinds of type.
const (
	kindBoolean = iota
	kindByte
	kindShort
	kindInt
	kindLong
	kindFloat
	kindDouble
	kindString
	kindBinary
	kindTimestamp
	kindList
	kindMap
	kindStruct
	kindUnion
	kindDecimal
	kindDate
	kindVarchar
	kindChar
	kindInstant
)

// sparkType is the attribute in which Spark names a type that ORC lacks.
const sparkType = "spark.sql.catalyst.type"

// readKinds gives the kind that each kind of ORC is read as.
func readKinds() []vec.Kind {
	return []vec.Kind{
		vec.Bool, vec.Int8, vec.Int16, vec.Int32, vec.Int64, vec.Float32, vec.Float64, vec.String, vec.Binary, vec.Timestamp,
		vec.Array, vec.Map, vec.Struct, vec.Binary, vec.Decimal, vec.Date, vec.String, vec.String, vec.Timestamp,
	}
}

// node is a column at any depth.
type node struct {
	id, kind int
	path     string
	t        vec.Type
	children []*node
	anyScale bool  // a decimal of Hive 0.11, which declares none
	instant  bool  // a clock time that Spark made of an instant, in the writer's zone
	refusal  error // why it cannot be read
}

func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, child := range n.children {
		child.walk(visit)
	}
}

func childPath(parent, name string) string {
	if parent == "" {
		return name
	}
	return fmt.Sprintf("%.200s.%s", parent, name)
}

// typeParser reads a footer's types, which are a tree in pre-order.
type typeParser struct {
	types []message
	next  int
}

func parseTypes(types []message) (*node, error) {
	if len(types) > maxTypes {
		return nil, fmt.Errorf("it has more than the limit of %d columns", maxTypes)
	}
	root, err := (&typeParser{types: types}).parse("", 0)
	if err != nil {
		return nil, err
	}
	if root.kind != kindStruct {
		root.path = "value"
		return &node{id: -1, kind: kindStruct, t: vec.StructOf(vec.Field{Name: root.path, Type: root.t}), children: []*node{root}}, nil
	}
	if slices.Equal(root.t.Fields.Names(), []string{"operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"}) {
		return nil, errors.New("it belongs to a Hive ACID table, whose files hold changes and not rows; have Hive export the table")
	}
	return root, nil
}

func (p *typeParser) parse(path string, depth int) (*node, error) {
	if depth > vec.MaxNesting {
		return nil, fmt.Errorf("a type is nested more than %d deep", vec.MaxNesting)
	}
	m := at(p.types, p.next)
	if p.next >= len(p.types) || !m.wellFormed() {
		return nil, damaged("a type is missing or malformed")
	}
	if m.uint(1) > kindInstant {
		return nil, fmt.Errorf("column %s has the unknown type %d", path, m.uint(1))
	}
	n := &node{id: p.next, kind: int(m.uint(1)), path: path}
	p.next++
	names := m.children(3)
	var fields vec.Schema
	for i, id := range m.uints(2) {
		if id != uint64(p.next) {
			return nil, damaged("its types are out of order")
		}
		name := string(at(names, i))
		child, err := p.parse(childPath(path, cmp.Or(name, "element")), depth+1)
		if err != nil {
			return nil, err
		}
		n.children, fields = append(n.children, child), append(fields, vec.Field{Name: name, Type: child.t})
	}
	return n, n.setType(m, fields, len(names))
}

func (n *node) setType(m message, fields vec.Schema, names int) error {
	switch kind := readKinds()[n.kind]; {
	case n.kind == kindUnion:
		n.t, n.refusal = kind.Type(), errors.New("its type is uniontype, which Spark SQL does not have; leave the column out")
	case kind == vec.Struct && names == len(fields):
		n.t = vec.StructOf(fields...)
	case kind == vec.Array && len(fields) == 1:
		n.t = vec.ArrayOf(fields[0].Type)
	case kind == vec.Map && len(fields) == 2:
		n.t = vec.MapOf(fields[0].Type, fields[1].Type)
	case kind >= vec.Array || len(fields) > 0:
		return damaged("column %s has the wrong number of children", n.path)
	case kind == vec.Decimal && m.uint(5) == 0:
		n.t, n.anyScale = vec.DecimalOf(vec.MaxPrecision, 6), true
	case kind == vec.Decimal:
		if m.uint(5) > vec.MaxPrecision || m.uint(6) > m.uint(5) {
			return damaged("column %s is decimal(%d,%d)", n.path, m.uint(5), m.uint(6))
		}
		n.t = vec.DecimalOf(int(m.uint(5)), int(m.uint(6)))
	default:
		n.t = kind.Type()
		for _, pair := range m.children(7) {
			if string(pair.child(1)) != sparkType {
				continue
			}
			t, err := vec.ParseType(string(pair.child(2)))
			if stored, borrowed := borrowedKind(t); err == nil && borrowed && stored == n.kind {
				n.t = t
			}
			n.instant = err == nil && t.Kind == vec.Timestamp
		}
	}
	return nil
}

// borrowedKind returns the integer in which Spark stores a type that ORC lacks.
func borrowedKind(t vec.Type) (kind int, ok bool) {
	if t.Kind == vec.YearMonth {
		return kindInt, true
	}
	return kindLong, t.Kind == vec.TimestampNTZ || t.Kind == vec.DayTime
}

// typeWriter numbers the columns of a new file.
type typeWriter struct{ types []message }

func (w *typeWriter) add(path string, t vec.Type, depth int) (*node, error) {
	n := &node{id: len(w.types), path: path, t: t}
	var m message
	var borrowed bool
	if n.kind, borrowed = borrowedKind(t); t.Kind == vec.Timestamp {
		// ORC's plain timestamp is a clock time, which Java would read in its own zone. Spark needs the mark to know this kind.
		n.kind, borrowed = kindInstant, true
	}
	if borrowed {
		m = m.with(7, message{}.withText(1, sparkType).withText(2, t.String()))
	} else if n.kind = slices.Index(readKinds(), t.Kind); n.kind < 0 {
		return nil, fmt.Errorf("column %s: orc cannot store the type %s; cast it to another", path, t)
	}
	if depth > vec.MaxNesting || n.id >= maxTypes {
		return nil, fmt.Errorf("column %s: the limits are %d columns and %d levels of nesting", path, maxTypes, vec.MaxNesting)
	}
	w.types = append(w.types, nil)
	var ids []int
	for _, field := range t.Fields {
		child, err := w.add(childPath(path, field.Name), field.Type, depth+1)
		if err != nil {
			return nil, err
		}
		n.children, ids = append(n.children, child), append(ids, child.id)
		if n.kind == kindStruct {
			m = m.withText(3, field.Name)
		}
	}
	if n.kind == kindDecimal {
		m = m.withCount(5, t.Precision).withCount(6, t.Scale)
	} else if ids != nil {
		m = m.withPacked(2, ids...)
	}
	w.types[n.id] = m.withCount(1, n.kind)
	return n, nil
}
