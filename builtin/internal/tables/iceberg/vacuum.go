package iceberg

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

// Vacuum expires snapshots, and deletes the files in the table's folder that no other needs.
func (t *Table) Vacuum(ctx context.Context, keep table.Retention) ([]store.Info, error) {
	m, keeper, err := t.load(ctx)
	if err != nil {
		return nil, err
	}
	if err := m.obstacle(); err != nil {
		return nil, fmt.Errorf("weft cannot vacuum %s: %w", t.place.Name, err)
	}
	if strings.EqualFold(m.Properties["gc.enabled"], "false") && m.Properties[followedProperty] == "" {
		return nil, fmt.Errorf("weft cannot vacuum %s: its property gc.enabled is false", t.place.Name)
	}
	next := m.expire(keep.From)
	needed, err := t.neededNames(ctx, next)
	if err != nil {
		return nil, err
	}
	needed[baseName(m.file)] = true
	folders := []string{metadataFolder, noteFolder, dataFolder}
	if m.Properties[followedProperty] != "" {
		folders = folders[:1] // the data files are the other log's
	}
	var unneeded []store.Info
	for _, folder := range folders {
		infos, err := t.place.Store.List(ctx, t.location(folder), true)
		if err != nil {
			return nil, err
		}
		unneeded = append(unneeded, slices.DeleteFunc(infos, func(info store.Info) bool {
			return needed[baseName(info.Location)] || !info.Modified.Before(keep.Since) || isNewer(info.Location, m.file)
		})...)
	}
	if keep.DryRun {
		return unneeded, nil
	}
	if len(next.Snapshots) < len(m.Snapshots) {
		if err := keeper.swap(ctx, m, next); err != nil {
			return nil, err
		}
	}
	for i, info := range unneeded {
		if err := t.place.Store.Delete(ctx, info.Location); err != nil {
			return unneeded[:i], err
		}
	}
	return unneeded, nil
}

// isNewer reports whether a file is metadata that was committed after another.
func isNewer(location, than string) bool {
	number, _, ok := numberOf(location)
	current, _, _ := numberOf(than)
	return ok && number > current
}

// expire returns the metadata without the main branch's versions before one. What a tag or another branch needs stays.
func (m *metadata) expire(from int64) *metadata {
	versions, gone := m.versions(), map[int64]bool{}
	for _, v := range versions[:len(versions)-1] {
		gone[v.entry.ID] = v.number < from
	}
	// Snapshots that an earlier expiry or a rollback cut off go with the versions of their time.
	for _, entry := range m.Snapshots {
		if _, onMain := gone[entry.ID]; !onMain && entry.ID != m.current() {
			gone[entry.ID] = entry.Sequence <= min(from, versions[len(versions)-1].number) && entry.Summary["wap.id"] == ""
		}
	}
	for name, ref := range m.Refs {
		if delete(gone, ref.SnapshotID); name != mainBranch && ref.Type == "branch" {
			for _, entry := range m.ancestors(ref.SnapshotID) {
				delete(gone, entry.ID)
			}
		}
	}
	next := m.successor()
	next.Snapshots = slices.DeleteFunc(next.Snapshots, func(entry snapshotEntry) bool { return gone[entry.ID] })
	if len(next.Snapshots) == len(m.Snapshots) {
		return next
	}
	// A log with a gap would show the wrong snapshot for a time in the gap.
	for i, logged := range m.SnapshotLog {
		if logged.SnapshotID != nil && gone[*logged.SnapshotID] {
			next.SnapshotLog = m.SnapshotLog[i+1:]
		}
	}
	isGone := func(file map[string]json.RawMessage) bool {
		id, err := strconv.ParseInt(string(file["snapshot-id"]), 10, 64)
		return err == nil && gone[id]
	}
	next.Statistics = slices.DeleteFunc(slices.Clone(m.Statistics), isGone)
	next.PartitionStats = slices.DeleteFunc(slices.Clone(m.PartitionStats), isGone)
	next.MetadataLog = nil
	return next
}

// neededNames returns the base names of the files that metadata needs. Whole paths would miss a file whose URI spells
// the folder in another way.
func (t *Table) neededNames(ctx context.Context, m *metadata) (map[string]bool, error) {
	needed := map[string]bool{hintFile: true, baseName(m.Properties[noteKey]): true}
	for _, logged := range m.MetadataLog {
		needed[baseName(logged.File)] = true
	}
	for _, file := range slices.Concat(m.Statistics, m.PartitionStats) {
		var uri string
		if err := json.Unmarshal(file["statistics-path"], &uri); err == nil {
			needed[baseName(uri)] = true
		}
	}
	read := map[string]bool{}
	for _, entry := range m.Snapshots {
		needed[baseName(entry.ManifestList)], needed[baseName(entry.Summary[noteKey])] = true, true
		manifests, err := t.readList(ctx, m, &entry)
		if err != nil {
			return nil, err
		}
		for _, manifest := range manifests {
			if read[manifest.FilePath()] {
				continue
			}
			read[manifest.FilePath()], needed[baseName(manifest.FilePath())] = true, true
			entries, err := t.readManifest(ctx, m, manifest)
			if err != nil {
				return nil, err
			}
			for _, file := range entries {
				needed[baseName(file.DataFile().FilePath())] = true
			}
		}
	}
	return needed, nil
}
