package json

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/weft/weft/builtin/internal/formats/textfile"
	"github.com/weft/weft/host/vec"
)

// maxRememberedKeys bounds the memory spent on keys that no field has.
const maxRememberedKeys = 1 << 16

// collector gathers the values of one type for a batch: their structure as it is read, and the places of their
// scalars, which are then converted a column at a time.
type collector struct {
	t vec.Type
	// takesAny says that the text of any scalar is a value to convert.
	takesAny bool
	path     string
	reading  textfile.Reading
	spans    []textfile.Span

	rows     int
	nulls    []int
	offsets  []int
	children []*collector // nil for a field that is not read

	keys   map[string]*member
	folded map[string]int
	start  member // its next is the key that came first in the last object
	// exact says, for each field of the current object, that its key had the field's own letter case.
	exact []bool
}

// member is a key, as seen in a struct's objects.
type member struct {
	spelled string
	field   int // -1 for none
	exact   bool
	// next is the key that last followed, and most likely will again.
	next *member
	lead lead // of next
}

func newCollector(t vec.Type, path string, style *textfile.Style) *collector {
	c := &collector{t: t, takesAny: t.Kind < vec.Array && t.Kind != vec.Binary, path: path, offsets: []int{0}, reading: textfile.Guess{}.As(t, style, false)}
	if t.Kind == vec.Struct {
		c.keys, c.folded, c.exact = map[string]*member{}, map[string]int{}, make([]bool, len(t.Fields))
	}
	for i, field := range t.Fields {
		inner := path
		if t.Kind == vec.Struct {
			inner = strings.TrimPrefix(path+"."+field.Name, ".")
			c.keys[field.Name] = &member{spelled: spelledKey([]byte(field.Name)), field: i, exact: true}
			c.folded[strings.ToLower(field.Name)] = i
		}
		c.children = append(c.children, newCollector(field.Type, inner, style))
	}
	return c
}

func spelledKey(name []byte) string { return string(append(appendString(nil, name), ':')) }

func (c *collector) read(s *scanner) bool {
	first := s.peek()
	start := s.pos
	switch kind := c.t.Kind; {
	case first == 'n':
		c.addNull()
		return s.literal()
	case kind < vec.Array && first == '"':
		value, ok := s.str()
		c.add(value)
		return ok
	case c.takesAny:
		ok := s.skip(0)
		c.add(span(start, s.pos))
		return ok
	case kind == vec.Struct && first == '{':
		return c.readStruct(s)
	case kind == vec.Array && first == '[', kind == vec.Map && first == '{':
		return c.readList(s, first+2)
	}
	if s.skip(0) {
		s.fail(fmt.Sprintf("column %q: %s is not a valid %s", c.path, textfile.Quote(s.text[start:s.pos]), c.t))
		s.pos = start
	}
	return false
}

func (c *collector) add(value textfile.Span) {
	c.spans = append(c.spans, value)
	c.rows++
}

func (c *collector) addNull() {
	if !c.t.IsNested() {
		c.add(textfile.Null())
		return
	}
	c.nulls = append(c.nulls, c.rows)
	c.endRow()
}

func (c *collector) endRow() {
	c.rows++
	if c.t.Kind != vec.Struct {
		c.offsets = append(c.offsets, c.children[0].rows)
		return
	}
	for _, child := range c.children {
		if child != nil && child.rows < c.rows {
			child.addNull()
		}
	}
}

func (c *collector) readStruct(s *scanner) bool {
	s.pos++
	for m := &c.start; ; {
		var atValue bool
		if m, atValue = c.readExpected(s, m); !atValue {
			from := s.pos
			if more, ok := s.nextKey(m == &c.start); !more {
				c.endRow()
				return ok
			}
			if s.peek(); m.next == nil || !s.skipKey(m.next.spelled) {
				name, ok := s.key()
				if !ok {
					return false
				}
				m.next = c.member(name.Of(s.cells))
			}
			s.peek()
			m.lead.learn(s.text[from:s.pos], &m.next.lead)
			m = m.next
		}
		if !c.readMember(s, m) {
			return false
		}
	}
}

// readExpected reads the members that follow m as they last did. It returns the last whose key it has read, and
// whether that one's value is still to be read.
func (c *collector) readExpected(s *scanner, m *member) (last *member, atValue bool) {
	matches, atValue := s.expectedMembers(&m.lead)
	for i := range matches {
		for range matches[i].absent {
			m = m.next
		}
		if m = m.next; m.field < 0 || (atValue && i == len(matches)-1) {
			continue
		}
		switch child := c.children[m.field]; {
		case child == nil:
		case child.takesAny && child.rows == c.rows:
			c.exact[m.field] = m.exact
			child.add(matches[i].value)
		default:
			s.pos = int(matches[i].at)
			return m, true
		}
	}
	return m, atValue
}

