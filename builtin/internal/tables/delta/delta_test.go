package delta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

func TestRecordAndDefinitionOutliveTheirCommit(t *testing.T) {
	tb, d := tableAt(t.TempDir()), define("x bigint, `unit price` int")
	d.Comment, d.Labels, d.Buckets, d.BucketBy, d.IndexColumns = "sales", map[string]string{"team": "a"}, 4, []string{"x"}, []string{"x"}
	var rows [][]any
	for i := range 3 {
		rows = append(rows, []any{i, i})
		must(0, write(tb, d, table.Commit{Record: fmt.Appendf(nil, `{"n":%d}`, i)}, batchOf(d.Schema, rows[i])))
	}
	if text := string(must(os.ReadFile(tb.commitLocation(2)))); strings.Contains(text, "metaData") || strings.Contains(text, "protocol") {
		t.Errorf("a plain commit restates the table: %s", text)
	}
	for range 7 {
		foreignCommit(tb, action{Txn: &txn{AppID: "stream", Version: 9}})
	}
	must(0, write(tb, d, table.Commit{}))
	for version := range int64(11) {
		must(0, os.Remove(tb.commitLocation(version)))
	}
	s := latest(tb)
	wantRows(t, s, rows...)
	if got := s.Definition(); string(s.Record()) != `{"n":2}` || !reflect.DeepEqual(got, d) || filesOf(s)[0].Bucket != 0 {
		t.Errorf("got the record %s and the definition %+v", s.Record(), got)
	}
	if s.(*snapshot).state.txns["stream"].Version != 9 {
		t.Error("the checkpoint lost another writer's transaction")
	}
	must(0, write(tb, d, table.Commit{}))
	must(0, os.RemoveAll(store.Join(tb.place.Location, table.OwnFolder)))
	wantRows(t, latest(tb), rows...)
	wantError(t, latest(tb).Writable(false), "is missing")
}

func TestDamagedLogs(t *testing.T) {
	tb, d := tableAt(t.TempDir()), define("x bigint")
	for range 13 {
		must(0, write(tb, d, table.Commit{}))
	}
	must(0, os.WriteFile(tb.inLog("00000000000000000010.checkpoint.parquet"), []byte("PAR1"), 0o600))
	must(0, os.WriteFile(tb.inLog("00000000000000000012.checkpoint.0000000001.0000000002.parquet"), []byte("PAR1"), 0o600))
	if got := latest(tb).Version(); got != 12 {
		t.Errorf("got version %d", got)
	}
	must(0, os.Remove(tb.inLog("00000000000000000010.checkpoint.parquet")))
	for _, text := range []string{"", `{"add":{"pa`} {
		must(0, os.WriteFile(tb.commitLocation(11), []byte(text), 0o600))
		_, err := tb.Snapshot(ctx, table.Latest)
		wantError(t, err, "11.json is damaged")
	}
	must(0, os.Remove(tb.commitLocation(11)))
	_, err := tb.Snapshot(ctx, table.Latest)
	wantError(t, err, "11.json")
}

// unsureStore reports a failure for each commit, after making it or not.
type unsureStore struct {
	store.Store
	writes  bool
	failure error
}

type unsureWriter struct {
	store.Writer
	unsureStore
}

func (s unsureStore) Create(ctx context.Context, location string, exclusive bool) (store.Writer, error) {
	w, err := s.Store.Create(ctx, location, exclusive)
	if strings.Contains(location, logFolder) {
		return unsureWriter{w, s}, err
	}
	return w, err
}

func (w unsureWriter) Commit() error {
	if w.writes {
		must(0, w.Writer.Commit())
	}
	return w.failure
}

func TestUnknownOutcomeIsReadBack(t *testing.T) {
	for _, s := range []unsureStore{{nil, true, fs.ErrExist}, {nil, true, os.ErrDeadlineExceeded}, {nil, false, fs.ErrExist}} {
		tb := tableAt(t.TempDir())
		s.Store, tb.place.Store = tb.place.Store, &s
		err := appendRows(tb, define("x bigint"), []any{1})
		if (err == nil) != s.writes || errors.Is(err, table.ErrConflict) {
			t.Fatalf("%+v gave %v", s, err)
		}
		if s.writes {
			wantRows(t, latest(tb), []any{1})
		}
	}
}

func TestCleanedUpVersionIsNotWrittenAgain(t *testing.T) {
	tb, d := tableAt(t.TempDir()), define("x bigint")
	first := must(tb.Begin(ctx, nil, d))
	must(0, appendRows(tb, d, []any{1}))
	second := must(tb.Begin(ctx, latest(tb), d))
	must(0, appendRows(tb, d, []any{2}))
	must(0, appendRows(tb, d, []any{3}))
	must(tb.Vacuum(ctx, table.Retention{From: 2}))
	for _, c := range []table.Change{first, second} {
		if _, err := c.Commit(ctx, table.Commit{}); !errors.Is(err, table.ErrConflict) {
			t.Errorf("got %v, want a conflict", err)
		}
	}
}

