package iceberg

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	ice "github.com/apache/iceberg-go"
)

const (
	maxMetadataBytes = 512 << 20
	mainBranch       = "main"
	noSnapshot       = -1
	// Partition fields count from the number after this.
	noPartitionField = 999
)

// metadata is one metadata.json. It is never changed once it is shared: see successor.
type metadata struct {
	FormatVersion   int                          `json:"format-version"`
	UUID            string                       `json:"table-uuid"`
	Location        string                       `json:"location"`
	LastSequence    int64                        `json:"last-sequence-number"`
	LastUpdated     int64                        `json:"last-updated-ms"`
	LastColumnID    int                          `json:"last-column-id"`
	Schemas         []*ice.Schema                `json:"schemas"`
	SchemaID        int                          `json:"current-schema-id"`
	Specs           []ice.PartitionSpec          `json:"partition-specs"`
	SpecID          int                          `json:"default-spec-id"`
	LastPartitionID int                          `json:"last-partition-id"`
	SortOrders      []json.RawMessage            `json:"sort-orders"`
	SortOrderID     int                          `json:"default-sort-order-id"`
	Properties      map[string]string            `json:"properties"`
	SnapshotID      *int64                       `json:"current-snapshot-id,omitempty"`
	Snapshots       []snapshotEntry              `json:"snapshots"`
	SnapshotLog     []logEntry                   `json:"snapshot-log"`
	MetadataLog     []logEntry                   `json:"metadata-log"`
	Refs            map[string]reference         `json:"refs"`
	NextRowID       *int64                       `json:"next-row-id,omitempty"`
	Statistics      []map[string]json.RawMessage `json:"statistics,omitempty"`
	PartitionStats  []map[string]json.RawMessage `json:"partition-statistics,omitempty"`
	EncryptionKeys  []json.RawMessage            `json:"encryption-keys,omitempty"`
	// Format version 1 may have these in place of the lists.
	OnlySchema *ice.Schema          `json:"schema,omitempty"`
	OnlySpec   []ice.PartitionField `json:"partition-spec,omitempty"`

	// file is where it was read from, and raw what was read.
	file string
	raw  []byte
	// pointer is the file as a SQL catalog spells it.
	pointer string
	// readOnly says why no commit may follow it.
	readOnly error
}

type snapshotEntry struct {
	ID           int64             `json:"snapshot-id"`
	Parent       *int64            `json:"parent-snapshot-id,omitempty"`
	Sequence     int64             `json:"sequence-number"`
	Time         int64             `json:"timestamp-ms"`
	ManifestList string            `json:"manifest-list"`
	Summary      map[string]string `json:"summary,omitempty"`
	SchemaID     *int              `json:"schema-id,omitempty"`
	FirstRowID   *int64            `json:"first-row-id,omitempty"`
	AddedRows    *int64            `json:"added-rows,omitempty"`
}

type logEntry struct {
	Time       int64  `json:"timestamp-ms"`
	SnapshotID *int64 `json:"snapshot-id,omitempty"`
	File       string `json:"metadata-file,omitempty"`
}

type reference struct {
	SnapshotID     int64  `json:"snapshot-id"`
	Type           string `json:"type"`
	MinSnapshots   *int64 `json:"min-snapshots-to-keep,omitempty"`
	MaxSnapshotAge *int64 `json:"max-snapshot-age-ms,omitempty"`
	MaxAge         *int64 `json:"max-ref-age-ms,omitempty"`
}

func parseMetadata(file string, data []byte) (*metadata, error) {
	m := &metadata{file: file, raw: data}
	if err := m.parse(); err != nil {
		return nil, fmt.Errorf("reading %s: %w", file, err)
	}
	return m, nil
}

