package plugin

import (
	"context"

	"github.com/weft/weft/host/internal/optimize"
	"github.com/weft/weft/host/plan"
)

// rowsPerEarlyStart is about what a process gets through in the time that another takes to start.
const rowsPerEarlyStart = 200_000

// EarlyStarter is a Module whose instances are slow to start.
type EarlyStarter interface {
	// StartEarly readies more of what instances run in, in the background, for a class that is about to be planned.
	StartEarly(ctx context.Context, class string, more int)
}

// startEarly lets a module start for the other workers while it starts for the first, if a node has rows enough.
func (s *Session) startEarly(ctx context.Context, module Module, node plan.Custom) {
	starter, ok := module.(EarlyStarter)
	if !ok {
		return
	}
	if more := min(int64(s.Workers-1), optimize.LargestScan(node.Inputs)/rowsPerEarlyStart); more > 0 {
		starter.StartEarly(ctx, node.Class.String(), int(more))
	}
}
