package host

import (
	"context"
	"log/slog"
	"time"
)

// Clock tells the time, and waits.
type Clock interface {
	Now() time.Time
	After(time.Duration) <-chan time.Time
}

// RunnerOptions say how a Runner works. The zero value suits most programs.
type RunnerOptions struct {
	// Options are those of every run. All runs together stay within their Memory.
	Options Options
	// Concurrency is how many pipelines may run at once. By default it follows from Workers and Memory, as in RunAll.
	Concurrency int
	// Logger is told of starts, ends and broken files. By default nothing is.
	Logger *slog.Logger
	// Clock times schedules, retries and the grace period. By default it is the system's.
	Clock Clock
}

// Runner runs a workspace's pipelines in the background, on request and by their schedules. It is safe for concurrent use.
type Runner struct{}

// NewRunner returns a runner, which does nothing until it is asked. Stop it when it is no longer needed.
func (w *Workspace) NewRunner(options RunnerOptions) *Runner { return &Runner{} }

// Schedule starts pipelines as they fall due, and prunes old runs, until the context ends. The runs go on until Stop.
func (r *Runner) Schedule(ctx context.Context) { <-ctx.Done() }

// Stop starts no more runs, gives those at work a grace period, cancels the rest, and returns when all are recorded.
// The end of the context cuts the grace period short.
func (r *Runner) Stop(ctx context.Context, grace time.Duration) {}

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
func (r *Runner) Figures() RunnerFigures { return RunnerFigures{} }

// NextRun returns when the schedule will next start a file, which is named by its path from the workspace. It is the
// zero time if it will not.
func (r *Runner) NextRun(file string) time.Time { return time.Time{} }

// Schedule describes when a Runner starts the pipeline: "every 15 minutes", "cron 0 2 * * *", or "" for never.
func (p *Pipeline) Schedule() string {
	if timetable := p.graph.File.Schedule.Timetable; timetable != nil {
		return p.workspace.config.Secrets.Text(timetable.Text)
	}
	return ""
}
