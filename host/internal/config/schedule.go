package config

import (
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/schedule"
	"github.com/weft/weft/host/plan"
)

const maxRetries = 100

// Schedule says when weft serve runs a pipeline, and how often it tries.
type Schedule struct {
	// Timetable is nil if there is none, or it is wrong.
	Timetable *schedule.Timetable
	// Wanted says that the file asks for a timetable, rightly or not.
	Wanted     bool
	Retries    int
	RetryDelay time.Duration
}

func scheduleOptions() []plan.Option {
	return []plan.Option{
		{Name: "run_interval", Summary: `How often weft serve runs it, such as "15 minutes".`},
		{Name: "cron", Summary: `When weft serve runs it, such as "0 2 * * *", in the workspace's time zone.`},
		{Name: "retries", Kind: plan.Integer, Summary: "How many more times weft serve tries a run that fails."},
		{Name: "retry_delay", Summary: "How long weft serve waits before it tries again; by default 1 minute."},
	}
}

// readSchedule takes the checked document.
func (p *Pipeline) readSchedule(document plan.Value, e *expander) {
	s := &p.Schedule
	var err error
	interval, cron := p.expand(document.Get("run_interval"), e), p.expand(document.Get("cron"), e)
	switch {
	case interval.IsSet() && cron.IsSet():
		p.Problems.Add(diag.Errorf(cron.KeySpan, "a pipeline cannot have both cron and run_interval").WithHint("remove one of them"))
	case interval.IsSet():
		var length time.Duration
		if length, err = ParseDuration(interval.String()); err == nil {
			s.Timetable, err = schedule.Every(length, interval.String())
		}
		if err != nil {
			p.Problems.Add(interval.Errorf("run_interval: %w", err))
		}
	case cron.IsSet():
		if s.Timetable, err = schedule.Cron(cron.String()); err != nil {
			p.Problems.Add(cron.Errorf("cron: %w", err).
				WithHint(`write minute, hour, day of month, month and weekday (0 to 6, or sun to sat), as in "30 2 * * mon-fri"`))
		}
	}
	if retries := document.Get("retries"); retries.Int() < 0 || retries.Int() > maxRetries {
		p.Problems.Add(retries.Errorf("retries must be from 0 to %d", maxRetries))
	} else {
		s.Retries = int(retries.Int())
	}
	s.RetryDelay = time.Minute
	if delay := p.expand(document.Get("retry_delay"), e); delay.IsSet() {
		if s.RetryDelay, err = ParseDuration(delay.String()); err != nil {
			p.Problems.Add(delay.Errorf("retry_delay: %w", err))
		} else if !document.Get("retries").IsSet() {
			p.Problems.Add(diag.Warningf(delay.KeySpan, "retry_delay does nothing without retries"))
		}
	}
}

func retentionOption() plan.Option {
	return plan.Option{Name: "run_retention", Default: "90 days", Summary: `How long weft serve keeps runs and their logs, or "forever".`}
}

// readRetention sets RunRetention.
func (w *Workspace) readRetention() (problems diag.List) {
	written := w.expander().value(w.file.Get("run_retention"), &problems)
	if len(problems) > 0 || !written.IsSet() || written.String() == "forever" {
		return problems
	}
	var err error
	if w.RunRetention, err = ParseDuration(written.String()); err != nil {
		problems.Add(written.Errorf("run_retention: %w", err).WithHint(`write such as "30 days", or "forever"`))
	}
	return problems
}

// Zone returns the workspace's own time zone, which no domain or pipeline has overridden.
func (w *Workspace) Zone() *time.Location {
	_, zone, _ := w.Settings("") // each pipeline reports a setting that is wrong
	return zone
}
