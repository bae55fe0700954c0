package config

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/host/diag"
)

var errTooDeep = fmt.Errorf("tables and lists are nested more than %d deep", maxDepth)

// place is where a value, and all within it, was written.
type place struct {
	key           string
	keySpan, span diag.Span
	depth         int
	text          diag.Text
	members       []*place
	byKey         map[string]*place
	items         []*place
}

// scanner finds places. It ends on any text, but leaves most faults for the library to find and word.
type scanner struct {
	source *diag.Source
	at     int
	err    error
}

func scan(source *diag.Source) (*place, error) {
	s := &scanner{source: source}
	root := &place{span: diag.Span{Source: source}}
	table := root
	for s.skipBlank(); s.more(); s.skipBlank() {
		if strings.HasPrefix(s.rest(), "[") {
			table = s.header(root)
		} else {
			s.pair(table)
		}
	}
	return root, s.err
}

func (s *scanner) more() bool   { return s.err == nil && s.at < len(s.source.Text) }
func (s *scanner) rest() string { return s.source.Text[s.at:] }

func (s *scanner) since(start int) diag.Span {
	return diag.Span{Source: s.source, Start: start, End: s.at}
}

func (s *scanner) fail(span diag.Span, format string, args ...any) {
	if s.err == nil {
		s.err = diag.Errorf(span, format, args...)
	}
}

func (s *scanner) take(token string) bool {
	found := strings.HasPrefix(s.rest(), token)
	if found {
		s.at += len(token)
	}
	return found
}

func (s *scanner) expect(token string) {
	if !s.take(token) {
		s.fail(s.since(s.at), "invalid TOML: expected %q", token)
	}
}

func (s *scanner) skipAny(characters string) {
	s.at = len(s.source.Text) - len(strings.TrimLeft(s.rest(), characters))
}

func (s *scanner) skipUntil(characters string) {
	if n := strings.IndexAny(s.rest(), characters); n >= 0 {
		s.at += n
	} else {
		s.at = len(s.source.Text)
	}
}

func (s *scanner) skipBlank() {
	for s.skipAny(" \t\n"); s.take("#"); s.skipAny(" \t\n") {
		s.skipUntil("\n")
	}
}

func (s *scanner) child(parent *place, span diag.Span) *place {
	if parent.depth >= maxDepth {
		s.fail(span, "%w", errTooDeep)
	}
	return &place{span: span, depth: parent.depth + 1}
}

// header reads [a.b] or [[a.b]], and returns the table that it opens.
func (s *scanner) header(root *place) *place {
	start := s.at
	s.expect("[")
	repeated := s.take("[")
	table, _ := s.dottedKey(root)
	s.expect("]")
	if repeated {
		s.expect("]")
		table.items = append(table.items, s.child(table, s.since(start)))
		return table.items[len(table.items)-1]
	}
	table.span = s.since(start)
	return table
}

func (s *scanner) pair(table *place) {
	member, isNew := s.dottedKey(table)
	if !isNew {
		s.fail(member.keySpan, "invalid TOML: the key %q is defined more than once", member.key)
	}
	s.skipBlank()
	s.expect("=")
	s.skipBlank()
	s.value(member)
}

// dottedKey returns the member that a key leads to, and makes those on the way.
func (s *scanner) dottedKey(table *place) (member *place, isNew bool) {
	for {
		s.skipAny(" \t")
		start, key := s.at, ""
		if s.atQuote() {
			key = s.quoted().Value
		} else if s.skipUntil(" \t\n.=[]{},#\"'"); s.at > start {
			key = s.source.Text[start:s.at]
		} else {
			s.fail(s.since(start), "invalid TOML: expected a key")
		}
		member = table.byKey[key]
		if isNew = member == nil; isNew {
			member = s.child(table, s.since(start))
			member.key, member.keySpan = key, member.span
			if table.byKey == nil {
				table.byKey = map[string]*place{}
			}
			table.byKey[key], table.members = member, append(table.members, member)
		}
		if s.skipAny(" \t"); !s.more() || !s.take(".") {
			return member, isNew
		}
		if table = member; len(member.items) > 0 {
			table = member.items[len(member.items)-1]
		}
	}
}

func (s *scanner) value(p *place) {
	start := s.at
	switch {
	case !s.more():
		s.fail(s.since(start), "invalid TOML: expected a value")
	case s.atQuote():
		p.text = s.quoted()
	case s.take("["):
		s.sequence("]", func() {
			item := s.child(p, s.since(s.at))
			p.items = append(p.items, item)
			s.value(item)
		})
	case s.take("{"):
		s.sequence("}", func() { s.pair(p) })
	default:
		s.skipUntil(",]}#\n")
		if s.at = start + len(strings.TrimRight(s.source.Text[start:s.at], " \t")); s.at == start {
			s.fail(s.since(start), "invalid TOML: expected a value")
		}
	}
	p.span = s.since(start)
}

func (s *scanner) sequence(closer string, element func()) {
	for s.skipBlank(); s.err == nil && !s.take(closer); s.skipBlank() {
		element()
		s.skipBlank()
		s.take(",")
	}
}

func (s *scanner) atQuote() bool {
	return strings.HasPrefix(s.rest(), `"`) || strings.HasPrefix(s.rest(), "'")
}

// quoted reads a string of any of the four kinds.
func (s *scanner) quoted() diag.Text {
	start, quote := s.at, s.rest()[:1]
	closer := strings.Repeat(quote, 3)
	multiline := s.take(closer)
	if multiline {
		s.take("\n")
	} else {
		closer = quote
		s.at++
	}
	var out textBuilder
	for s.more() {
		at, rest := s.at, s.rest()
		switch {
		// Of a longer run of quotes, the last three close the string.
		case strings.HasPrefix(rest, closer) && (!multiline || !strings.HasPrefix(rest[len(closer):], quote)):
			s.at += len(closer)
			return out.finish(s.since(start), at)
		case quote == `"` && s.take(`\`):
			out.add(s.escape(), at)
		default:
			out.add(rest[:1], at)
			s.at++
		}
	}
	s.fail(s.since(start), "invalid TOML: the string is not closed")
	return diag.Text{}
}

// escape reads what follows a backslash, and returns what it stands for.
func (s *scanner) escape() string {
	rest := s.rest()
	if rest == "" {
		return ""
	}
	if i := strings.IndexByte(`btnfre"\`, rest[0]); i >= 0 {
		s.at++
		return "\b\t\n\f\r\x1b\"\\"[i : i+1]
	}
	if i := strings.IndexByte("xuU", rest[0]); i >= 0 && len(rest) > 2<<i {
		if code, err := strconv.ParseUint(rest[1:1+2<<i], 16, 32); err == nil && code <= utf8.MaxRune {
			s.at += 1 + 2<<i
			return string(rune(code))
		}
	}
	s.skipAny(" \t\n")
	return ""
}

// textBuilder makes a text out of pieces, each of which points at one place.
type textBuilder struct {
	value   []byte
	offsets []int
}

func (b *textBuilder) add(piece string, offset int) {
	b.value = append(b.value, piece...)
	for range len(piece) {
		b.offsets = append(b.offsets, offset)
	}
}

func (b *textBuilder) finish(span diag.Span, end int) diag.Text {
	return diag.Text{Value: string(b.value), Span: span, Offsets: append(b.offsets, end)}
}
