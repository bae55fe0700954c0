package folder

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/builtin/internal/formats/avro"
	"github.com/weft/weft/builtin/internal/formats/csv"
	"github.com/weft/weft/builtin/internal/formats/json"
	"github.com/weft/weft/builtin/internal/formats/parquet"
	"github.com/weft/weft/builtin/internal/tables/tabletest"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

var formats = []format.Format{parquet.Format(), csv.Format(), json.Format(), avro.Format()}

func must[T any](value T, err error) T { return tabletest.Must(value, err) }

func newTable(t *testing.T, name, columns string, partitionBy ...string) *tabletest.Table {
	return tabletest.New(t, Format(name), formats, columns, partitionBy...)
}

// showsLatest checks that a glob of the extension, even one that looks in hidden folders, finds just the latest files.
func showsLatest(x *tabletest.Table) {
	x.T.Helper()
	var got, want []string
	for _, info := range must(x.Place.Store.List(x.T.Context(), x.Place.Location, true)) {
		if strings.Contains(filepath.Base(info.Location), "."+x.Format.Name) {
			got = append(got, strings.TrimPrefix(info.Location, x.Place.Location+"/"))
		}
	}
	for _, file := range x.Files(x.At(table.Latest)) {
		want = append(want, file.Path)
	}
	if slices.Sort(want); !slices.Equal(got, want) {
		x.T.Fatalf("the folder shows %q, want %q", got, want)
	}
}

func TestContract(t *testing.T) {
	for _, f := range formats {
		t.Run(f.Name, func(t *testing.T) {
			t.Parallel()
			tabletest.Run(t, Format(f.Name), formats, showsLatest)
		})
	}
}

func TestValuesSurviveWithinTheirStatistics(t *testing.T) {
	for _, f := range formats {
		stored := 0
		for seed := range 30 {
			r, x := rand.New(rand.NewPCG(uint64(seed), 5)), newTable(t, f.Name, "id int")
			if x.Definition.Schema = vectest.Schema(r, 5, seed%3); x.Format.Check(x.Place, x.Definition) != nil {
				continue
			}
			batch := vectest.Batch(r, x.Definition.Schema, 40)
			x.OK(x.Commit(nil, table.Commit{}, batch))
			x.Expect(x.At(0), batch)
			for i, c := range batch.Columns {
				checkStats(t, c, x.Files(x.At(0))[0].Stats(x.Definition.Schema[i].Name))
			}
			stored++
		}
		if stored < 10 {
			t.Errorf("%s stored only %d schemas", f.Name, stored)
		}
	}
}

func checkStats(t *testing.T, c *vec.Column, stats table.Stats) {
	for row := range c.Len() {
		isNaN := c.Type.IsFloat() && c.Text(row) == "NaN"
		if stats.Nulls != int64(c.NullCount()) || (isNaN && stats.NoNaN) || (!isNaN && !c.IsNull(row) &&
			((stats.Min != nil && vec.Comparator(c, stats.Min)(row, 0) < 0) || (stats.Max != nil && vec.Comparator(c, stats.Max)(row, 0) > 0))) {
			t.Fatalf("%s is outside %+v", c.Text(row), stats)
		}
	}
}

func TestCSVGuessesNothing(t *testing.T) {
	rows := [][]any{{"sep=;", "1"}, {"a", "b"}, {"", nil}, {nil, nil}, {" x ", "NULL"}, {"é;|\t", `\N`}}
	for i, options := range []format.CSV{{}, {Header: new(false)}, {Delimiter: ";", Null: new("NULL"), Encoding: "utf-16", RecordSeparator: "\r\n"}} {
		x := newTable(t, "csv", "a string, b string")
		x.Definition.CSV, x.Definition.Compression = options, []string{"", "gzip", "snappy"}[i]
		x.OK(x.Put(nil, nil, rows...))
		x.Expect(x.At(0), x.Batch(rows...))
		x.Definition.CSV.Delimiter = "|"
		if err := x.Put(x.At(0), nil, rows[0]); err == nil || !strings.Contains(err.Error(), "csv options") {
			t.Errorf("a change of delimiter got %v", err)
		}
	}
}

