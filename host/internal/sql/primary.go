package sql

import (
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/vec"
)

func (p *parser) primary() *node {
	start := p.token.start
	if params, ok := p.lambdaParameters(); ok {
		n := p.node(lambdaNode, start, p.expression())
		n.path = params
		return n
	}
	switch {
	case p.token.kind == numberToken:
		return p.number(start, "")
	case p.token.kind == stringToken:
		return p.stringAt(start, p.strings())
	case p.token.isName():
		if n := p.keyword(); n != nil {
			return n
		}
		return p.path()
	case p.accept("("):
		return p.bracketed(start)
	case p.accept("*"):
		return p.node(starNode, start)
	case p.is("?", ":"):
		p.failAt(p.token, "parameter markers are not supported").hint("write ${name} for a pipeline's parameter")
	default:
		p.expected("an expression")
	}
	return p.null(start)
}

// lambdaParameters takes "x ->" or "(x, y) ->" if it is next.
func (p *parser) lambdaParameters() ([]token, bool) {
	t := p.token
	params := []token{t}
	if t.is("(") {
		for params = nil; params == nil || t.is(","); t = p.after(t) {
			if t = p.after(t); !t.isName() {
				return nil, false
			}
			params = append(params, t)
		}
		if !t.is(")") {
			return nil, false
		}
	} else if !t.isName() {
		return nil, false
	}
	if t = p.after(t); !t.is("->") {
		return nil, false
	}
	p.moveTo(t.end)
	return params, true
}

// keyword reads what a keyword starts. It returns nil where the word can only be a name, since Spark reserves few.
func (p *parser) keyword() *node {
	t, following := p.token, p.after(p.token)
	_, power := infix(following)
	switch {
	case t.kind != wordToken:
	case p.accept("null"):
		return p.null(t.start)
	case p.accept("true") || p.accept("false"):
		return p.literal(t.start, vec.Bool.Type(), t.is("true"))
	case t.is("case") && startsOperand(following) && (power == 0 || following.is("-") || following.is("not")):
		return p.caseWhen()
	case t.is("interval") && p.startsInterval(following):
		return p.interval()
	case following.kind == stringToken && p.is("date", "timestamp", "timestamp_ltz", "timestamp_ntz", "time", "x"):
		return p.typedLiteral()
	case p.is("and", "or", "when", "then", "else") && startsOperand(following) && power == 0 && !following.is("("):
		p.expected("an expression")
	default:
		p.refuseQuery()
	}
	return nil
}

func startsOperand(t token) bool {
	if t.kind == symbolToken {
		return t.is("(") || t.is("-") || t.is("+") || t.is("~") || t.is("!")
	}
	return t.kind != endToken && !t.is("as")
}

// refuseQuery fails at SELECT, or at one of the other words if no column can be meant by it.
func (p *parser) refuseQuery(others ...string) {
	following := p.after(p.token)
	_, power := infix(following)
	if p.is("select") && following.is("*") || (p.is("select") || p.is(others...)) && startsOperand(following) && power == 0 {
		p.failAt(p.token, "subqueries are not supported").hint("use a join, in, exists or aggregate node")
	}
}

func (p *parser) bracketed(start int) *node {
	p.refuseQuery("with", "values", "table", "from")
	items := separated(p, p.aliased)
	p.expect(")")
	if len(items) > 1 {
		return p.node(structNode, start, items...)
	}
	if items[0].alias != "" {
		p.fail(start, p.last, "a name is not allowed here")
	}
	return items[0]
}

func (p *parser) aliased() *node {
	n := p.expression()
	if p.is("as") || p.after(p.token).is(",") || p.after(p.token).is(")") {
		n.alias, _ = p.alias()
	}
	return n
}

// path reads names joined by dots: a column, a star or a call.
func (p *parser) path() *node {
	path := []token{p.next()}
	kind := nameNode
	for kind == nameNode && p.accept(".") {
		if p.accept("*") {
			kind = starNode
		} else if path = append(path, p.name("a name")); len(path) > MaxDepth {
			p.failAt(p.token, "the expression is nested more than %d deep", MaxDepth)
		}
	}
	if kind == nameNode && p.accept("(") {
		return p.function(path)
	}
	n := p.node(kind, path[0].start)
	n.path = path
	return n
}

func (p *parser) caseWhen() *node {
	start := p.next().start
	var subject *node
	if !p.is("when") {
		subject = p.expression()
	}
	var args []*node
	for p.expect("when"); args == nil || p.accept("when"); {
		condition := p.expression()
		if subject != nil {
			condition = p.call(condition.start, "=", p.subject(subject), condition)
		}
		p.expect("then")
		args = append(args, condition, p.expression())
	}
	if p.accept("else") {
		args = append(args, p.expression())
	} else {
		args = append(args, p.null(p.last))
	}
	p.expect("end")
	if subject != nil {
		return p.shared(start, subject, p.call(start, "case", args...))
	}
	return p.call(start, "case", args...)
}

func (p *parser) cast(start int, name string, operand *node, target vec.Type) *node {
	n := p.node(castNode, start, operand)
	n.name, n.target = strings.ToLower(name), target
	return n
}

func (p *parser) dataType() vec.Type {
	first := p.token
	if first.kind != wordToken {
		p.expected("a type")
		return vec.Type{}
	}
	t, length, err := vec.ParseTypePrefix(p.text.Value[first.start:])
	if err != nil {
		cause := diag.At(diag.Span{}, err)[0]
		p.fail(first.start, max(first.end, first.start+length), "%s", cause.Message).hint(cause.Hint)
	}
	p.moveTo(first.start + length)
	return t
}
