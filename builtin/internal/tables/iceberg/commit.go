package iceberg

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/weft/weft/host/table"
)

func (c *change) Commit(ctx context.Context, commit table.Commit) (int64, error) {
	if len(commit.Record) > table.MaxRecordBytes {
		return 0, fmt.Errorf("the record of %s has %d bytes, more than the limit of %d", c.place.Name, len(commit.Record), table.MaxRecordBytes)
	}
	current, keeper, err := c.reload(ctx)
	if err != nil {
		return 0, err
	}
	next := c.base.meta.successor()
	if current != nil {
		next = current.successor()
	}
	if err := c.prepare(ctx, next, commit); err != nil {
		c.discard(ctx, c.written...)
		return 0, err
	}
	err = keeper.swap(ctx, current, next)
	if c.staged.Settle(err); errors.Is(err, table.ErrConflict) {
		c.discard(ctx, c.written...)
	}
	return next.LastSequence - 1, err
}

// reload returns the current metadata, or nil. It may differ from the base's in what changes no row, as after a vacuum.
func (c *change) reload(ctx context.Context) (*metadata, catalog, error) {
	now, keeper, err := c.load(ctx)
	was := c.base.meta
	switch {
	case errors.Is(err, table.ErrNoTable) && c.base.number < 0:
		return nil, keeper, nil
	case errors.Is(err, table.ErrNoTable):
		return nil, nil, table.ErrConflict
	case err != nil:
		return nil, nil, err
	}
	id := int64(noSnapshot)
	if c.base.entry != nil {
		id = c.base.entry.ID
	}
	if now.UUID != was.UUID || now.current() != id || now.SchemaID != was.SchemaID || now.SpecID != was.SpecID ||
		now.LastColumnID != was.LastColumnID || now.FormatVersion != was.FormatVersion || now.readOnly != nil {
		return nil, nil, table.ErrConflict
	}
	return now, keeper, nil
}

// prepare writes all that the new snapshot needs, and adds it to next.
func (c *change) prepare(ctx context.Context, next *metadata, commit table.Commit) error {
	c.define(next, commit)
	e, err := c.editOf(ctx, next, commit)
	if err != nil {
		return err
	}
	entry := snapshotEntry{
		ID: 1 + rand.Int64N(math.MaxInt64), Sequence: max(next.LastSequence, c.version) + 1,
		Time: next.LastUpdated, SchemaID: &next.SchemaID,
	}
	if c.base.entry != nil {
		entry.Parent = &c.base.entry.ID
	}
	list, err := c.writeManifests(ctx, next, entry.ID, e)
	if err != nil {
		return err
	}
	if err := c.writeList(ctx, next, &entry, list); err != nil {
		return err
	}
	entry.Summary = summarise(commit, e, list)
	if next.Properties[followedProperty] == "" {
		if entry.Summary[noteKey], err = c.writeNote(ctx, next, commit.Record); err != nil {
			return err
		}
		next.Properties[noteKey], next.Properties[sequenceKey] = entry.Summary[noteKey], strconv.FormatInt(entry.Sequence, 10)
	}
	next.addSnapshot(entry)
	return nil
}

func (c *change) writeNote(ctx context.Context, next *metadata, record []byte) (path string, err error) {
	d := c.definition
	n := note{
		Version: noteVersion, Record: c.base.note.Record, SpecID: next.SpecID, Buckets: d.Buckets, BucketBy: d.BucketBy,
		IndexColumns: d.IndexColumns, Compression: d.Compression, Comment: d.Comment, Labels: d.Labels,
	}
	if text := string(record); record != nil {
		n.Record = &text
	}
	data, err := json.Marshal(n)
	if err != nil {
		return "", err
	}
	path = noteFolder + "/" + uuid.NewString() + ".json"
	return path, c.put(ctx, path, data)
}

