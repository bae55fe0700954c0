package delta

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/weft/weft/builtin/internal/formats/parquet"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// readCheckpoint returns the actions of all a checkpoint's parts and sidecars.
func (t *Table) readCheckpoint(ctx context.Context, c checkpoint) ([]action, error) {
	actions, err := t.readParts(ctx, c.parts)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(actions, func(a action) bool { return a.Metadata != nil }) {
		return nil, fmt.Errorf("%s is damaged: it has no metaData action", c.parts[0])
	}
	more, err := t.readParts(ctx, t.sidecars(actions))
	return append(actions, more...), err
}

func (t *Table) sidecars(actions []action) (locations []string) {
	for _, a := range actions {
		if a.Sidecar != nil {
			locations = append(locations, t.inLog(sidecarFolder, path.Base(unescapePath(a.Sidecar.Path))))
		}
	}
	return locations
}

func (t *Table) readParts(ctx context.Context, locations []string) (actions []action, err error) {
	for _, location := range locations {
		read := t.readParquetActions
		if strings.HasSuffix(location, ".json") {
			read = t.readActions
		}
		more, err := read(ctx, location)
		if err != nil {
			return nil, err
		}
		actions = append(actions, more...)
	}
	return actions, nil
}

func (t *Table) readParquetActions(ctx context.Context, location string) (actions []action, err error) {
	file := format.File{Store: t.place.Store, Location: location, Name: location}
	dataset, err := parquet.Format().Open(ctx, file, format.ReadOptions{Settings: t.place.Settings})
	if err != nil {
		return nil, err
	}
	var columns []int
	for i, field := range dataset.Schema() {
		if slices.Contains([]string{"add", "remove", "metaData", "protocol", "txn", "domainMetadata", "sidecar"}, field.Name) {
			columns = append(columns, i)
		}
	}
	rowType := vec.StructOf(dataset.Schema().Pick(columns)...)
	err = format.Each(ctx, dataset, format.Request{Columns: columns}, func(batch vec.Batch) error {
		rows := vec.NewStruct(rowType, batch.Rows, nil, batch.Flat().Columns)
		for row := range batch.Rows {
			actions = append(actions, cell{rows, row}.action())
		}
		return nil
	})
	return actions, err
}

// cell is one value of a checkpoint. Writers leave out fields at will, so what is missing reads as NULL does.
type cell struct {
	column *vec.Column
	row    int
}

func (c cell) is(kind vec.Kind) bool {
	return c.column != nil && c.column.Type.Kind == kind && !c.column.IsNull(c.row)
}

func (c cell) field(name string) cell {
	if c.is(vec.Struct) {
		for i := range c.column.Type.Fields {
			if c.column.Type.Fields[i].Name == name {
				return cell{c.column.Child(i), c.row}
			}
		}
	}
	return cell{}
}

func (c cell) text() string {
	if c.is(vec.String) || c.is(vec.Binary) {
		return c.column.Strings().At(c.row)
	}
	return ""
}

func (c cell) optionalText() *string {
	if c.is(vec.String) || c.is(vec.Binary) {
		return new(c.text())
	}
	return nil
}

func (c cell) number() int64 {
	switch {
	case c.is(vec.Int64):
		return vec.Values[int64](c.column)[c.row]
	case c.is(vec.Int32):
		return int64(vec.Values[int32](c.column)[c.row])
	}
	return 0
}

func (c cell) optionalNumber() *int64 {
	if c.is(vec.Int64) || c.is(vec.Int32) {
		return new(c.number())
	}
	return nil
}

func (c cell) flag() bool { return c.is(vec.Bool) && vec.Values[bool](c.column)[c.row] }

func (c cell) texts() []string {
	if !c.is(vec.Array) {
		return nil
	}
	texts, offsets := []string{}, c.column.Offsets()
	for i := offsets[c.row]; i < offsets[c.row+1]; i++ {
		texts = append(texts, cell{c.column.Child(0), i}.text())
	}
	return texts
}

func entries[V any](c cell, value func(cell) V) map[string]V {
	m := map[string]V{}
	if c.is(vec.Map) {
		offsets := c.column.Offsets()
		for i := offsets[c.row]; i < offsets[c.row+1]; i++ {
			m[cell{c.column.Child(0), i}.text()] = value(cell{c.column.Child(1), i})
		}
	}
	return m
}

// action reads a row. Some writers store an absent action as a struct of empty values, so each is known by its key.
func (c cell) action() (a action) {
	if v := c.field("add"); v.field("path").text() != "" {
		a.Add = v.add()
	}
	if v := c.field("remove"); v.field("path").text() != "" {
		a.Remove = &remove{
			Path: v.field("path").text(), DeletionTimestamp: v.field("deletionTimestamp").number(),
			DeletionVector: v.field("deletionVector").deletionVector(),
		}
	}
	if v := c.field("metaData"); v.field("schemaString").text() != "" {
		a.Metadata = v.metadata()
	}
	if v := c.field("protocol"); v.field("minReaderVersion").number() != 0 {
		a.Protocol = &protocol{
			v.field("minReaderVersion").number(), v.field("minWriterVersion").number(),
			v.field("readerFeatures").texts(), v.field("writerFeatures").texts(),
		}
	}
	if v := c.field("txn"); v.field("appId").text() != "" {
		a.Txn = &txn{v.field("appId").text(), v.field("version").number(), v.field("lastUpdated").optionalNumber()}
	}
	if v := c.field("domainMetadata"); v.field("domain").text() != "" {
		a.Domain = &domain{v.field("domain").text(), v.field("configuration").text(), v.field("removed").flag()}
	}
	if name := c.field("sidecar").field("path").text(); name != "" {
		a.Sidecar = &reference{name}
	}
	return a
}

func (c cell) add() *add {
	a := &add{
		Path: c.field("path").text(), PartitionValues: entries(c.field("partitionValues"), cell.optionalText),
		Size: c.field("size").number(), ModificationTime: c.field("modificationTime").number(),
		Stats: c.field("stats").text(), Tags: entries(c.field("tags"), cell.text),
		DeletionVector: c.field("deletionVector").deletionVector(),
	}
	if rows := c.field("stats_parsed").field("numRecords").optionalNumber(); a.Stats == "" && rows != nil {
		a.Stats = fmt.Sprintf(`{"numRecords":%d}`, *rows)
	}
	return a
}

func (c cell) metadata() *metadata {
	return &metadata{
		ID: c.field("id").text(), Name: c.field("name").text(), Description: c.field("description").text(),
		Format:       fileFormat{c.field("format").field("provider").text(), entries(c.field("format").field("options"), cell.text)},
		SchemaString: c.field("schemaString").text(), PartitionColumns: c.field("partitionColumns").texts(),
		Configuration: entries(c.field("configuration"), cell.text), CreatedTime: c.field("createdTime").optionalNumber(),
	}
}

func (c cell) deletionVector() *deletionVector {
	if c.field("storageType").text() == "" {
		return nil
	}
	return &deletionVector{
		c.field("storageType").text(), c.field("pathOrInlineDv").text(), c.field("offset").optionalNumber(),
		c.field("sizeInBytes").number(), c.field("cardinality").number(),
	}
}
