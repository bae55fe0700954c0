package host

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/notify"
)

// announce tells the subscribers how a run ended, even one that was cancelled. It returns a warning for each that it
// could not reach. The journal, if the run has one, has ended.
func (p *Pipeline) announce(ctx context.Context, run RecordedRun, j *journal) (sent int, warnings diag.List) {
	file := p.graph.File
	if len(file.Subscribers) == 0 {
		return 0, nil
	}
	notice := noticeOf(run, p.workspace.config.Zone())
	results := notify.Send(context.WithoutCancel(ctx), file.Subscribers, p.workspace.config.SMTP, notice)
	for _, result := range results {
		level, text := "info", "told "+result.To
		if result.Err == nil {
			sent++
		} else {
			level, text = "warning", fmt.Sprintf("cannot tell %s: %v", result.To, result.Err)
			warnings.Add(diag.Warningf(diag.Span{}, "%s: %s", p.file, text))
		}
		if j != nil {
			j.logf(level, "", "%s", text)
		}
	}
	if j != nil && len(results) > 0 {
		_ = j.save() // the run's own record has warned of a catalog that is out of reach
	}
	return sent, p.workspace.config.Secrets.Diagnostics(warnings)
}

// announce tells the subscribers of a job that has run.
func (j *job) announce() {
	s := j.session
	j.warn(j.pipeline.announce(s.ctx, recalled(s.journal.current()), s.journal))
}

// announceUnstarted tells the subscribers of a job that is wrong or skipped, and so has no record.
func (j *job) announceUnstarted(ctx context.Context, status Status, reason string) {
	run := RecordedRun{Report: Report{Pipeline: j.pipeline.Info(), Status: status, Started: time.Now()}, Error: reason, Actor: Actor(ctx)}
	run.Pipeline.File = j.pipeline.pathInWorkspace()
	j.warn(j.pipeline.announce(ctx, run, nil))
}

func (j *job) warn(_ int, warnings diag.List) {
	for _, d := range warnings {
		j.session.pass(Event{Warning: d})
	}
}

// warnOfUnreachable names the subscribers that a run here could not tell.
func (s *session) warnOfUnreachable() {
	for _, subscriber := range s.graph.File.Subscribers {
		if subscriber.Unreachable != nil {
			s.run.Warn(subscriber.Unreachable)
		}
	}
}

func noticeOf(run RecordedRun, zone *time.Location) notify.Notice {
	name := run.Pipeline.Domain + "/" + run.Pipeline.Name
	var body strings.Builder
	line := func(label, format string, args ...any) { fmt.Fprintf(&body, label+": "+format+"\n", args...) }
	line("Pipeline", "%s (%s)", name, run.Pipeline.File)
	line("Status", "%s", run.Status)
	line("Started", "%s by %s", run.Started.In(zone).Format("2006-01-02 15:04:05 MST"), run.Actor)
	if run.RunID != "" {
		line("Took", "%s", run.Elapsed.Round(time.Millisecond))
		line("Run", "%s, attempt %d", run.RunID, run.Attempt)
	}
	if run.Error != "" {
		line("Error", "%s", run.Error)
	}
	for _, node := range run.Nodes {
		if node.Type == "source" {
			line("Read", "%d rows in %s", node.RowsIn, node.Name)
		}
		if node.RowsQuarantined > 0 {
			line("Quarantined", "%d rows in %s", node.RowsQuarantined, node.Name)
		}
		if node.Target != "" && run.Status == Succeeded {
			line("Wrote", "%d rows to %s", node.RowsOut, node.Target)
		}
	}
	for _, table := range run.Tables {
		line("Table", "%s: %s", table.Table, table.counts())
		for _, change := range table.SchemaChanges {
			line("Schema change", "%s: %s", table.Table, change)
		}
	}
	return notify.Notice{Outcomes: outcomesOf(&run.Report), Subject: fmt.Sprintf("weft: %s %s", name, run.Status), Body: body.String()}
}

func outcomesOf(r *Report) []string {
	outcomes := []string{config.OnFailure}
	switch r.Status {
	case Succeeded:
		outcomes = []string{config.OnSuccess}
		if slices.ContainsFunc(r.Nodes, func(n NodeReport) bool { return n.RowsQuarantined > 0 }) {
			outcomes = append(outcomes, config.OnQuarantine)
		}
	case Cancelled:
		outcomes = []string{config.OnCancelled}
	}
	if slices.ContainsFunc(r.Tables, func(t TableReport) bool { return len(t.SchemaChanges) > 0 }) {
		outcomes = append(outcomes, config.OnSchemaChange)
	}
	return outcomes
}
