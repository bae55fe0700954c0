package host

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// RunnerFigures count what a runner is doing, and has done.
type RunnerFigures struct {
	// Running runs are at work. Waiting ones wait for their turn, or to be tried again.
	Running, Waiting int
	// Scheduled counts the pipelines that have a schedule, and Broken the files that do not load.
	Scheduled, Broken int
	// NoticesSent and NoticesFailed count messages to subscribers.
	NoticesSent, NoticesFailed int64
	// Totals are in order of domain, pipeline and status.
	Totals []RunTotal
}

// RunTotal sums the runs of one pipeline that ended in one way.
type RunTotal struct {
	Domain, Pipeline                   string
	Status                             Status
	Runs, RowsWritten, RowsQuarantined int64
	Elapsed                            time.Duration
	// Last is when the latest of them ended. While none has succeeded, Schedule takes the last success from the catalog.
	Last time.Time
}

// Figures returns the runner's figures.
func (r *Runner) Figures() RunnerFigures {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	figures := r.figures
	figures.Totals = slices.Clone(figures.Totals)
	figures.Running, figures.Waiting = r.count(atWork), r.count(waiting)+r.count(resting)
	return figures
}

// tally counts and logs a run that has ended.
func (r *Runner) tally(run RecordedRun) {
	about := []any{
		"run", run.RunID, "file", run.Pipeline.File, "status", string(run.Status), "attempt", run.Attempt, "seconds", run.Elapsed.Seconds(),
	}
	if run.Status == Failed || run.Status == Killed {
		r.log.Error("run ended", append(about, "error", run.Error)...)
	} else {
		r.log.Info("run ended", about...)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	total := r.totalOf(run.Pipeline, run.Status)
	total.Runs, total.Elapsed, total.Last = total.Runs+1, total.Elapsed+run.Elapsed, r.clock.Now()
	for _, node := range run.Nodes {
		if run.Status != Succeeded {
			break
		}
		if total.RowsQuarantined += node.RowsQuarantined; node.Target != "" {
			total.RowsWritten += node.RowsOut
		}
	}
}

// totalOf finds or adds a total. The caller holds the mutex.
func (r *Runner) totalOf(pipeline Info, status Status) *RunTotal {
	wanted := RunTotal{Domain: pipeline.Domain, Pipeline: pipeline.Name, Status: status}
	at, found := slices.BinarySearchFunc(r.figures.Totals, wanted, func(a, b RunTotal) int {
		return cmp.Or(cmp.Compare(a.Domain, b.Domain), cmp.Compare(a.Pipeline, b.Pipeline), cmp.Compare(a.Status, b.Status))
	})
	if !found {
		r.figures.Totals = slices.Insert(r.figures.Totals, at, wanted)
	}
	return &r.figures.Totals[at]
}

// announce tells the subscribers of a run that has ended.
func (r *Runner) announce(p *Pipeline, j *journal) { r.tell(j.ctx, p, recalled(j.current()), j) }

// tell takes no journal for another process's run.
func (r *Runner) tell(ctx context.Context, p *Pipeline, run RecordedRun, j *journal) {
	sent, warnings := p.announce(ctx, run, j)
	for _, d := range warnings {
		r.log.Warn("a notice failed", "run", run.RunID, "error", d.Message)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.figures.NoticesSent += int64(sent)
	r.figures.NoticesFailed += int64(len(warnings))
}
