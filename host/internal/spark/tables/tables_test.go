package tables

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

func eventSchema() vec.Schema {
	return must(vec.ParseSchema("id bigint, region string, at timestamp, colour string, gone boolean, extra decimal(20,2)"))
}

// events have distinct times for each key.
func events(r *rand.Rand, count int) vec.Batch {
	const keys, times = 24, 30
	var rows [][]any
	for _, n := range r.Perm(keys * times)[:count] {
		key := n % keys
		rows = append(rows, []any{
			key / 3, []any{nil, "north", "a/b"}[key%3], int64(n/keys) * 1e6, []any{nil, "red", "teal"}[r.IntN(3)], r.IntN(4) == 0, vec.Widen(int64(r.IntN(2))),
		})
	}
	return batchOf(eventSchema(), rows...)
}

func syncs() map[string]plan.Properties {
	keys := []string{"id", "region"}
	return map[string]plan.Properties{
		"overwrite":      {Mode: table.Overwrite},
		"append":         {Mode: table.Append, SortBy: []string{"at"}},
		"by key":         {Mode: table.InsertOverwrite, NaturalKeys: keys},
		"by partition":   {Mode: table.InsertOverwrite, PartitionBy: []string{"id"}},
		"latest":         {Mode: table.Merge, NaturalKeys: keys, SequenceBy: "at"},
		"hard":           {Mode: table.Merge, NaturalKeys: keys, SequenceBy: "at", DeleteColumn: "gone", HardDelete: true},
		"missing":        {Mode: table.Merge, NaturalKeys: keys, SequenceBy: "at", DeleteMissing: true},
		"history":        {Mode: table.Merge, NaturalKeys: keys, SequenceBy: "at", DeleteColumn: "gone", SCD2: true},
		"starts marking": {Mode: table.Merge, NaturalKeys: keys, SequenceBy: "at"},
	}
}

// same requires that a run does to a table on a cluster what it does to another natively.
func same(native, split *fixture, r run) {
	split.Helper()
	want, wantErr := native.native(r)
	got, err := split.split(r)
	// The two tables lie in different folders.
	got.Before.Location, got.After.Location = want.Before.Location, want.After.Location
	if fmt.Sprint(err) != fmt.Sprint(wantErr) || !reflect.DeepEqual(got, want) {
		split.Fatalf("got %+v, %v\nwant %+v, %v", got, err, want, wantErr)
	}
	if err != nil {
		return
	}
	gotRows, wantRows := split.rows(), native.rows()
	if !r.sorted {
		slices.Sort(gotRows)
		slices.Sort(wantRows)
	}
	if !slices.Equal(gotRows, wantRows) {
		split.Fatalf("got\n%q\nwant\n%q", gotRows, wantRows)
	}
}

func TestSplitRunsEqualNativeOnes(t *testing.T) {
	formats := []string{"delta", "iceberg", "parquet", "uniform", "json"}
	for i, name := range slices.Sorted(maps.Keys(syncs())) {
		for layout := range 2 {
			seed := 2*i + layout
			sync := plan.Sync{Format: formats[seed%len(formats)], Properties: syncs()[name], OnNewColumn: "add"}
			if layout == 1 && sync.PartitionBy == nil {
				sync.PartitionBy = []string{[]string{"colour", "region"}[i%2]}
			}
			if seed%3 == 0 {
				sync.Buckets, sync.BucketBy = 2, []string{[]string{"id", "at"}[len(syncs()[name].PartitionBy)]}
			}
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) { compareRuns(t, uint64(seed), sync, name == "starts marking") })
		}
	}
}

func compareRuns(t *testing.T, seed uint64, sync plan.Sync, startsMarking bool) {
	t.Parallel()
	native, split, random := newFixture(t, seed), newFixture(t, seed), rand.New(rand.NewPCG(seed, 2))
	for i, count := range []int{60, 3, 0, 40, 10} {
		r := run{sync: sync, schema: eventSchema(), rows: events(random, count), refresh: i == 4 && seed%4 == 0}
		if i < 3 {
			r.schema, r.rows.Columns = r.schema[:5], r.rows.Columns[:5]
		}
		if startsMarking && i > int(seed%2) {
			r.sync.DeleteColumn = "gone"
		}
		if same(native, split, r); i == 3 {
			same(native, split, r)
		}
	}
	if strays := split.strays(); len(strays) > 0 {
		t.Errorf("attempts that did not count left %q", strays)
	}
}

