package host

import (
	"context"
	"time"

	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/internal/profile"
	"github.com/weft/weft/host/table"
)

// TableHistory returns the versions of a table that are kept, oldest first.
func (w *Workspace) TableHistory(ctx context.Context, name string) (versions []table.Version, err error) {
	err = w.withTable(ctx, name, func(_ *tableWork, found *lake.Table) error {
		versions, err = found.History(ctx)
		return err
	})
	return versions, err
}

// ColumnStats describes the values that runs gave a column within its target's metadata_retention.
type ColumnStats struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	Rows  int64  `json:"rows"`
	Nulls int64  `json:"nulls"`
	// Min and Max are nil for a nested column, and for one that had only NULLs. A long value is cut.
	Min *string `json:"min"`
	Max *string `json:"max"`
	// Top holds the most common values, the commonest first. Only their counts and times can be Estimated.
	Top       []CommonValue `json:"top"`
	Estimated bool          `json:"estimated"`
	FirstSeen time.Time     `json:"first_seen"`
	LastSeen  time.Time     `json:"last_seen"`
}

// CommonValue is one of a column's most common values.
type CommonValue struct {
	Value     string    `json:"value"`
	Count     int64     `json:"count"`
	FirstSeen time.Time `json:"first_seen"`
	LastSeen  time.Time `json:"last_seen"`
}

// TableStats returns the statistics of a table's columns, or none if none are kept.
func (w *Workspace) TableStats(ctx context.Context, name string) (stats []ColumnStats, err error) {
	err = w.withTable(ctx, name, func(t *tableWork, found *lake.Table) error {
		columns, err := t.catalog.Profile(ctx, found.Place.Name)
		for _, c := range columns {
			stats = append(stats, columnStats(c))
		}
		return err
	})
	return stats, err
}

func columnStats(c profile.Column) ColumnStats {
	const shown = 10
	s := ColumnStats{
		Name: c.Name, Type: c.Type, Rows: c.Rows, Nulls: c.Nulls, Top: []CommonValue{}, Estimated: c.Estimated, FirstSeen: c.First, LastSeen: c.Last,
	}
	if c.Min != nil && c.Max != nil {
		s.Min, s.Max = &c.Min.Text, &c.Max.Text
	}
	for _, v := range c.Top[:min(len(c.Top), shown)] {
		s.Top = append(s.Top, CommonValue{v.Text, v.Count, v.First, v.Last})
	}
	return s
}