func TestVacuumLeavesWhatIsNotTheTables(t *testing.T) {
	tb, d := tableAt(t.TempDir()), define("x bigint, _p string", "_p")
	must(0, write(tb, d, table.Commit{Record: []byte("1")}, batchOf(d.Schema, []any{1, "a b"})))
	old := filesOf(latest(tb))
	must(0, write(tb, d, table.Commit{Record: []byte("2"), Remove: old}, batchOf(d.Schema, []any{2, "a%20b"})))
	for _, name := range []string{
		"notes.txt", "_weft/state/a.parquet", "metadata/v1.metadata.json", "sub/_delta_log/0.json", "sub/a.parquet",
		"export.parquet", "_p=a/mine.parquet", "backup/" + old[0].Path,
	} {
		must(0, store.WriteFile(ctx, tb.place.Store, store.Join(tb.place.Location, name), []byte("x"), true))
	}
	gone := must(tb.Vacuum(ctx, table.Retention{From: 1, Since: time.Now().Add(time.Hour)}))
	if len(gone) != 3 || !slices.ContainsFunc(gone, func(i store.Info) bool { return tb.relative(i.Location) == old[0].Path }) {
		t.Errorf("got %v, want a commit, its file and its record", gone)
	}
	wantRows(t, latest(tb), []any{2, "a%20b"})
	wantError(t, write(tb, d, table.Commit{Operation: table.Restore, Add: old}), "cannot be restored")
	_, err := tb.Snapshot(ctx, 0)
	wantError(t, err, "its oldest is 1")
}

func TestVacuumTakesWhatTheLogRemovedAndWhatCrashesLeft(t *testing.T) {
	tb := foreignTable(t.TempDir(), protocol{Reader: 1, Writer: 2}, "", nil)
	for _, name := range []string{"Xy/converted.parquet", "part-0-5d8f1c1e-0000-4000-8000-000000000000.parquet"} {
		must(0, store.WriteFile(ctx, tb.place.Store, store.Join(tb.place.Location, name), []byte("x"), true))
	}
	foreignCommit(tb, action{Add: &add{Path: "Xy/converted.parquet"}})
	foreignCommit(tb, action{Remove: &remove{Path: "Xy/converted.parquet"}})
	must(0, tb.writeCheckpoint(ctx, must(tb.load(ctx, must(tb.list(ctx)), 2)), true))
	if gone := must(tb.Vacuum(ctx, table.Retention{From: 2, Since: time.Now().Add(time.Hour)})); len(gone) != 4 {
		t.Errorf("got %v, want two commits and both files", gone)
	}
}

func TestStatisticsInTheLog(t *testing.T) {
	tb, d := tableAt(t.TempDir()), define("nan double, inf double, f float, s string, ts timestamp, d decimal(38,2), far date")
	long := strings.Repeat("a", 70)
	must(0, appendRows(tb, d,
		[]any{2.5, 2.5, float32(0.1), long, -1, math.MaxInt64, 0},
		[]any{math.NaN(), math.Inf(1), nil, long, 1001, -125, 4_000_000}))
	file := filesOf(latest(tb))[0]
	want := `{"numRecords":2,"minValues":{"d":-1.25,"f":0.10000000149011612,"s":"` + long[:64] + `","ts":"1969-12-31T23:59:59.999Z"},` +
		`"maxValues":{"d":92233720368547758.07,"f":0.10000000149011612,"s":"` + long[:63] + `b","ts":"1970-01-01T00:00:00.002Z"},` +
		`"nullCount":{"d":0,"f":1,"far":0,"inf":0,"nan":0,"s":0,"ts":0}}`
	if got := file.Own.(origin).add.Stats; got != `{"numRecords":2,`+want[strings.Index(want, `"nullCount"`):] {
		t.Errorf("other readers see only some columns' bounds: %s", got)
	}
	if got := file.Own.(origin).add.Tags[statsTag]; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if file.Stats("nan").NoNaN || !file.Stats("f").NoNaN || file.Stats("f").Max.Value(0) != float32(0.1) || file.Stats("d").Max.Value(0) != vec.Widen(math.MaxInt64) {
		t.Error("the statistics do not read back")
	}
}

func TestOtherWritersBoundsAreLoosened(t *testing.T) {
	s := must(reshape(nil, define("s string, ts timestamp, d decimal(38,2), f double")))
	stats := s.statsOf(&add{Stats: `{"maxValues":{"s":"ab\ufffd","ts":"1970-01-01T01:00:00.001+01:00","d":1e20,"f":1.5}}`})
	if stats("s").Max.Value(0).(string) < "ab😀" || stats("ts").Max.Value(0) != int64(1999) || stats("d").Max != nil || stats("f").NoNaN {
		t.Error("a bound is trusted too far")
	}
}

func TestRefusedDefinitionsAndValues(t *testing.T) {
	for schema, text := range map[string]string{
		"a int, b interval day": `"b": a Delta table cannot store`, "a array<void>": "cannot store the type void", "p int": "all of its columns",
		"a int, p binary": "is binary",
	} {
		d := define(schema)
		if strings.Contains(schema, "p ") {
			d.PartitionBy = []string{"p"}
		}
		wantError(t, check(table.Place{}, d), text)
	}
	tb := tableAt(t.TempDir())
	wantError(t, appendRows(tb, define("x int, p string", "p"), []any{1, ""}), "empty string")
	wantError(t, appendRows(tb, define("x int, p date", "p"), []any{1, 4_000_000}), "years 1 to 9999")
	must(0, appendRows(tb, define("x int"), []any{1}))
	wantError(t, appendRows(tb, define("x string"), []any{"1"}), "only when all its rows are replaced")
}

func TestTimestampNTZRaisesTheProtocol(t *testing.T) {
	tb := tableAt(t.TempDir())
	must(0, appendRows(tb, define("x int"), []any{1}))
	must(0, appendRows(tb, define("x int, at array<timestamp_ntz>"), []any{2, []any{5}}))
	for version, want := range []string{
		`{"minReaderVersion":1,"minWriterVersion":2}`,
		`{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["timestampNtz"],"writerFeatures":["appendOnly","invariants","timestampNtz"]}`,
	} {
		if got := string(toJSON(must(tb.Snapshot(ctx, int64(version))).(*snapshot).protocol)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	wantRows(t, latest(tb), []any{1, nil}, []any{2, []any{5}})
}
