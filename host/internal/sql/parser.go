package sql

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// parser keeps its first error, and from then on sees only the end of the text, so its methods need not return one.
type parser struct {
	text  diag.Text
	token token
	last  int // where the previous token ended
	depth int
	terms int
	err   *diag.Diagnostic
}

func newParser(text diag.Text) *parser {
	p := &parser{text: text}
	switch {
	case len(text.Value) > MaxBytes:
		p.fail(0, 0, "the expression is longer than %d MiB", MaxBytes>>20)
	case !utf8.ValidString(text.Value):
		p.fail(0, len(text.Value), "the expression is not valid UTF-8")
	}
	p.moveTo(0)
	return p
}

func (p *parser) finish() error {
	if p.token.kind != endToken {
		p.expected("an operator or the end of the expression")
	}
	if p.err != nil {
		return p.err
	}
	return nil
}

// fail records an error, unless there is one, and returns it for a hint.
func (p *parser) fail(start, end int, format string, args ...any) failure {
	err := diag.Errorf(p.text.SpanOf(start, end), format, args...)
	if p.err == nil {
		p.err, p.token = err, token{start: len(p.text.Value), end: len(p.text.Value)}
	}
	return failure{err}
}

func (p *parser) failAt(t token, format string, args ...any) failure {
	return p.fail(t.start, t.end, format, args...)
}

func (p *parser) expected(what string) {
	switch t := p.token; {
	case t.kind == endToken:
		p.failAt(t, "syntax error: expected %s, but the expression ends", what)
	case t.is("&&"):
		p.failAt(t, "syntax error: && is not an operator").hint("write AND")
	default:
		p.failAt(t, "syntax error: expected %s, found %.40q", what, p.text.Value[t.start:t.end])
	}
}

func (p *parser) moveTo(at int) {
	if p.err != nil {
		return
	}
	if p.last, p.token = at, scan(p.text.Value, at); p.token.kind == badToken {
		p.failAt(p.token, "syntax error: %s", p.token.text)
	}
}

func (p *parser) next() token {
	t := p.token
	p.moveTo(t.end)
	return t
}

func (p *parser) after(t token) token { return scan(p.text.Value, t.end) }

func (p *parser) is(choices ...string) bool { return slices.ContainsFunc(choices, p.token.is) }

// accept takes all of the keywords or symbols, or none.
func (p *parser) accept(sequence ...string) bool {
	t := p.token
	for i, text := range sequence {
		if i > 0 {
			t = p.after(t)
		}
		if !t.is(text) {
			return false
		}
	}
	p.moveTo(t.end)
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.expected(`"` + strings.ToUpper(text) + `"`)
	}
}

func (p *parser) name(what string) token {
	if !p.token.isName() {
		p.expected(what)
	}
	return p.next()
}

// alias reads "AS name", in which AS may be left out.
func (p *parser) alias() (string, bool) {
	if !p.accept("as") && (!p.token.isName() || p.is("asc", "desc", "distinct", "from", "end")) {
		return "", false
	}
	if p.token.kind == stringToken {
		p.failAt(p.token, "syntax error: a name is quoted with backticks").hint("write " + vec.QuoteName(p.token.text))
	}
	name := p.name("a name")
	if name.text == "" {
		p.failAt(name, "a name cannot be empty")
	}
	return name.text, true
}

// separated reads one or more items with commas between them.
func separated[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// node makes a node that reaches from start to the last token taken.
func (p *parser) node(kind nodeKind, start int, args ...*node) *node {
	n := &node{kind: kind, start: start, end: max(p.last, start), args: args}
	for _, arg := range args {
		n.height = max(n.height, arg.height+1)
	}
	if p.terms++; p.terms > MaxTerms {
		p.fail(n.start, n.end, "the expression has more than %d terms", MaxTerms)
	} else if n.height > MaxChain {
		p.fail(n.start, n.end, "the expression chains more than %d operators", MaxChain)
	}
	return n
}

func (p *parser) call(start int, name string, args ...*node) *node {
	n := p.node(callNode, start, args...)
	n.name = name
	return n
}

func (p *parser) literal(start int, t vec.Type, value any) *node {
	n := p.node(literalNode, start)
	n.value = expr.Lit(t, value)
	return n
}

func (p *parser) null(start int) *node { return p.literal(start, vec.Void.Type(), nil) }

func (p *parser) stringAt(start int, text string) *node {
	return p.literal(start, vec.String.Type(), text)
}

// sortKey reads "expression [ASC | DESC] [NULLS FIRST | NULLS LAST]".
func (p *parser) sortKey() sortKey {
	key := sortKey{key: p.expression()}
	key.descending = !p.accept("asc") && p.accept("desc")
	key.nullsFirst = !key.descending
	if p.accept("nulls") {
		if key.nullsFirst = p.accept("first"); !key.nullsFirst && !p.accept("last") {
			p.expected("FIRST or LAST")
		}
	}
	return key
}