func (c *change) editOf(ctx context.Context, next *metadata, commit table.Commit) (edit, error) {
	e, removed := edit{remove: map[string]bool{}, touched: map[string]bool{}}, map[string]bool{}
	for _, file := range commit.Remove {
		removed[file.Path] = true
	}
	for _, file := range commit.Add {
		if len(ownOf(file).deletes) > 0 {
			return e, c.errRestore()
		}
		if removed[file.Path] {
			delete(removed, file.Path)
			continue
		}
		data, err := c.dataFile(next, file)
		if err != nil {
			return e, fmt.Errorf("adding %s to %s: %w", file.Path, c.place.Name, err)
		}
		e.add = append(e.add, data)
	}
	if len(removed) == 0 && commit.Operation != table.Restore {
		return e, nil
	}
	return e, c.removeFiles(ctx, e, removed, commit.Operation == table.Restore)
}

func (c *change) errRestore() error {
	return fmt.Errorf("weft cannot restore %s, as another writer's delete files apply to one of the two versions", c.place.Name)
}

// removeFiles takes data files out by their paths, and with them the delete files that apply to no other.
func (c *change) removeFiles(ctx context.Context, e edit, paths map[string]bool, restoring bool) error {
	files, err := c.base.Files(ctx)
	if err != nil {
		return err
	}
	needed, missing := map[string]bool{}, len(paths)
	for _, file := range files {
		o := ownOf(file)
		if paths[file.Path] {
			e.remove[entryKey(o.entry.DataFile())], e.touched[o.manifest] = true, true
			missing--
			continue
		}
		for _, source := range o.deletes {
			needed[entryKey(source)] = true
		}
	}
	if missing > 0 {
		return fmt.Errorf("%d of the files to remove are not in %s", missing, c.place.Name)
	}
	if restoring && len(needed) > 0 {
		return c.errRestore()
	}
	manifests, err := c.base.manifestList(ctx)
	for i := 0; i < len(manifests) && err == nil; i++ {
		if manifests[i].ManifestContent() != ice.ManifestContentDeletes {
			continue
		}
		var entries []ice.ManifestEntry
		entries, err = c.base.liveEntries(ctx, manifests[i])
		for _, entry := range entries {
			if key := entryKey(entry.DataFile()); !needed[key] {
				e.remove[key], e.touched[manifests[i].FilePath()] = true, true
			}
		}
	}
	return err
}

func summarise(commit table.Commit, e edit, list []ice.ManifestFile) map[string]string {
	summary := map[string]string{"operation": "overwrite", operationKey: string(commit.Operation)}
	switch {
	case commit.Operation == table.Compact:
		summary["operation"] = "replace"
	case len(e.remove) == 0:
		summary["operation"] = "append"
	case len(e.add) == 0:
		summary["operation"] = "delete"
	}
	if !commit.Time.IsZero() {
		summary[timeKey] = commit.Time.UTC().Format(time.RFC3339Nano)
	}
	for key, value := range commit.Summary {
		summary[summaryPrefix+key] = value
	}
	counts := map[string]int64{"added-data-files": int64(len(e.add)), "added-records": 0, "total-data-files": 0, "total-records": 0}
	for _, file := range e.add {
		counts["added-records"] += file.Count()
	}
	for _, manifest := range list {
		if manifest.ManifestContent() == ice.ManifestContentData {
			counts["total-data-files"] += int64(manifest.AddedDataFiles() + manifest.ExistingDataFiles())
			counts["total-records"] += manifest.AddedRows() + manifest.ExistingRows()
		}
	}
	if !slices.ContainsFunc(list, func(m ice.ManifestFile) bool { return m.ManifestContent() != ice.ManifestContentData }) {
		counts["total-delete-files"], counts["total-position-deletes"], counts["total-equality-deletes"] = 0, 0, 0
	}
	for key, count := range counts {
		summary[key] = strconv.FormatInt(count, 10)
	}
	return summary
}
