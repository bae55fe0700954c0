package iceberg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	ice "github.com/apache/iceberg-go"
	"github.com/google/uuid"
)

const (
	maxManifestBytes = 1 << 30
	// A commit joins the small manifests of a spec once there are this many.
	joinCount          = 12
	smallManifestBytes = 256 << 10
	manifestEntries    = 10_000
)

func (s *snapshot) manifestList(ctx context.Context) ([]ice.ManifestFile, error) {
	if s.entry == nil {
		return nil, nil
	}
	return s.manifests.get(struct{}{}, func() ([]ice.ManifestFile, error) { return s.readList(ctx, s.meta, s.entry) })
}

func (s *snapshot) liveEntries(ctx context.Context, manifest ice.ManifestFile) ([]ice.ManifestEntry, error) {
	return s.entries.get(manifest.FilePath(), func() ([]ice.ManifestEntry, error) { return s.readManifest(ctx, s.meta, manifest) })
}

func (f *folder) readList(ctx context.Context, m *metadata, entry *snapshotEntry) ([]ice.ManifestFile, error) {
	if entry.ManifestList == "" {
		return nil, fmt.Errorf("%s: weft does not support Iceberg snapshots without a manifest-list", f.place.Name)
	}
	return readAvro(ctx, f, f.path(m, entry.ManifestList), func(r *bytes.Reader) ([]ice.ManifestFile, error) { return ice.ReadManifestList(r) })
}

func (f *folder) readManifest(ctx context.Context, m *metadata, manifest ice.ManifestFile) ([]ice.ManifestEntry, error) {
	return readAvro(ctx, f, f.path(m, manifest.FilePath()), func(r *bytes.Reader) ([]ice.ManifestEntry, error) {
		entries, err := ice.ReadManifest(manifest, r, true)
		// An Avro file that is cut between blocks looks whole.
		if listed := int(manifest.AddedDataFiles() + manifest.ExistingDataFiles()); err == nil && len(entries) < listed {
			err = fmt.Errorf("it has %d of its %d files", len(entries), listed)
		}
		return entries, err
	})
}

func readAvro[T any](ctx context.Context, f *folder, path string, decode func(*bytes.Reader) ([]T, error)) ([]T, error) {
	data, err := f.read(ctx, f.location(path), maxManifestBytes)
	if err != nil {
		return nil, err
	}
	items, err := decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", f.location(path), err)
	}
	return items, nil
}

// group is the entries that may share a manifest.
type group struct {
	spec    int32
	content ice.ManifestContent
}

type pending struct {
	status ice.ManifestEntryStatus
	entry  ice.ManifestEntry
}

// entryKey tells a file from others. Deletion vectors share files.
func entryKey(file ice.DataFile) string {
	if referenced := file.ReferencedDataFile(); referenced != nil {
		return file.FilePath() + "\x00" + *referenced
	}
	return file.FilePath()
}

// edit is what a commit does to the base's manifests.
type edit struct {
	add []ice.DataFile
	// remove is by entryKey, and touched by a manifest's URI.
	remove, touched map[string]bool
}

// writeManifests returns the manifests of the new snapshot. It rewrites those that lose a file, and small ones once they are
// many.
func (c *change) writeManifests(ctx context.Context, next *metadata, id int64, e edit) (list []ice.ManifestFile, err error) {
	old, err := c.base.manifestList(ctx)
	if err != nil {
		return nil, err
	}
	small, groups := map[group]int{}, map[group][]pending{}
	for _, manifest := range old {
		if manifest.Length() < smallManifestBytes {
			small[group{manifest.PartitionSpecID(), manifest.ManifestContent()}]++
		}
	}
	for _, manifest := range old {
		g := group{manifest.PartitionSpecID(), manifest.ManifestContent()}
		if !manifest.HasAddedFiles() && !manifest.HasExistingFiles() {
			continue
		}
		if !e.touched[manifest.FilePath()] && (manifest.Length() >= smallManifestBytes || small[g] < joinCount) {
			list = append(list, manifest)
			continue
		}
		entries, err := c.base.liveEntries(ctx, manifest)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			status := ice.EntryStatusEXISTING
			if e.remove[entryKey(entry.DataFile())] {
				status = ice.EntryStatusDELETED
			}
			groups[g] = append(groups[g], pending{status, entry})
		}
	}
	for _, file := range e.add {
		g := group{file.SpecID(), ice.ManifestContentData}
		groups[g] = append(groups[g], pending{ice.EntryStatusADDED, ice.NewManifestEntry(ice.EntryStatusADDED, &id, nil, nil, file)})
	}
	for _, g := range slices.SortedFunc(maps.Keys(groups), func(a, b group) int { return int(2*(a.spec-b.spec)) + int(a.content-b.content) }) {
		for entries := range slices.Chunk(groups[g], manifestEntries) {
			manifest, err := c.writeManifest(ctx, next, id, g, entries)
			if err != nil {
				return nil, fmt.Errorf("writing a manifest of %s: %w", c.place.Name, err)
			}
			list = append(list, manifest)
		}
	}
	return list, nil
}

