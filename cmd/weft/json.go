package main

import (
	"encoding/json"
	"io"
	"slices"
	"time"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/diag"
)

// resultVersion changes only if a field of the JSON result is removed, or changes its meaning.
const resultVersion = 1

// result gathers what a command did, for scripts.
type result struct {
	wanted   bool
	reports  []*host.Report
	warnings diag.List
	// start is how long the process took to start and read its pipelines.
	start time.Duration
}

type resultJSON struct {
	Version     int              `json:"version"`
	Status      string           `json:"status"`
	Runs        []runJSON        `json:"runs"`
	Skipped     []string         `json:"skipped,omitempty"`
	Diagnostics []diagnosticJSON `json:"diagnostics"`
}

type runJSON struct {
	Pipeline string        `json:"pipeline"`
	Domain   string        `json:"domain"`
	File     string        `json:"file"`
	RunID    string        `json:"run_id"`
	Status   host.Status   `json:"status"`
	Engine   host.Engine   `json:"engine"`
	Cluster  string        `json:"cluster,omitempty"`
	RunTime  time.Time     `json:"run_time"`
	Started  time.Time     `json:"started"`
	Seconds  float64       `json:"seconds"`
	Nodes    []nodeJSON    `json:"nodes"`
	Tables   []writtenJSON `json:"tables,omitempty"`
	Profile  *timingsJSON  `json:"profile,omitempty"`
}

type writtenJSON struct {
	Node          string   `json:"node"`
	Table         string   `json:"table"`
	Version       int64    `json:"version"`
	Changed       bool     `json:"changed"`
	Inserted      int64    `json:"inserted"`
	Updated       int64    `json:"updated"`
	Deleted       int64    `json:"deleted"`
	Unchanged     int64    `json:"unchanged"`
	SchemaChanges []string `json:"schema_changes,omitempty"`
}

type nodeJSON struct {
	Name            string     `json:"name"`
	Type            string     `json:"type"`
	Target          string     `json:"target,omitempty"`
	RowsIn          int64      `json:"rows_in"`
	RowsOut         int64      `json:"rows_out"`
	RowsSkipped     int64      `json:"rows_skipped"`
	RowsQuarantined int64      `json:"rows_quarantined,omitempty"`
	SpilledBytes    int64      `json:"spilled_bytes"`
	Seconds         float64    `json:"seconds"`
	Rules           []ruleJSON `json:"rules,omitempty"`
}

type ruleJSON struct {
	Name   string `json:"name"`
	Failed int64  `json:"failed"`
}

type diagnosticJSON struct {
	Severity string `json:"severity"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Column   int    `json:"column,omitempty"`
	Node     string `json:"node,omitempty"`
	Message  string `json:"message"`
	Hint     string `json:"hint,omitempty"`
}

func (r *result) write(w io.Writer, status string, problems diag.List) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	var started []*host.Report
	var skipped []string
	for _, report := range r.reports {
		if report.Status == host.Skipped {
			skipped = append(skipped, report.Pipeline.File)
		} else {
			started = append(started, report)
		}
	}
	return encoder.Encode(resultJSON{
		Version: resultVersion, Status: status,
		Runs: each(started, r.profiledRun), Skipped: skipped, Diagnostics: each(slices.Concat(r.warnings, problems), diagnosticToJSON),
	})
}

// each converts a list. The result is never nil, so that JSON has [] and not null.
func each[A, B any](items []A, convert func(A) B) []B {
	out := make([]B, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

func (r *result) profiledRun(report *host.Report) runJSON {
	run := runToJSON(report)
	run.Profile = timingsToJSON(r.start, report)
	return run
}

func runToJSON(r *host.Report) runJSON {
	return runJSON{
		Pipeline: r.Pipeline.Name, Domain: r.Pipeline.Domain, File: r.Pipeline.File, RunID: r.RunID, Status: r.Status, Engine: r.Engine, Cluster: r.Cluster,
		RunTime: r.RunTime, Started: r.Started.UTC(), Seconds: r.Elapsed.Seconds(), Nodes: each(r.Nodes, nodeToJSON),
		Tables: each(r.Tables, func(t host.TableReport) writtenJSON { return writtenJSON(t) }),
	}
}

func nodeToJSON(n host.NodeReport) nodeJSON {
	return nodeJSON{
		Name: n.Name, Type: n.Type, Target: n.Target, RowsIn: n.RowsIn, RowsOut: n.RowsOut, RowsSkipped: n.RowsSkipped,
		RowsQuarantined: n.RowsQuarantined, SpilledBytes: n.SpilledBytes, Seconds: n.Busy.Seconds(),
		Rules: each(n.Rules, func(r host.RuleReport) ruleJSON { return ruleJSON(r) }),
	}
}

func diagnosticToJSON(d *diag.Diagnostic) diagnosticJSON {
	out := diagnosticJSON{Severity: d.Severity.String(), Node: d.Node, Message: d.Message, Hint: d.Hint}
	if d.Span.Known() {
		out.File = d.Span.Source.Name
		out.Line, out.Column = d.Span.Position()
	}
	return out
}
