package avro

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/weft/weft/host/vec"
)

// wire is how a value is encoded.
type wire uint8

const (
	wireNull wire = iota
	wireBool
	wireInt
	wireLong
	wireFloat
	wireDouble
	wireBytes
	wireFixed
	wireEnum
	wireArray
	wireMap
	wireRecord
	wireUnion
)

// node is a type of a file's schema. A named one is shared by its uses.
type node struct {
	wire    wire
	t       vec.Type
	logical string
	size    int
	symbols []string
	// children are a record's fields, a union's branches, or the items of an array or a map.
	children []*node
	// members marks a union that is read as a struct, with a field for each branch but null.
	members bool
	// weight is about how many values one of the type takes in memory, the items of lists aside.
	weight int
	// fields and depth are those of the type written out in full.
	fields, depth int
	// refusal, if set, says why the type cannot be read. Other columns still can.
	refusal error
}

type schemaParser struct {
	// named holds nil for a record that is being parsed.
	named map[string]*node
}

func malformed(what string) error { return fmt.Errorf("its schema is malformed: %s", what) }

// parseSchema returns a record. A schema of another type becomes its one field, "value".
func parseSchema(text string) (*node, error) {
	var schema any
	if err := json.Unmarshal([]byte(text), &schema); err != nil {
		return nil, malformed(err.Error())
	}
	root, err := (&schemaParser{map[string]*node{}}).parse(schema, "")
	if err != nil || root.wire == wireRecord {
		return root, err
	}
	return measured(&node{wire: wireRecord, t: vec.StructOf(vec.Field{Name: "value", Type: root.t}), children: []*node{root}})
}

func measured(n *node) (*node, error) {
	n.weight, n.fields = n.weight+1, 1
	for _, child := range n.children {
		n.fields, n.depth = min(n.fields+child.fields, maxFields+1), max(n.depth, child.depth)
		if n.wire != wireArray && n.wire != wireMap {
			n.weight = min(n.weight+child.weight, maxRowValues)
		}
	}
	if n.t.IsNested() && (n.wire != wireUnion || n.members) {
		n.depth++
	}
	switch {
	case n.fields > maxFields:
		return nil, fmt.Errorf("its schema has more than the limit of %d types", maxFields)
	case n.depth > vec.MaxNesting+1:
		return nil, fmt.Errorf("a column is nested more than %d deep", vec.MaxNesting)
	}
	return n, nil
}

func (p *schemaParser) parse(schema any, namespace string) (*node, error) {
	switch schema := schema.(type) {
	case string:
		return p.byName(schema, namespace)
	case []any:
		return p.union(schema, namespace)
	case map[string]any:
		return p.object(schema, namespace)
	}
	return nil, malformed("a type is not a name, a list or an object")
}

func primitive(name string) *node {
	i := slices.Index([]string{"null", "boolean", "int", "long", "float", "double", "bytes", "string"}, name)
	if i < 0 {
		return nil
	}
	kinds := []vec.Kind{vec.Void, vec.Bool, vec.Int32, vec.Int64, vec.Float32, vec.Float64, vec.Binary, vec.String}
	return &node{wire: min(wire(i), wireBytes), t: kinds[i].Type(), weight: 1, fields: 1}
}

func (p *schemaParser) byName(name, namespace string) (*node, error) {
	if n := primitive(name); n != nil {
		return n, nil
	}
	n, found := p.named[namespace+"."+name]
	if !found {
		if n, found = p.named[name]; !found {
			n, found = p.named["."+name]
		}
	}
	switch {
	case !found:
		return nil, malformed(fmt.Sprintf("the type %.80q is not defined", name))
	case n == nil:
		return nil, fmt.Errorf("the record %.80q contains itself, and a column's type cannot", name)
	}
	return n, nil
}

func (p *schemaParser) object(schema map[string]any, namespace string) (n *node, err error) {
	switch kind, _ := schema["type"].(string); kind {
	case "record", "error", "enum", "fixed":
		return p.define(kind, schema, namespace)
	case "array":
		if n, err = p.parse(schema["items"], namespace); err != nil {
			return nil, err
		}
		return measured(&node{wire: wireArray, t: vec.ArrayOf(n.t), children: []*node{n}})
	case "map":
		if n, err = p.parse(schema["values"], namespace); err != nil {
			return nil, err
		}
		return measured(&node{wire: wireMap, t: vec.MapOf(vec.String.Type(), n.t), children: []*node{n}})
	default:
		if n = primitive(kind); n != nil {
			n.annotate(schema)
			return n, nil
		}
	}
	return p.parse(schema["type"], namespace)
}

