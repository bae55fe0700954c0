package catalog

import (
	"context"
	"encoding/json"
	"time"
)

const logVersion = 1

// LogEntry is a line of a run's log. It holds no secret.
type LogEntry struct {
	// Number counts from 1.
	Number int64     `json:"number"`
	Time   time.Time `json:"time"`
	Level  string    `json:"level"`
	Node   string    `json:"node,omitempty"`
	Text   string    `json:"text"`
}

type storedLogEntry struct {
	LogEntry
	Version int `json:"version"`
}

func logStatements(run string, entries []LogEntry) (statements []statement, err error) {
	for _, entry := range entries {
		document, err := json.Marshal(storedLogEntry{entry, logVersion})
		if err != nil {
			return nil, err
		}
		// A write that seemed to fail is made again.
		statements = append(statements, query("INSERT INTO weft_run_logs VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", run, entry.Number, string(document)))
	}
	return statements, nil
}

// RunLog returns the entries of a run's log that come after the one with a number.
func (c *Catalog) RunLog(ctx context.Context, run string, after int64) ([]LogEntry, error) {
	return documents[LogEntry](ctx, c, query("SELECT document FROM weft_run_logs WHERE run = $1 AND number > $2 ORDER BY number", key(run), after))
}

// PruneRuns deletes the runs that started before a time, and their logs. It spares each file's latest run, and those at work.
func (c *Catalog) PruneRuns(ctx context.Context, before time.Time) (pruned int, err error) {
	const batch = 200 // so that no other writer waits long
	for after := ""; ; {
		old, err := documents[storedRun](ctx, c, query(`SELECT document FROM weft_runs AS run WHERE started < $1 AND id > $2
AND EXISTS (SELECT 1 FROM weft_runs AS later WHERE later.pipeline = run.pipeline AND later.started > run.started AND run.file IN (later.file, ''))
ORDER BY id LIMIT $3`, before.UnixMicro(), after, batch))
		if err != nil || len(old) == 0 {
			return pruned, err
		}
		var deletes []statement
		for _, run := range old {
			if after = run.ID; !run.current().Unfinished() {
				deletes = append(deletes, query("DELETE FROM weft_run_logs WHERE run = $1", run.ID), query("DELETE FROM weft_runs WHERE id = $1", run.ID))
			}
		}
		if err := c.write(ctx, deletes...); err != nil {
			return pruned, err
		}
		pruned += len(deletes) / 2
	}
}