func TestNamesAndRefusals(t *testing.T) {
	x := newTable(t, "parquet", "id int, zone string", "zone")
	x.Definition.Buckets, x.Definition.BucketBy = 4, []string{"id"}
	x.OK(x.Put(nil, nil, []any{1, "a/b"}))
	if name := x.Files(x.At(0))[0].Path; !regexp.MustCompile(`^zone=a%2Fb/part-[-a-z0-9]+_00000\.c000\.parquet$`).MatchString(name) {
		t.Errorf("the file is %s", name)
	}
	for value, want := range map[string]string{"": "empty string", "__HIVE_DEFAULT_PARTITION__": "as NULL", strings.Repeat("x", 300): "limit of 255"} {
		if err := x.Put(x.At(0), nil, []any{1, value}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q got %v", value, err)
		}
	}
	x.Definition.Required = []string{"id"}
	if err := x.Put(x.At(0), nil, []any{nil, "a"}); err == nil || !strings.Contains(err.Error(), "NOT NULL") {
		t.Errorf("a NULL got %v", err)
	}
	x.OK(os.WriteFile(x.Place.Location+"/_weft/log/00000000000000000001.commit", []byte(`{"log_version":2}`), 0o600))
	if _, err := x.Open().Snapshot(t.Context(), table.Latest); err == nil || !strings.Contains(err.Error(), "log version 2") {
		t.Errorf("a later log got %v", err)
	}
}

func TestOpeningReadsFewFiles(t *testing.T) {
	x := newTable(t, "json", "id int")
	x.OK(x.Put(nil, nil, []any{0}))
	for id := range 4*checkpointEvery + 3 {
		base := x.At(table.Latest)
		x.OK(x.Put(base, x.Files(base), []any{id + 1}))
	}
	counting := &tabletest.Faulty{Store: x.Place.Store}
	x.Place.Store = counting
	if x.At(table.Latest); counting.Operations.Load() > 8 {
		t.Errorf("opening took %d operations", counting.Operations.Load())
	}
	x.Expect(x.At(37), x.Batch([]any{37}))
	// Neither a damaged checkpoint nor a hint that a vacuum has passed hides the latest version.
	x.OK(os.WriteFile(x.Place.Location+"/_weft/log/00000000000000000064.checkpoint", []byte("{"), 0o600))
	x.Expect(x.At(table.Latest), x.Batch([]any{67}))
	must(x.Open().Vacuum(t.Context(), table.Retention{From: 66, Since: time.Now()}))
	x.Expect(x.At(table.Latest), x.Batch([]any{67}))
}

func TestRacingWritersLeaveNoStaleFile(t *testing.T) {
	x := newTable(t, "json", "id int, zone string", "zone")
	x.OK(x.Put(nil, nil, []any{0, "a"}))
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for won := 0; won < 5; {
				base := x.At(table.Latest)
				if err := x.Put(base, x.Files(base), []any{int(base.Version()) + 1, "a"}); err == nil {
					won++
				} else if !errors.Is(err, table.ErrConflict) {
					t.Error(err)
					return
				}
			}
		})
	}
	writers.Wait()
	x.Expect(x.At(table.Latest), x.Batch([]any{20, "a"}))
	showsLatest(x)
}

func TestAUsersFolder(t *testing.T) {
	x := newTable(t, "csv", "id bigint, zone string", "zone")
	add := func(name, text string) {
		x.OK(os.MkdirAll(filepath.Dir(x.Place.Location+"/"+name), 0o750))
		x.OK(os.WriteFile(x.Place.Location+"/"+name, []byte(text), 0o600))
	}
	add("_SUCCESS", "")
	add("zone=a b/0.csv", "id\n1\n")
	add("zone=a%2520b/0.csv", "id\n2\n")
	first, original := x.At(table.Latest), x.Batch([]any{1, "a b"}, []any{2, "a%20b"})
	x.Definition = first.Definition()
	x.Expect(first, original)

	// The crash comes after the commit, and leaves the user's replaced file in the folder.
	x.OK(os.Link(x.Place.Location+"/zone=a b/0.csv", x.Place.Location+"/.kept"))
	x.OK(x.Put(first, x.Files(first)[:1], []any{3, "a b"}))
	showsLatest(x)
	x.OK(os.Rename(x.Place.Location+"/.kept", x.Place.Location+"/zone=a b/0.csv"))
	x.Expect(x.At(1), x.Batch([]any{3, "a b"}, []any{2, "a%20b"}))
	x.OK(x.Open().Repair(t.Context()))
	showsLatest(x)
	x.Expect(first, original)

	add("zone=a b/0.csv", "id\n40\n")
	x.OK(x.Open().Repair(t.Context()))
	x.Expect(x.At(table.Latest), x.Batch([]any{3, "a b"}, []any{2, "a%20b"}, []any{40, "a b"}))
	x.Expect(x.At(0), original)
	read := x.At(1)
	add("zone=a b/0.csv", "id\n500\n")
	if err := x.Put(read, x.Files(read)); !errors.Is(err, table.ErrConflict) {
		t.Errorf("removing a file that the user has rewritten got %v", err)
	}
	x.OK(x.Commit(x.At(1), table.Commit{Add: x.Files(x.At(0)), Remove: x.Files(x.At(1)), Operation: table.Restore}))
	x.Expect(x.At(2), original)
	showsLatest(x)
}