func (c *collector) member(name []byte) *member {
	m := c.keys[string(name)]
	if m == nil {
		m = &member{spelled: spelledKey(name), field: -1}
		if i, ok := c.folded[strings.ToLower(string(name))]; ok {
			m.field = i
		}
		if len(c.keys) < maxRememberedKeys {
			c.keys[string(name)] = m
		}
	}
	return m
}

func (c *collector) readMember(s *scanner, m *member) bool {
	if m.field < 0 || c.children[m.field] == nil {
		return s.skip(0)
	}
	child := c.children[m.field]
	if child.rows > c.rows {
		if m.exact == c.exact[m.field] {
			return s.fail(fmt.Sprintf("column %q: its key stands twice in one object", child.path))
		} else if !m.exact {
			return s.skip(0)
		}
		child.truncate(c.rows)
	}
	c.exact[m.field] = m.exact
	return child.read(s)
}

func (c *collector) readList(s *scanner, closing byte) bool {
	ok, values := true, c.children[len(c.children)-1]
	for more := s.open(closing); more; more, ok = s.next(closing) {
		if (c.t.Kind == vec.Map && !c.readKey(s)) || !values.read(s) {
			return false
		}
	}
	c.endRow()
	return ok
}

func (c *collector) readKey(s *scanner) bool {
	name, ok := s.key()
	keys := c.children[0]
	if !ok || !keys.t.IsNested() {
		keys.add(name)
		return ok
	}
	// A nested key is JSON within a string.
	start, rows := len(s.cells), keys.rows
	s.cells = append(append(s.cells, name.Of(s.cells)...), "\n        "...)
	inner := scanner{text: s.cells[:len(s.cells)-8], pos: start, cells: s.cells}
	ok = keys.read(&inner) && inner.peek() == '\n' && !slices.Contains(keys.nulls, rows)
	s.cells = inner.cells
	return ok || s.fail(fmt.Sprintf("column %q: the key %s is not a valid %s", c.path, textfile.Quote(name.Of(s.cells)), keys.t))
}

// truncate forgets all but the first rows, and any part of a row after them.
func (c *collector) truncate(rows int) {
	c.rows, c.nulls = rows, c.nulls[:sort.SearchInts(c.nulls, rows)]
	switch c.t.Kind {
	case vec.Struct:
	case vec.Array, vec.Map:
		c.offsets, rows = c.offsets[:rows+1], c.offsets[rows]
	default:
		c.spans = c.spans[:rows]
	}
	for _, child := range c.children {
		if child != nil {
			child.truncate(rows)
		}
	}
}

// column converts what was gathered. Rows that hold a bad value are reported to bad.
func (c *collector) column(cells []byte, bad func(row int, reason string)) *vec.Column {
	if !c.t.IsNested() {
		return c.reading.Parse(textfile.Cells{Text: cells, Spans: c.spans, Stride: 1, Rows: c.rows}, func(row int, reason string) {
			bad(row, fmt.Sprintf("column %q: %s", c.path, reason))
		})
	}
	var valid vec.Bitmap
	if len(c.nulls) > 0 {
		valid = vec.AllValid(c.rows)
	}
	for _, row := range c.nulls {
		valid.Clear(row)
	}
	badChild := bad
	if c.t.Kind != vec.Struct {
		badChild = func(element int, reason string) { bad(sort.SearchInts(c.offsets, element+1)-1, reason) }
	}
	children := make([]*vec.Column, len(c.children))
	for i, child := range c.children {
		children[i] = child.column(cells, badChild)
	}
	if c.t.Kind == vec.Struct {
		return vec.NewStruct(c.t, c.rows, valid, children)
	}
	if c.t.Kind == vec.Map {
		c.checkKeys(children[0], bad)
	}
	return vec.NewList(c.t, slices.Clone(c.offsets), valid, children...)
}

// checkKeys reports the maps in which a key stands twice.
func (c *collector) checkKeys(keys *vec.Column, bad func(row int, reason string)) {
	compare := vec.Comparator(keys, keys)
	var order []int
	for row := range c.rows {
		order = order[:0]
		for i := c.offsets[row]; i < c.offsets[row+1]; i++ {
			if !keys.IsNull(i) {
				order = append(order, i)
			}
		}
		slices.SortFunc(order, compare)
		for i := 1; i < len(order); i++ {
			if compare(order[i-1], order[i]) == 0 {
				bad(row, fmt.Sprintf("column %q: the key %s stands twice in one map", c.path, keys.Text(order[i])))
				break
			}
		}
	}
}
