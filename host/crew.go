package host

import (
	"context"
	"slices"
	"sync"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/spark"
	"github.com/weft/weft/host/vec"
)

// Each pipeline at work has batches in flight, and a few rows that it cannot spill, beyond the budget.
const maxSideBySide, memoryPerPipeline = 8, 256 << 20

// crew runs jobs side by side, on one budget.
type crew struct {
	ctx context.Context
	// jobs stand after those whose output they read.
	jobs   []*job
	width  int
	budget *vec.Budget
	events sync.Mutex
	sparks spark.Sessions
}

func newCrew(ctx context.Context, jobs []*job) *crew {
	width, memory := maxSideBySide, jobs[0].pipeline.options.Memory
	for _, j := range jobs {
		width, memory = min(width, j.pipeline.options.Workers), min(memory, j.pipeline.options.Memory)
	}
	return &crew{ctx: ctx, jobs: jobs, width: int(max(min(int64(width), memory/memoryPerPipeline), 1)), budget: budgetOf(memory)}
}

func (c *crew) wake(j *job) {
	if j.session == nil {
		j.session = j.pipeline.beginWithin(c.ctx, c.budget.Part(), &c.events)
		j.session.sparks = &c.sparks
	}
}

func (c *crew) close() {
	for _, j := range c.jobs {
		j.rest()
	}
	c.sparks.Close()
}

// prepare checks each job as far as it can be before any has run.
func (c *crew) prepare() error {
	var problems diag.List
	for _, j := range c.jobs {
		if c.wake(j); len(c.jobs) == 1 {
			j.session.anticipate()
		}
		// A plan keeps its connection, and a server has too few for all who wait.
		planLater := len(j.after) > 0 || j.follows || (len(c.jobs) > 1 && j.usesDatabase())
		check := j.prepare
		if planLater {
			check = j.checkEarly
		}
		err := check()
		if err != nil && j.session.ctx.Err() != nil {
			return err
		}
		if problems.Add(err); planLater {
			j.rest()
		}
	}
	return invalid(problems.Err())
}

// run returns when every job is over, or the context is cancelled and those that had started are.
func (c *crew) run() {
	type ending struct {
		job    *job
		report *Report
		err    error
	}
	endings, running := make(chan ending), 0
	for {
		for i, j := range c.jobs {
			if j.started || running == c.width || (c.ctx.Err() != nil && i > 0) || !c.isDue(i) {
				continue
			}
			j.started = true
			c.wake(j)
			if at := slices.IndexFunc(j.after, func(other *job) bool { return other.report.Status != Succeeded }); at >= 0 {
				j.skip(j.after[at])
				continue
			}
			running++
			go func() {
				report, err := j.run()
				j.session.tell(Event{Finished: report})
				j.rest()
				endings <- ending{j, report, err}
			}()
		}
		if running == 0 {
			return
		}
		end := <-endings
		end.job.report, end.job.err, running = end.report, end.err, running-1
	}
}

// isDue reports whether all are over that a job reads from, or takes turns with.
func (c *crew) isDue(position int) bool {
	j := c.jobs[position]
	return !slices.ContainsFunc(c.jobs[:position], func(other *job) bool {
		takesTurns := j.sharesTable(other) || j.locksOut(other) || other.locksOut(j) || (j.onSpark() && other.onSpark())
		return other.report == nil && (slices.Contains(j.after, other) || takesTurns)
	})
}

func (j *job) skip(cause *job) {
	why := "failed"
	if cause.report.Status == Skipped {
		why = "was skipped"
	}
	j.report = &Report{Pipeline: j.pipeline.Info(), Status: Skipped}
	j.session.run.Warn(diag.Warningf(diag.Span{}, "%s is skipped: it reads the output of %s, which %s", j.pipeline.file, cause.pipeline.file, why))
	j.session.tell(Event{Finished: j.report})
	j.rest()
}

func (c *crew) outcome() (reports []*Report, err error) {
	var problems diag.List
	for _, j := range c.jobs {
		if j.report != nil {
			reports = append(reports, j.report)
		}
		problems.Add(j.err)
	}
	if len(problems) == 0 && len(reports) < len(c.jobs) {
		problems.Add(context.Cause(c.ctx))
	}
	if len(problems) == 0 {
		return reports, nil
	}
	return reports, &Error{Diagnostics: config.Distinct(problems)}
}