// schemaFor returns the newest schema that has all the sources of a spec.
func (m *metadata) schemaFor(spec *ice.PartitionSpec) *ice.Schema {
	for _, schema := range slices.Backward(append(slices.Clip(m.Schemas), m.schema(m.SchemaID))) {
		whole := true
		for _, field := range spec.Fields() {
			_, found := schema.FindFieldByID(field.SourceID())
			whole = whole && found
		}
		if whole {
			return schema
		}
	}
	return nil
}

func (c *change) writeManifest(ctx context.Context, next *metadata, id int64, g group, entries []pending) (ice.ManifestFile, error) {
	spec := next.spec(int(g.spec))
	if spec == nil || next.schemaFor(spec) == nil {
		return nil, errors.New("a file's partition spec, or a column of it, is missing")
	}
	var out bytes.Buffer
	w, err := ice.NewManifestWriter(next.FormatVersion, &out, withAvroNames(spec), next.schemaFor(spec), id, ice.WithManifestWriterContent(g.content))
	for i := 0; i < len(entries) && err == nil; i++ {
		switch entries[i].status {
		case ice.EntryStatusADDED:
			err = w.Add(entries[i].entry)
		case ice.EntryStatusDELETED:
			err = w.Delete(entries[i].entry)
		default:
			err = w.Existing(entries[i].entry)
		}
	}
	if err == nil {
		err = w.Close()
	}
	path := metadataFolder + "/" + uuid.NewString() + "-m0.avro"
	if err == nil {
		err = c.put(ctx, path, out.Bytes())
	}
	if err != nil {
		return nil, err
	}
	manifest, err := w.ToManifestFile(c.uri(next, path), int64(out.Len()))
	if err != nil {
		return nil, err
	}
	return withEmptyBounds(manifest), nil
}

// withEmptyBounds keeps a new manifest's bounds that are the empty string. iceberg-go would write them as NULL, and
// readers that filter by the partition would then skip all the manifest's files.
func withEmptyBounds(m ice.ManifestFile) ice.ManifestFile {
	summaries := m.Partitions()
	for _, summary := range summaries {
		for _, bound := range []*[]byte{summary.LowerBound, summary.UpperBound} {
			if bound != nil && *bound == nil {
				*bound = []byte{}
			}
		}
	}
	return ice.NewManifestFile(m.Version(), m.FilePath(), m.Length(), m.PartitionSpecID(), m.SnapshotID()).
		Content(m.ManifestContent()).SequenceNum(m.SequenceNum(), m.MinSequenceNum()).Partitions(summaries).
		AddedFiles(m.AddedDataFiles()).ExistingFiles(m.ExistingDataFiles()).DeletedFiles(m.DeletedDataFiles()).
		AddedRows(m.AddedRows()).ExistingRows(m.ExistingRows()).DeletedRows(m.DeletedRows()).Build()
}

// writeList writes a snapshot's manifest list, and from format version 3 gives ids to its new rows.
func (c *change) writeList(ctx context.Context, next *metadata, entry *snapshotEntry, list []ice.ManifestFile) (err error) {
	var out bytes.Buffer
	var w *ice.ManifestListWriter
	if next.FormatVersion < 3 {
		w, err = ice.NewManifestListWriterV2(&out, entry.ID, entry.Sequence, entry.Parent)
	} else {
		if entry.FirstRowID = next.NextRowID; entry.FirstRowID == nil {
			entry.FirstRowID = new(int64)
		}
		w, err = ice.NewManifestListWriterV3(&out, entry.ID, entry.Sequence, *entry.FirstRowID, entry.Parent)
	}
	if err == nil {
		err = errors.Join(w.AddManifests(list), w.Close())
	}
	if err != nil {
		return fmt.Errorf("writing the manifest list of %s: %w", c.place.Name, err)
	}
	if entry.FirstRowID != nil {
		added := *w.NextRowID() - *entry.FirstRowID
		next.NextRowID, entry.AddedRows = w.NextRowID(), &added
	}
	path := fmt.Sprintf("%s/snap-%d-%s.avro", metadataFolder, entry.ID, uuid.NewString())
	entry.ManifestList = c.uri(next, path)
	return c.put(ctx, path, out.Bytes())
}
