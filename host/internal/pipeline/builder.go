package pipeline

import (
	"context"
	"errors"
	"fmt"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/sql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
)

// builder is the plan.Builder of one node.
type builder struct {
	*lowering
	node *node
	// options are the node's, or those of its inline source.
	options plan.Value
	heard   warnings
	// version is that of the table that a source reads.
	version *int64
}

func (b *builder) Context() context.Context     { return b.run.Env.Ctx }
func (b *builder) Name() string                 { return b.node.name }
func (b *builder) Options() plan.Value          { return b.options }
func (b *builder) Config(key string) plan.Value { return b.graph.File.Settings[key] }
func (b *builder) Env() *expr.Env               { return b.run.Env }
func (b *builder) Workers() int                 { return b.run.Workers }
func (b *builder) Formats() []format.Format     { return b.graph.registry.Formats }

func (b *builder) Run() plan.Run {
	return plan.Run{ID: b.run.ID, Domain: b.graph.File.Domain, Pipeline: b.graph.File.Name}
}

func (b *builder) Input(option plan.Value) (*plan.Op, error) {
	if options, ok := b.node.inline[option.Span.Start]; ok {
		op, err := b.build(b.node, b.graph.kind(sourceType), options)
		return op, diag.At(option.Span, errors.Join(err, checkLimit(options))).Err()
	}
	if op := b.built[b.graph.byName[option.String()]]; op != nil {
		return op, nil
	}
	return nil, option.Errorf("%q is not an input of this node", option.String())
}

func (b *builder) sqlOptions(scope expr.Scope, allow plan.Allow) sql.Options {
	return sql.Options{Env: b.run.Env, Scope: scope, Allow: allow, Extension: b.extensionFunction}
}

func (b *builder) Bind(text diag.Text, scope expr.Scope, allow plan.Allow) (*expr.Expr, error) {
	return sql.Bind(text, b.sqlOptions(scope, allow))
}

func (b *builder) BindNamed(text diag.Text, scope expr.Scope, allow plan.Allow) (string, *expr.Expr, error) {
	return sql.BindNamed(text, b.sqlOptions(scope, allow))
}

func (b *builder) BindCondition(text diag.Text, scope expr.Scope) (*expr.Expr, error) {
	condition, err := b.Bind(text, scope, plan.Scalars)
	switch {
	case err != nil:
		return nil, err
	case condition.Type.Kind == vec.Void:
		return b.run.Env.Cast(condition, vec.Bool.Type())
	case condition.Type.Kind != vec.Bool:
		return nil, diag.Errorf(text.SpanOf(0, len(text.Value)), "a condition must be boolean, not %s", condition.Type)
	}
	return condition, nil
}

func (b *builder) Locate(path diag.Text) (string, store.Store, error) {
	location, err := b.graph.locate(path.Value)
	var opened store.Store
	if err == nil {
		opened, err = b.run.Lake.Store(b.Context(), location)
	}
	if err != nil {
		return "", nil, diag.At(path.Span, err)
	}
	return location, opened, nil
}

func (b *builder) Pinning() bool { return b.run.Pins != nil }

func (b *builder) Pin(key string, find func() ([]byte, error)) ([]byte, error) {
	// The place of the options tells a node's inline sources apart.
	return b.run.Pins.Bytes(fmt.Sprintf("%s of the node %q at %d", key, b.node.name, b.options.Span.Start), find)
}

func (b *builder) Warn(span diag.Span, message string) {
	b.heard.add(message)
	b.run.Warn(b.node.own(diag.Warningf(span, "%s", message))[0])
}
