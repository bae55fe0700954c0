package regexes

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// The limits of a pattern.
const (
	maxNesting         = 200
	maxTranslatedBytes = 8 << 20
)

const (
	lineEnds    = "\n\r\u0085\u2028\u2029"
	lineEndSpan = "\n\n\r\r\u0085\u0085\u2028\u2029"
)

// flags are Java's inline flags, a bit for each of flagLetters.
type flags uint8

const flagLetters = "idmsuxU"

const (
	ignoreCase flags = 1 << iota
	unixLines
	multiline
	dotAll
	unicodeCase
	comments
	unicodeClasses
)

// translator reads a Java pattern, and writes it for Go's linear-time engine and for the backtracking one.
// It keeps its first error, and from then on sees only the end of the pattern.
type translator struct {
	rest  string
	flags flags
	depth int
	err   error

	linear, backtracking strings.Builder
	groups               int
	names                map[string]int
	// backtracks is set when linear means something else. readsLines is set when it does so only on text with line
	// ends. readsBehind is set when a match depends on the text before it.
	backtracks, readsLines, readsBehind bool

	// A pattern of only sets and one last + is matched without an engine.
	sets            []runeSet
	repeated, mixed bool
}

func translate(pattern string) (*translator, error) {
	t := &translator{rest: unquote(pattern), names: map[string]int{}}
	if t.alternatives(); t.rest != "" {
		t.fail("a ) closes no group")
	}
	return t, t.err
}

