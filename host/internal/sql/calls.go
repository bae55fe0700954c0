package sql

import (
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/vec"
)

// function reads a call, from after its opening bracket.
func (p *parser) function(path []token) *node {
	start, name := path[0].start, strings.ToLower(path[len(path)-1].text)
	if len(path) > 2 {
		p.fail(start, path[len(path)-1].end, "a function is called as name(...) or extension.name(...)")
	}
	if len(path) == 1 {
		if n := p.keywordCall(start, name); n != nil {
			return n
		}
	}
	c := &clauses{name: token{start: start, end: path[len(path)-1].end}}
	if p.is("distinct", "all") && startsOperand(p.after(p.token)) {
		c.distinct = p.next().is("distinct")
	}
	var args []*node
	if len(path) == 1 {
		name, args = p.arguments(name)
	} else if !p.is(")") {
		args = separated(p, p.expression)
	}
	p.nullTreatment(c)
	if !p.accept(")") {
		p.expected(`"," or ")"`)
	}
	if p.accept("within", "group") {
		name, args = p.withinGroup(start, name, args)
	}
	p.clauses(c)
	n := p.call(start, name, args...)
	n.path, n.clauses = path, c
	return n
}

// keywordCall reads the calls that do not bind to a function of their arguments. It returns nil for others.
func (p *parser) keywordCall(start int, name string) *node {
	switch name {
	case "cast", "try_cast":
		operand := p.expression()
		p.expect("as")
		target := p.dataType()
		p.expect(")")
		return p.cast(start, name, operand, target)
	case "struct":
		var fields []*node
		if !p.is(")") {
			fields = separated(p, p.aliased)
		}
		p.expect(")")
		return p.node(structNode, start, fields...)
	}
	return nil
}

// arguments reads a call's arguments in any of their forms, and returns the plain call that they mean.
func (p *parser) arguments(name string) (string, []*node) {
	var first *node
	switch {
	case p.is(")"):
		return name, nil
	case name == "extract" && p.after(p.token).is("from"):
		unit := p.next()
		first = p.stringAt(unit.start, unit.text)
		p.next()
		return name, []*node{first, p.expression()}
	case name == "trim" && (p.is("from") || p.is("both", "leading", "trailing") && startsOperand(p.after(p.token))):
		return p.trim()
	case name == "position":
		if first = p.value(); p.accept("in") {
			return name, []*node{first, p.value()}
		}
	default:
		first = p.argument()
	}
	switch {
	case name == "trim" && p.accept("from"):
		return name, []*node{first, p.expression()}
	case (name == "substring" || name == "substr") && p.accept("from"):
		return name, p.fromFor(first)
	case name == "overlay" && p.accept("placing"):
		replacement := p.expression()
		p.expect("from")
		return name, p.fromFor(first, replacement)
	}
	args := []*node{first}
	if p.accept(",") {
		args = append(args, separated(p, p.argument)...)
	}
	return p.withUnit(name, p.byPosition(name, args))
}

// argument reads an expression, or "name => expression".
func (p *parser) argument() *node {
	if !p.token.isName() || !p.after(p.token).is("=>") {
		return p.expression()
	}
	name := p.next()
	p.next()
	n := p.expression()
	n.alias = name.text
	return n
}

// byPosition puts named arguments in their places. Of Spark's scalar functions only mask takes them.
func (p *parser) byPosition(name string, args []*node) []*node {
	firstNamed := slices.IndexFunc(args, func(arg *node) bool { return arg.alias != "" })
	if firstNamed < 0 {
		return args
	}
	at := args[firstNamed].start
	if name != "mask" {
		p.fail(at, args[firstNamed].end, "%s does not take named arguments", name)
		return args
	}
	names := []string{"str", "upperChar", "lowerChar", "digitChar", "otherChar"}
	placed := []*node{nil, p.stringAt(at, "X"), p.stringAt(at, "x"), p.stringAt(at, "n"), p.null(at)}
	copy(placed, args[:firstNamed])
	for _, arg := range args[firstNamed:] {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, arg.alias) })
		switch {
		case arg.alias == "":
			p.fail(arg.start, arg.end, "an argument without a name cannot follow one with a name")
		case i < 0:
			p.fail(arg.start, arg.end, "%s has no argument %q", name, arg.alias).hint(diag.Suggest(arg.alias, names))
		case i < firstNamed || placed[i] != nil && placed[i].alias != "":
			p.fail(arg.start, arg.end, "the argument %s is given twice", names[i])
		default:
			placed[i] = arg
		}
	}
	if placed[0] == nil {
		p.fail(at, p.last, "%s needs the argument %s", name, names[0])
		return args
	}
	return placed
}

