package sql

import (
	"strings"

	"github.com/weft/weft/host/vec"
)

// The binding powers, from the loosest.
const (
	orPower = iota + 1
	andPower
	notPower
	predicatePower
	comparePower
	bitOrPower
	bitXorPower
	bitAndPower
	shiftPower
	addPower
	multiplyPower
	prefixPower
)

// infix returns the function and the power of a binary operator. The power is 0 for any other token.
func infix(t token) (name string, power int) {
	if t.kind != wordToken && t.kind != symbolToken {
		return "", 0
	}
	switch name = strings.ToLower(t.text); name {
	case "or":
		return name, orPower
	case "and":
		return name, andPower
	case "is", "not", "in", "between", "like", "ilike", "rlike", "regexp":
		return name, predicatePower
	case "=", "!=", "<", "<=", ">", ">=", "<=>":
		return name, comparePower
	case "==":
		return "=", comparePower
	case "<>":
		return "!=", comparePower
	case "!<":
		return ">=", comparePower
	case "!>":
		return "<=", comparePower
	case "|":
		return name, bitOrPower
	case "^":
		return name, bitXorPower
	case "&":
		return name, bitAndPower
	case "<<", ">>", ">>>":
		return name, shiftPower
	case "+", "-":
		return name, addPower
	case "||":
		return "concat", addPower
	case "*", "/", "%", "div":
		return name, multiplyPower
	}
	return "", 0
}

func (p *parser) expression() *node { return p.operators(orPower) }

// value reads an expression that stops before predicates, AND and OR.
func (p *parser) value() *node { return p.operators(comparePower) }

// operators reads an expression whose operators have at least the given power.
func (p *parser) operators(least int) *node {
	start := p.token.start
	if p.depth++; p.depth > MaxDepth {
		p.failAt(p.token, "the expression is nested more than %d deep", MaxDepth)
	}
	left := p.prefix()
	for {
		name, power := infix(p.token)
		switch {
		case power < least:
			p.depth--
			return left
		case power == predicatePower:
			left = p.predicate(start, left)
		default:
			left = p.binary(start, left, name, power)
		}
	}
}

// binary reads the right side of an operator. A run of one associative operator becomes one call.
func (p *parser) binary(start int, left *node, name string, power int) *node {
	operator := p.next().text
	args := []*node{left, p.operators(power + 1)}
	for (power <= andPower || name == "concat") && p.accept(operator) {
		args = append(args, p.operators(power+1))
	}
	return p.call(start, name, args...)
}

func (p *parser) prefix() *node {
	start := p.token.start
	switch {
	case p.accept("not") || p.accept("!"):
		return p.call(start, "not", p.operators(notPower))
	case p.accept("-"):
		if p.token.kind == numberToken {
			return p.postfix(start, p.number(start, "-"))
		}
		return p.call(start, "negative", p.operators(prefixPower))
	case p.accept("+"):
		return p.call(start, "positive", p.operators(prefixPower))
	case p.accept("~"):
		return p.call(start, "~", p.operators(prefixPower))
	}
	return p.postfix(start, p.primary())
}

func (p *parser) postfix(start int, n *node) *node {
	for {
		switch {
		case p.accept("["):
			index := p.expression()
			p.expect("]")
			n = p.call(start, "[]", n, index)
		case p.accept("."):
			field := p.name("a field's name")
			n = p.call(start, ".", n, p.stringAt(field.start, field.text))
		case p.accept("::"):
			n = p.cast(start, "cast", n, p.dataType())
		case p.is("collate") && p.after(p.token).isName():
			p.failAt(p.token, "COLLATE is not supported")
		case p.is(":"):
			p.failAt(p.token, "variant paths, as in a:b, are not supported").hint("use get_json_object or from_json")
		default:
			return n
		}
	}
}

func (p *parser) negatedIf(negated bool, n *node) *node {
	if negated {
		return p.call(n.start, "not", n)
	}
	return n
}

func (p *parser) predicate(start int, left *node) *node {
	if p.accept("is") {
		return p.isPredicate(start, left)
	}
	negated := p.accept("not")
	var n *node
	switch {
	case p.accept("between"):
		low := p.value()
		p.expect("and")
		high := p.value()
		n = p.shared(start, left, p.call(start, "and",
			p.call(start, ">=", p.subject(left), low), p.call(start, "<=", p.subject(left), high)))
	case p.accept("in"):
		n = p.call(start, "in", append([]*node{left}, p.bracketedList()...)...)
	case p.accept("rlike") || p.accept("regexp"):
		n = p.call(start, "rlike", left, p.value())
	case p.is("like", "ilike"):
		return p.like(start, left, negated)
	default:
		p.expected("IN, BETWEEN, LIKE, ILIKE or RLIKE")
		return left
	}
	return p.negatedIf(negated, n)
}

func (p *parser) shared(start int, subject, body *node) *node {
	return p.node(sharedNode, start, subject, body)
}

func (p *parser) subject(of *node) *node {
	return &node{kind: subjectNode, start: of.start, end: of.end}
}

func (p *parser) bracketedList() []*node {
	p.expect("(")
	p.refuseQuery("with", "values", "table", "from")
	items := separated(p, p.expression)
	p.expect(")")
	return items
}

func (p *parser) isPredicate(start int, left *node) *node {
	negated := p.accept("not")
	switch t := p.token; {
	case p.accept("null"):
		if negated {
			return p.call(start, "isnotnull", left)
		}
		return p.call(start, "isnull", left)
	case p.accept("unknown"): // NOT keeps a NULL, and refuses what is not boolean
		return p.negatedIf(negated, p.call(start, "isnull", p.call(start, "not", left)))
	case p.accept("true") || p.accept("false"):
		return p.negatedIf(negated, p.call(start, "<=>", left, p.literal(t.start, vec.Bool.Type(), t.is("true"))))
	case p.accept("distinct", "from"):
		return p.negatedIf(!negated, p.call(start, "<=>", left, p.value()))
	}
	p.expected("NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM")
	return left
}

func (p *parser) like(start int, left *node, negated bool) *node {
	name := strings.ToLower(p.next().text)
	if p.is("any", "some", "all") && p.after(p.token).is("(") {
		combine := "or"
		if p.next().is("all") {
			combine = "and"
		}
		tests := p.bracketedList()
		for i, pattern := range tests {
			tests[i] = p.negatedIf(negated, p.call(start, name, p.subject(left), pattern))
		}
		if len(tests) == 1 {
			return p.shared(start, left, tests[0])
		}
		return p.shared(start, left, p.call(start, combine, tests...))
	}
	args := []*node{left, p.value()}
	if p.accept("escape") {
		args = append(args, p.stringAt(p.token.start, p.strings()))
	}
	return p.negatedIf(negated, p.call(start, name, args...))
}
