package iceberg_test

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/builtin/internal/formats/parquet"
	"github.com/weft/weft/builtin/internal/stores/local"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

var ctx = context.Background()

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

type row = []any

type fixture struct {
	*testing.T
	table.Table
	place table.Place
}

func open(t *testing.T, kind table.Format, folder, name string, settings map[string]string) fixture {
	place := table.Place{
		Name: name, Location: filepath.ToSlash(folder), Store: must(local.Provider().Open(ctx, folder, nil)),
		Settings: expr.Settings{Zone: time.UTC}, Formats: []format.Format{parquet.Format()},
		Setting: func(key string) string { return settings[key] },
	}
	place.Locate = func(context.Context, string) (store.Store, error) { return place.Store, nil }
	return fixture{t, must(kind.Open(ctx, place)), place}
}

func define(columns string, partitionBy ...string) table.Definition {
	return table.Definition{Schema: must(vec.ParseSchema(columns)), PartitionBy: partitionBy}
}

func (f fixture) latest() table.Snapshot {
	snapshot, err := f.Snapshot(ctx, table.Latest)
	if errors.Is(err, table.ErrNoTable) {
		return nil
	}
	return must(snapshot, err)
}

func (f fixture) files() []table.File { return must(f.latest().Files(ctx)) }

func fill(w format.Writer, schema vec.Schema, rows []row) {
	batch := vec.Batch{Rows: len(rows)}
	for i, field := range schema {
		b := vec.NewBuilder(field.Type)
		for _, r := range rows {
			b.AppendValue(r[i])
		}
		batch.Columns = append(batch.Columns, b.Finish())
	}
	check(must(w.Encode([]vec.Batch{batch}))())
	check(w.Close())
}

// commit adds a file for each list of rows, which are of one partition.
func (f fixture) commit(base table.Snapshot, d table.Definition, commit table.Commit, files ...[]row) (int64, error) {
	change := must(f.Begin(ctx, base, d))
	defer change.Abort()
	for _, rows := range files {
		var slot table.Slot
		for _, name := range d.PartitionBy {
			i := d.Schema.Index(name)
			slot.Partition = append(slot.Partition, vec.Of(d.Schema[i].Type, rows[0][i]).Value(0))
		}
		w := must(change.Create(ctx, slot))
		fill(w, d.Schema, rows)
		commit.Add = append(commit.Add, w.File())
	}
	return change.Commit(ctx, commit)
}

func (f fixture) add(d table.Definition, rows ...row) int64 {
	return must(f.commit(f.latest(), d, table.Commit{Operation: table.Append, Record: []byte(`{"mark":1}`)}, rows))
}

func rowsOf(snapshot table.Snapshot, files []table.File) string {
	var lines []string
	dataset := snapshot.Read(files)
	check(format.Each(ctx, dataset, format.Request{Columns: format.AllColumns(dataset.Schema())}, func(batch vec.Batch) error {
		for i := range batch.Rows {
			var cells []string
			for _, column := range batch.Columns {
				cells = append(cells, column.Text(i))
			}
			lines = append(lines, strings.Join(cells, " "))
		}
		return nil
	}))
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}

func (f fixture) want(rows string) {
	f.Helper()
	if got := rowsOf(f.latest(), f.files()); got != rows {
		f.Errorf("got  %s\nwant %s", got, rows)
	}
}

func (f fixture) refuses(err error, words string) {
	f.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		f.Errorf("got %v, want an error with %q", err, words)
	}
}

func (f fixture) vacuumAll() {
	must(f.Vacuum(ctx, table.Retention{From: f.latest().Version(), Since: time.Now().Add(time.Hour)}))
}

// lifeCycle takes a table through creation, races, changes of schema, a restore and a vacuum.
func lifeCycle(f fixture) {
	first := define("id int, `a day` date, tiny tinyint", "a day")
	first.Comment, first.Labels = "Things.", map[string]string{"team": "x"}
	f.add(first, row{1, 3, 5})
	zero := f.latest()
	if d := zero.Definition(); !d.Schema.Equal(first.Schema) || d.Comment != first.Comment || d.Labels["team"] != "x" || zero.Version() != 0 {
		f.Errorf("version %d is %+v", zero.Version(), d)
	}
	second := define("id int, `a day` date, tiny tinyint, s struct<a:smallint>", "a day")
	f.add(second, row{2, nil, nil, row{7}})
	for _, stale := range []table.Snapshot{nil, zero} {
		if _, err := f.commit(stale, first, table.Commit{Operation: table.Append}, []row{{9, 9, 9}}); !errors.Is(err, table.ErrConflict) {
			f.Errorf("a stale commit gave %v", err)
		}
	}
	const both = "1 1970-01-04 5 NULL; 2 NULL NULL {a: 7}"
	f.want(both)
	kept := f.files()
	must(f.commit(f.latest(), define("id string"), table.Commit{Operation: table.Overwrite, Remove: kept}, []row{{"x"}}))
	f.want("'x'")
	old := must(f.Snapshot(ctx, 1))
	must(f.commit(f.latest(), old.Definition(), table.Commit{Operation: table.Restore, Remove: f.files(), Add: must(old.Files(ctx))}))
	f.want(both)
	f.vacuumAll()
	version := must(f.commit(f.latest(), second, table.Commit{Operation: table.Append}))
	f.want(both)
	if history := must(f.History(ctx)); version != 4 || len(history) != 2 || history[0].Operation != "restore" || string(f.latest().Record()) != `{"mark":1}` {
		f.Errorf("version %d has the history %+v and the record %s", version, history, f.latest().Record())
	}
	data := slices.DeleteFunc(must(f.place.Store.List(ctx, f.place.Location+"/", true)), func(info store.Info) bool {
		return !strings.HasSuffix(info.Location, ".parquet") || strings.Contains(info.Location, "_delta_log")
	})
	if len(data) != 2 {
		f.Errorf("the vacuum left %v", data)
	}
}
