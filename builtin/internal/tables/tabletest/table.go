// Package tabletest holds the tests that every table format must pass, and helpers for a format's own.
package tabletest

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/weft/weft/builtin/internal/stores/local"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

// Table drives a table as the host does. Each method opens it anew, as another process would.
type Table struct {
	T          *testing.T
	Format     table.Format
	Place      table.Place
	Definition table.Definition
}

// New returns a place for a table in a new folder. Columns are spelled as in "id int, name string".
func New(t *testing.T, f table.Format, formats []format.Format, columns string, partitionBy ...string) *Table {
	place := table.Place{
		Name: "test.items", Store: local.Store{}, Location: t.TempDir() + "/items", Formats: formats,
		Settings: expr.Settings{ANSI: true, Zone: time.UTC}, Setting: func(string) string { return "" },
		Locate: func(context.Context, string) (store.Store, error) { return local.Store{}, nil },
	}
	return &Table{t, f, place, table.Definition{Schema: Must(vec.ParseSchema(columns)), PartitionBy: partitionBy}}
}

// Must returns a value, and panics on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Open opens the table.
func (x *Table) Open() table.Table { return Must(x.Format.Open(x.T.Context(), x.Place)) }

// At returns a version.
func (x *Table) At(version int64) table.Snapshot {
	return Must(x.Open().Snapshot(x.T.Context(), version))
}

// Files returns a snapshot's files.
func (x *Table) Files(s table.Snapshot) []table.File { return Must(s.Files(x.T.Context())) }

// Batch returns rows of Go values, as vec.Of takes them.
func (x *Table) Batch(rows ...[]any) vec.Batch {
	batch := vec.Batch{Rows: len(rows)}
	for i, field := range x.Definition.Schema {
		b := vec.NewBuilder(field.Type)
		for _, row := range rows {
			b.AppendValue(row[i])
		}
		batch.Columns = append(batch.Columns, b.Finish())
	}
	return batch
}

// Write stages a file, in the partition of the batch's first row.
func (x *Table) Write(change table.Change, batch vec.Batch) (table.File, error) {
	var slot table.Slot
	for _, name := range x.Definition.PartitionBy {
		slot.Partition = append(slot.Partition, batch.Columns[x.Definition.Schema.Index(name)].Value(0))
	}
	w, err := change.Create(x.T.Context(), slot)
	if err != nil {
		return table.File{}, err
	}
	add, err := w.Encode([]vec.Batch{batch})
	if err == nil {
		err = add()
	}
	if err == nil {
		err = w.Close()
	}
	return w.File(), err
}

// Commit adds a file for each batch to a commit, and makes it the version after base.
func (x *Table) Commit(base table.Snapshot, commit table.Commit, batches ...vec.Batch) error {
	opened, err := x.Format.Open(x.T.Context(), x.Place)
	if err != nil {
		return err
	}
	change, err := opened.Begin(x.T.Context(), base, x.Definition)
	if err != nil {
		return err
	}
	defer change.Abort()
	for _, batch := range batches {
		file, err := x.Write(change, batch)
		if err != nil {
			return err
		}
		commit.Add = append(commit.Add, file)
	}
	if commit.Time = time.Now(); commit.Operation == "" {
		commit.Operation = table.Merge
	}
	_, err = change.Commit(x.T.Context(), commit)
	return err
}

// Put commits a file for each row, in place of some of base's files.
func (x *Table) Put(base table.Snapshot, remove []table.File, rows ...[]any) error {
	var batches []vec.Batch
	for _, row := range rows {
		batches = append(batches, x.Batch(row))
	}
	return x.Commit(base, table.Commit{Remove: remove}, batches...)
}

// OK ends the test on an error.
func (x *Table) OK(err error) {
	if x.T.Helper(); err != nil {
		x.T.Fatal(err)
	}
}

// Rows returns a snapshot's rows as vectest.Rows shows them, sorted.
func (x *Table) Rows(s table.Snapshot) (rows []string) {
	x.T.Helper()
	data := s.Read(x.Files(s))
	x.OK(format.Each(x.T.Context(), data, format.Request{Columns: format.AllColumns(data.Schema())}, func(batch vec.Batch) error {
		rows = append(rows, vectest.Rows(batch)...)
		return nil
	}))
	return slices.Sorted(slices.Values(rows))
}

// Expect checks that a snapshot has a batch's rows, in any order.
func (x *Table) Expect(s table.Snapshot, batch vec.Batch) {
	x.T.Helper()
	if got, want := x.Rows(s), slices.Sorted(slices.Values(vectest.Rows(batch))); !slices.Equal(got, want) {
		x.T.Fatalf("version %d has\n%q\nwant\n%q", s.Version(), got, want)
	}
}
