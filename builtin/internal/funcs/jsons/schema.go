package jsons

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// remarks finds NOT NULL and COMMENT 'text', which change no value that is read, and captures quoted names to keep them.
var remarks = regexp.MustCompile("(`[^`]*`)|" + `(?i)\s+NOT\s+NULL\b|\s+COMMENT\s+(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")+`)

// parseJSONSchema reads a type in the form that Spark's DataType.json writes.
func parseJSONSchema(source string) (vec.Type, error) {
	var d document
	if !d.parse(source) {
		return vec.Type{}, errors.New("the schema is not valid JSON")
	}
	return d.declared(0)
}

// member returns the value of an object's key, or -1.
func (d *document) member(at int, name string) int {
	if d.tokens[at].kind == object {
		for key := range d.within(at) {
			if d.tokens[key].text() == name {
				return key + 1
			}
		}
	}
	return -1
}

func (d *document) declaredAt(at int, key string) (vec.Type, error) {
	if value := d.member(at, key); value >= 0 {
		return d.declared(value)
	}
	return vec.Type{}, fmt.Errorf("the schema lacks %q in %.80s", key, d.tokens[at].raw)
}

func (d *document) declared(at int) (vec.Type, error) {
	if d.tokens[at].kind == text {
		return vec.ParseType(d.tokens[at].text())
	}
	name := ""
	if value := d.member(at, "type"); value >= 0 {
		name = d.tokens[value].text()
	}
	switch list := d.member(at, "fields"); {
	case name == "array":
		element, err := d.declaredAt(at, "elementType")
		return vec.ArrayOf(element), err
	case name == "map":
		key, keyErr := d.declaredAt(at, "keyType")
		value, valueErr := d.declaredAt(at, "valueType")
		return vec.MapOf(key, value), errors.Join(keyErr, valueErr)
	case name == "struct" && list >= 0 && d.tokens[list].kind == array:
		return d.declaredFields(list)
	}
	return vec.Type{}, fmt.Errorf("%.80s is not a type's name, an array, a map, or a struct with fields", d.tokens[at].raw)
}

func (d *document) declaredFields(list int) (vec.Type, error) {
	var fields []vec.Field
	for field := range d.within(list) {
		t, err := d.declaredAt(field, "type")
		if err != nil {
			return t, err
		}
		name := d.member(field, "name")
		if name < 0 || d.tokens[name].kind != text {
			return t, fmt.Errorf("the field %.80s has no name", d.tokens[field].raw)
		}
		fields = append(fields, vec.Field{Name: d.tokens[name].text(), Type: t})
	}
	return vec.StructOf(fields...), nil
}

func bindSchemaOf(b *expr.Binding) (*expr.Expr, error) {
	value, err := b.Constant(0)
	if err != nil {
		return nil, err
	}
	source, ok := value.(string)
	if !ok {
		return nil, coerce.Mismatch(b, 0, "a string that is not NULL")
	}
	o, err := readOptions(b, 1)
	if err != nil {
		return nil, err
	}
	d, schema := document{syntax: o.syntax}, ""
	if d.parse(source) {
		schema = d.infer([]int{0})
	} else if strings.TrimSpace(source) != "" {
		return nil, b.Errorf(0, "the text is not valid JSON")
	}
	if schema == "" {
		schema = "STRING"
		if len(d.tokens) > 0 && d.tokens[0].kind == object {
			schema = "STRUCT<>"
		} else if len(d.tokens) > 1 && d.tokens[1].kind == object {
			schema = "ARRAY<STRUCT<>>"
		}
	}
	return expr.Lit(vec.String.Type(), schema), nil
}

// infer names the type that holds all the values. It is empty for objects without fields, which Spark leaves out.
func (d *document) infer(values []int) string {
	var kinds uint
	for _, at := range values {
		kinds |= 1 << d.tokens[at].kind
	}
	switch kinds &^ (1 << null) {
	case 1 << boolean:
		return "BOOLEAN"
	case 1 << integer:
		return d.inferIntegers(values)
	case 1 << fraction, 1<<fraction | 1<<integer:
		return "DOUBLE"
	case 1 << object:
		return d.inferStruct(values)
	case 1 << array:
		var elements []int
		for _, at := range values {
			elements = slices.AppendSeq(elements, d.within(at))
		}
		if element := d.infer(elements); element != "" {
			return "ARRAY<" + element + ">"
		}
		return ""
	}
	return "STRING"
}

func (d *document) inferIntegers(values []int) string {
	const ofBigint, most = 20, 38
	precision, fits := 0, true
	for _, at := range values {
		if t := d.tokens[at]; t.kind == integer {
			width := ofBigint
			if _, err := strconv.ParseInt(t.raw, 10, 64); err != nil {
				width, fits = len(strings.TrimLeft(t.raw, "-0")), false
			}
			precision = max(precision, width)
		}
	}
	switch {
	case fits:
		return "BIGINT"
	case precision > most:
		return "DOUBLE"
	}
	return fmt.Sprintf("DECIMAL(%d,0)", precision)
}

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (d *document) inferStruct(values []int) string {
	byName := map[string][]int{}
	for _, at := range values {
		for key := range d.within(at) {
			name := d.tokens[key].text()
			byName[name] = append(byName[name], key+1)
		}
	}
	var fields []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		t := d.infer(byName[name])
		if t == "" || name == "" {
			continue
		}
		if !plainName.MatchString(name) {
			name = "`" + strings.ReplaceAll(name, "`", "``") + "`"
		}
		fields = append(fields, name+": "+t)
	}
	if fields == nil {
		return ""
	}
	return "STRUCT<" + strings.Join(fields, ", ") + ">"
}
