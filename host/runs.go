package host

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/catalog"
)

// Killed is the status of a recorded run whose process ended without a word.
const Killed Status = catalog.Killed

// RecordedRun is a run as the catalog remembers it. Its Pipeline has only Name, Domain, Tags and File, which is a path
// from the workspace.
type RecordedRun struct {
	Report
	// Error says why it failed.
	Error string
	// Actor is who started it. Attempt counts from 1.
	Actor   string
	Attempt int
}

// RunLogEntry is a line of a run's log.
type RunLogEntry struct {
	// Number counts from 1.
	Number int64
	Time   time.Time
	// Level is "debug", "info", "warning" or "error". Node is empty for what concerns the whole run.
	Level, Node, Text string
}

// RunFilter chooses runs. Its zero value takes all.
type RunFilter struct {
	// Pipeline is a pipeline's name.
	Pipeline string
	Limit    int64
	// File is a pipeline's path from the workspace.
	File string
	// Before is a run's id. Only older runs are taken.
	Before string
}

// Runs returns recorded runs, the newest first.
func (w *Workspace) Runs(ctx context.Context, filter RunFilter) ([]RecordedRun, error) {
	return w.RunsWhere(ctx, filter, func(RecordedRun) bool { return true })
}

// RunsWhere is Runs for only those that keep takes. The limit counts those.
func (w *Workspace) RunsWhere(ctx context.Context, filter RunFilter, keep func(RecordedRun) bool) (runs []RecordedRun, err error) {
	err = w.withTables(ctx, func(t *tableWork) error {
		wanted := catalog.RunFilter{Pipeline: filter.Pipeline, File: filter.File, Before: filter.Before, Limit: max(filter.Limit, 0)}
		found, err := t.catalog.RunsWhere(ctx, wanted, func(run catalog.Run) bool { return keep(recalled(run)) })
		for _, run := range found {
			runs = append(runs, recalled(run))
		}
		return err
	})
	return runs, err
}

// LastRuns returns the latest run of each file that has one, by its path from the workspace.
func (w *Workspace) LastRuns(ctx context.Context, files []string) (map[string]RecordedRun, error) {
	latest := map[string]RecordedRun{}
	return latest, w.withTables(ctx, func(t *tableWork) error {
		for _, file := range files {
			found, err := t.catalog.Runs(ctx, catalog.RunFilter{File: file, Limit: 1})
			if err != nil {
				return err
			} else if len(found) > 0 {
				latest[file] = recalled(found[0])
			}
		}
		return nil
	})
}

// FindRun returns the one recorded run whose id is, starts with or ends with a text.
func (w *Workspace) FindRun(ctx context.Context, id string) (run RecordedRun, err error) {
	err = w.withTables(ctx, func(t *tableWork) error {
		found, err := t.catalog.Runs(ctx, catalog.RunFilter{ID: id, Limit: 2})
		switch {
		case err != nil:
			return err
		case len(found) == 0 || id == "":
			return invalid(diag.Errorf(diag.Span{}, "there is no run %q", id).WithHint("weft runs lists them; --pipeline NAME lists those of one pipeline"))
		case len(found) > 1:
			return invalid(fmt.Errorf("%q fits several runs, such as %s and %s", id, found[0].ID, found[1].ID))
		}
		run = recalled(found[0])
		return nil
	})
	return run, err
}

// RunLog returns the log of the run with a whole id, from the entry after the one with a number.
func (w *Workspace) RunLog(ctx context.Context, id string, after int64) (entries []RunLogEntry, err error) {
	err = w.withTables(ctx, func(t *tableWork) error {
		found, err := t.catalog.RunLog(ctx, id, after)
		for _, entry := range found {
			entries = append(entries, RunLogEntry(entry))
		}
		return err
	})
	return entries, err
}

// pathInWorkspace returns the file's path from the workspace or, if it lies outside, its absolute one.
func (p *Pipeline) pathInWorkspace() string {
	path := p.graph.File.Path
	if relative, err := filepath.Rel(p.workspace.Root(), path); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	return filepath.ToSlash(path)
}

// enrol records a job that no Runner has started, once no Runner's run of its pipeline is in the way.
func (c *crew) enrol(j *job) {
	if !j.session.journal.catalog.Exists() {
		j.session.journal.keep(true) // it is made beside the work
		return
	}
	for waited := false; c.ctx.Err() == nil; waited = true {
		s := j.session
		rival, err := s.journal.claim(s.ctx)
		if err != nil {
			s.journal.keep(false) // the end of the run warns if the catalog is still out of reach
		}
		if err != nil || rival == nil {
			return
		}
		if !waited {
			s.run.Warn(diag.Warningf(diag.Span{}, "%s waits for the run %s, which weft serve started", s.file, rival.ID))
		}
		j.rest() // its plan and its run time would be older than what that run writes
		select {
		case <-c.ctx.Done():
		case <-time.After(saveInterval / 4):
		}
		c.wake(j)
	}
}

// record says that the run is at work, until finish says how it ended.
func (s *session) record() (finish func(*Report, error)) {
	s.journal.update(s.report(Running, s.spent), nil)
	return func(report *Report, failure error) {
		if err := s.journal.end(report, failure); err != nil {
			s.run.Warn(diag.Warningf(diag.Span{}, "the run is not recorded: %v", err))
		}
	}
}

// remembered returns a run with the figures of a report.
func remembered(run catalog.Run, r *Report) catalog.Run {
	run.Status, run.Engine, run.Cluster = string(r.Status), string(r.Engine), r.Cluster
	run.RunTime, run.Started, run.Elapsed, run.Nodes, run.Tables = r.RunTime, r.Started.UTC(), r.Elapsed, nil, nil
	for _, n := range r.Nodes {
		node := catalog.Node{
			Name: n.Name, Type: n.Type, Target: n.Target, RowsIn: n.RowsIn, RowsOut: n.RowsOut, RowsSkipped: n.RowsSkipped,
			RowsQuarantined: n.RowsQuarantined, SpilledBytes: n.SpilledBytes, Busy: n.Busy,
		}
		for _, rule := range n.Rules {
			node.Rules = append(node.Rules, catalog.Rule(rule))
		}
		run.Nodes = append(run.Nodes, node)
	}
	for _, written := range r.Tables {
		run.Tables = append(run.Tables, catalog.Written(written))
	}
	return run
}

func recalled(run catalog.Run) RecordedRun {
	r := Report{
		Pipeline: Info{File: run.File, Name: run.Pipeline, Domain: run.Domain, Tags: run.Tags}, RunID: run.ID, Status: Status(run.Status),
		Engine: Engine(run.Engine), Cluster: run.Cluster, RunTime: run.RunTime, Started: run.Started, Elapsed: run.Elapsed,
	}
	for _, n := range run.Nodes {
		node := NodeReport{
			Name: n.Name, Type: n.Type, Target: n.Target, RowsIn: n.RowsIn, RowsOut: n.RowsOut, RowsSkipped: n.RowsSkipped,
			RowsQuarantined: n.RowsQuarantined, SpilledBytes: n.SpilledBytes, Busy: n.Busy,
		}
		for _, rule := range n.Rules {
			node.Rules = append(node.Rules, RuleReport(rule))
		}
		r.Nodes = append(r.Nodes, node)
	}
	for _, written := range run.Tables {
		r.Tables = append(r.Tables, TableReport(written))
	}
	return RecordedRun{Report: r, Error: run.Error, Actor: run.Actor, Attempt: run.Attempt}
}
