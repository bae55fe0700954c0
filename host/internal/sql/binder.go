package sql

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// maxErrors is how many errors one expression reports before binding stops.
const maxErrors = 20

// errReported tells a function that a lambda's error is already in the binder's list.
var errReported = errors.New("the lambda is invalid")

// binder collects errors and goes on. Its methods return nil for a part that has one.
type binder struct {
	Options
	text   diag.Text
	errors diag.List
	// params are the lambda parameters in sight, from the outermost.
	params  []*expr.Expr
	subject subject
	terms   int
}

// subject is the value of a sharedNode, and the number of terms in it.
type subject struct {
	value *expr.Expr
	terms int
}

func newBinder(text diag.Text, o Options) *binder { return &binder{Options: o, text: text} }

func (b *binder) err() error {
	b.errors.Sort()
	return b.errors.Err()
}

func (b *binder) span(n *node) diag.Span { return b.text.SpanOf(n.start, n.end) }

func (b *binder) fail(span diag.Span, format string, args ...any) failure {
	err := diag.Errorf(span, format, args...)
	b.report(span, err)
	return failure{b.errors[len(b.errors)-1]}
}

func (b *binder) report(span diag.Span, err error) {
	if !errors.Is(err, errReported) || len(b.errors) == 0 {
		b.errors = append(b.errors, diag.At(span, err)...)
	}
}

// checked takes the results of binding a call.
func (b *binder) checked(bound *expr.Expr, err error) *expr.Expr {
	if err != nil {
		b.report(b.text.Span, err)
		return nil
	}
	return bound
}

// apply binds a function of the host's choice to arguments, any of which may have failed.
func (b *binder) apply(span diag.Span, name string, args ...*expr.Expr) *expr.Expr {
	if slices.Contains(args, nil) {
		return nil
	}
	return b.checked(b.Env.Call(span, name, args...))
}

// spend counts terms, and reports whether binding may go on.
func (b *binder) spend(terms int) bool {
	within := b.terms <= MaxTerms
	if b.terms += terms; within && b.terms > MaxTerms {
		b.fail(b.text.Span, "the expression has more than %d terms", MaxTerms)
	}
	return b.terms <= MaxTerms && len(b.errors) < maxErrors
}

func (b *binder) bind(n *node) *expr.Expr {
	if !b.spend(1) {
		return nil
	}
	switch n.kind {
	case literalNode:
		return placed(n.value, b.span(n))
	case typedNode:
		return b.typedLiteral(n)
	case nameNode:
		return b.name(n)
	case callNode:
		return b.call(n)
	case castNode:
		return b.cast(n)
	case structNode:
		return b.structOf(n)
	case sharedNode:
		return b.shared(n)
	case subjectNode:
		b.spend(b.subject.terms)
		return b.subject.value
	case starNode:
		b.fail(b.span(n), "* is allowed only as a function's argument, as in count(*)")
	case lambdaNode:
		b.fail(b.span(n), "a lambda is allowed only as an argument of a function such as transform or filter")
	}
	return nil
}

func placed(e *expr.Expr, span diag.Span) *expr.Expr {
	out := *e
	out.Span = span
	return &out
}

func stringLiteral(span diag.Span, text string) *expr.Expr {
	return placed(expr.Lit(vec.String.Type(), text), span)
}

func (b *binder) cast(n *node) *expr.Expr {
	operand := b.bind(n.args[0])
	if operand == nil {
		return nil
	}
	f, err := b.Env.Lookup(b.span(n), n.name)
	if err != nil {
		return b.checked(nil, err)
	}
	return b.checked(b.Env.Bind(f, expr.Binding{Span: b.span(n), Args: []*expr.Expr{operand}, Target: n.target}))
}

