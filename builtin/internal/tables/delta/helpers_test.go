package delta

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/builtin/internal/stores/local"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

var ctx = context.Background()

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func tableAt(folder string) *Table {
	return Open(table.Place{Name: "mart.t", Store: local.Store{}, Location: filepath.ToSlash(folder), Settings: expr.Settings{Zone: time.UTC}})
}

func define(schema string, partitionBy ...string) table.Definition {
	return table.Definition{Schema: must(vec.ParseSchema(schema)), PartitionBy: partitionBy}
}

func latest(t *Table) table.Snapshot { return must(t.Snapshot(ctx, table.Latest)) }

func filesOf(s table.Snapshot) []table.File { return must(s.Files(ctx)) }

func batchOf(schema vec.Schema, rows ...[]any) vec.Batch {
	batch := vec.Batch{Rows: len(rows)}
	for i, f := range schema {
		b := vec.NewBuilder(f.Type)
		for _, row := range rows {
			b.AppendValue(row[i])
		}
		batch.Columns = append(batch.Columns, b.Finish())
	}
	return batch
}

// stage writes a file, in the partition of its first row.
func stage(c table.Change, d table.Definition, batch vec.Batch) (table.File, error) {
	var slot table.Slot
	for _, name := range d.PartitionBy {
		slot.Partition = append(slot.Partition, batch.Columns[d.Schema.Index(name)].Value(0))
	}
	w, err := c.Create(ctx, slot)
	if err != nil {
		return table.File{}, err
	}
	add, err := w.Encode([]vec.Batch{batch})
	if err != nil {
		return table.File{}, err
	}
	must(0, add())
	must(0, w.Close())
	return w.File(), nil
}

// write commits a file for each batch on top of the latest version.
func write(t *Table, d table.Definition, commit table.Commit, batches ...vec.Batch) error {
	base, _ := t.Snapshot(ctx, table.Latest)
	c, err := t.Begin(ctx, base, d)
	if err != nil {
		return err
	}
	defer c.Abort()
	for _, batch := range batches {
		file, err := stage(c, d, batch)
		if err != nil {
			return err
		}
		commit.Add = append(commit.Add, file)
	}
	_, err = c.Commit(ctx, commit)
	return err
}

func appendRows(t *Table, d table.Definition, rows ...[]any) error {
	return write(t, d, table.Commit{Operation: table.Append}, batchOf(d.Schema, rows...))
}

func batchesOf(dataset format.Dataset) (batches []vec.Batch, err error) {
	err = format.Each(ctx, dataset, format.Request{Columns: format.AllColumns(dataset.Schema())}, func(b vec.Batch) error {
		batches = append(batches, b)
		return nil
	})
	return batches, err
}

func contents(s table.Snapshot) []vec.Batch { return must(batchesOf(s.Read(filesOf(s)))) }

func sameRows(t *testing.T, got []vec.Batch, want ...vec.Batch) {
	t.Helper()
	g, w := slices.Sorted(slices.Values(vectest.Rows(got...))), slices.Sorted(slices.Values(vectest.Rows(want...)))
	if !slices.Equal(g, w) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(g, "\n"), strings.Join(w, "\n"))
	}
}

func wantRows(t *testing.T, s table.Snapshot, rows ...[]any) {
	t.Helper()
	sameRows(t, contents(s), batchOf(s.Definition().Schema, rows...))
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

// foreignCommit adds a version as another writer would.
func foreignCommit(t *Table, actions ...action) {
	must(0, os.MkdirAll(t.inLog(), 0o750))
	must(0, os.WriteFile(t.commitLocation(must(t.list(ctx)).latest+1), encodeActions(actions), 0o600))
}

// foreignTable has one column, x bigint, with the given JSON as its metadata.
func foreignTable(folder string, p protocol, columnMetadata string, properties map[string]string) *Table {
	t := tableAt(folder)
	schema := fmt.Sprintf(`{"type":"struct","fields":[{"name":"x","type":"long","nullable":true,"metadata":{%s}}]}`, columnMetadata)
	foreignCommit(t, action{Protocol: &p}, action{Metadata: &metadata{
		ID: "5d8f1c1e-0000-4000-8000-000000000000", Format: fileFormat{"parquet", map[string]string{}}, SchemaString: schema,
		PartitionColumns: []string{}, Configuration: nonNil(properties),
	}})
	return t
}

func withFeature(name string) protocol {
	return protocol{featureReader, featureWriter, []string{name}, []string{name}}
}