func TestAnInputTooLargeToSiftByIsShuffled(t *testing.T) {
	schema, wide := must(vec.ParseSchema("id int, text string")), strings.Repeat("x", siftedBytes/8)
	for _, mode := range []table.Operation{table.Merge, table.InsertOverwrite} {
		native, split := newFixture(t, 1), newFixture(t, 1)
		r := run{sync: plan.Sync{Properties: plan.Properties{Mode: mode, NaturalKeys: []string{"id"}}}, schema: schema}
		r.rows = batchOf(schema, []any{1, "a"}, []any{2, "b"}, []any{3, "c"}, []any{4, "d"})
		same(native, split, r)
		r.rows = batchOf(schema, slices.Concat(slices.Repeat([][]any{{2, wide}}, 9), [][]any{{5, "e"}})...)
		same(native, split, r)
		if matched := slices.Contains(split.job.actions, matchAction); matched != (mode == table.InsertOverwrite) {
			t.Errorf("%s took the steps %q", mode, split.job.actions)
		}
	}
}

func TestTruncationsReachTheTasks(t *testing.T) {
	native, split := newFixture(t, 1), newFixture(t, 1)
	r := run{sync: plan.Sync{Properties: syncs()["history"]}, schema: eventSchema(), rows: events(split.random, 50)}
	same(native, split, r)
	before := len(split.rows())
	r.rows, r.sync.Truncations = events(split.random, 0), &plan.Truncations{Times: func() []int64 { return []int64{40e6} }}
	if same(native, split, r); len(split.rows()) <= before {
		t.Error("no key was deleted")
	}
}

func TestTheLeastKeyThatCannotBeMergedIsNamed(t *testing.T) {
	native, split, schema := newFixture(t, 1), newFixture(t, 1), must(vec.ParseSchema("id int, n int"))
	var rows [][]any
	for n := range 60 {
		rows = append(rows, []any{40 - n%40, n})
	}
	r := run{sync: plan.Sync{Properties: plan.Properties{Mode: table.Merge, NaturalKeys: []string{"id"}}}, schema: schema, rows: batchOf(schema, rows...)}
	same(native, split, r)
	if _, err := split.split(r); err == nil || !strings.Contains(err.Error(), "id=21 ") || len(split.stored()) > 0 {
		t.Errorf("got %v, and the files %q", err, split.stored())
	}
}

func TestSortedRowsKeepTheirOrderInOneFileForEachPartition(t *testing.T) {
	for _, partitionBy := range [][]string{nil, {"colour"}} {
		native, split := newFixture(t, 1), newFixture(t, 1)
		sync := plan.Sync{Properties: plan.Properties{PartitionBy: partitionBy}}
		same(native, split, run{sync: sync, schema: eventSchema(), rows: events(split.random, 50), sorted: true})
		if files := split.files(); partitionBy != nil && len(files) != 3 {
			t.Errorf("three partitions have %d files", len(files))
		}
	}
}

func TestAFailedRunLeavesNoFile(t *testing.T) {
	f := newFixture(t, 1)
	r := run{sync: plan.Sync{Properties: syncs()["history"]}, schema: eventSchema(), rows: events(f.random, 200)}
	for _, action := range []string{decideAction, rewriteAction} {
		before := f.stored()
		r.rows, r.failIn = events(f.random, 200), action
		if _, err := f.split(r); err == nil || !slices.Equal(f.stored(), before) {
			t.Fatalf("after %v in %s there are\n%q\nand there were\n%q", err, action, f.stored(), before)
		}
		r.failIn = ""
		must(f.split(r))
	}
}

func TestPilesOfSmallFilesAreFolded(t *testing.T) {
	f, schema := newFixture(t, 1), must(vec.ParseSchema("id int"))
	r := run{sync: plan.Sync{Properties: plan.Properties{Mode: table.Merge, NaturalKeys: []string{"id"}}}, schema: schema}
	const runs, keys = 14, 20
	for i := range runs {
		var rows [][]any
		for id := range keys {
			rows = append(rows, []any{i*keys + id})
		}
		r.rows = batchOf(schema, rows...)
		if must(f.split(r)); slices.Contains(f.job.actions, readAction) {
			t.Fatal("files were read for keys that lie beyond them")
		}
	}
	if len(f.rows()) != runs*keys || len(f.files()) > 16 {
		t.Errorf("there are %d rows in %d files", len(f.rows()), len(f.files()))
	}
}
