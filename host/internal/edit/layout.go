package edit

import (
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

const (
	bom    = "\ufeff"
	spaces = " \t"
	breaks = "\r\n"
)

// entry is a header, a key with its value, or an item of a list, as it is written. The root is a header of no length.
type entry struct {
	path     Path
	isHeader bool
	keys     []key
	// A header ends at its bracket, and has no value.
	from, value, to int
	owner           *entry
	children        []*entry
}

// key is one part of a dotted key. It spells the step of the entry's path at depth.
type key struct{ from, to, depth int }

// scanner lays out a text that is known to be valid. Unlike the parser it takes the bytes as they are, and keeps every
// mention of a key.
type scanner struct {
	text    string
	at      int
	entries []*entry
	// repeated counts the tables of each [[header]] so far.
	repeated map[string]int
}

// scan returns the root, and then all entries in the order in which they start.
func scan(text string) []*entry {
	s := &scanner{text: text, at: len(text) - len(strings.TrimLeft(text, bom)), repeated: map[string]int{}}
	table := s.begin(nil, nil)
	table.isHeader = true
	for s.at = skipBlank(text, s.at); s.at < len(text); s.at = skipBlank(text, s.at) {
		if text[s.at] == '[' {
			table = s.header()
		} else {
			s.pair(table)
		}
	}
	return s.entries
}

func (s *scanner) begin(owner *entry, path Path) *entry {
	e := &entry{path: path, from: s.at, to: s.at, owner: owner}
	if s.entries = append(s.entries, e); owner != nil {
		owner.children = append(owner.children, e)
	}
	return e
}

func (s *scanner) take(token string) bool {
	found := strings.HasPrefix(s.text[s.at:], token)
	if found {
		s.at += len(token)
	}
	return found
}

func (s *scanner) header() *entry {
	e := s.begin(nil, nil)
	e.isHeader = s.take("[")
	isRepeated := s.take("[")
	for more := true; more; {
		if more = s.key(e); !more && isRepeated {
			s.repeated[e.path.String()]++
		}
		if count := s.repeated[e.path.String()]; count > 0 {
			e.path = e.path.and(count - 1)
		}
	}
	s.at = skip(s.text, s.at, "]")
	e.to = s.at
	return e
}

// key reads one part of a key, and reports whether another follows.
func (s *scanner) key(e *entry) bool {
	from := skip(s.text, s.at, spaces)
	if s.at = from; !s.quoted() {
		s.at = skipUntil(s.text, s.at, spaces+breaks+".=]#")
	}
	e.keys = append(e.keys, key{from, s.at, len(e.path)})
	e.path = e.path.and(keyName(s.text[from:s.at]))
	s.at = skip(s.text, s.at, spaces)
	return s.take(".")
}

func keyName(written string) string {
	var parsed struct{ Name string }
	if quoteOf(written) == "" {
		return written
	}
	_, _ = toml.Decode("Name = "+written, &parsed) // it was valid as a key
	return parsed.Name
}

func (s *scanner) pair(owner *entry) {
	e := s.begin(owner, owner.path)
	for more := true; more; {
		more = s.key(e)
	}
	s.at = skipBlank(s.text, min(skipBlank(s.text, s.at)+len("="), len(s.text)))
	s.value(e)
}

func (s *scanner) value(e *entry) {
	switch e.value = s.at; {
	case s.quoted():
	case s.take("["):
		s.sequence("]", func() { s.value(s.begin(e, e.path.and(len(e.children)))) })
	case s.take("{"):
		s.sequence("}", func() { s.pair(e) })
	default:
		end := skipUntil(s.text, min(s.at+1, len(s.text)), breaks+",]}#")
		s.at += max(len(strings.TrimRight(s.text[s.at:end], spaces)), min(end-s.at, 1))
	}
	e.to = s.at
}

func (s *scanner) sequence(closer string, element func()) {
	for s.at = skipBlank(s.text, s.at); s.at < len(s.text) && !s.take(closer); s.at = skipBlank(s.text, s.at) {
		element()
		s.at = skipBlank(s.text, s.at)
		s.take(",")
	}
}

// quoted passes a string, if one starts here.
func (s *scanner) quoted() bool {
	quote := quoteOf(s.text[s.at:])
	if quote == "" {
		return false
	}
	for s.take(quote); s.at < len(s.text) && !s.take(quote); s.at = min(s.at+1, len(s.text)) {
		if quote[0] == '"' {
			s.take(`\`)
		}
	}
	if len(quote) > 1 { // of a longer run of quotes, the last three close the string
		s.at = skip(s.text, s.at, quote[:1])
	}
	return true
}

// quoteOf returns the quotes that a text starts with.
func quoteOf(text string) string {
	for _, quote := range []string{`"""`, `'''`, `"`, `'`} {
		if strings.HasPrefix(text, quote) {
			return quote
		}
	}
	return ""
}

func skip(text string, at int, characters string) int {
	return len(text) - len(strings.TrimLeft(text[at:], characters))
}

func skipUntil(text string, at int, characters string) int {
	if n := strings.IndexAny(text[at:], characters); n >= 0 {
		return at + n
	}
	return len(text)
}

// skipBlank passes spaces, line breaks and comments.
func skipBlank(text string, at int) int {
	for at = skip(text, at, spaces+breaks); strings.HasPrefix(text[at:], "#"); at = skip(text, at, spaces+breaks) {
		at = skipUntil(text, at, breaks)
	}
	return at
}

// end returns where an entry ends, with a header's keys.
func (e *entry) end() int {
	if e.isHeader && len(e.children) > 0 {
		return e.children[len(e.children)-1].to
	}
	return e.to
}

// section returns the header under which an entry stands.
func (e *entry) section() *entry {
	for !e.isHeader {
		e = e.owner
	}
	return e
}

// at returns the entry that defines exactly a path, or nil.
func (d *document) at(path Path) *entry {
	if i := slices.IndexFunc(d.entries, func(e *entry) bool { return slices.Equal(e.path, path) }); i >= 0 {
		return d.entries[i]
	}
	return nil
}

// parts returns the outermost entries that together define what is at a path.
func (d *document) parts(path Path) (found []*entry) {
	for _, e := range d.entries {
		if e.path.startsWith(path) && (e.owner == nil || !e.owner.path.startsWith(path)) {
			found = append(found, e)
		}
	}
	return found
}
