package json

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/formats/textfile"
)

// layout is how a file's objects follow one another.
type layout uint8

const (
	lines    layout = iota // one to a line
	sequence               // one after another, over any number of lines
	array                  // as the elements of one array
)

// detectLayout also returns how many bytes stand before the first object.
func detectLayout(head textfile.Head) (layout, int) {
	s := scanner{text: append(head.Text, "\n        "...)[:len(head.Text)+1], multiline: true}
	if s.peek() == '[' {
		return array, s.pos + 1
	}
	for range 100 {
		s.peek()
		start := s.pos
		ok := s.skip(0)
		cutShort := !ok && !head.Whole && len(s.text)-s.pos < 16
		if (ok || cutShort) && bytes.ContainsAny(s.text[start:s.pos], "\r\n") {
			return sequence, 0
		}
		if !ok {
			if rest := bytes.TrimLeft(s.text[start:], "{ \t"); len(rest) < len(s.text)-start && rest[0] < ' ' {
				return sequence, 0 // a brace alone on its line
			}
			break
		}
	}
	return lines, 0
}

// records walks the records of a chunk.
type records struct {
	scanner
	layout         layout
	chunk          *textfile.Chunk
	first, allUTF8 bool
	// broken says that the syntax is wrong where no later record can be found.
	broken bool
}

func (r *records) reset(chunk *textfile.Chunk, layout layout) {
	*r = records{layout: layout, chunk: chunk, first: chunk.First, allUTF8: chunk.IsUTF8()}
	r.scanner = scanner{text: chunk.Text, cells: chunk.Text, multiline: layout != lines}
}

func (r *records) atEnd() bool { return r.space(true) == '\n' }

// advance moves to the start of the next record, if there is one.
func (r *records) advance() bool {
	if r.broken || r.layout != array {
		return !r.broken && !r.atEnd()
	}
	first := r.first
	r.first = false
	switch c := r.peek(); {
	case c == ']':
		if r.pos++; !r.atEnd() {
			r.broken = !r.expected("the end of the file after the array")
		}
	case c == '\n' && !r.chunk.Last:
	case first:
		return true
	case c == ',':
		r.pos++
		r.peek()
		return true
	default:
		r.broken = !r.expected("a comma or ]")
	}
	return false
}

// finish ends the record at start, which was read with the result ok. A fault's Reason is "" if there is none.
func (r *records) finish(start int, ok bool) textfile.Fault {
	if ok && r.layout == lines {
		if c := r.peek(); c != '\n' && c != '\r' && c != '{' {
			ok = r.expected("the end of the line")
		}
	}
	if ok && !r.allUTF8 && !utf8.Valid(r.text[start:r.pos]) {
		return textfile.Fault{Record: span(start, r.pos), At: int32(start), Reason: "the row has bytes that are not valid in the file's encoding"}
	}
	if ok {
		return textfile.Fault{Record: span(start, r.pos)}
	}
	fault := r.fault(start)
	if r.layout == lines {
		r.pos += bytes.IndexAny(r.text[r.pos:], "\r\n")
	} else if r.pos = start; !r.skip(0) {
		r.broken = true
	}
	fault.Record.End = int32(r.pos)
	return fault
}

func (r *records) fault(start int) textfile.Fault {
	reason := r.problem
	// A chunk starts within a line unless the file has an object to a line.
	if lineStart := bytes.LastIndexAny(r.text[max(r.pos-4096, 0):r.pos], "\r\n"); lineStart >= 0 || (r.layout == lines && r.pos < 4096) {
		lineStart += max(r.pos-4096, 0) + 1
		reason += fmt.Sprintf(" (character %d of the line)", utf8.RuneCount(r.text[lineStart:r.pos])+1)
	}
	return textfile.Fault{Record: span(start, r.pos), At: int32(r.pos), Reason: reason}
}

// failure returns why the chunk is broken, or nil.
func (r *records) failure(name string) error {
	if !r.broken {
		return nil
	}
	return fmt.Errorf("%s: line %d: %s", name, r.chunk.Line+textfile.CountLines(r.text[:r.pos]), r.fault(r.pos).Reason)
}

func (r *records) needObject() bool {
	return r.peek() == '{' || r.expected("an object for a row")
}