// unquote replaces each \Q...\E by escaped characters.
func unquote(pattern string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(pattern, `\`)
		if !found || after == "" {
			return out.String() + pattern
		}
		if out.WriteString(before); after[0] != 'Q' {
			out.WriteString(`\` + after[:1])
			pattern = after[1:]
			continue
		}
		var quoted string
		quoted, pattern, _ = strings.Cut(after[1:], `\E`)
		for _, r := range quoted {
			fmt.Fprintf(&out, `\x{%x}`, r)
		}
	}
}

func (t *translator) fail(format string, args ...any) {
	if t.err == nil {
		t.err, t.rest = fmt.Errorf(format, args...), ""
	}
}

func (t *translator) has(f flags) bool { return t.flags&f != 0 }

func (t *translator) accept(prefix string) (ok bool) {
	t.rest, ok = strings.CutPrefix(t.rest, prefix)
	return ok
}

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

// more skips what the comments flag hides, and reports whether anything is left.
func (t *translator) more() bool {
	for t.has(comments) {
		if t.rest = strings.TrimLeft(t.rest, " \t\n\v\f\r"); !t.accept("#") {
			break
		}
		_, t.rest, _ = strings.Cut(t.rest, "\n")
	}
	return t.rest != ""
}

func (t *translator) nest() {
	if t.depth++; t.depth > maxNesting {
		t.fail("it is nested more than %d deep", maxNesting)
	}
}

func (t *translator) write(linear, backtracking string) {
	t.linear.WriteString(linear)
	if t.backtracking.WriteString(backtracking); t.backtracking.Len() > maxTranslatedBytes {
		t.fail("it is too large")
	}
}

func (t *translator) emit(linear, backtracking string) {
	t.mixed = true
	t.write(linear, backtracking)
}

func (t *translator) emitBacktracking(text string) {
	t.backtracks = true
	t.emit("", text)
}

func (t *translator) emitSet(set runeSet) {
	t.sets, t.mixed = append(t.sets, set), t.mixed || t.repeated
	text := set.String()
	t.write(text, text)
}

// alternatives translates up to a closing bracket, and reports whether that part can match the empty string.
func (t *translator) alternatives() (nullable bool) {
	branch := true
	for t.more() && t.rest[0] != ')' {
		if t.accept("|") {
			t.emit("|", "|")
			nullable, branch = nullable || branch, true
		} else {
			branch = t.quantifier(t.atom()) && branch
		}
	}
	return nullable || branch
}

func (t *translator) atom() (nullable bool) {
	switch r := t.next(); r {
	case '(':
		return t.group()
	case '[':
		t.emitSet(t.class())
	case '.':
		t.emitSet(t.dot())
	case '^':
		t.lineStart()
		return true
	case '$':
		t.lineEnd(t.has(multiline))
		return true
	case '\\':
		return t.escape()
	case '*', '+', '?', '{':
		t.fail("%c has nothing to repeat", r)
	default:
		t.emitSet(t.cased(r, r))
	}
	return false
}

var countedRepeat = regexp.MustCompile(`^\{(\d+)(,\d*)?\}`)

func (t *translator) quantifier(nullable bool) bool {
	if !t.more() || !strings.Contains("*+?{", t.rest[:1]) {
		return nullable
	}
	text, optional := t.rest[:1], t.rest[0] != '+'
	if text == "{" {
		parts := countedRepeat.FindStringSubmatch(t.rest)
		if parts == nil {
			t.fail("a { starts no count, such as {2,5}")
			return nullable
		}
		text, optional = parts[0], strings.Trim(parts[1], "0") == ""
		t.backtracks = t.backtracks || strings.HasPrefix(text, "{0") && len(parts[1]) > 1 || strings.HasPrefix(parts[2], ",0")
	}
	t.accept(text)
	// The engines differ in how they leave a loop whose body matched nothing.
	t.backtracks = t.backtracks || nullable && text != "?"
	if t.more(); t.accept("+") {
		t.emitBacktracking(text + "+")
	} else if t.accept("?") {
		t.emit(text+"?", text+"?")
	} else {
		t.repeated, t.mixed = true, t.mixed || text != "+"
		t.write(text, text)
	}
	return nullable || optional
}

var (
	groupName  = regexp.MustCompile(`^<([a-zA-Z][a-zA-Z0-9]*)>`)
	lookaround = regexp.MustCompile(`^\?(<?[=!]|>)`)
)

func (t *translator) group() (nullable bool) {
	outer := t.flags
	switch opening := lookaround.FindString(t.rest); {
	case opening != "":
		t.accept(opening)
		t.emitBacktracking("(" + opening)
	case !t.accept("?"):
		t.capture("")
	case strings.HasPrefix(t.rest, "<"):
		t.capture(t.groupName())
	case t.setFlags():
		t.emit("(?:", "(?:")
	default: // the flags hold to the end of the enclosing group
		if t.more() && strings.Contains("*+?", t.rest[:1]) {
			t.fail("%c has nothing to repeat", t.rest[0])
		}
		return true
	}
	t.nest()
	if nullable = t.alternatives(); !t.accept(")") {
		t.fail("a group is not closed")
	}
	t.emit(")", ")")
	t.flags, t.depth = outer, t.depth-1
	return nullable
}

func (t *translator) groupName() string {
	parts := groupName.FindStringSubmatch(t.rest)
	if parts == nil {
		t.fail("a group's name is letters and digits between < and >")
		return ""
	}
	t.accept(parts[0])
	return parts[1]
}

// capture opens a group without its name, since the engines number named groups in different ways.
func (t *translator) capture(name string) {
	if t.groups++; name != "" {
		if t.names[name] != 0 {
			t.fail("two groups are named %s", name)
		}
		t.names[name] = t.groups
	}
	t.emit("(", "(")
}

// setFlags reads "flags-flags" and the : or ) after it, and reports whether a group follows.
func (t *translator) setFlags() bool {
	for on := true; ; {
		r := t.next()
		i := strings.IndexRune(flagLetters, r)
		switch {
		case r == ':' || r == ')':
			return r == ':'
		case r == '-' && on:
			on = false
		case i < 0:
			t.fail("unknown flag or kind of group after (?")
			return false
		case on:
			t.flags |= 1 << i
		default:
			t.flags &^= 1 << i
		}
	}
}

func (t *translator) dot() runeSet {
	switch {
	case t.has(dotAll):
		return runeSet{}.negated()
	case t.has(unixLines):
		return setOf("\n\n").negated()
	}
	return setOf(lineEndSpan).negated()
}

func (t *translator) lineStart() {
	t.readsBehind = true
	if !t.has(multiline) {
		t.emit(`\A`, `\A`)
		return
	}
	// No line starts at the end of the text, even when that is empty.
	if t.readsLines = true; t.has(unixLines) {
		t.emit(`\A`, `(?:(?<![^\n])(?!\z))`)
	} else {
		t.emit(`\A`, `(?:(?<!`+setOf(lineEndSpan).negated().String()+`)(?!(?<=\r)\n|\z))`)
	}
}

func (t *translator) lineEnd(anyLine bool) {
	end := `(?:\r\n|(?<!\r)\n|[\r\u0085\u2028\u2029])`
	if t.has(unixLines) {
		end = `\n`
	}
	if t.readsLines = true; anyLine {
		t.emit(`\z`, `(?=`+end+`|\z)`)
	} else {
		t.emit(`\z`, `(?=`+end+`?\z)`)
	}
}
