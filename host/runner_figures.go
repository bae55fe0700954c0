package host

import (
	"cmp"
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
	// Last is when the latest of them ended.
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
	if run.Status == Failed {
		r.log.Error("run ended", append(about, "error", run.Error)...)
	} else {
		r.log.Info("run ended", about...)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	wanted := RunTotal{Domain: run.Pipeline.Domain, Pipeline: run.Pipeline.Name, Status: run.Status}
	at, found := slices.BinarySearchFunc(r.figures.Totals, wanted, func(a, b RunTotal) int {
		return cmp.Or(cmp.Compare(a.Domain, b.Domain), cmp.Compare(a.Pipeline, b.Pipeline), cmp.Compare(a.Status, b.Status))
	})
	if !found {
		r.figures.Totals = slices.Insert(r.figures.Totals, at, wanted)
	}
	total := &r.figures.Totals[at]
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

// announce tells the subscribers of a run that has ended.
func (r *Runner) announce(p *Pipeline, j *journal) {
	run := recalled(j.current())
	sent, warnings := p.announce(j.ctx, run, j)
	for _, d := range warnings {
		r.log.Warn("a notice failed", "run", run.RunID, "error", d.Message)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.figures.NoticesSent += int64(sent)
	r.figures.NoticesFailed += int64(len(warnings))
}
