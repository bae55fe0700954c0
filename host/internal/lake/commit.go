package lake

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/weft/weft/host/internal/catalog"
	"github.com/weft/weft/host/internal/profile"
	"github.com/weft/weft/host/table"
)

// ErrUnindexed says that a table is written, but that the catalog does not know.
var ErrUnindexed = errors.New("the table is written, but the catalog is behind until the next run")

// Commit makes a change's version, and then tells the catalog. A nil record leaves the table's last one in force.
func (t *Table) Commit(ctx context.Context, change table.Change, commit table.Commit, record *Record) (int64, error) {
	if record != nil {
		stamped := *record
		stamped.Version = recordVersion
		data, err := json.Marshal(stamped)
		if err != nil {
			return 0, err
		}
		if len(data) > table.MaxRecordBytes {
			return 0, fmt.Errorf("weft's record of %s has %d bytes, more than the limit of %d", t.Place.Name, len(data), table.MaxRecordBytes)
		}
		commit.Record = data
	}
	// A vacuum goes by this time, so it is the clock's even when the run's own is set to the past.
	commit.Time = time.Now().UTC()
	version, err := change.Commit(ctx, commit)
	if err != nil || record == nil {
		return version, err
	}
	return version, t.Index(ctx, record, version)
}

// Index brings the catalog's entry up to a version. Its error is ErrUnindexed.
func (t *Table) Index(ctx context.Context, record *Record, version int64) error {
	entry := catalog.Table{
		Name: record.Name, Location: t.Place.Location, Format: t.Format.Name, Domain: record.Owner.Domain,
		Pipeline: record.Owner.Pipeline, Managed: record.Properties.Managed, Version: version, Updated: record.Time.UTC(),
	}
	known, err := t.lake.catalog.Table(ctx, entry.Name)
	if err == nil && (known == nil || *known != entry) {
		err = t.lake.catalog.PutTable(ctx, entry)
	}
	return unindexed(err)
}

// Profile keeps a run's statistics for some days. Its error is ErrUnindexed.
func (t *Table) Profile(ctx context.Context, runID string, columns []profile.Column, days int64) error {
	return unindexed(t.lake.catalog.PutProfile(ctx, t.Place.Name, runID, columns, days))
}

func unindexed(err error) error {
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnindexed, err)
	}
	return nil
}
