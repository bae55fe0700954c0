// Package compile turns an optimised plan into the queries and work of a Spark job.
package compile

import (
	"context"
	"errors"

	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/plan"
)

// Options say how a plan is compiled.
type Options struct {
	Printer sparksql.Printer
	// Hide takes secrets out of a text.
	Hide func(string) string
}

// Run is engine.Run on a cluster. In a dry job the roots may be any operators, and there are no stages.
func Run(ctx context.Context, job step.Job, roots []*plan.Op, options Options) ([]plan.Stage, error) {
	return nil, errors.ErrUnsupported
}

// Handlers returns the package's actions.
func Handlers() map[string]step.Handler { return nil }
