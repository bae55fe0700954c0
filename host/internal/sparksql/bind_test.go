package sparksql_test

import (
	"context"
	"slices"
	"time"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/sql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// must returns a value that a test's own data is sure to give.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newEnv(more ...expr.Function) *expr.Env {
	settings := expr.Settings{ANSI: true, Zone: time.UTC, Now: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)}
	return expr.NewEnv(context.Background(), settings, slices.Concat(builtin.Registry().Functions, more))
}

// bind takes a scalar, aggregate or window expression.
func bind(env *expr.Env, schema vec.Schema, text string) (bound *expr.Expr, err error) {
	for _, allow := range []plan.Allow{plan.Aggregates, plan.Windows} {
		if bound, err = sql.Bind(diag.NewText("expr", text), sql.Options{Env: env, Scope: expr.ScopeOf("", schema), Allow: allow}); err == nil {
			break
		}
	}
	return bound, err
}
