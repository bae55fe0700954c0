package console

import (
	"strings"
	"testing"
	"time"
)

func TestMetricsNameOnlyWhatTheTokenSees(t *testing.T) {
	f := newFixture(t)
	f.write(ordersFile, `name = 'odd "one" \'`+"\n"+ordersText)
	f.call(f.admin, "POST", "/runs", map[string]any{"file": ordersFile}).want(202)
	const labels = `{domain="sales",pipeline="odd \"one\" \\"`
	got := f.page(f.admin, "/metrics")
	for deadline := time.Now().Add(time.Minute); !strings.Contains(got.body, "weft_runs_total{") && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
		got = f.page(f.admin, "/metrics")
	}
	got.want(200).holds(
		"# TYPE weft_runs_total counter\nweft_runs_total"+labels+`,status="succeeded"} 1`+"\n",
		"weft_rows_written_total"+labels+`,status="succeeded"} 2`+"\n",
		"weft_last_success_timestamp_seconds"+labels+"} ",
		`weft_http_requests_total{route="POST /api/v1/runs",status="202"} 1`+"\n",
		"\nweft_notices_failed_total 0\n")
	f.page(f.token(viewer, "hr"), "/metrics").want(200).holds("\nweft_runs_running ").lacks("sales")
}
