// Package delta reads and writes Delta Lake tables, as the Delta transaction log protocol describes them.
package delta

import (
	"context"
	"fmt"

	"github.com/weft/weft/host/table"
)

// storedVersion numbers what weft adds to a log: its part of commitInfo, its layout property and its files' tags.
const storedVersion = 1

// Format returns the Delta format.
func Format() table.Format {
	return table.Format{
		Name: "delta",
		Recognise: func(ctx context.Context, place table.Place) (bool, error) {
			l, err := Open(place).list(ctx)
			return err == nil && l.latest >= 0, err
		},
		Check: check,
		Open:  func(_ context.Context, place table.Place) (table.Table, error) { return Open(place), nil },
	}
}

// Table is a table.Table.
type Table struct{ place table.Place }

// Open returns the table at a place, where there may be none so far.
func Open(place table.Place) *Table { return &Table{place} }

// Snapshot returns a version, or the latest.
func (t *Table) Snapshot(ctx context.Context, version int64) (table.Snapshot, error) {
	l, err := t.list(ctx)
	if err != nil {
		return nil, err
	}
	s, err := t.load(ctx, l, version)
	if err != nil {
		return nil, err
	}
	snapshot, err := t.snapshotOf(s)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", t.place.Name, err)
	}
	if err := snapshot.loadRecord(ctx); err != nil {
		return nil, err
	}
	return snapshot, nil
}

// Repair has nothing to do: a commit is one file, and a checkpoint that a crash prevented is made up for by the next.
func (*Table) Repair(context.Context) error { return nil }

// Drop has nothing to do, since Delta has no catalog of its own.
func (*Table) Drop(context.Context) error { return nil }
