// Package sieve runs Sieve operators on a cluster.
package sieve

import (
	"context"
	"errors"

	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/plan"
)

// Compile returns the rows of the operator, with their Order if ordered is set.
func Compile(ctx context.Context, job step.Job, op *plan.Op, inputs []step.Relation, ordered bool) (step.Rows, error) {
	return step.Rows{}, errors.ErrUnsupported
}

// NeedsOrder reports whether the result depends on the order of an input, even if its own does not matter.
func NeedsOrder(op *plan.Op, input int) bool { return false }

// Handlers returns the package's actions.
func Handlers() map[string]step.Handler { return nil }
