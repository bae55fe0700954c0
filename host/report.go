package host

import (
	"time"

	"github.com/weft/weft/host/plan"
)

// Status is how far a run has come.
type Status string

// The statuses. A run that is out of time has Failed.
const (
	Planning  Status = "planning"
	Running   Status = "running"
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Report is what a run did, or has done so far.
type Report struct {
	Pipeline Info
	// RunID is unique, and sorts by the time of starting.
	RunID  string
	Status Status
	// RunTime is what current_timestamp() gave. Started is by the clock.
	RunTime, Started time.Time
	Elapsed          time.Duration
	// Nodes are those that the optimised plan has work for, inputs first.
	Nodes []NodeReport
}

// NodeReport is one node's part in a run. A filter may have run ahead of the nodes before it, which then see fewer rows.
type NodeReport struct {
	Name, Type string
	// Target says where the node writes, if it does.
	Target string
	// RowsIn of a source is the rows read, and RowsOut of a target the rows written.
	RowsIn, RowsOut int64
	// RowsSkipped is the rows that a source did not need to read.
	RowsSkipped  int64
	SpilledBytes int64
	// Busy is the node's own time, summed over workers.
	Busy time.Duration
}

func (s *session) report(status Status, elapsed time.Duration) *Report {
	r := &Report{
		Pipeline: s.Info(), RunID: s.run.ID, Status: status, RunTime: s.run.Env.Now, Started: s.started, Elapsed: elapsed,
	}
	positions := map[string]int{}
	for _, op := range s.stats.Snapshot() {
		at, seen := positions[op.Op.Node]
		if !seen {
			at, positions[op.Op.Node] = len(r.Nodes), len(r.Nodes)
			r.Nodes = append(r.Nodes, NodeReport{Name: op.Op.Node, Type: s.graph.TypeOf(op.Op.Node), RowsIn: op.RowsIn})
		}
		node := &r.Nodes[at]
		switch spec := op.Op.Spec.(type) {
		case *plan.Scan:
			node.RowsIn = op.RowsOut
		case *plan.Write:
			node.Target = s.secrets.Text(spec.Label)
		}
		node.RowsOut = op.RowsOut
		node.RowsSkipped += op.RowsSkipped
		node.SpilledBytes += op.SpilledBytes
		node.Busy += op.Busy
	}
	return r
}
