package delta

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"time"

	"github.com/weft/weft/builtin/internal/tables/datafile"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

const readBackTimeout = 30 * time.Second

func (c *change) Commit(ctx context.Context, commit table.Commit) (int64, error) {
	t, before := c.table, newState()
	if c.base != nil {
		before = c.base.state
	}
	version := before.version + 1
	// A base that has been overtaken is told so first, since nothing else about it matters then.
	if err := t.checkLatest(ctx, before.version); err != nil {
		return 0, err
	}
	actions, err := c.actions(ctx, before, commit)
	if err != nil {
		return 0, err
	}
	var record *txn
	if commit.Record != nil {
		if record, err = t.writeRecord(ctx, version, commit.Record); err != nil {
			return 0, err
		}
		actions = append(actions, action{Txn: record})
	}
	err = t.publish(ctx, version, encodeActions(actions))
	c.staged.Settle(err)
	if errors.Is(err, table.ErrConflict) && record != nil {
		_ = t.place.Store.Delete(ctx, t.recordLocation(record.Version)) // or else a vacuum does
	}
	if err != nil {
		return 0, err
	}
	if c.metadata.checkpointDue(version) {
		after := before.clone()
		after.apply(version, actions)
		_ = t.writeCheckpoint(ctx, after, true) // the version stands without it
	}
	return version, nil
}

// checkLatest guards against writing a version that was made and has since been cleaned up. Logs are cleaned oldest
// first, so that cannot be while the base's own commit is there.
func (t *Table) checkLatest(ctx context.Context, base int64) error {
	if base >= 0 {
		if _, err := t.place.Store.Stat(ctx, t.commitLocation(base)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	l, err := t.list(ctx)
	if err == nil && l.latest != base {
		return fmt.Errorf("%s: %w", t.place.Name, table.ErrConflict)
	}
	return err
}

// publish writes a commit unless its version exists. A write may fail and yet have happened, and one that the store
// repeats may lose to itself, so after any error the file itself decides.
func (t *Table) publish(ctx context.Context, version int64, data []byte) error {
	location := t.commitLocation(version)
	failure := store.WriteFile(ctx, t.place.Store, location, data, true)
	if failure == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readBackTimeout)
	defer cancel()
	stored, err := store.ReadFile(ctx, t.place.Store, location, maxCommitBytes)
	switch {
	case err != nil:
		return fmt.Errorf("committing version %d of %s: %w", version, t.place.Name, failure)
	case !bytes.Equal(stored, data):
		return fmt.Errorf("version %d of %s: %w", version, t.place.Name, table.ErrConflict)
	}
	return nil
}

func (c *change) actions(ctx context.Context, before *state, commit table.Commit) ([]action, error) {
	actions := []action{{CommitInfo: toJSON(describe(commit, c.id))}}
	if c.protocol != before.protocol {
		actions = append(actions, action{Protocol: c.protocol})
	}
	if c.base == nil || !c.metadata.same(before.metadata) {
		actions = append(actions, action{Metadata: c.metadata})
	}
	changesRows, now := commit.Operation != table.Compact, time.Now().UnixMilli()
	if c.base != nil {
		if err := c.base.Writable(changesRows && len(commit.Remove) > 0); err != nil {
			return nil, err
		}
	}
	var adds []action
	added, removed := map[fileKey]bool{}, map[string]bool{}
	for _, file := range commit.Add {
		a, err := c.addOf(ctx, file, now)
		if err != nil {
			return nil, fmt.Errorf("%s: file %s: %w", c.table.place.Name, file.Path, err)
		}
		a.DataChange = changesRows
		// A commit may not both remove and add one file, so a restore leaves alone those that stay.
		if live, ok := before.files[file.Path]; !added[a.key()] && (!ok || live.key() != a.key()) {
			adds = append(adds, action{Add: a})
		}
		added[a.key()] = true
	}
	for _, file := range slices.Concat(commit.Remove, commit.Add) {
		live, ok := before.files[file.Path]
		if ok && !removed[file.Path] && !added[live.key()] {
			actions = append(actions, action{Remove: live.removal(now, changesRows)})
		}
		if ok {
			removed[file.Path] = true
		}
	}
	for _, file := range commit.Remove {
		if !removed[file.Path] {
			return nil, fmt.Errorf("%s has no file %s to remove", c.table.place.Name, file.Path)
		}
	}
	if len(removed) < len(before.files) && !c.reads(c.base.shape) {
		return nil, fmt.Errorf("%s: its columns and partitions can change only when all its rows are replaced", c.table.place.Name)
	}
	return append(actions, adds...), nil
}

func (c *change) addOf(ctx context.Context, file table.File, now int64) (*add, error) {
	if from, earlier := file.Own.(origin); earlier {
		return new(*from.add), c.checkRestored(ctx, file, from)
	}
	partition, err := c.formatPartition(file.Partition)
	a := &add{
		Path: escapePath(file.Path), PartitionValues: partition, Size: file.Size, ModificationTime: now,
		Tags: map[string]string{versionTag: strconv.Itoa(storedVersion)},
	}
	var private string
	if a.Stats, private = c.formatStats(file); private != "" {
		a.Tags[statsTag] = private
	}
	if c.definition.Buckets > 0 && file.Bucket >= 0 {
		a.Tags[bucketTag] = strconv.Itoa(file.Bucket) + bucketing(c.definition)
	}
	return a, err
}

// checkRestored makes sure that an earlier version's file is still there, and would mean what it did.
func (c *change) checkRestored(ctx context.Context, file table.File, from origin) error {
	if !c.reads(from.shape) {
		return errors.New("it was written with other columns or partitions than the table would have")
	}
	vector, err := from.add.DeletionVector.path()
	if err != nil {
		return err
	}
	if from.add.DeletionVector != nil && !slices.Contains(c.protocol.ReaderFeatures, "deletionVectors") {
		return errors.New("it needs the Delta table feature deletionVectors, which the table has dropped")
	}
	for _, name := range []string{file.Path, vector} {
		if name == "" {
			continue
		}
		located, err := datafile.Locate(ctx, c.table.place, name)
		if err == nil {
			_, err = located.Store.Stat(ctx, located.Location)
		}
		if err != nil {
			return fmt.Errorf("it cannot be restored: %w", err)
		}
	}
	return nil
}
