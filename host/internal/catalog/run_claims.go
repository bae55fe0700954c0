package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/weft/weft/host/internal/alive"
)

var processStart = time.Now()

const unfinishedRuns = "SELECT document FROM weft_runs WHERE unfinished = 1"

// Exists reports whether anything can have been recorded yet.
func (c *Catalog) Exists() bool {
	if c.url != "" {
		return true
	}
	_, err := os.Stat(c.file())
	return err == nil
}

// UnfinishedRuns returns the runs that are waiting or at work, in any process.
func (c *Catalog) UnfinishedRuns(ctx context.Context) (runs []Run, err error) {
	found, err := documents[storedRun](ctx, c, query(unfinishedRuns))
	for _, run := range found {
		if !run.isDead() {
			runs = append(runs, run.Run)
		}
	}
	return runs, err
}

// CloseKilledRuns records the runs of other processes that have died as killed, with a reason. Each is returned to only
// one caller. One that was merely silent puts its record right again.
func (c *Catalog) CloseKilledRuns(ctx context.Context, reason string) (killed []Run, err error) {
	found, err := documents[json.RawMessage](ctx, c, query(unfinishedRuns))
	if err != nil {
		return nil, err
	}
	for _, old := range found {
		var run storedRun
		if err := json.Unmarshal(old, &run); err != nil {
			return killed, fmt.Errorf("an entry is damaged: %w", err)
		}
		// This process's own runs are silent after the machine has slept. A container's next process may have the same id.
		own := run.Process == os.Getpid() && run.Machine == alive.Machine() && run.Heard.After(processStart)
		if own || !run.isDead() {
			continue
		}
		run.Status, run.Error = Killed, reason
		document, err := json.Marshal(run)
		if err != nil {
			return killed, err
		}
		first, err := c.changes(ctx, query(
			"UPDATE weft_runs SET document = $3, unfinished = 0 WHERE id = $1 AND document = $2", run.ID, string(old), string(document)))
		if err != nil {
			return killed, err
		} else if first {
			killed = append(killed, run.Run)
		}
	}
	return killed, nil
}

// BeginRun adds a run of this process, unless its pipeline has an unfinished run and either of the two is Sole. Then it
// returns that rival.
func (c *Catalog) BeginRun(ctx context.Context, run Run) (rival *Run, err error) {
	put, err := ownRun(run).put()
	if err != nil {
		return nil, err
	}
	err = c.use(ctx, true, func(ctx context.Context, db *sql.DB) error {
		return transact(ctx, db, func(tx *sql.Tx) (err error) {
			if c.url != "" { // SQLite's writers queue already
				if _, err := tx.ExecContext(ctx, "SELECT pg_advisory_xact_lock(2003134068, hashtext($1))", key(run.Pipeline)); err != nil {
					return err
				}
			}
			if rival, err = rivalOf(ctx, tx, run); err == nil && rival == nil {
				_, err = tx.ExecContext(ctx, put.text, put.values...)
			}
			return err
		})
	})
	return rival, err
}

func rivalOf(ctx context.Context, tx *sql.Tx, run Run) (*Run, error) {
	rows, err := tx.QueryContext(ctx, unfinishedRuns)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var text []byte
		var other storedRun
		if err := rows.Scan(&text); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(text, &other); err != nil {
			return nil, fmt.Errorf("an entry is damaged: %w", err)
		}
		if other.IsOf(run.Domain, run.Pipeline) && (run.Sole || other.Sole) && !other.isDead() {
			return &other.Run, nil
		}
	}
	return nil, rows.Err()
}

// IsOf reports whether it is a run of a pipeline.
func (r Run) IsOf(domain, pipeline string) bool {
	return key(r.Domain) == key(domain) && key(r.Pipeline) == key(pipeline)
}
