package host

import (
	"cmp"
	"time"

	"github.com/weft/weft/host/internal/engine"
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
	// Skipped is a pipeline that did not start, because one whose output it reads did not succeed.
	Skipped Status = "skipped"
)

// Report is what a run did, or has done so far.
type Report struct {
	Pipeline Info
	// RunID is unique, and sorts by the time of starting.
	RunID  string
	Status Status
	Engine Engine
	// Cluster is the name of the one that Spark ran on, if it has one.
	Cluster string
	// In progress, Tasks counts those that Spark has begun to schedule, and TasksDone those of them that are over.
	Tasks, TasksDone int
	// RunTime is what current_timestamp() gave. Started is by the clock.
	RunTime, Started time.Time
	Elapsed          time.Duration
	// Nodes are those that the optimised plan has work for, inputs first.
	Nodes []NodeReport
	// Tables are those that the run has committed to.
	Tables []TableReport
	// Timings are set at the end of Analyze, and of a run with the option Profile.
	Timings *Timings
}

// TableReport is what a run did to a table.
type TableReport struct {
	Node, Table string
	Version     int64
	// Changed is false if the run made no version.
	Changed bool
	// The counts are of keys for a merge, and otherwise of rows.
	Inserted, Updated, Deleted, Unchanged int64
	// SchemaChanges are such as "added shade string".
	SchemaChanges []string
}

// NodeReport is one node's part in a run. A filter may have run ahead of the nodes before it, which then see fewer rows.
type NodeReport struct {
	Name, Type string
	// Target says where the node writes, if it does.
	Target string
	// RowsIn of a source is the rows read, and RowsOut of a target the rows written.
	RowsIn, RowsOut int64
	// RowsSkipped is the rows that a source did not need to read.
	RowsSkipped int64
	// RowsQuarantined is the rows, among RowsIn, that the node set aside.
	RowsQuarantined int64
	SpilledBytes    int64
	// Busy is the node's own time, summed over workers.
	Busy time.Duration
	// Rules are those that the node tests its rows against.
	Rules []RuleReport
}

// RuleReport counts the rows that failed one rule. A row may fail several.
type RuleReport struct {
	Name   string
	Failed int64
}

func (s *session) report(status Status, elapsed time.Duration) *Report {
	r := &Report{
		Pipeline: s.Info(), RunID: s.run.ID, Status: status, RunTime: s.run.Env.Now, Started: s.started, Elapsed: elapsed,
		Tables: s.tableReports(), Engine: s.engine(),
	}
	if r.Engine == Spark {
		r.Cluster = s.secrets.Text(s.clusterName())
	}
	if started := s.driver.Load(); started != nil && status == Running {
		r.TasksDone, r.Tasks = started.Progress()
	}
	positions := map[string]int{}
	stats := withoutQuarantines(s.figures())
	rowsIn, copiesOut := rowsIntoNodes(stats), rowsOutOfCopies(stats)
	for _, op := range stats {
		at, seen := positions[op.Op.Node]
		if !seen {
			at, positions[op.Op.Node] = len(r.Nodes), len(r.Nodes)
			r.Nodes = append(r.Nodes, NodeReport{Name: op.Op.Node, Type: s.graph.TypeOf(op.Op.Node), RowsIn: rowsIn[op.Op.Node]})
		}
		node := &r.Nodes[at]
		switch spec := op.Op.Spec.(type) {
		case *plan.Check:
			for i, rule := range spec.Rules {
				if rule.Warning == "" {
					node.countRule(s.secrets.Text(rule.Name), op.Broken[i])
				}
			}
		case *plan.Write:
			if spec.Sync != nil && spec.Sync.History {
				node.RowsIn = op.RowsIn // its history takes the same rows
			}
			node.Target = s.secrets.Text(spec.Label)
		}
		node.RowsOut = cmp.Or(copiesOut[node.Name], op.RowsOut)
		node.RowsQuarantined += op.RowsSetAside
		node.RowsSkipped += op.RowsSkipped
		node.SpilledBytes += op.SpilledBytes
		node.Busy += op.Busy
	}
	return r
}

// rowsIntoNodes sums what each node scans, and what it takes from all of its inputs.
func rowsIntoNodes(stats []engine.OpStats) map[string]int64 {
	rows, given := map[string]int64{}, map[*plan.Op]int64{}
	for _, op := range stats {
		given[op.Op] = op.RowsOut
		if len(op.Op.Inputs) == 0 {
			rows[op.Op.Node] += op.RowsOut + op.RowsSetAside
		}
		for _, input := range op.Op.Inputs {
			switch {
			case comesFrom(input, op.Op.Node):
			case len(op.Op.Inputs) == 1:
				rows[op.Op.Node] += op.RowsIn
			default:
				rows[op.Op.Node] += given[input]
			}
		}
	}
	return rows
}

// comesFrom reports whether op is a node's own, or a filter that was moved in among that node's operators.
func comesFrom(op *plan.Op, node string) bool {
	for op.Node != node {
		switch op.Spec.(type) {
		case *plan.Filter, *plan.Project:
			op = op.Inputs[0]
		default:
			return false
		}
	}
	return true
}