func (p *parser) fromFor(args ...*node) []*node {
	if args = append(args, p.expression()); p.accept("for") {
		args = append(args, p.expression())
	}
	return args
}

func (p *parser) trim() (string, []*node) {
	name := "trim"
	switch {
	case p.accept("leading"):
		name = "ltrim"
	case p.accept("trailing"):
		name = "rtrim"
	default:
		p.accept("both")
	}
	var args []*node
	if !p.is("from") {
		args = append(args, p.expression())
	}
	p.expect("from")
	return name, append(args, p.expression())
}

// withUnit turns the bare unit of timestampadd and its kin into a string.
func (p *parser) withUnit(name string, args []*node) (string, []*node) {
	if len(args) != 3 {
		return name, args
	}
	switch name {
	case "timestampadd", "dateadd", "date_add":
		name = "timestampadd"
	case "timestampdiff", "datediff", "date_diff", "timediff":
		name = "timestampdiff"
	default:
		return name, args
	}
	unit, ok := args[0].word()
	if !ok {
		p.fail(args[0].start, args[0].end, "%s: the unit is a bare word, such as DAY", name)
	}
	literal := p.stringAt(args[0].start, strings.ToUpper(unit))
	literal.end, args[0] = args[0].end, literal
	return name, args
}

// withinGroup reads the ordering of an inverse distribution function, and returns the plain call that means the same.
func (p *parser) withinGroup(start int, name string, args []*node) (string, []*node) {
	p.expect("(")
	p.expect("order")
	p.expect("by")
	keys := separated(p, p.sortKey)
	p.expect(")")
	switch key := keys[0]; {
	case len(keys) > 1:
	case name == "percentile_cont" && len(args) == 1:
		if key.descending {
			args[0] = p.call(start, "-", p.literal(start, vec.Int32.Type(), 1), args[0])
		}
		return "percentile", []*node{key.key, args[0]}
	case name == "percentile_disc" && len(args) == 1 && !key.descending:
		return name, []*node{key.key, args[0]}
	case name == "mode" && len(args) == 0 && !key.descending:
		return name, []*node{key.key, p.literal(start, vec.Bool.Type(), true)}
	}
	p.fail(start, p.last, "this form of %s with WITHIN GROUP is not supported", name).
		hint("it takes one key, in percentile_cont, or ascending in percentile_disc and mode")
	return name, args
}

func (p *parser) nullTreatment(c *clauses) {
	if !c.nullTreatment {
		c.ignoreNulls = p.accept("ignore", "nulls")
		c.nullTreatment = c.ignoreNulls || p.accept("respect", "nulls")
	}
}

func (p *parser) clauses(c *clauses) {
	if p.accept("filter", "(") {
		p.expect("where")
		c.filter = p.expression()
		p.expect(")")
	}
	p.nullTreatment(c)
	if start := p.token.start; p.accept("over") {
		c.over = p.window(start)
	}
}

func (p *parser) window(start int) *window {
	w := &window{start: start}
	if p.token.isName() {
		p.failAt(p.token, "named windows are not supported").hint("write the window in brackets after OVER")
	}
	p.expect("(")
	if p.accept("cluster", "by") {
		w.partitionBy = separated(p, p.expression)
	} else {
		if p.accept("partition", "by") || p.accept("distribute", "by") {
			w.partitionBy = separated(p, p.expression)
		}
		if p.accept("order", "by") || p.accept("sort", "by") {
			w.orderBy = separated(p, p.sortKey)
		}
	}
	if w.framed = p.is("rows", "range"); w.framed {
		w.byRange = p.next().is("range")
		between := p.accept("between")
		if w.from = p.frameBound(); between {
			p.expect("and")
			w.to = p.frameBound()
		}
	}
	if p.is("groups", "exclude") {
		p.failAt(p.token, "%s is not supported in a window", strings.ToUpper(p.token.text))
	}
	p.expect(")")
	w.end = p.last
	return w
}

func (p *parser) frameBound() (bound frameBound) {
	if p.accept("current", "row") {
		return bound
	}
	if bound.unbounded = p.accept("unbounded"); !bound.unbounded {
		bound.offset = p.value()
	}
	if bound.preceding = p.accept("preceding"); !bound.preceding && !p.accept("following") {
		p.expected("PRECEDING or FOLLOWING")
	}
	return bound
}
