package catalog

import (
	"context"
	"encoding/json"
	"time"

	"github.com/weft/weft/host/internal/profile"
)

// storedProfile is the statistics of the rows that one run gave a table.
type storedProfile struct {
	RunID   string           `json:"run_id"`
	Columns []profile.Column `json:"columns"`
}

// PutProfile keeps a run's statistics of a table for some days, and forgets those of any table whose time is up. The
// days also apply to the table's earlier statistics.
func (c *Catalog) PutProfile(ctx context.Context, table, runID string, columns []profile.Column, days int64) error {
	return c.putProfile(ctx, table, storedProfile{runID, columns}, days, time.Now())
}

func (c *Catalog) putProfile(ctx context.Context, table string, p storedProfile, days int64, now time.Time) error {
	document, err := json.Marshal(p)
	if err != nil {
		return err
	}
	const mostDays = 1_000_000 // more would overflow
	kept := min(days, mostDays) * (24 * time.Hour).Microseconds()
	return c.write(ctx,
		query("INSERT INTO weft_profiles VALUES ($1, $2, $3, $4)", key(table), now.UnixMicro(), now.UnixMicro()+kept, string(document)),
		query("UPDATE weft_profiles SET expires = seen + $2 WHERE name = $1 AND expires <> seen + $2", key(table), kept),
		query("DELETE FROM weft_profiles WHERE expires <= $1", now.UnixMicro()))
}

// Profile returns a table's statistics, summed over the runs whose statistics are still kept.
func (c *Catalog) Profile(ctx context.Context, table string) ([]profile.Column, error) {
	stored, err := documents[storedProfile](ctx, c, query(
		"SELECT document FROM weft_profiles WHERE name = $1 AND expires > $2 ORDER BY seen", key(table), time.Now().UnixMicro()))
	var sum []profile.Column
	for _, p := range stored {
		sum = profile.Sum(sum, p.Columns)
	}
	return sum, err
}