// typedLiteral folds a cast, which is strict whatever the ANSI setting.
func (b *binder) typedLiteral(n *node) *expr.Expr {
	strict := *b.Env
	strict.ANSI = true
	cast, err := strict.Cast(stringLiteral(b.span(n), b.spellTime(n.name, n.target)), n.target)
	if err != nil {
		return b.checked(nil, err)
	}
	value, err := expr.Fold(b.Env.Ctx, cast)
	if err != nil || value.IsNull(0) {
		b.fail(b.span(n), "%.60q is not a valid %s", n.name, n.target)
		return nil
	}
	return placed(expr.LitOf(value), b.span(n))
}

// spellTime replaces the words that a date or timestamp literal may hold by what they mean for this run.
func (b *binder) spellTime(text string, t vec.Type) string {
	now, layout := b.Env.Now.UTC(), "2006-01-02 15:04:05.999999"
	if b.Env.Zone != nil {
		now = now.In(b.Env.Zone)
	}
	if t.Kind == vec.Timestamp {
		layout += "Z07:00"
	}
	word := strings.ToLower(strings.TrimSpace(text))
	if i := slices.Index([]string{"yesterday", "today", "tomorrow"}, word); i >= 0 {
		return now.AddDate(0, 0, i-1).Format(time.DateOnly)
	}
	switch word {
	case "now":
		return now.Format(layout)
	case "epoch":
		return time.Unix(0, 0).UTC().Format(layout)
	}
	return text
}

func (b *binder) structOf(n *node) *expr.Expr {
	var args []*expr.Expr
	for _, field := range n.args {
		if field.kind == starNode {
			names, values := b.star(field)
			for i, value := range values {
				args = append(args, stringLiteral(b.span(field), names[i]), value)
			}
			continue
		}
		name, named := field.ownName()
		if field.alias != "" {
			name = field.alias
		} else if !named {
			name = fmt.Sprint("col", len(args)/2+1)
		}
		args = append(args, stringLiteral(b.span(field), name), b.bind(field))
	}
	return b.apply(b.span(n), "named_struct", args...)
}

// shared binds a body that uses its subject several times. A volatile subject must be evaluated once, so it reaches
// the body as a lambda's parameter.
func (b *binder) shared(n *node) *expr.Expr {
	before := b.terms
	value := b.bind(n.args[0])
	outer, terms := b.subject, b.terms-before
	defer func() { b.subject = outer }()
	if value == nil || !value.IsVolatile() {
		b.subject = subject{value, terms}
		return b.bind(n.args[1])
	}
	span := b.span(n)
	f, err := b.Env.Lookup(span, "transform")
	args := []*expr.Expr{b.apply(span, "array", value), {Op: expr.Lambda, Span: span}}
	if err != nil || args[0] == nil {
		return b.checked(nil, err)
	}
	results := b.checked(b.Env.Bind(f, expr.Binding{Span: span, Args: args, Lambda: func(i int, types ...vec.Type) (*expr.Expr, error) {
		param := &expr.Expr{Op: expr.Param, Type: types[0], Name: fmt.Sprint("subject#", len(b.params)), Index: len(b.params), Span: span}
		b.subject = subject{param, 1}
		var err error
		args[i], err = b.lambdaOf(span, []*expr.Expr{param}, n.args[1])
		return args[i], err
	}}))
	return b.apply(span, "[]", results, expr.Lit(vec.Int32.Type(), 0))
}

func (b *binder) sortKey(key sortKey) (expr.SortKey, bool) {
	bound := b.comparable(key.key, "sort")
	return expr.SortKey{Expr: bound, Descending: key.descending, NullsFirst: key.nullsFirst}, bound != nil
}

// comparable binds a key that rows are sorted or partitioned by.
func (b *binder) comparable(n *node, verb string) *expr.Expr {
	bound := b.bind(n)
	if bound != nil && (bound.Type.Contains(vec.Map) || verb == "sort" && bound.Type.Contains(vec.Calendar)) {
		b.fail(b.span(n), "cannot %s by a value of type %s", verb, bound.Type)
		return nil
	}
	return bound
}
