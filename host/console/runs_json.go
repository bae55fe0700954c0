package console

import (
	"time"

	"github.com/weft/weft/host"
)

type runJSON struct {
	ID        string         `json:"id"`
	File      string         `json:"file"`
	Pipeline  string         `json:"pipeline"`
	Domain    string         `json:"domain"`
	Status    host.Status    `json:"status"`
	Engine    host.Engine    `json:"engine"`
	Actor     string         `json:"actor"`
	Attempt   int            `json:"attempt"`
	Started   time.Time      `json:"started"`
	Seconds   float64        `json:"seconds"`
	Error     string         `json:"error"`
	CanCancel bool           `json:"can_cancel"`
	Nodes     []runNodeJSON  `json:"nodes"`
	Tables    []runTableJSON `json:"tables"`
}

type runNodeJSON struct {
	Name            string        `json:"name"`
	Type            string        `json:"type"`
	Target          string        `json:"target"`
	RowsIn          int64         `json:"rows_in"`
	RowsOut         int64         `json:"rows_out"`
	RowsSkipped     int64         `json:"rows_skipped"`
	RowsQuarantined int64         `json:"rows_quarantined"`
	Seconds         float64       `json:"seconds"`
	Rules           []runRuleJSON `json:"rules"`
}

type runRuleJSON struct {
	Name   string `json:"name"`
	Failed int64  `json:"failed"`
}

type runTableJSON struct {
	Node          string   `json:"node"`
	Table         string   `json:"table"`
	Version       int64    `json:"version"`
	Changed       bool     `json:"changed"`
	Inserted      int64    `json:"inserted"`
	Updated       int64    `json:"updated"`
	Deleted       int64    `json:"deleted"`
	Unchanged     int64    `json:"unchanged"`
	SchemaChanges []string `json:"schema_changes"`
}

// live returns this server's own runs from memory, which is ahead of the catalog.
func (r *request) live(run host.RecordedRun) host.RecordedRun {
	if now, own := r.server.runner.Progress(run.RunID); own {
		return now
	}
	return run
}

func (r *request) runOf(run host.RecordedRun) *runJSON {
	now, own := r.server.runner.Progress(run.RunID)
	if own {
		run = now
	} else if run.Status == host.Planning || run.Status == host.Running {
		// It may have ended since it was read.
		if ended, err := r.workspace.FindRun(r.ctx, run.RunID); err == nil {
			run = ended
		}
	}
	shown := &runJSON{
		ID: run.RunID, File: run.Pipeline.File, Pipeline: run.Pipeline.Name, Domain: run.Pipeline.Domain, Status: run.Status,
		Engine: run.Engine, Actor: run.Actor, Attempt: run.Attempt, Started: run.Started, Seconds: run.Elapsed.Seconds(), Error: run.Error,
		CanCancel: own && r.can(editor, run.Pipeline.Domain), Nodes: []runNodeJSON{}, Tables: []runTableJSON{},
	}
	for _, n := range run.Nodes {
		node := runNodeJSON{n.Name, n.Type, n.Target, n.RowsIn, n.RowsOut, n.RowsSkipped, n.RowsQuarantined, n.Busy.Seconds(), []runRuleJSON{}}
		for _, rule := range n.Rules {
			node.Rules = append(node.Rules, runRuleJSON(rule))
		}
		shown.Nodes = append(shown.Nodes, node)
	}
	for _, table := range run.Tables {
		table.SchemaChanges = list(table.SchemaChanges)
		shown.Tables = append(shown.Tables, runTableJSON(table))
	}
	return shown
}
