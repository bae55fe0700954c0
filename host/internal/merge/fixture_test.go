package merge

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/merge/flow"
	"github.com/weft/weft/host/internal/merge/rules"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

// fakeTable keeps its files in memory, and notes what is read and how many files are open.
type fakeTable struct {
	table.Table
	latest *fakeSnapshot
	// noStats and failAt, the number of a file that cannot be closed, are set by tests.
	noStats bool
	failAt  int

	mutex                   sync.Mutex
	widest                  map[string]int // the most columns read of each file
	created, open, mostOpen int
}

type fakeSnapshot struct {
	owner      *fakeTable
	definition table.Definition
	files      []table.File
}

type fakeChange struct{ next fakeSnapshot }

type fakeFile struct {
	change  *fakeChange
	number  int
	slot    table.Slot
	batches []vec.Batch
}

func (t *fakeTable) Snapshot(context.Context, int64) (table.Snapshot, error) { return t.latest, nil }

func (t *fakeTable) Begin(_ context.Context, base table.Snapshot, d table.Definition) (table.Change, error) {
	next := fakeSnapshot{owner: t, definition: d}
	if base != nil {
		next.files = slices.Clone(base.(*fakeSnapshot).files)
	}
	return &fakeChange{next}, nil
}

func (*fakeSnapshot) Version() int64                                { return 0 }
func (s *fakeSnapshot) Definition() table.Definition                { return s.definition }
func (*fakeSnapshot) Record() []byte                                { return nil }
func (s *fakeSnapshot) Files(context.Context) ([]table.File, error) { return s.files, nil }
func (*fakeSnapshot) Writable(bool) error                           { return nil }

func (s *fakeSnapshot) Read(files []table.File) format.Dataset {
	var batches []vec.Batch
	for _, file := range files {
		for _, batch := range file.Own.([]vec.Batch) {
			for _, field := range s.definition.Schema[len(batch.Columns):] {
				batch.Columns = append(slices.Clip(batch.Columns), vec.Nulls(field.Type, batch.Rows))
			}
			batches = append(batches, batch)
		}
	}
	return watched{format.InMemory(s.definition.Schema, batches...), s.owner, files}
}

type watched struct {
	format.Dataset
	owner *fakeTable
	files []table.File
}

func (w watched) Scan(ctx context.Context, request format.Request) (format.Scan, error) {
	w.owner.mutex.Lock()
	defer w.owner.mutex.Unlock()
	for _, file := range w.files {
		w.owner.widest[file.Path] = max(w.owner.widest[file.Path], len(request.Columns))
	}
	return w.Dataset.Scan(ctx, request)
}

func (c *fakeChange) Create(_ context.Context, slot table.Slot) (table.FileWriter, error) {
	t := c.next.owner
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.created, t.open, t.mostOpen = t.created+1, t.open+1, max(t.mostOpen, t.open+1)
	return &fakeFile{change: c, number: t.created, slot: slot}, nil
}

func (c *fakeChange) Commit(_ context.Context, commit table.Commit) (int64, error) {
	c.next.files = append(slices.DeleteFunc(c.next.files, func(file table.File) bool {
		return slices.ContainsFunc(commit.Remove, func(gone table.File) bool { return gone.Path == file.Path })
	}), commit.Add...)
	c.next.owner.latest = &c.next
	return 0, nil
}

func (*fakeChange) Abort() {}

func (*fakeFile) ChunkRows() int { return 1000 }
func (*fakeFile) Size() int64    { return 0 }

func (f *fakeFile) Encode(batches []vec.Batch) (func() error, error) {
	return func() error { f.batches = append(f.batches, batches...); return nil }, nil
}

func (f *fakeFile) Close() error {
	t := f.change.next.owner
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.open--; f.number == t.failAt {
		return errors.New("the disk broke")
	}
	return nil
}

// File counts a KiB for each row, so that tests reach the paths of large files.
func (f *fakeFile) File() table.File {
	schema := f.change.next.definition.Schema
	all := vec.ConcatBatches(schema, f.batches)
	file := table.File{
		Path: fmt.Sprint(f.number), Rows: int64(all.Rows), Size: int64(all.Rows) << 10,
		Partition: f.slot.Partition, Bucket: f.slot.Bucket, Own: f.batches,
	}
	if !f.change.next.owner.noStats {
		file.Stats = func(column string) table.Stats {
			if schema.Index(column) < 0 {
				return table.Stats{}
			}
			c := all.Columns[schema.Index(column)]
			sorted, stats := ascending(c), table.Stats{Nulls: int64(c.NullCount()), NullsKnown: true}
			if n := sorted.Len(); n > 0 {
				stats.Min, stats.Max = sorted.Slice(0, 1), sorted.Slice(n-1, n)
			}
			return stats
		}
	}
	return file
}

