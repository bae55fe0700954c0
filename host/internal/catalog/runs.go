package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"os"
	"time"

	"github.com/weft/weft/host/internal/alive"
)

// The statuses that the catalog itself tells apart.
const (
	Running = "running"
	Killed  = "killed"
)

// Heartbeat is how often a run in progress must be put again. One that stays silent for several is taken as killed.
const Heartbeat = 20 * time.Second

const silenceOfTheDead = 6 * Heartbeat

// runVersion 2 says which engine ran. A document without a version is from when there was only the native one.
const runVersion = 2

// Run is one run of a pipeline. It holds no secret.
type Run struct {
	ID       string        `json:"id"`
	Domain   string        `json:"domain"`
	Pipeline string        `json:"pipeline"`
	File     string        `json:"file"`
	Status   string        `json:"status"`
	Engine   string        `json:"engine"`
	Cluster  string        `json:"cluster,omitempty"`
	Error    string        `json:"error,omitempty"`
	RunTime  time.Time     `json:"run_time"`
	Started  time.Time     `json:"started"`
	Elapsed  time.Duration `json:"nanoseconds"`
	Nodes    []Node        `json:"nodes,omitempty"`
	Tables   []Written     `json:"tables,omitempty"`
}

// Node is one node's part in a run.
type Node struct {
	Name         string        `json:"name"`
	Type         string        `json:"type"`
	Target       string        `json:"target,omitempty"`
	RowsIn       int64         `json:"rows_in"`
	RowsOut      int64         `json:"rows_out"`
	RowsSkipped  int64         `json:"rows_skipped,omitempty"`
	SpilledBytes int64         `json:"spilled_bytes,omitempty"`
	Busy         time.Duration `json:"nanoseconds"`
	Rules        []Rule        `json:"rules,omitempty"`
}

// Rule counts the rows that failed a rule.
type Rule struct {
	Name   string `json:"name"`
	Failed int64  `json:"failed"`
}

// Written is what a run did to a table.
type Written struct {
	Node    string `json:"node"`
	Table   string `json:"table"`
	Version int64  `json:"version"`
	// Changed is false if the run made no version.
	Changed       bool     `json:"changed"`
	Inserted      int64    `json:"inserted"`
	Updated       int64    `json:"updated"`
	Deleted       int64    `json:"deleted"`
	Unchanged     int64    `json:"unchanged"`
	SchemaChanges []string `json:"schema_changes,omitempty"`
}

// storedRun adds what shows whether a run's process still lives.
type storedRun struct {
	Run
	Version int       `json:"version"`
	Machine string    `json:"machine"`
	Process int       `json:"process"`
	Heard   time.Time `json:"heard"`
}

// PutRun adds or replaces a run of this process.
func (c *Catalog) PutRun(ctx context.Context, run Run) error {
	return c.putRun(ctx, storedRun{Run: run, Version: runVersion, Machine: alive.Machine(), Process: os.Getpid(), Heard: time.Now()})
}

func (c *Catalog) putRun(ctx context.Context, run storedRun) error {
	document, err := json.Marshal(run)
	if err != nil {
		return err
	}
	return c.write(ctx, query(
		"INSERT INTO weft_runs VALUES ($1, $2, $3, $4) ON CONFLICT (id) DO UPDATE SET document = excluded.document",
		run.ID, key(run.Pipeline), run.Started.UnixMicro(), string(document)))
}

// RunFilter chooses runs. Its zero value takes all.
type RunFilter struct {
	// ID is the start or the end of an id.
	ID       string
	Pipeline string
	Limit    int64
}

// Runs returns runs, the newest first.
func (c *Catalog) Runs(ctx context.Context, filter RunFilter) ([]Run, error) {
	stored, err := documents[storedRun](ctx, c, query(`SELECT document FROM weft_runs
WHERE ($1 = '' OR substr(id, 1, length($1)) = $1 OR substr(id, length(id) - length($1) + 1) = $1) AND ($2 = '' OR pipeline = $2)
ORDER BY started DESC, id DESC LIMIT $3`, key(filter.ID), key(filter.Pipeline), cmp.Or(filter.Limit, math.MaxInt64)))
	runs := make([]Run, len(stored))
	for i, run := range stored {
		if runs[i] = run.Run; run.Status == Running && run.isDead() {
			runs[i].Status = Killed
		}
		if run.Version < runVersion {
			runs[i].Engine = "native"
		}
	}
	return runs, err
}

func (r storedRun) isDead() bool {
	return time.Since(r.Heard) > silenceOfTheDead || alive.HasEnded(r.Machine, r.Process)
}
