package iceberg

import (
	"context"

	ice "github.com/apache/iceberg-go"
)

// CommitDeletes adds delete files to an unpartitioned table, as another writer would, in a format version.
func (t *Table) CommitDeletes(ctx context.Context, formatVersion int, files ...ice.DataFile) error {
	m, keeper, err := t.load(ctx)
	if err != nil {
		return err
	}
	next := m.successor()
	next.FormatVersion = formatVersion
	entry := snapshotEntry{
		ID: m.current() ^ m.LastSequence<<8, Parent: m.SnapshotID, Sequence: m.LastSequence + 1, Time: next.LastUpdated,
		Summary: map[string]string{"operation": "delete"},
	}
	var entries []pending
	for _, file := range files {
		entries = append(entries, pending{ice.EntryStatusADDED, ice.NewManifestEntry(ice.EntryStatusADDED, &entry.ID, nil, nil, file)})
	}
	c := &change{Table: t}
	manifest, err := c.writeManifest(ctx, next, entry.ID, group{0, ice.ManifestContentDeletes}, entries)
	if err != nil {
		return err
	}
	list, err := t.readList(ctx, m, m.snapshot(m.current()))
	if err != nil {
		return err
	}
	if err := c.writeList(ctx, next, &entry, append(list, manifest)); err != nil {
		return err
	}
	next.addSnapshot(entry)
	return keeper.swap(ctx, m, next)
}