// fixture runs jobs on one table, and commits them.
type fixture struct {
	*testing.T
	Job
	fake *fakeTable
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newFixture(t *testing.T, schema string) *fixture {
	registry, folder := builtin.Registry(), filepath.ToSlash(t.TempDir())
	settings, none := expr.Settings{ANSI: true, Zone: time.UTC}, func(string) string { return "" }
	local := registry.Stores[slices.IndexFunc(registry.Stores, func(p store.Provider) bool { return slices.Contains(p.Schemes, "") })]
	f := &fixture{T: t, fake: &fakeTable{}}
	f.Job = Job{
		Place: table.Place{
			Name: "s.t", Store: must(local.Open(t.Context(), folder, none)), Location: folder,
			Settings: settings, Formats: registry.Formats, Setting: none,
		},
		Table: f.fake, Definition: table.Definition{Schema: must(vec.ParseSchema(schema))},
		Env: expr.NewEnv(t.Context(), settings, registry.Functions), Engine: engine.Options{Workers: 3, SpillDir: t.TempDir()},
	}
	return f
}

// keyedBy makes the fixture's merges SCD 1.
func (f *fixture) keyedBy(keys ...int) *fixture {
	f.Rules = &rules.Spec{Schema: f.Definition.Schema, Keys: keys, Sequence: rules.None, Deleted: rules.None, Zone: time.UTC}
	return f
}

type row = []any

func batchOf(schema vec.Schema, rows []row) vec.Batch {
	batch := vec.Batch{Rows: len(rows)}
	for i, field := range schema {
		b := vec.NewBuilder(field.Type)
		for _, r := range rows {
			b.AppendValue(r[i])
		}
		batch.Columns = append(batch.Columns, b.Finish())
	}
	return batch
}

func numbered(from, to int, of func(i int) row) (rows []row) {
	for i := from; i < to; i++ {
		rows = append(rows, of(i))
	}
	return rows
}

func (f *fixture) try(operation table.Operation, rows ...row) (Result, error) {
	f.Operation, f.fake.widest = operation, map[string]int{}
	schema := f.Definition.Schema
	if operation == table.Merge && f.Rules.Flagged {
		schema = append(slices.Clip(schema), vec.Field{Name: "gone", Type: vec.Bool.Type()})
	}
	w := must(Open(f.Context(), f.Job))
	defer w.Abort()
	input := plan.NewScan("", format.InMemory(schema, batchOf(schema, rows)))
	err := flow.Run(f.Context(), input, f.Engine, w.ChunkRows(), w.Encode)
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		return Result{}, err
	}
	if used, _ := f.Engine.Budget.Used(); used != 0 {
		f.Errorf("%d bytes of the budget were not given back", used)
	}
	f.commit(w.Result())
	return w.Result(), nil
}

func (f *fixture) commit(r Result) {
	if r.Changed {
		must(r.Change.Commit(f.Context(), table.Commit{Add: r.Add, Remove: r.Remove, Operation: f.Operation, Time: time.Now()}))
		f.Base, f.Memory = must(f.Table.Snapshot(f.Context(), table.Latest)), r.Memory
	}
}

func (f *fixture) run(operation table.Operation, rows ...row) Result {
	f.Helper()
	result, err := f.try(operation, rows...)
	if err != nil {
		f.Fatal(err)
	}
	return result
}

func (f *fixture) fails(operation table.Operation, message string, rows ...row) {
	f.Helper()
	if _, err := f.try(operation, rows...); err == nil || !strings.Contains(err.Error(), message) {
		f.Fatalf("got %v, want an error with %q", err, message)
	}
}

func (f *fixture) files() []table.File { return must(f.Base.Files(f.Context())) }

func (f *fixture) read(files ...table.File) vec.Batch {
	var batches []vec.Batch
	dataset := f.Base.Read(files)
	request := format.Request{Columns: format.AllColumns(dataset.Schema())}
	if err := format.Each(f.Context(), dataset, request, func(b vec.Batch) error { batches = append(batches, b); return nil }); err != nil {
		f.Fatal(err)
	}
	return vec.ConcatBatches(dataset.Schema(), batches)
}

func (f *fixture) holds(rows ...row) {
	f.Helper()
	got, want := vectest.Rows(f.read(f.files()...)), vectest.Rows(batchOf(f.Definition.Schema, rows))
	slices.Sort(got)
	slices.Sort(want)
	for i := range max(len(got), len(want)) {
		if i == len(got) || i == len(want) || got[i] != want[i] {
			f.Fatalf("got %d rows, want %d; from row %d:\n got %q\nwant %q", len(got), len(want), i, got[i:min(i+3, len(got))], want[i:min(i+3, len(want))])
		}
	}
}

// touched requires that the last run read so many files and removed so many.
func (f *fixture) touched(r Result, read, removed int) {
	f.Helper()
	if len(f.fake.widest) != read || len(r.Remove) != removed {
		f.Fatalf("read %d files and removed %d, want %d and %d", len(f.fake.widest), len(r.Remove), read, removed)
	}
}
