package host

import (
	"context"
	"errors"
	"fmt"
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
	return &crew{ctx: ctx, jobs: jobs, width: widthWithin(width, memory), budget: budgetOf(memory)}
}

// widthWithin returns how many of the pipelines that might run side by side have room.
func widthWithin(most int, memory int64) int {
	return int(max(min(int64(most), memory/memoryPerPipeline), 1))
}

func (c *crew) wake(j *job) {
	if j.session == nil {
		j.session = j.pipeline.beginWithin(c.ctx, c.budget.Part(), &c.events)
		j.session.sparks = &c.sparks
		j.session.journal = j.pipeline.newJournal(c.ctx, j.session.run.Lake.Catalog(), j.session.run.ID, 1)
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
		if j.err = check(); j.err != nil && j.session.ctx.Err() != nil {
			c.announceUnstarted()
			return j.err
		}
		if problems.Add(j.err); planLater {
			j.rest()
		}
	}
	if problems.Err() != nil {
		c.announceUnstarted()
	}
	return invalid(problems.Err())
}

// announceUnstarted tells the subscribers of all jobs that none will run.
func (c *crew) announceUnstarted() {
	var telling sync.WaitGroup
	for _, j := range c.jobs {
		status, reason := Skipped, "another pipeline of the same command could not start"
		if j.err != nil {
			status, reason = Failed, j.err.Error()
		}
		if errors.Is(c.ctx.Err(), context.Canceled) {
			status, reason = Cancelled, context.Cause(c.ctx).Error()
		}
		if len(j.pipeline.graph.File.Subscribers) > 0 {
			c.wake(j)
			telling.Go(func() { j.announceUnstarted(c.ctx, status, reason) })
		}
	}
	telling.Wait()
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
				c.enrol(j)
				report, err := j.run()
				j.session.tell(Event{Finished: report})
				j.announce()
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
		return other.report == nil && (slices.Contains(j.after, other) || j.takesTurnsWith(other))
	})
}

func (j *job) takesTurnsWith(other *job) bool {
	return j.sharesTable(other) || j.locksOut(other) || other.locksOut(j) || (j.onSpark() && other.onSpark())
}

func (j *job) skip(cause *job) {
	why := "failed"
	if cause.report.Status == Skipped {
		why = "was skipped"
	}
	j.report = &Report{Pipeline: j.pipeline.Info(), Status: Skipped}
	reason := fmt.Sprintf("it reads the output of %s, which %s", cause.pipeline.file, why)
	j.session.run.Warn(diag.Warningf(diag.Span{}, "%s is skipped: %s", j.pipeline.file, reason))
	j.session.tell(Event{Finished: j.report})
	if j.session.ctx.Err() == nil {
		j.announceUnstarted(j.session.ctx, Skipped, reason)
	}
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
