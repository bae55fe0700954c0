package host

import (
	"context"
	"fmt"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/catalog"
)

// Killed is the status of a recorded run whose process ended without a word.
const Killed Status = catalog.Killed

// RecordedRun is a run as the catalog remembers it. Its Pipeline has only File, Name and Domain.
type RecordedRun struct {
	Report
	// Error says why it failed.
	Error string
}

// RunFilter chooses runs. Its zero value takes all.
type RunFilter struct {
	// Pipeline is a pipeline's name.
	Pipeline string
	Limit    int64
}

// Runs returns recorded runs, the newest first.
func (w *Workspace) Runs(ctx context.Context, filter RunFilter) (runs []RecordedRun, err error) {
	err = w.withTables(ctx, func(t *tableWork) error {
		found, err := t.catalog.Runs(ctx, catalog.RunFilter{Pipeline: filter.Pipeline, Limit: max(filter.Limit, 0)})
		for _, run := range found {
			runs = append(runs, recalled(run))
		}
		return err
	})
	return runs, err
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

// record keeps the run in the catalog from now on, beside its work, until finish says how it ended.
func (s *session) record() (finish func(*Report, error)) {
	ctx, runs := context.WithoutCancel(s.ctx), s.run.Lake.Catalog()
	running, stop, stopped := remembered(s.report(Running, s.spent)), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for ticks := time.Tick(catalog.Heartbeat); ; {
			running.Elapsed = time.Since(running.Started)
			_ = runs.PutRun(ctx, running) // finish warns if the catalog is still out of reach
			select {
			case <-stop:
				return
			case <-ticks:
			}
		}
	}()
	return func(report *Report, failure error) {
		close(stop)
		<-stopped
		run := remembered(report)
		if failure != nil {
			run.Error = s.secrets.Text(failure.Error())
		}
		if err := runs.PutRun(ctx, run); err != nil {
			s.run.Warn(diag.Warningf(diag.Span{}, "the run is not recorded: %v", err))
		}
	}
}

func remembered(r *Report) catalog.Run {
	run := catalog.Run{
		ID: r.RunID, Domain: r.Pipeline.Domain, Pipeline: r.Pipeline.Name, File: r.Pipeline.File, Status: string(r.Status),
		Engine: string(r.Engine), Cluster: r.Cluster, RunTime: r.RunTime, Started: r.Started.UTC(), Elapsed: r.Elapsed,
	}
	for _, n := range r.Nodes {
		node := catalog.Node{
			Name: n.Name, Type: n.Type, Target: n.Target, RowsIn: n.RowsIn, RowsOut: n.RowsOut, RowsSkipped: n.RowsSkipped,
			SpilledBytes: n.SpilledBytes, Busy: n.Busy,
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
		Pipeline: Info{File: run.File, Name: run.Pipeline, Domain: run.Domain}, RunID: run.ID, Status: Status(run.Status),
		Engine: Engine(run.Engine), Cluster: run.Cluster, RunTime: run.RunTime, Started: run.Started, Elapsed: run.Elapsed,
	}
	for _, n := range run.Nodes {
		node := NodeReport{
			Name: n.Name, Type: n.Type, Target: n.Target, RowsIn: n.RowsIn, RowsOut: n.RowsOut, RowsSkipped: n.RowsSkipped,
			SpilledBytes: n.SpilledBytes, Busy: n.Busy,
		}
		for _, rule := range n.Rules {
			node.Rules = append(node.Rules, RuleReport(rule))
		}
		r.Nodes = append(r.Nodes, node)
	}
	for _, written := range run.Tables {
		r.Tables = append(r.Tables, TableReport(written))
	}
	return RecordedRun{r, run.Error}
}
