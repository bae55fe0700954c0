package scan

import (
	"context"
	"strconv"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/plan"
)

const readAction = "scan"

// A task's part starts with one of these. The dataset's own part follows someRows.
const (
	noRows = iota
	someRows
)

// Handlers returns the package's actions.
func Handlers() map[string]step.Handler { return map[string]step.Handler{readAction: read} }

func read(ctx context.Context, task step.Task) (err error) {
	op := task.Op()
	if task.Part()[0] == noRows {
		return nil
	}
	own, spec := *op, *op.Spec.(*plan.Scan)
	own.Spec = &spec
	if divisible, ok := spec.Dataset.(format.Divisible); ok {
		if spec.Dataset, err = divisible.Part(ctx, task.Part()[1:]); err != nil {
			return engine.Place(op, err)
		}
	}
	outputs := []*plan.Op{&own}
	if len(task.Params()) > 0 {
		wanted, err := strconv.ParseInt(string(task.Params()), 10, 64)
		if err != nil {
			return err
		}
		outputs[0] = plan.NewLimit(&own, wanted)
	}
	if spec.SetAside != nil {
		spec.SetAside = func(int64) {} // the client tells of all the tasks' at once
		outputs = append(outputs, plan.NewRejected(&own))
	}
	stats, err := task.Compute(ctx, outputs...)
	for _, s := range stats {
		if s.Op == &own {
			task.Tally(op, step.Figures{RowsOut: s.RowsOut, RowsSkipped: s.RowsSkipped, RowsSetAside: s.RowsSetAside})
		}
	}
	return err
}
