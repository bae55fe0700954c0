package delta

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/weft/weft/builtin/internal/formats/parquet"
	"github.com/weft/weft/builtin/internal/tables/datafile"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

const (
	layoutProperty  = "weft.layout"
	labelPrefix     = "weft.label."
	mappingProperty = "delta.columnMapping.mode"
	maxIDProperty   = "delta.columnMapping.maxColumnId"
)

// layout is the part of a definition that Delta has no place for. Only a table that weft made, or bucketed, has one.
type layout struct {
	Version      int      `json:"version"`
	Buckets      int      `json:"buckets,omitempty"`
	BucketBy     []string `json:"bucket_by,omitempty"`
	IndexColumns []string `json:"index_columns,omitempty"`
	Compression  string   `json:"compression,omitempty"`
}

// shape is a protocol and a metaData action, understood.
type shape struct {
	protocol   *protocol
	metadata   *metadata
	root       *dataType
	definition table.Definition
	// mapping is "name", "id", or "" if columns are stored under their own names.
	mapping   string
	positions map[string]int
}

func shapeOf(p *protocol, m *metadata) (*shape, error) {
	if err := p.readable(); err != nil {
		return nil, err
	}
	if provider := m.Format.Provider; provider != "" && !strings.EqualFold(provider, "parquet") {
		return nil, fmt.Errorf("its files are %s, not Parquet", provider)
	}
	root, err := parseSchema(m.SchemaString)
	if err != nil {
		return nil, err
	}
	row, err := root.toVec(0)
	if err != nil {
		return nil, err
	}
	s := &shape{protocol: p, metadata: m, root: root, positions: map[string]int{}}
	switch mode := strings.ToLower(m.Configuration[mappingProperty]); {
	case !p.mapsColumns(), mode == "", mode == "none":
	case mode == "name", mode == "id":
		s.mapping = mode
	default:
		return nil, fmt.Errorf("weft does not support %s = %q", mappingProperty, mode)
	}
	d := &s.definition
	d.Schema, d.Comment = row.Fields, m.Description
	for i, f := range root.Fields {
		if s.positions[f.Name] = i; !f.Nullable {
			d.Required = append(d.Required, f.Name)
		}
	}
	for _, name := range m.PartitionColumns {
		i := d.Schema.Index(name)
		if i < 0 {
			return nil, fmt.Errorf("its partition column %q is not in its schema", name)
		}
		d.PartitionBy = append(d.PartitionBy, d.Schema[i].Name)
	}
	return s, s.readProperties()
}

func (s *shape) readProperties() error {
	d := &s.definition
	for key, value := range s.metadata.Configuration {
		if label, ok := strings.CutPrefix(key, labelPrefix); ok {
			if d.Labels == nil {
				d.Labels = map[string]string{}
			}
			d.Labels[label] = value
		}
	}
	text, ok := s.metadata.Configuration[layoutProperty]
	if !ok {
		return nil
	}
	var l layout
	if err := json.Unmarshal([]byte(text), &l); err != nil || l.Version != storedVersion {
		return fmt.Errorf("its property %s is not of version %d, which this weft reads", layoutProperty, storedVersion)
	}
	// Another writer may have dropped or renamed columns since.
	gone := func(name string) bool { _, ok := s.positions[name]; return !ok }
	if !slices.ContainsFunc(l.BucketBy, gone) {
		d.Buckets, d.BucketBy = l.Buckets, l.BucketBy
	}
	d.IndexColumns, d.Compression = slices.DeleteFunc(l.IndexColumns, gone), l.Compression
	return nil
}

// storedName is how partition values and statistics name a column.
func (s *shape) storedName(position int) string {
	if s.mapping != "" {
		return s.root.Fields[position].physicalName()
	}
	return s.root.Fields[position].Name
}

func check(place table.Place, d table.Definition) error {
	if len(d.Schema) == 0 {
		return errors.New("a Delta table needs a column")
	}
	if _, err := typeOf(vec.StructOf(d.Schema...)); err != nil {
		return err
	}
	for _, name := range d.PartitionBy {
		if i := d.Schema.Index(name); i >= 0 && d.Schema[i].Type.Kind == vec.Binary {
			return &format.OptionError{Key: "partition_by", Err: fmt.Errorf("column %q is binary, whose partition values Delta's readers disagree on; partition by its hex()", name)}
		}
	}
	return datafile.Layout{Place: place, Format: parquet.Format(), Definition: d}.Check()
}

