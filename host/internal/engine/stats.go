package engine

import (
	"sync/atomic"
	"time"

	"github.com/weft/weft/host/plan"
)

// Stats follows one run. The zero value is ready, and any goroutine may read it at any time.
type Stats struct{ operators atomic.Pointer[[]*operator] }

// OpStats is what one operator has done so far.
type OpStats struct {
	Op *plan.Op
	// RowsOut of a Write is the rows written.
	RowsIn, RowsOut int64
	// RowsSkipped is the rows that a scan left out because of its filters.
	RowsSkipped int64
	// RowsSetAside is the rows that the operator went on without, for a quarantine.
	RowsSetAside int64
	SpilledBytes int64
	// PeakBytes is the most of the budget that the operator held at once.
	PeakBytes int64
	// Broken is the rows that failed each rule of a Check.
	Broken []int64
	// Busy is the operator's own time, summed over workers.
	Busy time.Duration
}

type counts struct {
	in, out, skipped, setAside, busy atomic.Int64
	broken                           []atomic.Int64 // by rule of a Check
}

func (c *counts) brokenByRule() (rows []int64) {
	for rule := range c.broken {
		rows = append(rows, c.broken[rule].Load())
	}
	return rows
}

// Snapshot returns the figures of every operator, inputs first. It is empty until the run starts.
func (s *Stats) Snapshot() []OpStats {
	operators := s.operators.Load()
	if operators == nil {
		return nil
	}
	all := make([]OpStats, len(*operators))
	for i, o := range *operators {
		all[i] = OpStats{
			Op: o.Op, RowsIn: o.counts.in.Load(), RowsOut: o.counts.out.Load(), RowsSkipped: o.counts.skipped.Load(),
			RowsSetAside: o.counts.setAside.Load(), SpilledBytes: o.space.Written.Load(), Busy: time.Duration(o.counts.busy.Load()),
		}
		_, all[i].PeakBytes = o.Budget.Used()
		all[i].Broken = o.counts.brokenByRule()
	}
	return all
}

func (s *Stats) watch(operators []*operator) {
	if s != nil {
		s.operators.Store(&operators)
	}
}