func (m *metadata) parse() error {
	if bytes.HasPrefix(m.raw, []byte{0x1f, 0x8b}) {
		r, err := gzip.NewReader(bytes.NewReader(m.raw))
		if err != nil {
			return err
		}
		if m.raw, err = io.ReadAll(io.LimitReader(r, maxMetadataBytes)); err != nil {
			return err
		}
	}
	err := json.Unmarshal(m.raw, m)
	if m.FormatVersion > 3 {
		return fmt.Errorf("weft does not support Iceberg format version %d", m.FormatVersion)
	}
	if err != nil {
		return err
	}
	if len(m.Schemas) == 0 && m.OnlySchema != nil {
		m.Schemas, m.SchemaID = []*ice.Schema{m.OnlySchema}, m.OnlySchema.ID
	}
	if len(m.Specs) == 0 {
		m.Specs = []ice.PartitionSpec{ice.NewPartitionSpecID(m.SpecID, m.OnlySpec...)}
	}
	m.OnlySchema, m.OnlySpec = nil, nil
	switch {
	case m.FormatVersion < 1 || m.Location == "" || slices.Contains(m.Schemas, nil):
		return errors.New("it is not the metadata of an Iceberg table")
	case m.schema(m.SchemaID) == nil || m.spec(m.SpecID) == nil:
		return errors.New("its current schema or partition spec is missing")
	case m.current() != noSnapshot && m.snapshot(m.current()) == nil:
		return errors.New("its current snapshot is missing")
	case len(m.EncryptionKeys) > 0:
		return errEncrypted
	}
	return nil
}

var errEncrypted = errors.New("weft does not support Iceberg's encryption")

// unknownKey returns a key that a commit would lose, or "".
func (m *metadata) unknownKey() string {
	var keys map[string]skipped
	if json.Unmarshal(m.raw, &keys) != nil {
		return ""
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[metadata]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		delete(keys, name)
	}
	return strings.Join(slices.Sorted(maps.Keys(keys)), ", ")
}

type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

func (m *metadata) current() int64 {
	if m.SnapshotID == nil {
		return noSnapshot
	}
	return *m.SnapshotID
}

func find[T any](items []T, match func(*T) bool) *T {
	for i := len(items) - 1; i >= 0; i-- {
		if match(&items[i]) {
			return &items[i]
		}
	}
	return nil
}

func (m *metadata) schema(id int) *ice.Schema {
	if found := find(m.Schemas, func(s **ice.Schema) bool { return (*s).ID == id }); found != nil {
		return *found
	}
	return nil
}

func (m *metadata) spec(id int) *ice.PartitionSpec {
	return find(m.Specs, func(s *ice.PartitionSpec) bool { return s.ID() == id })
}

func (m *metadata) snapshot(id int64) *snapshotEntry {
	return find(m.Snapshots, func(s *snapshotEntry) bool { return s.ID == id })
}

// ancestors returns a snapshot and those it was made from, newest first, as far as they are kept.
func (m *metadata) ancestors(id int64) []*snapshotEntry {
	byID := make(map[int64]*snapshotEntry, len(m.Snapshots))
	for i := range m.Snapshots {
		byID[m.Snapshots[i].ID] = &m.Snapshots[i]
	}
	var chain []*snapshotEntry
	for entry := byID[id]; entry != nil; entry = byID[*entry.Parent] {
		delete(byID, entry.ID)
		if chain = append(chain, entry); entry.Parent == nil {
			break
		}
	}
	return chain
}

// numbered is a version. Its entry is nil if the table has a schema but no snapshot.
type numbered struct {
	number int64
	entry  *snapshotEntry
}

// versions returns the main branch, oldest first. A version is its sequence number less one, which no expiry changes;
// snapshots of format version 1 have none, and are counted.
func (m *metadata) versions() []numbered {
	var list []numbered
	next := int64(0)
	for _, entry := range slices.Backward(m.ancestors(m.current())) {
		next = max(next, entry.Sequence-1)
		list = append(list, numbered{next, entry})
		next++
	}
	if list == nil {
		return []numbered{{}}
	}
	return list
}

