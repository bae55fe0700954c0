package iceberg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/weft/weft/builtin/internal/tables/datafile"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

type change struct {
	*Table
	// base has version -1 and no schema if the change creates the table.
	base       *snapshot
	definition table.Definition
	fields     []ice.NestedField
	transforms []transform
	// properties are set by the commit.
	properties map[string]string
	files      datafile.Layout
	staged     datafile.Staged
	// written are the locations of the commit's metadata so far.
	written []string
	// version is the least that the commit may get.
	version int64
}

func (t *Table) beforeFirst() *snapshot {
	m := &metadata{FormatVersion: 2, UUID: uuid.NewString(), Location: uriOf(t.root), Properties: map[string]string{deleteProperty: "true"}}
	return &snapshot{folder: t.folder, numbered: numbered{number: -1}, meta: m}
}

// Begin starts the version after base.
func (t *Table) Begin(_ context.Context, base table.Snapshot, definition table.Definition) (table.Change, error) {
	from := t.beforeFirst()
	if base != nil {
		var ok bool
		if from, ok = base.(*snapshot); !ok {
			return nil, fmt.Errorf("the base of a change to %s is no Iceberg snapshot", t.place.Name)
		}
		if err := from.Writable(false); err != nil {
			return nil, err
		}
	}
	if err := Check(t.place, definition); err != nil {
		return nil, err
	}
	lastID := from.meta.LastColumnID
	c, err := t.begin(from, definition, from.fields, func(string, vec.Type) int { lastID++; return lastID })
	if err != nil {
		return nil, err
	}
	if c.transforms = c.keptTransforms(); c.transforms != nil {
		return dividing{c}, nil
	}
	return c, nil
}

func (t *Table) begin(base *snapshot, definition table.Definition, old []ice.NestedField, newID func(string, vec.Type) int) (c *change, err error) {
	c = &change{Table: t, base: base, definition: definition, properties: map[string]string{}, version: base.number + 1}
	scratch := &metadata{Properties: map[string]string{}}
	maps.Copy(scratch.Properties, base.meta.Properties)
	if c.fields, err = (numbering{scratch, newID}).fields(definition.Schema, old, ""); err != nil {
		return nil, err
	}
	c.properties, _ = propertyChanges(base.meta.Properties, scratch.Properties)
	for i, field := range c.fields {
		c.fields[i].Required = field.Required || slices.Contains(definition.Required, field.Name)
	}
	c.files, err = t.layout(definition, mappingsOf(c.fields))
	return c, err
}

func (c *change) Create(ctx context.Context, slot table.Slot) (table.FileWriter, error) {
	name := "weft-" + uuid.NewString()
	if c.definition.Buckets > 0 && slot.Bucket >= 0 {
		name += fmt.Sprintf("%s%05d", bucketing(c.definition), slot.Bucket)
	}
	w, err := c.staged.Create(ctx, c.files, dataFolder+"/"+name+".parquet", slot)
	if err != nil {
		return nil, err
	}
	return w, nil
}

func (c *change) Adopt(file table.File) (table.File, error) {
	c.staged.Adopt(c.place, file.Path)
	return file, nil
}

func (c *change) Abort() { c.staged.Abort() }

func (c *change) put(ctx context.Context, path string, data []byte) error {
	c.written = append(c.written, c.location(path))
	return store.WriteFile(ctx, c.place.Store, c.location(path), data, false)
}

// restoredFields returns the fields that a restore must go back to, as its files know columns by their old ids.
func (c *change) restoredFields(commit table.Commit) []ice.NestedField {
	for _, file := range commit.Add {
		if from := ownOf(file).from; from != nil && from.definition.Schema.Equal(c.definition.Schema) {
			return from.fields
		}
	}
	if commit.Operation == table.Restore && len(commit.Add) == 0 && c.properties[followedProperty] == "" && !c.base.definition.Schema.Equal(c.definition.Schema) {
		for _, schema := range slices.Backward(c.base.meta.Schemas) {
			if columns, err := c.base.meta.columnsOf(schema.Fields()); err == nil && columns.Equal(c.definition.Schema) {
				return schema.Fields()
			}
		}
	}
	return c.fields
}

// define gives next the change's schema, partitions and properties.
func (c *change) define(next *metadata, commit table.Commit) {
	c.fields = c.restoredFields(commit)
	var identifiers []int
	if old := next.schema(next.SchemaID); old != nil {
		identifiers = slices.DeleteFunc(slices.Clone(old.IdentifierFieldIDs), func(id int) bool {
			return anyField(c.fields, func(f ice.NestedField) bool { return f.ID == id && f.Required }) == nil
		})
	}
	next.useSchema(c.fields, identifiers)
	var by []ice.NestedField
	for _, name := range c.definition.PartitionBy {
		by = append(by, c.fields[c.definition.Schema.Index(name)])
	}
	if c.transforms = c.keptTransforms(); c.transforms == nil {
		next.usePartitions(by)
	}
	maps.DeleteFunc(next.Properties, func(key, _ string) bool { return key == commentProperty || strings.HasPrefix(key, labelPrefix) })
	maps.Copy(next.Properties, c.properties)
	if c.definition.Comment != "" {
		next.Properties[commentProperty] = c.definition.Comment
	}
	for key, value := range c.definition.Labels {
		next.Properties[labelPrefix+key] = value
	}
}

// dataFile describes a file for a manifest.
func (c *change) dataFile(next *metadata, file table.File) (ice.DataFile, error) {
	if o := ownOf(file); o.entry != nil {
		return o.entry.DataFile(), nil
	}
	spec, values := next.spec(next.SpecID), map[int]any{}
	if len(file.Partition) != len(c.definition.PartitionBy) {
		return nil, errors.New("it lacks its partition values")
	}
	for _, field := range spec.Fields() {
		values[field.FieldID] = nil
	}
	for i, field := range identityFields(spec) {
		var err error
		column := c.definition.Schema[c.definition.Schema.Index(c.definition.PartitionBy[i])]
		if values[field.FieldID], err = toPartition(column.Type, file.Partition[i]); err != nil {
			return nil, err
		}
	}
	if err := readHidden(c.transforms, file.Hidden, values); err != nil {
		return nil, err
	}
	b, err := ice.NewDataFileBuilder(*spec, ice.EntryContentData, c.uri(next, file.Path), ice.ParquetFile, values, nil, nil, file.Rows, file.Size)
	if err != nil {
		return nil, err
	}
	counts, nulls, nans := map[int]int64{}, map[int]int64{}, map[int]int64{}
	lower, upper := map[int][]byte{}, map[int][]byte{}
	for i, column := range c.definition.Schema {
		if column.Type.IsNested() || file.Stats == nil {
			continue
		}
		id, stats := c.fields[i].ID, file.Stats(column.Name)
		if counts[id] = file.Rows; stats.NullsKnown {
			nulls[id] = stats.Nulls
		}
		if column.Type.IsFloat() && !stats.NoNaN {
			continue // some readers would skip the file's NaNs by its bounds
		} else if column.Type.IsFloat() {
			nans[id] = 0
		}
		if bound := encodeBound(withZero(stats.Min, -1)); bound != nil {
			lower[id] = bound
		}
		if bound := encodeBound(withZero(stats.Max, 1)); bound != nil {
			upper[id] = bound
		}
	}
	return b.ValueCounts(counts).NullValueCounts(nulls).NaNValueCounts(nans).LowerBoundValues(lower).UpperBoundValues(upper).Build(), nil
}