// reshape returns the shape that stores a definition, keeping all that it can of the old one, which may be nil.
func reshape(old *shape, d table.Definition) (*shape, error) {
	p := &protocol{Reader: 1, Writer: 2}
	m := metadata{ID: uuid.NewString(), CreatedTime: new(time.Now().UnixMilli())}
	if old != nil {
		p, m = old.protocol, *old.metadata
	}
	m.Format.Provider, m.Format.Options, m.Configuration = "parquet", copyOf(m.Format.Options), copyOf(m.Configuration)
	m.PartitionColumns = append([]string{}, d.PartitionBy...)
	if old == nil || !old.definition.Schema.Equal(d.Schema) {
		root, err := evolve(old, d, m.Configuration)
		if err != nil {
			return nil, err
		}
		m.SchemaString = string(toJSON(root))
	}
	if vec.StructOf(d.Schema...).Contains(vec.TimestampNTZ) {
		p = p.with(timestampNTZFeature)
	}
	_, own := m.Configuration[layoutProperty]
	own = own || old == nil
	if own || d.Buckets > 0 {
		m.Configuration[layoutProperty] = string(toJSON(layout{storedVersion, d.Buckets, d.BucketBy, d.IndexColumns, d.Compression}))
	}
	if own || d.Comment != "" {
		m.Description = d.Comment
	}
	maps.DeleteFunc(m.Configuration, func(key, _ string) bool { return strings.HasPrefix(key, labelPrefix) })
	for label, value := range d.Labels {
		m.Configuration[labelPrefix+label] = value
	}
	return shapeOf(p, &m)
}

func copyOf(m map[string]string) map[string]string {
	c := make(map[string]string, len(m))
	maps.Copy(c, m)
	return c
}

// evolve spells a schema. A column that stays as it was keeps its metadata; under column mapping any other gets an id and
// a physical name that were never used.
func evolve(old *shape, d table.Definition, properties map[string]string) (*dataType, error) {
	root, err := typeOf(vec.StructOf(d.Schema...))
	if err != nil {
		return nil, err
	}
	for i := range root.Fields {
		root.Fields[i].Nullable = !slices.Contains(d.Required, d.Schema[i].Name)
	}
	if old == nil {
		return root, nil
	}
	lastID, _ := strconv.ParseInt(properties[maxIDProperty], 10, 32)
	_ = old.root.walk(func(f field) error { lastID = max(lastID, int64(f.id())); return nil })
	for i, f := range d.Schema {
		if j, ok := old.positions[f.Name]; ok && old.definition.Schema[j].Type.Equal(f.Type) {
			root.Fields[i] = old.root.Fields[j]
			root.Fields[i].Metadata = nonNil(root.Fields[i].Metadata)
		} else if old.mapping != "" {
			_ = (&dataType{Name: "struct", Fields: root.Fields[i : i+1]}).walk(func(f field) error {
				lastID++
				f.Metadata[columnIDKey], f.Metadata[physicalNameKey] = toJSON(lastID), toJSON(old.newPhysicalName(lastID))
				return nil
			})
			properties[maxIDProperty] = strconv.FormatInt(lastID, 10)
		}
	}
	return root, nil
}

// newPhysicalName is not random, since all the processes that write files for one change must agree on it.
func (s *shape) newPhysicalName(id int64) string {
	return "col-" + uuid.NewSHA1(uuid.Nil, fmt.Appendf(nil, "%s %d %s", s.metadata.ID, id, s.metadata.SchemaString)).String()
}

func nonNil[V any](m map[string]V) map[string]V {
	if m == nil {
		return map[string]V{}
	}
	return m
}

// reads reports whether files written under another shape mean the same under this one.
func (s *shape) reads(other *shape) bool {
	if !slices.Equal(s.definition.PartitionBy, other.definition.PartitionBy) {
		return false
	}
	for i, f := range other.definition.Schema {
		j, ok := s.positions[f.Name]
		if !ok || !s.definition.Schema[j].Type.Equal(f.Type) || s.storedName(j) != other.storedName(i) {
			return false
		}
	}
	return true
}

func (m *metadata) same(other *metadata) bool {
	return m.SchemaString == other.SchemaString && m.Description == other.Description &&
		slices.Equal(m.PartitionColumns, other.PartitionColumns) && maps.Equal(m.Configuration, other.Configuration)
}
