package regexes

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// backtrackingLimit bounds the time that a pattern which needs backtracking may spend on one value.
const backtrackingLimit = 5 * time.Second

// pattern is a compiled Java regular expression. It is safe for concurrent use.
type pattern struct {
	source string
	groups int
	names  map[string]int

	// literal or set is all of a simple pattern, which needs no engine. With repeated, set is followed by +.
	literal  string
	set      runeSet
	members  [256]membership
	repeated bool

	// resumed finds linear's matches after the first character of a text, as its group 1.
	linear, resumed *regexp.Regexp
	backtracking    *regexp2.Regexp
	// program is linear for automata, which are faster once they have seen some texts. It may return nil.
	program func() *program
}

// membership is what a byte tells of whether its character is in a set.
type membership uint8

const (
	outside membership = iota
	inside
	undecoded
)

func compile(source string) (*pattern, error) {
	t, err := translate(source)
	p := &pattern{source: source, groups: t.groups, names: t.names}
	if err == nil && !p.simplify(t) {
		err = p.compileEngines(t)
	}
	if err != nil {
		return nil, fmt.Errorf("invalid regular expression %.100q: %w", source, err)
	}
	return p, nil
}

func (p *pattern) simplify(t *translator) bool {
	several := func(set runeSet) bool { return len(set) != 1 || set[0][0] != set[0][1] || !utf8.ValidRune(set[0][0]) }
	switch {
	case t.mixed || len(t.sets) == 0:
	case !t.repeated && !slices.ContainsFunc(t.sets, several):
		var literal []byte
		for _, set := range t.sets {
			literal = utf8.AppendRune(literal, set[0][0])
		}
		p.literal = string(literal)
	case len(t.sets) == 1:
		p.set, p.repeated = t.sets[0], t.repeated
		for c := range p.members {
			if c >= utf8.RuneSelf {
				p.members[c] = undecoded
			} else if p.set.has(rune(c)) {
				p.members[c] = inside
			}
		}
	}
	return p.literal != "" || p.set != nil
}

func (p *pattern) compileEngines(t *translator) (err error) {
	if !t.backtracks {
		// What Go refuses, such as a count above 1000, is left to the other engine.
		if p.linear, err = regexp.Compile(t.linear.String()); err == nil && t.readsBehind {
			p.resumed, err = regexp.Compile(`(?s:.)(` + t.linear.String() + `)`)
		}
		p.program = sync.OnceValue(func() *program { return newProgram(t.linear.String(), t.groups) })
		if err != nil {
			p.linear = nil
		} else if !t.readsLines {
			return nil
		}
	}
	if p.backtracking, err = regexp2.Compile(t.backtracking.String()); err != nil {
		return errors.New("a count is out of order, or too large")
	}
	p.backtracking.MatchTimeout = backtrackingLimit
	return nil
}

// matcher walks the matches in one text after another, as Java's Matcher.find does. One goroutine uses it.
type matcher struct {
	*pattern
	ctx  context.Context
	text string
	from int
	// spans holds the start and end of the match and of each group, with -1 for a group that took no part.
	spans []int
	err   error

	// automaton, if there is one, does linear's work. oneLine says that no text has a line end.
	automaton *automaton
	oneLine   bool

	backtracks bool
	runes      []rune
	offsets    []int // of each of runes, then of the end
	deadline   time.Time
}

func (m *matcher) reset(text string) {
	m.text, m.from = text, 0
	m.backtracks = m.backtracking != nil && (m.linear == nil || text == "" || !m.oneLine && strings.ContainsAny(text, lineEnds))
	if m.backtracks {
		m.runes, m.offsets, m.deadline = m.runes[:0], m.offsets[:0], time.Now().Add(backtrackingLimit)
		for at, r := range text {
			m.runes, m.offsets = append(m.runes, r), append(m.offsets, at)
		}
		m.offsets = append(m.offsets, len(text))
	}
}

