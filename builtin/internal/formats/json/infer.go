package json

import (
	"context"
	"fmt"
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
}

type field struct {
	shape         *shape
	name, spelled string
	group         *nameGroup
	next          *field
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

func (h *shape) read(s *scanner, depth int) bool {
	first := s.peek()
	start := s.pos
	switch {
	case first == '"':
		value, ok := s.str()
		if h.scalars = true; ok && !h.guess.IsText() {
			h.guess.AddString(value.Of(s.cells), true)
		}
		return ok
	case (first == '{' || first == '[') && depth > maxTypeDepth:
		h.opaque = true
		return s.skip(0)
	case first == '{':
		return h.readObject(s, depth)
	case first == '[':
		ok, elements := true, orNew(&h.elements)
		for more := s.open(']'); more; more, ok = s.next(']') {
			if !elements.read(s, depth+1) {
				return false
			}
		}
		return ok
	case !s.literal():
		return false
	case first == 'n':
		return true
	case first == 't' || first == 'f':
		h.guess.AddBool()
	case !h.guess.AddNumber(s.text[start:s.pos], '.'):
		h.guess.AddString(s.text[start:s.pos], true)
	}
	h.scalars = true
	return true
}

func (h *shape) readObject(s *scanner, depth int) bool {
	h.objects = true
	h.visits++
	ok, previous := true, &h.start
	for more := s.open('}'); more; more, ok = s.next('}') {
		if h.collapse(depth); h.values != nil {
			if _, ok := s.key(); !ok || !h.values.read(s, depth+1) {
				return false
			}
			continue
		}
		s.peek()
		f := previous.next
		if f == nil || !s.skipKey(f.spelled) {
			name, ok := s.key()
			if !ok || len(h.fields) > textfile.MaxColumns {
				return ok && s.fail("too many keys")
			}
			f = h.field(name.Of(s.cells))
			previous.next = f
		}
		if g := f.group; g.last != f {
			g.apart, g.last = g.apart || g.visit == h.visits, f
		}
		f.group.visit, previous = h.visits, f
		if !f.shape.read(s, depth+1) {
			return false
		}
	}
	return ok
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

// survey adds the file's rows to a shape, and counts them. Rows that are not JSON are left for the scan to report;
// the first is returned, in case there is no other.
func (d *dataset) survey(ctx context.Context, workers int, all *shape) (firstFault, err error) {
	d.rows = 0
	err = d.source.Survey(ctx, workers, func() func(*textfile.Chunk) func() error {
		return func(chunk *textfile.Chunk) func() error {
			seen, rows, fault := d.look(chunk, false)
			if fault != nil && d.layout == lines {
				seen, rows, _ = d.look(chunk, true)
			}
			return func() error {
				if all.merge(seen, 0); len(all.fields) > textfile.MaxColumns {
					return fmt.Errorf("%s: the rows have more than the limit of %d different keys; name those to read in a schema",
						d.source.File.Name, textfile.MaxColumns)
				}
				if d.rows += rows; firstFault == nil {
					firstFault = fault
				}
				return nil
			}
		}
	})
	return firstFault, err
}

// look returns the shape of a chunk's rows. With careful, each is checked first, so that a broken one leaves no trace.
func (d *dataset) look(chunk *textfile.Chunk, careful bool) (seen *shape, rows int64, firstFault error) {
	var r records
	seen = &shape{}
	for r.reset(chunk, d.layout); r.advance(); rows++ {
		start := r.pos
		if careful {
			if r.finish(start, r.needObject() && r.skip(0)).Reason != "" {
				continue
			}
			r.pos = start
		}
		if fault := r.finish(start, r.needObject() && seen.read(&r.scanner, 0)); fault.Reason != "" && firstFault == nil {
			line := chunk.Line + textfile.CountLines(chunk.Text[:fault.At])
			firstFault = fmt.Errorf("%s: line %d: %s", d.source.File.Name, line, fault.Reason)
		}
	}
	if len(seen.fields) > textfile.MaxColumns {
		firstFault = nil
	}
	return seen, rows, firstFault
}
