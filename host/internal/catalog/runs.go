package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/weft/weft/host/internal/alive"
)

// The statuses that the catalog itself tells apart.
const (
	Planning = "planning"
	Running  = "running"
	Killed   = "killed"
)

// Heartbeat is how often a run in progress must be put again. One that stays silent for several is taken as killed.
const Heartbeat = 20 * time.Second

const silenceOfTheDead = 6 * Heartbeat

// runVersion 3 has the file's path from the workspace, the actor and the attempt. Version 2 says which engine ran, and a
// document without a version is from when there was only the native one.
const runVersion = 3

// runsStep lets runs be found by file and by whether they have ended, and gives them logs. Older runs have no file.
const runsStep = `
ALTER TABLE weft_runs ADD COLUMN file TEXT NOT NULL DEFAULT '';
ALTER TABLE weft_runs ADD COLUMN unfinished INTEGER NOT NULL DEFAULT 0;
CREATE INDEX weft_runs_by_file ON weft_runs (file, started);
CREATE INDEX weft_runs_unfinished ON weft_runs (unfinished) WHERE unfinished = 1;
CREATE TABLE weft_run_logs (run TEXT NOT NULL, number BIGINT NOT NULL, document TEXT NOT NULL, PRIMARY KEY (run, number));
CREATE TABLE weft_schedules (name TEXT PRIMARY KEY, document TEXT NOT NULL)`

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
	Tags     []string      `json:"tags,omitempty"`
	Actor    string        `json:"actor,omitempty"`
	Attempt  int           `json:"attempt,omitempty"`
	// Sole says that no other run of the pipeline may overlap this one.
	Sole bool `json:"sole,omitempty"`
}

// Unfinished reports whether the run is waiting or at work.
func (r Run) Unfinished() bool { return r.Status == Planning || r.Status == Running }

// Node is one node's part in a run.
type Node struct {
	Name            string        `json:"name"`
	Type            string        `json:"type"`
	Target          string        `json:"target,omitempty"`
	RowsIn          int64         `json:"rows_in"`
	RowsOut         int64         `json:"rows_out"`
	RowsSkipped     int64         `json:"rows_skipped,omitempty"`
	RowsQuarantined int64         `json:"rows_quarantined,omitempty"`
	SpilledBytes    int64         `json:"spilled_bytes,omitempty"`
	Busy            time.Duration `json:"nanoseconds"`
	Rules           []Rule        `json:"rules,omitempty"`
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

func ownRun(run Run) storedRun {
	return storedRun{Run: run, Version: runVersion, Machine: alive.Machine(), Process: os.Getpid(), Heard: time.Now()}
}

// PutRun adds or replaces a run of this process, and adds entries to its log.
func (c *Catalog) PutRun(ctx context.Context, run Run, entries ...LogEntry) error {
	return c.putRun(ctx, ownRun(run), entries...)
}

func (c *Catalog) putRun(ctx context.Context, run storedRun, entries ...LogEntry) error {
	put, err := run.put()
	if err != nil {
		return err
	}
	logged, err := logStatements(run.ID, entries)
	if err != nil {
		return err
	}
	return c.write(ctx, append(logged, put)...)
}

func (r storedRun) put() (statement, error) {
	document, err := json.Marshal(r)
	unfinished := 0
	if r.Unfinished() {
		unfinished = 1
	}
	return query(`INSERT INTO weft_runs (id, pipeline, started, document, file, unfinished) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (id) DO UPDATE SET started = excluded.started, document = excluded.document, unfinished = excluded.unfinished`,
		r.ID, key(r.Pipeline), r.Started.UnixMicro(), string(document), key(r.File), unfinished), err
}

// RunFilter chooses runs. Its zero value takes all.
type RunFilter struct {
	// ID is the start or the end of an id.
	ID       string
	Pipeline string
	// File is a path from the workspace.
	File string
	// Before is the id of a run. Only older ones are taken.
	Before string
	Limit  int64
}

// Runs returns runs, the newest first.
func (c *Catalog) Runs(ctx context.Context, filter RunFilter) ([]Run, error) {
	return c.RunsWhere(ctx, filter, func(Run) bool { return true })
}

// RunsWhere is Runs for only those that keep takes. The limit counts those.
func (c *Catalog) RunsWhere(ctx context.Context, filter RunFilter, keep func(Run) bool) (runs []Run, err error) {
	const largestPage = 1000
	wanted := cmp.Or(filter.Limit, math.MaxInt64)
	for filter.Limit = min(wanted, largestPage); ; filter.Limit = min(filter.Limit*4, largestPage) {
		page, err := documents[storedRun](ctx, c, filter.query())
		for _, stored := range page {
			if run := stored.current(); (filter.File == "" || run.File == filter.File) && keep(run) && int64(len(runs)) < wanted {
				runs = append(runs, run)
			}
			filter.Before = stored.ID
		}
		if err != nil || int64(len(page)) < filter.Limit || int64(len(runs)) == wanted {
			return runs, err
		}
	}
}

// query names only the conditions that are set, so that an index can serve them.
func (f RunFilter) query() statement {
	s := query("SELECT document FROM weft_runs WHERE 1 = 1")
	where := func(value, condition string) {
		if value != "" {
			s.values = append(s.values, key(value))
			s.text += " AND " + strings.ReplaceAll(condition, "?", fmt.Sprintf("$%d", len(s.values)))
		}
	}
	if uuid.Validate(f.ID) == nil {
		where(f.ID, "id = ?")
	} else {
		where(f.ID, "(substr(id, 1, length(?)) = ? OR substr(id, length(id) - length(?) + 1) = ?)")
	}
	where(f.Pipeline, "pipeline = ?")
	where(f.File, "file IN (?, '')")
	where(f.Before, "(started, id) < (SELECT started, id FROM weft_runs WHERE id = ?)")
	s.text += fmt.Sprintf(" ORDER BY started DESC, id DESC LIMIT %d", f.Limit)
	return s
}

// current returns the run as it now stands, whatever the version of its document.
func (r storedRun) current() Run {
	run := r.Run
	if run.Unfinished() && r.isDead() {
		run.Status = Killed
	}
	if r.Version < 2 {
		run.Engine = "native"
	}
	if r.Version < 3 {
		run.File, run.Attempt = filepath.ToSlash(filepath.Clean(run.File)), 1
	}
	return run
}

func (r storedRun) isDead() bool {
	return time.Since(r.Heard) > silenceOfTheDead || alive.HasEnded(r.Machine, r.Process)
}