func (p *schemaParser) define(kind string, schema map[string]any, namespace string) (n *node, err error) {
	name, _ := schema["name"].(string)
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		namespace, name = name[:dot], name[dot+1:]
	} else if own, given := schema["namespace"].(string); given {
		namespace = own
	}
	name = namespace + "." + name
	p.named[name] = nil
	switch kind {
	case "enum":
		n, err = enum(schema)
	case "fixed":
		n = &node{wire: wireFixed, t: vec.Binary.Type(), size: wholeNumber(schema["size"])}
		if n.annotate(schema); n.size < 0 {
			err = malformed("a fixed has no size")
		}
	default:
		n, err = p.record(schema, namespace)
	}
	if err != nil {
		return nil, err
	}
	p.named[name] = n
	return measured(n)
}

// wholeNumber returns -1 for anything else.
func wholeNumber(value any) int {
	if number, ok := value.(float64); ok && number >= 0 && number <= math.MaxInt32 && number == math.Trunc(number) {
		return int(number)
	}
	return -1
}

func enum(schema map[string]any) (*node, error) {
	n := &node{wire: wireEnum, t: vec.String.Type()}
	symbols, _ := schema["symbols"].([]any)
	for _, symbol := range symbols {
		text, ok := symbol.(string)
		if !ok {
			return nil, malformed("a symbol of an enum is not a string")
		}
		n.symbols, n.weight = append(n.symbols, text), max(n.weight, len(text)/8)
	}
	return n, nil
}

func (p *schemaParser) record(schema map[string]any, namespace string) (*node, error) {
	fields, ok := schema["fields"].([]any)
	if !ok {
		return nil, malformed("a record has no list of fields")
	}
	n, seen := &node{wire: wireRecord}, map[string]bool{}
	var columns vec.Schema
	for _, item := range fields {
		field, _ := item.(map[string]any)
		name, _ := field["name"].(string)
		if name == "" || seen[name] {
			return nil, malformed(fmt.Sprintf("the name %.80q of a field is empty or repeated", name))
		}
		child, err := p.parse(field["type"], namespace)
		if err != nil {
			return nil, err
		}
		seen[name], n.children, columns = true, append(n.children, child), append(columns, vec.Field{Name: name, Type: child.t})
	}
	n.t = vec.StructOf(columns...)
	return n, nil
}

// union gives a union the type that Spark does.
func (p *schemaParser) union(branches []any, namespace string) (*node, error) {
	n := &node{wire: wireUnion}
	var members vec.Schema
	for _, branch := range branches {
		child, err := p.parse(branch, namespace)
		if err != nil {
			return nil, err
		} else if child.wire == wireUnion {
			return nil, malformed("a union holds a union")
		}
		if n.children = append(n.children, child); child.wire != wireNull {
			members = append(members, vec.Field{Name: fmt.Sprint("member", len(members)), Type: child.t})
		}
	}
	switch {
	case len(members) == 0:
		n.t = vec.Void.Type()
	case len(members) == 1:
		n.t = members[0].Type
	case len(members) == 2 && members[0].Type.IsInteger() && members[1].Type.IsInteger():
		n.t = vec.Int64.Type()
	case len(members) == 2 && members[0].Type.IsFloat() && members[1].Type.IsFloat():
		n.t = vec.Float64.Type()
	default:
		n.t, n.members = vec.StructOf(members...), true
	}
	return measured(n)
}

// annotate applies a logical type. As the specification says, one that is unknown or does not fit is ignored.
func (n *node) annotate(schema map[string]any) {
	logical, _ := schema["logicalType"].(string)
	family, unit, _ := strings.Cut(strings.TrimPrefix(logical, "local-"), "-")
	switch {
	case logical == "decimal" && n.t.Kind == vec.Binary:
		precision, scale := wholeNumber(schema["precision"]), 0
		if given, ok := schema["scale"]; ok {
			scale = wholeNumber(given)
		}
		if precision < 1 || scale < 0 || scale > precision {
			n.refusal = errors.New("its decimal type has no valid precision and scale")
		} else if precision > vec.MaxPrecision {
			n.refusal = fmt.Errorf("it is a decimal of %d digits, more than the limit of %d", precision, vec.MaxPrecision)
		} else {
			n.t = vec.DecimalOf(precision, scale)
		}
	case logical == "big-decimal" && n.t.Kind == vec.Binary:
		n.refusal = errors.New("it is a big-decimal, whose values each have a scale of their own")
	case logical == "date" && n.wire == wireInt:
		n.t = vec.Date.Type()
	case family == "timestamp" && n.wire == wireLong && (unit == "millis" || unit == "micros" || unit == "nanos"):
		if n.t, n.logical = vec.Timestamp.Type(), unit; strings.HasPrefix(logical, "local-") {
			n.t = vec.TimestampNTZ.Type()
		}
	case logical == "time-millis" && n.wire == wireInt, logical == "time-micros" && n.wire == wireLong:
		n.t, n.logical = vec.String.Type(), unit
	case logical == "uuid" && n.wire == wireFixed && n.size == 16:
		n.t = vec.String.Type()
	case logical == "duration" && n.wire == wireFixed && n.size == 12:
		n.t = vec.Calendar.Type()
	}
}
