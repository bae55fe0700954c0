package console

import (
	"slices"

	"github.com/weft/weft/host"
)

// exposeRuns names only the pipelines that the caller may see.
func exposeRuns(x *exposition, r *request) {
	figures := r.server.runner.Figures()
	single := func(name, kind, help string, value int64) {
		x.family(name, kind, help)
		x.sample(name, float64(value))
	}
	single("weft_runs_running", "gauge", "Runs at work.", int64(figures.Running))
	single("weft_runs_waiting", "gauge", "Runs that wait for their turn, or to be tried again.", int64(figures.Waiting))
	single("weft_pipelines_scheduled", "gauge", "Pipelines that have a schedule.", int64(figures.Scheduled))
	single("weft_pipelines_broken", "gauge", "Pipeline files that do not load.", int64(figures.Broken))
	single("weft_notices_sent_total", "counter", "Notices sent to subscribers.", figures.NoticesSent)
	single("weft_notices_failed_total", "counter", "Notices that could not be sent.", figures.NoticesFailed)

	totals := slices.DeleteFunc(slices.Clone(figures.Totals), func(t host.RunTotal) bool { return !r.sees(t.Domain) })
	byOutcome := func(name, help string, value func(host.RunTotal) float64) {
		x.family(name, "counter", help)
		for _, t := range totals {
			x.sample(name, value(t), "domain", t.Domain, "pipeline", t.Pipeline, "status", string(t.Status))
		}
	}
	byOutcome("weft_runs_total", "Runs that have ended.", func(t host.RunTotal) float64 { return float64(t.Runs) })
	byOutcome("weft_run_seconds_total", "Time that those runs took.", func(t host.RunTotal) float64 { return t.Elapsed.Seconds() })
	byOutcome("weft_rows_written_total", "Rows given to targets.", func(t host.RunTotal) float64 { return float64(t.RowsWritten) })
	byOutcome("weft_rows_quarantined_total", "Rows set aside.", func(t host.RunTotal) float64 { return float64(t.RowsQuarantined) })

	x.family("weft_last_success_timestamp_seconds", "gauge", "When a pipeline last succeeded.")
	for _, t := range totals {
		if t.Status == host.Succeeded {
			x.sample("weft_last_success_timestamp_seconds", float64(t.Last.Unix()), "domain", t.Domain, "pipeline", t.Pipeline)
		}
	}
}
