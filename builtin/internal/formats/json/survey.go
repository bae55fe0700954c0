package json

import (
	"context"
	"fmt"

	"github.com/weft/weft/builtin/internal/formats/textfile"
)

// numberRun is the most numbers of a shape that are looked at together. The first runs are short, so that its guess
// soon covers the rest.
const numberRun = 256

// surveyor reads the shapes of one chunk.
type surveyor struct {
	records
	style   *textfile.Style
	waiting []*shape
}

func (s *surveyor) addNumber(h *shape, number textfile.Span) {
	if !h.isWaiting {
		h.isWaiting, s.waiting = true, append(s.waiting, h)
	}
	if h.numbers = append(h.numbers, number); len(h.numbers) >= h.run {
		s.observeNumbers(h)
		h.run = min(2*h.run+1, numberRun)
	}
}

func (s *surveyor) observeNumbers(h *shape) {
	h.guess.ObserveNumbers(textfile.Cells{Text: s.text, Spans: h.numbers, Stride: 1, Rows: len(h.numbers)}, s.style)
	h.numbers, h.scalars = h.numbers[:0], true
}

// catchUp must come before shapes are merged.
func (s *surveyor) catchUp() {
	for _, h := range s.waiting {
		s.observeNumbers(h)
		h.isWaiting = false
	}
	s.waiting = s.waiting[:0]
}

func (h *shape) read(s *surveyor, depth int) bool {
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
	case s.text[s.pos-1] <= '9':
		s.addNumber(h, span(start, s.pos))
	default:
		h.guess.AddString(s.text[start:s.pos], true)
	}
	h.scalars = true
	return true
}

func (h *shape) readObject(s *surveyor, depth int) bool {
	h.objects = true
	h.visits++
	s.pos++
	for f, isFirst := &h.start, true; ; isFirst = false {
		if len(h.fields) > maxStructFields && depth > 0 {
			s.catchUp()
			h.becomeMap(depth)
		}
		atValue := false
		if h.values == nil {
			f, atValue = h.readExpected(s, f)
		}
		if !atValue {
			from := s.pos
			if more, ok := s.nextKey(isFirst && f == &h.start); !more {
				return ok
			}
			if h.values != nil {
				if _, ok := s.key(); !ok || !h.values.read(s, depth+1) {
					return false
				}
				continue
			}
			if !h.readKey(s, f, from) {
				return false
			}
			f = f.next
		}
		if h.visit(f); !f.shape.read(s, depth+1) {
			return false
		}
	}
}

// readKey makes the key at pos the one that is expected after f, whose value ended at from.
func (h *shape) readKey(s *surveyor, f *field, from int) bool {
	if s.peek(); f.next == nil || !s.skipKey(f.next.spelled) {
		name, ok := s.key()
		if !ok || len(h.fields) > textfile.MaxColumns {
			return ok && s.fail("too many keys")
		}
		f.next = h.field(name.Of(s.cells))
	}
	s.peek()
	f.lead.learn(s.text[from:s.pos], &f.next.lead)
	return true
}

func (h *shape) visit(f *field) {
	g := f.group
	if g.last != f {
		g.apart, g.last = g.apart || g.visit == h.visits, f
	}
	g.visit = h.visits
}

// readExpected is as the collector's.
func (h *shape) readExpected(s *surveyor, f *field) (last *field, atValue bool) {
	matches, atValue := s.expectedMembers(&f.lead)
	for i := range matches {
		for range matches[i].absent {
			f = f.next
		}
		if f = f.next; atValue && i == len(matches)-1 {
			break
		}
		h.visit(f)
		switch m, inner := &matches[i], f.shape; {
		case inner.guess.IsText() || m.first == 'n':
		case m.first == '"':
			inner.guess.AddString(m.value.Of(s.text), true)
			inner.scalars = true
		case m.first > '9':
			inner.guess.AddBool()
			inner.scalars = true
		case inner.guess.Covers(int(m.whole), int(m.length)):
		case inner.isWaiting && len(inner.numbers) < inner.run-1:
			inner.numbers = append(inner.numbers, m.value)
		default:
			s.addNumber(inner, m.value)
		}
	}
	return f, atValue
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
	r := surveyor{style: d.style}
	seen = &shape{}
	for r.reset(chunk, d.layout); r.advance(); rows++ {
		start := r.pos
		if careful {
			if r.finish(start, r.needObject() && r.skip(0)).Reason != "" {
				continue
			}
			r.pos = start
		}
		if fault := r.finish(start, r.needObject() && seen.read(&r, 0)); fault.Reason != "" && firstFault == nil {
			line := chunk.Line + textfile.CountLines(chunk.Text[:fault.At])
			firstFault = fmt.Errorf("%s: line %d: %s", d.source.File.Name, line, fault.Reason)
		}
	}
	if r.catchUp(); len(seen.fields) > textfile.MaxColumns {
		firstFault = nil
	}
	return seen, rows, firstFault
}