// successor returns a copy to change and commit.
func (m *metadata) successor() *metadata {
	next := *m
	next.file, next.raw = "", nil
	next.LastUpdated = max(m.LastUpdated+1, time.Now().UnixMilli())
	next.Schemas, next.Specs = slices.Clone(m.Schemas), slices.Clone(m.Specs)
	next.Snapshots = append([]snapshotEntry{}, m.Snapshots...)
	next.SnapshotLog = append([]logEntry{}, m.SnapshotLog...)
	next.MetadataLog = append([]logEntry{}, m.MetadataLog...)
	next.Properties, next.Refs = map[string]string{}, map[string]reference{}
	maps.Copy(next.Properties, m.Properties)
	maps.Copy(next.Refs, m.Refs)
	next.LastPartitionID = cmp.Or(m.LastPartitionID, noPartitionField)
	if len(m.SortOrders) == 0 {
		next.SortOrders = []json.RawMessage{[]byte(`{"order-id":0,"fields":[]}`)}
	}
	return &next
}

// useSchema makes some fields the current schema, and adds it unless it is there.
func (m *metadata) useSchema(fields []ice.NestedField, identifiers []int) *ice.Schema {
	id := 0
	for _, old := range m.Schemas {
		id = max(id, old.ID+1)
	}
	schema := ice.NewSchemaWithIdentifiers(id, append([]int{}, identifiers...), fields...)
	for _, old := range slices.Backward(append(slices.Clip(m.Schemas), m.schema(m.SchemaID))) {
		if old != nil && old.Equals(schema) && sameIDs(old.Fields(), fields) {
			m.SchemaID = old.ID
			return old
		}
	}
	m.Schemas, m.SchemaID = append(m.Schemas, schema), id
	m.LastColumnID = max(m.LastColumnID, schema.HighestFieldID())
	return schema
}

// usePartitions makes identity partitions by some fields the default spec, and adds it unless it is there.
func (m *metadata) usePartitions(by []ice.NestedField) *ice.PartitionSpec {
	sources := make([]int, len(by))
	for i, field := range by {
		sources[i] = field.ID
	}
	fits := func(s *ice.PartitionSpec) bool {
		return s != nil && !hasTransforms(s) && slices.Equal(identitySources(s), sources)
	}
	if !fits(m.spec(m.SpecID)) {
		if old := find(m.Specs, fits); old != nil {
			m.SpecID = old.ID()
		} else {
			m.addSpec(by)
		}
	}
	return m.spec(m.SpecID)
}

func (m *metadata) addSpec(by []ice.NestedField) {
	id, known := 0, map[int]int{}
	for i := range m.Specs {
		id = max(id, m.Specs[i].ID()+1)
		for _, field := range identityFields(&m.Specs[i]) {
			known[field.SourceID()] = field.FieldID
		}
	}
	fields := []ice.PartitionField{}
	for _, source := range by {
		if known[source.ID] == 0 {
			m.LastPartitionID++
			known[source.ID] = m.LastPartitionID
		}
		fields = append(fields, ice.PartitionField{
			SourceIDs: []int{source.ID}, FieldID: known[source.ID], Name: source.Name, Transform: ice.IdentityTransform{},
		})
	}
	m.Specs, m.SpecID = append(m.Specs, ice.NewPartitionSpecID(id, fields...)), id
}

func (m *metadata) addSnapshot(entry snapshotEntry) {
	m.Snapshots = append(m.Snapshots, entry)
	m.SnapshotLog = append(m.SnapshotLog, logEntry{Time: entry.Time, SnapshotID: &entry.ID})
	m.SnapshotID, m.LastSequence = &entry.ID, entry.Sequence
	main := m.Refs[mainBranch]
	main.SnapshotID, main.Type = entry.ID, "branch"
	m.Refs[mainBranch] = main
}
