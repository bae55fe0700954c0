package catalog

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weft/weft/host/internal/schedule"
)

func testClaims(t *testing.T, c *Catalog) {
	var begun, swapped atomic.Int32
	var rivals sync.WaitGroup
	for i := range 6 {
		rivals.Go(func() {
			own := opened(t, c.root, c.url)
			if rival, err := own.BeginRun(t.Context(), Run{ID: fmt.Sprint("sole", i), Pipeline: "sole", Status: Planning, Sole: true}); err != nil {
				t.Error(err)
			} else if rival == nil {
				begun.Add(1)
			}
			swaps := []schedule.Swap{{Name: fmt.Sprint("own", i), New: "x"}, {Name: "shared", New: "x"}}
			if done, err := own.SwapScheduleStates(t.Context(), swaps...); err != nil {
				t.Error(err)
			} else if done {
				swapped.Add(1)
			}
		})
	}
	rivals.Wait()
	if states, err := c.ScheduleStates(t.Context()); begun.Load() != 1 || swapped.Load() != 1 || len(states) != 2 {
		t.Errorf("%d runs began, and %d swaps left %v, %v", begun.Load(), swapped.Load(), states, err)
	}
	must(t, c.putRun(t.Context(), storedRun{Run: Run{ID: "dead", Pipeline: "free", Status: Running, Sole: true}, Version: runVersion}))
	for _, id := range []string{"free1", "free2"} {
		if rival, err := c.BeginRun(t.Context(), Run{ID: id, Pipeline: "free", Status: Running}); rival != nil || err != nil {
			t.Errorf("got %v, %v", rival, err)
		}
	}
}

func testPagesAndPruning(t *testing.T, c *Catalog) {
	const file = "pipelines/old.toml"
	start := time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
	must(t, c.write(t.Context(), query("INSERT INTO weft_runs (id, pipeline, started, document) VALUES ('old', 'old', $1, $2)", start.UnixMicro(),
		`{"id": "old", "pipeline": "old", "file": "./pipelines/old.toml", "status": "failed", "engine": "spark", "version": 2}`)))
	for i := range 9 {
		run := Run{ID: fmt.Sprint("old", i), Pipeline: "old", File: file, Status: "succeeded", Started: start.Add(time.Second)}
		run.Started = run.Started.Add(time.Duration(i/2) * time.Second)
		must(t, c.PutRun(t.Context(), run, LogEntry{Number: 1, Text: "a\x00"}, LogEntry{Number: 2, Text: "b"}))
	}
	failed, err := c.RunsWhere(t.Context(), RunFilter{File: file, Before: "old7", Limit: 1}, func(r Run) bool { return r.Status == "failed" })
	if len(failed) != 1 || failed[0].Engine != "spark" || failed[0].Attempt != 1 {
		t.Errorf("got %v, %v", failed, err)
	}
	if pruned, err := c.PruneRuns(t.Context(), start.AddDate(1, 0, 0)); pruned != 9 {
		t.Errorf("pruned %d, %v", pruned, err)
	}
	gone, _ := c.RunLog(t.Context(), "old7", 0)
	if kept, err := c.RunLog(t.Context(), "old8", 1); len(gone) > 0 || len(kept) != 1 || kept[0].Text != "b" {
		t.Errorf("got %v and %v, %v", gone, kept, err)
	}
}

func testKilledRuns(t *testing.T, c *Catalog) {
	_, err := c.CloseKilledRuns(t.Context(), "from other tests")
	must(t, err)
	for id, heard := range map[string]time.Time{"unheard": time.Now().Add(-time.Hour), "heard": time.Now()} {
		run := Run{ID: id, Pipeline: id, Status: Running}
		must(t, c.putRun(t.Context(), storedRun{Run: run, Version: runVersion, Machine: "elsewhere", Heard: heard}))
	}
	var closed atomic.Int32
	var servers sync.WaitGroup
	for range 4 {
		servers.Go(func() {
			killed, err := opened(t, c.root, c.url).CloseKilledRuns(t.Context(), "gone")
			if err != nil {
				t.Error(err)
			}
			for range killed {
				closed.Add(1)
			}
		})
	}
	servers.Wait()
	if runs, err := c.Runs(t.Context(), RunFilter{ID: "unheard"}); closed.Load() != 1 || len(runs) != 1 || runs[0].Status != Killed || runs[0].Error != "gone" {
		t.Errorf("closed %d, and got %v, %v", closed.Load(), runs, err)
	}
}
