// Package sql parses Spark SQL expressions and binds them to columns and functions. It resolves names and syntax only:
// every type rule lives in the function that the syntax binds to, as listed on expr.Function.
package sql

import (
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
)

// The limits of one expression.
const (
	// MaxBytes bounds its text.
	MaxBytes = 4 << 20
	// MaxDepth bounds brackets, calls and prefix operators within each other.
	MaxDepth = 256
	// MaxChain bounds the operators that feed each other, as in a + b + c. Lists of AND, OR, ||, IN and WHEN are flat.
	MaxChain = 2000
	// MaxTerms bounds its terms, counting the subject of BETWEEN and its like once for each comparison.
	MaxTerms = 500_000
)

// Options say what an expression sees and may hold.
type Options struct {
	Env   *expr.Env
	Scope expr.Scope
	Allow plan.Allow
	// Extension finds the function called as extension.function(...). Without it such calls are refused.
	Extension func(span diag.Span, extension, function string) (*expr.Function, error)
}

// Bind parses and binds an expression. Its error is a diagnostic, or a diag.List of all that binding found.
func Bind(text diag.Text, o Options) (*expr.Expr, error) {
	p := newParser(text)
	tree := p.expression()
	if p.is("as") {
		p.failAt(p.token, "a name is not allowed here")
	}
	if err := p.finish(); err != nil {
		return nil, err
	}
	return bindTree(text, tree, o)
}

// BindNamed binds "expression AS name", or a bare column or field, which keeps its name.
func BindNamed(text diag.Text, o Options) (string, *expr.Expr, error) {
	p := newParser(text)
	tree := p.expression()
	name, named := p.alias()
	if err := p.finish(); err != nil {
		return "", nil, err
	}
	bound, err := bindTree(text, tree, o)
	switch {
	case err != nil:
		return name, nil, err
	case named:
		return name, bound, nil
	case tree.kind == nameNode && bound.Op == expr.Column:
		return bound.Name, bound, nil
	}
	if name, named = tree.ownName(); !named {
		return "", nil, diag.Errorf(text.SpanOf(tree.start, tree.end), "this expression needs a name").
			WithHint("end it with AS and the column's name")
	}
	return name, bound, nil
}

// BindSortKey binds "expression [ASC | DESC] [NULLS FIRST | NULLS LAST]".
func BindSortKey(text diag.Text, o Options) (expr.SortKey, error) {
	p := newParser(text)
	key := p.sortKey()
	if err := p.finish(); err != nil {
		return expr.SortKey{}, err
	}
	b := newBinder(text, o)
	bound, _ := b.sortKey(key)
	return bound, b.err()
}

func bindTree(text diag.Text, tree *node, o Options) (*expr.Expr, error) {
	b := newBinder(text, o)
	bound := b.bind(tree)
	if err := b.err(); err != nil {
		return nil, err
	}
	return bound, nil
}

// failure is an error that is already recorded.
type failure struct{ recorded *diag.Diagnostic }

func (f failure) hint(text string) { f.recorded.Hint = text }
