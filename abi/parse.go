package abi

import (
	"strconv"
	"strings"
)

// ParseType reads a type as a pipeline writes it, such as "map<string,decimal(10,2)>".
func ParseType(text string) (Type, error) {
	p := parser{rest: text}
	t := p.typ(0)
	return t, p.finish(text)
}

// ParseField reads a name and a type, such as "id bigint".
func ParseField(text string) (Field, error) {
	p := parser{rest: text}
	f := p.field(0)
	return f, p.finish(text)
}

type parser struct {
	rest string
	err  error
}

func (p *parser) finish(text string) error {
	if strings.TrimSpace(p.rest) != "" {
		p.expected("the end")
	}
	if p.err != nil {
		return problem("in ", strconv.Quote(text), ": ", p.err)
	}
	return nil
}

func (p *parser) expected(what string) {
	if p.err == nil {
		p.err = problem("expected ", what, " at ", strconv.Quote(p.rest))
	}
}

func (p *parser) accept(mark string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), mark)
	return found
}

func (p *parser) expect(mark string) {
	if !p.accept(mark) {
		p.expected(mark)
	}
}

func wordLength(s string) int {
	for i := range len(s) {
		if c := s[i]; c != '_' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') {
			return i
		}
	}
	return len(s)
}

func (p *parser) word() string {
	s := strings.TrimSpace(p.rest)
	n := wordLength(s)
	p.rest = s[n:]
	return s[:n]
}

func (p *parser) number() int {
	n, err := strconv.Atoi(p.word())
	if err != nil {
		p.expected("a number")
	}
	return n
}

func (p *parser) name() string {
	if !p.accept("`") {
		return p.word()
	}
	var name string
	for {
		part, rest, closed := strings.Cut(p.rest, "`")
		if !closed {
			p.expected("a closing `")
			return name
		}
		var doubled bool
		if p.rest, doubled = strings.CutPrefix(rest, "`"); !doubled {
			return name + part
		}
		name += part + "`"
	}
}

func (p *parser) field(depth int) Field {
	name := p.name()
	if name == "" {
		p.expected("a name")
	}
	p.accept(":")
	return Field{name, p.typ(depth)}
}

func (p *parser) kind() Kind {
	before := p.rest
	word := strings.ToLower(p.word())
	switch word {
	case "long":
		return Int64
	case "integer":
		return Int32
	case "numeric":
		return Decimal
	}
	for k := Void; k <= Struct; k++ {
		if word == k.String() {
			return k
		}
	}
	p.rest = strings.TrimSpace(before)
	p.expected("a type")
	return 0
}

func (p *parser) typ(depth int) Type {
	if depth > maxDepth {
		p.expected("less nesting")
	}
	if p.err != nil {
		return Type{}
	}
	t := Type{Kind: p.kind()}
	switch t.Kind {
	case Decimal:
		p.expect("(")
		if t.Precision = p.number(); p.accept(",") {
			t.Scale = p.number()
		}
		p.expect(")")
	case Array, Map, Struct:
		p.expect("<")
		for p.err == nil && !p.accept(">") {
			if len(t.Children) > 0 {
				p.expect(",")
			}
			if t.Kind == Struct {
				t.Children = append(t.Children, p.field(depth+1))
			} else {
				t.Children = append(t.Children, Field{Type: p.typ(depth + 1)})
			}
		}
	}
	if p.err == nil {
		p.err = t.check()
	}
	return t
}
