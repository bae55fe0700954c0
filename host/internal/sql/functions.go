package sql

import (
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func (b *binder) call(n *node) *expr.Expr {
	f := b.function(n)
	args, lambdas := b.arguments(n)
	c := n.clauses
	if c == nil {
		c = &clauses{}
	}
	filter, over, ok := b.clauses(c)
	if f == nil || !ok || slices.Contains(args, nil) {
		return nil
	}
	if c.nullTreatment && !f.TakesNullTreatment {
		b.fail(b.span(n), "%s does not take IGNORE NULLS or RESPECT NULLS", f.Name)
		return nil
	}
	bound := b.checked(b.Env.Bind(f, expr.Binding{
		Span: b.span(n), Args: args, IgnoreNulls: c.ignoreNulls,
		Lambda: func(i int, types ...vec.Type) (*expr.Expr, error) {
			if lambdas[i] == nil {
				return nil, diag.Errorf(args[i].Span, "%s: argument %d must be a lambda, such as x -> x + 1", f.Name, i+1)
			}
			lambda, err := b.lambda(lambdas[i], types)
			if err == nil {
				args[i] = lambda
			}
			return lambda, err
		},
	}))
	if bound == nil || n.clauses == nil {
		return bound
	}
	return b.withClauses(n, bound, args, filter, over)
}

func (b *binder) function(n *node) (f *expr.Function) {
	span := b.span(n)
	if n.clauses != nil {
		span = b.text.SpanOf(n.clauses.name.start, n.clauses.name.end)
	}
	var err error
	switch {
	case len(n.path) < 2:
		f, err = b.Env.Lookup(span, n.name)
	case b.Extension == nil:
		err = diag.Errorf(span, "the extension's function %s.%s cannot be called here", n.path[0].text, n.path[1].text)
	default:
		f, err = b.Extension(span, n.path[0].text, n.path[1].text)
	}
	if err != nil {
		b.report(span, err)
		return nil
	}
	return f
}

// arguments binds all but the lambdas, whose syntax it returns by position.
func (b *binder) arguments(n *node) (args []*expr.Expr, lambdas map[int]*node) {
	for _, arg := range n.args {
		switch {
		case n.clauses == nil:
			args = append(args, b.bind(arg))
		case arg.kind == lambdaNode:
			if lambdas == nil {
				lambdas = map[int]*node{}
			}
			lambdas[len(args)] = arg
			args = append(args, &expr.Expr{Op: expr.Lambda, Span: b.span(arg)})
		case arg.kind == starNode && n.name == "count" && len(n.args) == 1 && !n.clauses.distinct:
			if arg.path != nil {
				b.fail(b.span(arg), "count does not take name.*").hint("write count(*), or list the columns")
			}
			args = append(args, placed(expr.Lit(vec.Int32.Type(), 1), b.span(arg)))
		case arg.kind == starNode:
			_, values := b.star(arg)
			args = append(args, values...)
		default:
			args = append(args, b.bind(arg))
		}
	}
	return args, lambdas
}

func (b *binder) lambda(n *node, types []vec.Type) (*expr.Expr, error) {
	if len(n.path) > len(types) {
		return nil, diag.Errorf(b.span(n), "the lambda has %d parameters, but gets only %d", len(n.path), len(types))
	}
	params := make([]*expr.Expr, len(n.path))
	for i, name := range n.path {
		span := b.text.SpanOf(name.start, name.end)
		if slices.ContainsFunc(n.path[:i], func(t token) bool { return strings.EqualFold(t.text, name.text) }) {
			return nil, diag.Errorf(span, "the lambda has two parameters named %q", name.text)
		}
		params[i] = &expr.Expr{Op: expr.Param, Type: types[i], Name: name.text, Index: len(b.params) + i, Span: span}
	}
	return b.lambdaOf(b.span(n), params, n.args[0])
}

func (b *binder) lambdaOf(span diag.Span, params []*expr.Expr, body *node) (*expr.Expr, error) {
	outer := len(b.params)
	b.params = append(b.params, params...)
	bound := b.bind(body)
	b.params = b.params[:outer]
	if bound == nil {
		return nil, errReported
	}
	return &expr.Expr{Op: expr.Lambda, Type: bound.Type, Args: append(params, bound), Span: span}, nil
}

func (b *binder) clauses(c *clauses) (filter *expr.Expr, over *expr.Over, ok bool) {
	before := len(b.errors)
	if c.filter != nil {
		switch filter = b.bind(c.filter); {
		case filter == nil:
			return nil, nil, false
		case filter.Type.Kind == vec.Void:
			filter = placed(expr.Lit(vec.Bool.Type(), nil), filter.Span)
		case filter.Type.Kind != vec.Bool:
			b.fail(b.span(c.filter), "FILTER needs a boolean condition, not %s", filter.Type)
		}
	}
	if c.over != nil {
		if over = b.window(c.over); over == nil {
			return nil, nil, false
		}
	}
	return filter, over, len(b.errors) == before
}

func spansRows(e *expr.Expr) bool { return e.Op == expr.Aggregate || e.Op == expr.Window }

// withClauses gives the clauses of a call to the aggregates or the window function that it bound to. There may be
// several, under scalar calls, where a function is written in terms of others.
func (b *binder) withClauses(n *node, bound *expr.Expr, args []*expr.Expr, filter *expr.Expr, over *expr.Over) *expr.Expr {
	before, found := len(b.errors), false
	var visit func(e *expr.Expr) *expr.Expr
	visit = func(e *expr.Expr) *expr.Expr {
		switch {
		case slices.Contains(args, e) || e.Op == expr.Lambda || len(b.errors) > before:
			return e
		case !spansRows(e):
			return e.Rewrite(visit)
		case e.Span != b.span(n) && e != bound:
			return e
		}
		out := *e
		out.Distinct, out.Filter, out.Over, found = e.Distinct || n.clauses.distinct, b.both(filter, e.Filter), over, true
		b.checkPlace(n, &out)
		return &out
	}
	bound = visit(bound)
	if !found && (n.clauses.distinct || filter != nil || over != nil) {
		b.fail(b.span(n), "%s is not an aggregate or window function, so it takes no DISTINCT, FILTER or OVER", n.name)
	}
	if len(b.errors) > before {
		return nil
	}
	return bound
}

func (b *binder) both(first, second *expr.Expr) *expr.Expr {
	switch {
	case first == nil:
		return second
	case second == nil:
		return first
	}
	return b.apply(first.Span, "and", first, second)
}

// checkPlace checks that an aggregate or a window function may stand where it does, and completes a window.
func (b *binder) checkPlace(n *node, e *expr.Expr) {
	span := b.span(n)
	switch {
	case e.Over == nil && e.Op == expr.Window:
		b.fail(span, "the window function %s needs OVER (...)", n.name)
	case e.Over != nil && b.Allow != plan.Windows:
		b.fail(span, "the window function %s is not allowed here", n.name).hint("make it a column in an earlier derive node, and name that column here")
	case e.Over == nil && b.Allow == plan.Windows:
		b.fail(span, "the aggregate function %s is not allowed here", n.name).hint("add OVER (...), or use an aggregate node")
	case e.Over == nil && b.Allow != plan.Aggregates:
		b.fail(span, "the aggregate function %s is not allowed here", n.name).hint("compute it in an aggregate node")
	case e.Any(func(part *expr.Expr) bool { return part != e && spansRows(part) }):
		b.fail(span, "%s cannot hold another aggregate or window function", n.name).hint("compute the inner one first")
	case e.Any(func(part *expr.Expr) bool { return part.Op == expr.Param && part.Index < len(b.params) }):
		b.fail(span, "%s works on many rows, so it cannot use a lambda's parameter", n.name)
	case e.Distinct && slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return arg.Type.Contains(vec.Map) }):
		b.fail(span, "DISTINCT cannot compare maps")
	case e.Over != nil:
		b.completeWindow(n, e)
	}
}
