// Package streamed writes the targets that have one writer: a file, a database table or a preview.
package streamed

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

// Handlers returns the package's actions.
func Handlers() map[string]step.Handler { return nil }