// matches reports whether there is a match, without finding where.
func (m *matcher) matches() bool {
	if m.linear == nil || m.backtracks {
		return m.next()
	}
	if m.automaton != nil {
		if end, _ := m.automaton.find(m.text, 0, true); end != gaveUp {
			return end != noMatch
		}
	}
	return m.linear.MatchString(m.text)
}

// next moves to the next match. When it returns false, err says whether the search was given up.
func (m *matcher) next() bool {
	switch m.spans = m.spans[:0]; {
	case m.from > len(m.text):
	case m.literal != "":
		if at := strings.Index(m.text[m.from:], m.literal); at >= 0 {
			m.spans = append(m.spans, m.from+at, m.from+at+len(m.literal))
		}
	case m.set != nil:
		m.findSet()
	case m.backtracks:
		m.findBacktracking()
	default:
		m.findLinear()
	}
	if len(m.spans) == 0 {
		return false
	}
	if m.from = m.spans[1]; m.spans[0] == m.from {
		_, size := utf8.DecodeRuneInString(m.text[m.from:])
		m.from += max(size, 1)
	}
	return true
}

func (m *matcher) findSet() {
	start := m.span(m.from, outside)
	if start == len(m.text) {
		return
	}
	if m.repeated {
		m.spans = append(m.spans, start, m.span(start, inside))
	} else {
		_, size := utf8.DecodeRuneInString(m.text[start:])
		m.spans = append(m.spans, start, start+size)
	}
}

// span returns the end of the run of characters that are all inside the set, or all outside.
func (m *matcher) span(at int, side membership) int {
	for text, members := m.text, &m.members; ; {
		for uint(at) < uint(len(text)) && members[text[at]] == side {
			at++
		}
		if at == len(text) || text[at] < utf8.RuneSelf {
			return at
		}
		r, size := utf8.DecodeRuneInString(text[at:])
		if m.set.has(r) != (side == inside) {
			return at
		}
		at += size
	}
}

func (m *matcher) findLinear() {
	if m.automaton != nil {
		if end, last := m.automaton.find(m.text, m.from, false); end == noMatch {
			return
		} else if end != gaveUp {
			m.spans = m.automaton.appendSpans(m.spans, end, last)
			return
		}
	}
	engine, from, skip := m.linear, m.from, 0
	if from > 0 && m.resumed != nil {
		_, size := utf8.DecodeLastRuneInString(m.text[:from])
		engine, from, skip = m.resumed, from-size, 2
	}
	if found := engine.FindStringSubmatchIndex(m.text[from:]); found != nil {
		m.spans = found[skip:]
	}
	for i, at := range m.spans {
		if at >= 0 {
			m.spans[i] += from
		}
	}
}

func (m *matcher) findBacktracking() {
	from, _ := slices.BinarySearch(m.offsets, m.from)
	match, err := m.backtracking.FindRunesMatchStartingAt(m.runes, from)
	if err != nil || time.Now().After(m.deadline) {
		m.err = fmt.Errorf("the regular expression %.100q backtracks too much: the limit is %s for a value", m.source, backtrackingLimit)
	} else {
		m.err = m.ctx.Err()
	}
	for i := 0; match != nil && m.err == nil && i <= m.groups; i++ {
		if group := match.GroupByNumber(i); group == nil || len(group.Captures) == 0 {
			m.spans = append(m.spans, -1, -1)
		} else {
			m.spans = append(m.spans, m.offsets[group.RuneIndex], m.offsets[group.RuneIndex+group.RuneLength])
		}
	}
}

// group returns the text of a group of the current match, which is empty if the group took no part.
func (m *matcher) group(i int) (string, error) {
	if i < 0 || i > m.groups {
		return "", fmt.Errorf("the regular expression %.100q has no group %d: its groups are 0 to %d", m.source, i, m.groups)
	}
	if m.spans[2*i] < 0 {
		return "", nil
	}
	return m.text[m.spans[2*i]:m.spans[2*i+1]], nil
}
