// Package tables writes lake tables from a cluster.
package tables

import (
	"context"
	"errors"

	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/plan"
)

// Open starts the writing of a Write operator.
func Open(ctx context.Context, job step.Job, op *plan.Op) (step.Target, error) {
	return nil, errors.ErrUnsupported
}

// Writes reports whether a Write operator is a lake table's.
func Writes(op *plan.Op) bool { return false }

// Handlers returns the package's actions.
func Handlers() map[string]step.Handler { return nil }
