package iceberg

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	ice "github.com/apache/iceberg-go"

	"github.com/weft/weft/builtin/internal/tables/datafile"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

type snapshot struct {
	*folder
	numbered
	meta       *metadata
	fields     []ice.NestedField
	spec       *ice.PartitionSpec
	transforms []transform
	// uncomputable says why weft cannot tell a row's partition.
	uncomputable error
	definition   table.Definition
	note         note
	names        ice.NameMapping
	reader       datafile.Reader

	manifests cache[struct{}, []ice.ManifestFile]
	entries   cache[string, []ice.ManifestEntry]
	positions cache[string, map[string][]int64]
	keys      cache[string, map[string]struct{}]
}

// cache keeps what was read without an error. Its zero value is ready.
type cache[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

func (c *cache[K, V]) get(key K, read func() (V, error)) (V, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if value, ok := c.values[key]; ok {
		return value, nil
	}
	value, err := read()
	if c.values == nil {
		c.values = map[K]V{}
	}
	if err == nil {
		c.values[key] = value
	}
	return value, err
}

// own is a table.File's Own.
type own struct {
	from      *snapshot
	entry     ice.ManifestEntry
	manifest  string
	constants map[int]any
	deletes   []ice.DataFile
}

func (f *folder) open(ctx context.Context, m *metadata, version numbered) (s *snapshot, err error) {
	s = &snapshot{folder: f, numbered: version, meta: m, fields: m.schema(m.SchemaID).Fields(), spec: m.spec(m.SpecID)}
	if path := m.notePath(s.entry); path != "" {
		if s.note, err = f.readNote(ctx, path); err != nil {
			return nil, err
		}
	}
	if s.entry == nil || s.entry.ID == m.current() {
		s.note.Comment, s.note.Labels = m.Properties[commentProperty], labelsOf(m.Properties)
	} else {
		if s.entry.SchemaID != nil && m.schema(*s.entry.SchemaID) != nil {
			s.fields = m.schema(*s.entry.SchemaID).Fields()
		}
		if s.entry.Summary[noteKey] != "" && m.spec(s.note.SpecID) != nil {
			s.spec = m.spec(s.note.SpecID)
		}
	}
	if mapping := m.Properties[mappingProperty]; mapping != "" {
		if err := json.Unmarshal([]byte(mapping), &s.names); err != nil {
			return nil, fmt.Errorf("the property %s is damaged: %w", mappingProperty, err)
		}
	}
	if err := s.define(); err != nil {
		return nil, err
	}
	s.reader = datafile.Reader{
		Deletes: s.deletesOf, Open: s.project,
		Constants: func(file table.File) map[int]any { return ownOf(file).constants },
	}
	s.reader.Layout, err = f.layout(s.definition, mappingsOf(s.fields))
	return s, err
}

func ownOf(file table.File) own {
	o, _ := file.Own.(own)
	return o
}

func labelsOf(properties map[string]string) (labels map[string]string) {
	for key, value := range properties {
		if key, ok := strings.CutPrefix(key, labelPrefix); ok {
			if labels == nil {
				labels = map[string]string{}
			}
			labels[key] = value
		}
	}
	return labels
}

func (s *snapshot) define() (err error) {
	n := s.note
	d := table.Definition{Compression: n.Compression, Comment: n.Comment, Labels: n.Labels}
	if d.Schema, err = s.meta.columnsOf(s.fields); err != nil {
		return err
	}
	for _, field := range s.fields {
		if field.Required {
			d.Required = append(d.Required, field.Name)
		}
	}
	for _, id := range identitySources(s.spec) {
		if i := s.position(id); i >= 0 {
			d.PartitionBy = append(d.PartitionBy, s.fields[i].Name)
		}
	}
	// Another writer may have renamed or dropped columns since the note.
	isGone := func(name string) bool { return !slices.Contains(d.Schema.Names(), name) }
	d.IndexColumns = slices.DeleteFunc(slices.Clone(n.IndexColumns), isGone)
	if !slices.ContainsFunc(n.BucketBy, isGone) {
		d.Buckets, d.BucketBy = n.Buckets, n.BucketBy
	}
	s.definition = d
	s.transforms, s.uncomputable = transformsOf(s.spec, s.fields, d.Schema)
	return nil
}

// position returns the place of the top-level field with an id, or -1.
func (s *snapshot) position(id int) int {
	return slices.IndexFunc(s.fields, func(f ice.NestedField) bool { return f.ID == id })
}

func (s *snapshot) Version() int64 { return s.number }

func (s *snapshot) Definition() table.Definition { return s.definition }

func (s *snapshot) Record() []byte {
	if s.note.Record == nil {
		return nil
	}
	return []byte(*s.note.Record)
}

func (s *snapshot) Read(files []table.File) format.Dataset { return s.reader.Read(files) }

func (s *snapshot) Writable(bool) error {
	if err := s.obstacle(); err != nil {
		return fmt.Errorf("weft cannot change %s: %w", s.place.Name, err)
	}
	return nil
}

func (s *snapshot) obstacle() error {
	opaque := anyField(s.fields, func(f ice.NestedField) bool {
		_, isFixed := f.Type.(ice.FixedType)
		return isFixed || f.Type.Equals(ice.UUIDType{})
	})
	switch {
	case s.meta.Properties[followedProperty] != "":
		return errors.New(`its Iceberg metadata follows a Delta log; use the format "uniform"`)
	case s.uncomputable != nil:
		return s.uncomputable
	case s.hasTwoDecimalPartitions():
		return errors.New("it is partitioned by two types of decimal")
	case len(s.definition.PartitionBy) < len(identityFields(s.spec)):
		return errors.New("it is partitioned by a nested field")
	case opaque != nil:
		return fmt.Errorf("column %q has the Iceberg type %s", opaque.Name, opaque.Type)
	}
	return s.meta.obstacle()
}

func (m *metadata) obstacle() error {
	if m.readOnly != nil {
		return m.readOnly
	}
	if m.FormatVersion == 1 {
		return errors.New("it has Iceberg format version 1; upgrade it to 2")
	}
	if key := m.unknownKey(); key != "" {
		return fmt.Errorf("its metadata has the unknown key %s", key)
	}
	return nil
}

func (s *snapshot) Files(ctx context.Context) ([]table.File, error) {
	manifests, err := s.manifestList(ctx)
	if err != nil {
		return nil, err
	}
	var files []table.File
	deletes, bucketed := deleteIndex{}, bucketing(s.definition)
	for _, manifest := range manifests {
		entries, err := s.liveEntries(ctx, manifest)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if err := readable(entry.DataFile()); err != nil {
				return nil, fmt.Errorf("%s: %w", entry.DataFile().FilePath(), err)
			}
			if entry.DataFile().ContentType() != ice.EntryContentData {
				deletes.add(s, entry)
				continue
			}
			file, err := s.fileOf(own{from: s, entry: entry, manifest: manifest.FilePath()})
			if err != nil {
				return nil, fmt.Errorf("%s: %w", entry.DataFile().FilePath(), err)
			}
			if _, rest, ok := strings.Cut(baseName(file.Path), bucketed); ok {
				if bucket, err := strconv.Atoi(strings.TrimSuffix(rest, ".parquet")); err == nil {
					file.Bucket = bucket
				}
			}
			files = append(files, file)
		}
	}
	for i := 0; i < len(files) && len(deletes) > 0; i++ {
		o := ownOf(files[i])
		o.deletes = deletes.of(files[i].Path, o.entry)
		files[i].Own = o
	}
	slices.SortStableFunc(files, func(a, b table.File) int { return int(ownOf(a).entry.SequenceNum() - ownOf(b).entry.SequenceNum()) })
	return files, nil
}

