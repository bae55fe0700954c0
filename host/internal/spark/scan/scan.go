// Package scan reads a Scan operator's dataset on a cluster.
package scan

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

// Handlers returns the package's actions.
func Handlers() map[string]step.Handler { return nil }
