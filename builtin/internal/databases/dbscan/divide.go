package dbscan

import (
	"context"
	"fmt"

	"github.com/weft/weft/builtin/internal/parts"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/format"
)

// Sharer is a database whose snapshots other processes can read.
type Sharer interface {
	// ShareSnapshot starts a snapshot, which can be joined by its name until it is closed.
	ShareSnapshot(ctx context.Context) (name string, _ database.Snapshot, _ error)
	JoinSnapshot(ctx context.Context, name string) (database.Snapshot, error)
}

// share is one part of a split, in a snapshot that another process holds.
type share struct{ Snapshot, Condition string }

// Divide gives the parts of the split, if they can all see one moment. Otherwise one reader must have them all.
func (d *Dataset) Divide(ctx context.Context, request format.Request, _ func(int64) int64) (divided [][]byte, _ error) {
	sharer, ok := d.Database.(Sharer)
	if !ok || d.Split == nil || d.Split.Parts == 1 {
		return parts.Whole(), nil
	}
	s := &scan{Dataset: d, conditions: pushDown(d.Database, d.Columns, request.Filters)}
	var name string
	var conditions []string
	err := database.Retry(ctx, d.Database.Passing, func() (err error) {
		var held database.Snapshot
		if name, held, err = sharer.ShareSnapshot(ctx); err != nil {
			return err
		}
		if conditions, err = d.Split.conditions(ctx, s, held); err != nil || len(conditions) == 0 {
			_ = held.Close() // it only read
			return err
		}
		context.AfterFunc(ctx, func() { _ = held.Close() })
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", d.Label, err)
	} else if len(conditions) == 0 {
		return parts.Whole(), nil
	}
	for _, condition := range conditions {
		part, err := parts.Encode(share{name, condition})
		if err != nil {
			return nil, err
		}
		divided = append(divided, part)
	}
	return divided, nil
}

// Part returns the rows of a part that Divide gave.
func (d *Dataset) Part(_ context.Context, part []byte) (format.Dataset, error) {
	if len(part) == 0 {
		return d, nil
	}
	own, err := parts.Decode[share](part)
	if _, ok := d.Database.(Sharer); !ok || err != nil {
		return nil, parts.ErrForeign
	}
	some := *d
	some.share, some.Rows = &own, -1
	return &some, nil
}
