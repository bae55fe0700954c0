package delta

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/weft/weft/builtin/internal/formats/parquet"
	"github.com/weft/weft/builtin/internal/tables/datafile"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

type change struct {
	*shape
	table *Table
	// base is nil for the first version.
	base   *snapshot
	layout datafile.Layout
	staged datafile.Staged
	id     string
	files  atomic.Int64
}

// Begin starts the version after base.
func (t *Table) Begin(_ context.Context, base table.Snapshot, definition table.Definition) (table.Change, error) {
	c, err := t.begin(base, definition)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// BeginShared is Begin for files that another format's log lists too. They keep their partition columns, and get the
// field ids of the mappings, which the Delta log says nothing of. The base must be this package's own Snapshot.
func (t *Table) BeginShared(base table.Snapshot, definition table.Definition, mappings []format.Mapping) (table.Change, error) {
	c, err := t.begin(base, definition)
	if err != nil {
		return nil, err
	}
	if c.mapping != "" {
		return nil, fmt.Errorf("%s cannot share its files with another format, since it has the Delta feature columnMapping", t.place.Name)
	}
	c.layout.Mappings, c.layout.KeepPartitions = mappings, true
	return c, nil
}

func (t *Table) begin(base table.Snapshot, definition table.Definition) (c *change, err error) {
	c = &change{table: t, id: uuid.NewString()}
	var old *shape
	if base != nil {
		if c.base, _ = base.(*snapshot); c.base == nil {
			return nil, fmt.Errorf("%s: the base of a change is not a Delta snapshot", t.place.Name)
		}
		if err := base.Writable(false); err != nil {
			return nil, err
		}
		old = c.base.shape
	}
	if err = check(t.place, definition); err == nil {
		c.shape, err = reshape(old, definition)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.place.Name, err)
	}
	definition.Required = slices.Concat(definition.Required, c.definition.Required)
	c.layout = datafile.Layout{Place: t.place, Format: parquet.Format(), Definition: definition}
	if c.mapping != "" {
		c.layout.Mappings = c.root.mappings(true)
	}
	return c, nil
}

func (c *change) Create(ctx context.Context, slot table.Slot) (table.FileWriter, error) {
	if _, err := c.formatPartition(slot.Partition); err != nil {
		return nil, fmt.Errorf("%s: %w", c.table.place.Name, err)
	}
	name := fmt.Sprintf("part-%05d-%s", c.files.Add(1)-1, c.id)
	if c.definition.Buckets > 0 {
		name += fmt.Sprintf("_%05d", slot.Bucket)
	}
	w, err := c.staged.Create(ctx, c.layout, plainFolders(c.layout.Folder(slot.Partition))+name+".parquet", slot)
	if err != nil {
		return nil, err
	}
	return fileWriter{w, c}, nil
}

func (c *change) Adopt(file table.File) (table.File, error) {
	c.staged.Adopt(c.table.place, file.Path)
	return file, nil
}

func (c *change) Abort() { c.staged.Abort() }

type fileWriter struct {
	*datafile.Writer
	change *change
}

func (w fileWriter) Encode(batches []vec.Batch) (func() error, error) {
	for i, f := range w.change.root.Fields {
		for _, batch := range batches {
			if err := f.Type.checkNulls(f.Name, batch.Columns[i]); err != nil {
				return nil, fmt.Errorf("%s: %w", w.change.table.place.Name, err)
			}
		}
	}
	return w.Writer.Encode(batches)
}
