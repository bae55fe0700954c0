package json

import (
	"strings"

	"github.com/weft/weft/builtin/internal/formats/textfile"
	"github.com/weft/weft/host/vec"
)

// maxStructFields is the number of different keys past which nested objects are taken for maps.
const maxStructFields = 1000

// shape is what the values at one place in the rows have been.
type shape struct {
	guess   textfile.Guess
	scalars bool
	// opaque values stay JSON text, being nested too deeply for a type.
	opaque   bool
	elements *shape // of arrays
	objects  bool
	fields   []*field
	byName   map[string]*field
	byFold   map[string]*nameGroup
	values   *shape // of objects taken for maps
	start    field
	visits   int
	// numbers wait to be looked at together.
	numbers   []textfile.Span
	run       int
	isWaiting bool
}

type field struct {
	shape         *shape
	name, spelled string
	group         *nameGroup
	next          *field
	lead          lead // of next
}

// nameGroup is the keys that differ only in letter case. They are one column, unless one object has two of them.
type nameGroup struct {
	apart bool
	visit int
	last  *field
}

func (h *shape) field(name []byte) *field {
	if f := h.byName[string(name)]; f != nil {
		return f
	}
	if h.byName == nil {
		h.byName, h.byFold = map[string]*field{}, map[string]*nameGroup{}
	}
	f := &field{shape: &shape{}, name: string(name), spelled: spelledKey(name)}
	folded := strings.ToLower(f.name)
	if h.byFold[folded] == nil {
		h.byFold[folded] = &nameGroup{}
	}
	f.group, h.byName[f.name], h.fields = h.byFold[folded], f, append(h.fields, f)
	return f
}

func orNew(h **shape) *shape {
	if *h == nil {
		*h = &shape{}
	}
	return *h
}

// collapse takes objects for maps once they have too many keys.
func (h *shape) collapse(depth int) {
	if len(h.fields) > maxStructFields && depth > 0 {
		h.becomeMap(depth)
	}
}

func (h *shape) becomeMap(depth int) {
	values := orNew(&h.values)
	for _, f := range h.fields {
		values.merge(f.shape, depth+1)
	}
	h.fields, h.byName, h.byFold = nil, nil, nil
}

func (h *shape) merge(other *shape, depth int) {
	h.guess.Merge(other.guess)
	h.scalars, h.opaque, h.objects = h.scalars || other.scalars, h.opaque || other.opaque, h.objects || other.objects
	if other.elements != nil {
		orNew(&h.elements).merge(other.elements, depth+1)
	}
	for _, f := range other.fields {
		own := h.field([]byte(f.name))
		own.group.apart = own.group.apart || f.group.apart
		own.shape.merge(f.shape, depth+1)
	}
	if other.values != nil {
		orNew(&h.values).merge(other.values, depth+1)
	}
	if h.collapse(depth); h.values != nil {
		h.becomeMap(depth)
	}
}

// infer returns the type of the values. Those of mixed kinds are strings of their JSON text.
func (h *shape) infer(style *textfile.Style, depth int) vec.Type {
	switch {
	case h.opaque:
	case h.elements != nil && !h.objects && !h.scalars:
		return vec.ArrayOf(h.elements.infer(style, depth+1))
	case h.elements != nil, h.objects && h.scalars:
	case h.values != nil:
		return vec.MapOf(vec.String.Type(), h.values.infer(style, depth+1))
	case len(h.fields) > 0:
		return vec.StructOf(h.schema(style, depth)...)
	default:
		return h.guess.Infer(style, false).Type
	}
	return vec.String.Type()
}

func (h *shape) schema(style *textfile.Style, depth int) vec.Schema {
	var fields []*field
	firsts := map[*nameGroup]*field{}
	for _, f := range h.fields {
		if first := firsts[f.group]; first != nil && !f.group.apart {
			first.shape.merge(f.shape, depth+1)
		} else {
			firsts[f.group], fields = f, append(fields, f)
		}
	}
	schema := make(vec.Schema, len(fields))
	for i, f := range fields {
		schema[i] = vec.Field{Name: f.name, Type: f.shape.infer(style, depth+1)}
	}
	return schema
}
