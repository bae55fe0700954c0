// Package uniform keeps a Delta log and Iceberg metadata over one set of files. The Delta log is the truth, and the
// Iceberg metadata follows it.
package uniform

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/weft/weft/builtin/internal/tables/delta"
	"github.com/weft/weft/builtin/internal/tables/iceberg"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

// followTries bounds the races with others who bring the Iceberg metadata up to date.
const followTries = 10

// Format returns the table format "uniform". It must be asked to recognise a folder before its two parts are.
func Format() table.Format {
	return table.Format{Name: "uniform", Recognise: recognise, Check: check, Open: open}
}

func recognise(ctx context.Context, place table.Place) (bool, error) {
	for _, part := range []table.Format{iceberg.Format(), delta.Format()} {
		if found, err := part.Recognise(ctx, place); !found || err != nil {
			return false, err
		}
	}
	follower, err := iceberg.Open(place)
	if err != nil {
		return false, err
	}
	return follower.Follows(ctx)
}

func check(place table.Place, definition table.Definition) error {
	_, err := iceberg.StableMappings(definition.Schema)
	return cmp.Or(err, delta.Format().Check(place, definition), iceberg.Check(place, definition))
}

type pair struct {
	*delta.Table
	follower *iceberg.Table
	name     string
}

func open(_ context.Context, place table.Place) (table.Table, error) {
	follower, err := iceberg.Open(place)
	if err != nil {
		return nil, err
	}
	return &pair{delta.Open(place), follower, place.Name}, nil
}

func (p *pair) Begin(ctx context.Context, base table.Snapshot, definition table.Definition) (table.Change, error) {
	mappings, err := iceberg.StableMappings(definition.Schema)
	if err == nil && base != nil {
		err = delta.Shareable(base)
	}
	if err == nil {
		err = p.follower.CanFollow(ctx)
	}
	if err != nil {
		return nil, err
	}
	leading, err := p.BeginShared(base, definition, mappings)
	if err != nil {
		return nil, err
	}
	return change{leading, p}, nil
}

type change struct {
	table.Change
	pair *pair
}

func (c change) Adopt(file table.File) (table.File, error) {
	return c.Change.(table.Adopter).Adopt(file)
}

func (c change) Commit(ctx context.Context, commit table.Commit) (int64, error) {
	version, err := c.Change.Commit(ctx, commit)
	if err != nil {
		return 0, err
	}
	err = c.pair.follow(ctx, version, table.Commit{Operation: commit.Operation, Summary: commit.Summary, Time: commit.Time})
	if err != nil {
		return version, fmt.Errorf("version %d of %s is committed to its Delta log, but its Iceberg metadata lags until the next run: %w",
			version, c.pair.name, err)
	}
	return version, nil
}

// follow never returns table.ErrConflict, which would say that the Delta commit was not made.
func (p *pair) follow(ctx context.Context, version int64, commit table.Commit) error {
	leader, err := p.Snapshot(ctx, version)
	if err != nil {
		return err
	}
	if err := delta.Shareable(leader); err != nil {
		return err
	}
	for range followTries {
		if err := p.follower.Follow(ctx, leader, commit); !errors.Is(err, table.ErrConflict) {
			return err
		}
	}
	return fmt.Errorf("other writers keep changing the Iceberg metadata of %s", p.name)
}

// Repair brings the Iceberg metadata up to the Delta log's latest version.
func (p *pair) Repair(ctx context.Context) error {
	err := p.follow(ctx, table.Latest, table.Commit{Operation: table.Overwrite})
	if errors.Is(err, table.ErrNoTable) {
		return nil
	}
	if err != nil {
		return err
	}
	return p.follower.Repair(ctx)
}

// Vacuum expires the Iceberg snapshots first, so that none outlives its files.
func (p *pair) Vacuum(ctx context.Context, keep table.Retention) ([]store.Info, error) {
	if !keep.DryRun {
		if err := p.Repair(ctx); err != nil {
			return nil, err
		}
	}
	metadata, err := p.follower.Vacuum(ctx, keep)
	if err != nil && !errors.Is(err, table.ErrNoTable) {
		return metadata, err
	}
	data, err := p.Table.Vacuum(ctx, keep)
	return append(metadata, data...), err
}

func (p *pair) Drop(ctx context.Context) error { return p.follower.Drop(ctx) }
