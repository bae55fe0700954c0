// Package maintain restores, compacts, vacuums and drops tables of any format.
package maintain

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// IsUsers reports whether a table is a user's: declared so, or never written by weft.
func IsUsers(t *lake.Table) bool {
	return t.Record == nil || (t.Record.Properties.Managed != "" && t.Record.Properties.Managed != plan.ManagedByWeft)
}

// Restore commits a version with the rows, columns, marks and remembered rows of an earlier one, and returns its number.
func Restore(ctx context.Context, t *lake.Table, old table.Snapshot) (int64, error) {
	if err := t.Latest.Writable(true); err != nil {
		return 0, err
	}
	if now, then := t.Latest.Definition(), old.Definition(); IsUsers(t) &&
		(!now.Schema.Equal(then.Schema) || !slices.Equal(now.PartitionBy, then.PartitionBy)) {
		return 0, fmt.Errorf("version %d of %s has other columns or partitions, and weft does not alter a user's table", old.Version(), t.Place.Name)
	}
	record, err := restoredRecord(t, old)
	if err != nil {
		return 0, err
	}
	// A lease on the old version keeps a vacuum from its files.
	past := *t
	past.Latest, past.Record = old, record
	release, err := past.Lease(ctx)
	if err != nil {
		return 0, err
	}
	defer release()
	if err := refuseBeside(ctx, t, func(l lake.Lease) bool { return l.Vacuum }); err != nil {
		return 0, err
	}
	commit := table.Commit{
		Operation: table.Restore, Summary: map[string]string{"restored_version": strconv.FormatInt(old.Version(), 10)},
	}
	// Only the format knows whether a file of both versions has the same rows deleted in each, so it gets all of both.
	if commit.Add, err = old.Files(ctx); err != nil {
		return 0, err
	}
	if commit.Remove, err = t.Latest.Files(ctx); err != nil {
		return 0, err
	}
	if err := checkPresent(ctx, &past, without(commit.Add, commit.Remove)); err != nil {
		return 0, fmt.Errorf("version %d of %s cannot be restored: %w", old.Version(), t.Place.Name, err)
	}
	change, err := t.Begin(ctx, t.Latest, definitionOf(&past))
	if err != nil {
		return 0, err
	}
	defer change.Abort()
	return t.Commit(context.WithoutCancel(ctx), change, commit, record)
}

// restoredRecord returns the old version's record, under the table's present name and owner.
func restoredRecord(t *lake.Table, old table.Snapshot) (*lake.Record, error) {
	record, err := lake.RecordOf(old)
	if err != nil || t.Record == nil {
		return nil, err
	}
	if err := mayHaveLostRecord(old); err != nil {
		return nil, fmt.Errorf("version %d cannot be restored: %w", old.Version(), err)
	}
	if record == nil {
		record = &lake.Record{Properties: t.Record.Properties}
	}
	record.Name, record.Format, record.Owner = t.Record.Name, t.Record.Format, t.Record.Owner
	record.Properties.Managed = t.Record.Properties.Managed
	record.RunID, record.Time = "", time.Now().UTC()
	return record, nil
}

// mayHaveLostRecord tells a version whose record is missing, which its format refuses to change, from one that had none.
func mayHaveLostRecord(version table.Snapshot) error {
	if version.Record() != nil {
		return nil
	}
	return version.Writable(false)
}

func without(files, others []table.File) []table.File {
	paths := map[string]bool{}
	for _, file := range others {
		paths[file.Path] = true
	}
	return slices.DeleteFunc(slices.Clone(files), func(file table.File) bool { return paths[file.Path] })
}

// checkPresent reads from each file, since another program's vacuum deletes files and leaves their versions in the log.
func checkPresent(ctx context.Context, t *lake.Table, files []table.File) error {
	for _, file := range files {
		if err := drain(ctx, plan.NewLimit(plan.NewScan(t.Place.Name, t.Latest.Read([]table.File{file})), 1)); err != nil {
			return err
		}
	}
	for _, name := range stateOf(t.Record) {
		if _, err := t.Place.Store.Stat(ctx, store.Join(t.Place.Location, lake.StateFolder, name)); err != nil {
			return err
		}
	}
	return nil
}

// stateOf returns the state files that a record, which may be nil, needs.
func stateOf(record *lake.Record) []string {
	if record == nil {
		return nil
	}
	return record.State
}

// drain computes an operator's rows, and keeps none.
func drain(ctx context.Context, op *plan.Op) error {
	root := plan.NewWrite(op, "check", func(context.Context) (plan.Stage, error) { return nowhere{}, nil })
	_, err := engine.Run(ctx, []*plan.Op{root}, engine.Options{})
	return err
}

type nowhere struct{}

func (n nowhere) Encode([]vec.Batch) (func() error, error) { return n.Close, nil }
func (nowhere) ChunkRows() int                             { return vec.DefaultBatchRows }
func (nowhere) Close() error                               { return nil }
func (nowhere) Commit(context.Context) error               { return nil }
func (nowhere) Abort()                                     {}