func readable(file ice.DataFile) error {
	if len(file.KeyMetadata()) > 0 {
		return errEncrypted
	}
	if kind := file.FileFormat(); !strings.EqualFold(string(kind), string(ice.ParquetFile)) && !isVector(file) {
		return fmt.Errorf("weft does not support Iceberg files of the format %s", kind)
	}
	return nil
}

func (s *snapshot) fileOf(o own) (file table.File, err error) {
	data := o.entry.DataFile()
	file = table.File{Path: s.path(s.meta, data.FilePath()), Size: data.FileSizeBytes(), Rows: data.Count(), Bucket: -1}
	spec := s.meta.spec(int(data.SpecID()))
	if spec == nil {
		return file, fmt.Errorf("its partition spec %d is missing", data.SpecID())
	}
	values, byName := data.Partition(), map[string]any{}
	o.constants = map[int]any{}
	for _, field := range identityFields(spec) {
		value, stated := values[field.FieldID]
		if i := s.position(field.SourceID()); i >= 0 && stated {
			if o.constants[i], err = fromPartition(s.definition.Schema[i].Type, value); err != nil {
				return file, err
			}
			byName[s.fields[i].Name] = o.constants[i]
		}
	}
	file.Partition = []any{}
	for _, name := range s.definition.PartitionBy {
		value, ok := byName[name]
		if file.Partition = append(file.Partition, value); !ok {
			file.Partition = nil
			break
		}
	}
	if spec.ID() == s.spec.ID() {
		file.Hidden = hiddenOf(s.transforms, values)
	}
	file.Own, file.Stats = o, s.statsOf(data)
	return file, nil
}

func (s *snapshot) statsOf(data ice.DataFile) func(string) table.Stats {
	// Each getter copies its map, so it is called once, and only if needed.
	lower, upper := sync.OnceValue(data.LowerBoundValues), sync.OnceValue(data.UpperBoundValues)
	nulls, nans := sync.OnceValue(data.NullValueCounts), sync.OnceValue(data.NaNValueCounts)
	return func(column string) (stats table.Stats) {
		i := slices.IndexFunc(s.fields, func(f ice.NestedField) bool { return f.Name == column })
		if i < 0 || s.definition.Schema[i].Type.IsNested() || s.fields[i].Type.Equals(ice.UUIDType{}) {
			return stats
		}
		id, t := s.fields[i].ID, s.definition.Schema[i].Type
		bound := func(bounds map[int][]byte) *vec.Column {
			if data, ok := bounds[id]; ok {
				if value, ok := decodeBound(t, data); ok && !isNaN(value) {
					return vec.Of(t, value)
				}
			}
			return nil
		}
		stats.Min, stats.Max = bound(lower()), bound(upper())
		stats.Nulls, stats.NullsKnown = nulls()[id]
		count, counted := nans()[id]
		stats.NoNaN = !t.IsFloat() || counted && count == 0
		return stats
	}
}
