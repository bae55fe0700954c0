package tabletest

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// Run tests a format against the contract. Repaired, if set, checks what else must hold after a fault and a Repair.
func Run(t *testing.T, f table.Format, formats []format.Format, repaired func(*Table)) {
	for name, test := range map[string]func(*Table){
		"versions": versions, "conflicts": conflicts, "new column": newColumn, "odd partitions": oddPartitions, "vacuum": vacuum,
		"division": division, "adoption": adoption,
		"faults": func(x *Table) { faults(x, repaired) },
	} {
		t.Run(name, func(t *testing.T) { test(New(t, f, formats, columns, "zone")) })
	}
}

const columns = "id int, zone string, name string"

func row(id int, zone, name any) []any { return []any{id, zone, name} }

func versions(x *Table) {
	ctx := x.T.Context()
	if _, err := x.Open().Snapshot(ctx, table.Latest); !errors.Is(err, table.ErrNoTable) || Must(x.Format.Recognise(ctx, x.Place)) {
		x.T.Fatalf("an empty place has a table: %v", err)
	}
	old, next := x.Batch(row(1, "a", ""), row(2, "a", nil)), x.Batch(row(3, "b", "c"))
	x.OK(x.Commit(nil, table.Commit{Record: []byte(`{"n":1}`)}, old))
	first := x.At(table.Latest)
	x.OK(x.Commit(first, table.Commit{Remove: x.Files(first)}, next))
	second := x.At(table.Latest)
	x.OK(x.Commit(second, table.Commit{Add: x.Files(x.At(0)), Remove: x.Files(second), Operation: table.Restore, Record: []byte(`{"n":3}`)}))
	for version, want := range []vec.Batch{old, next, old} {
		x.Expect(x.At(int64(version)), want)
	}
	x.Expect(second, next)
	if got := string(second.Record()) + string(x.At(table.Latest).Record()); got != `{"n":1}{"n":3}` {
		x.T.Errorf("the records are %s", got)
	}
	if history := Must(x.Open().History(ctx)); len(history) != 3 || history[2].Number != 2 || !Must(x.Format.Recognise(ctx, x.Place)) {
		x.T.Errorf("the history is %v, or the table is not recognised", history)
	}
	if _, err := x.Open().Snapshot(ctx, 3); err == nil {
		x.T.Error("a version that was never made can be read")
	}
}

func conflicts(x *Table) {
	var base table.Snapshot
	var want [][]any
	for id := range 2 {
		want = append(want, row(id, "a", "won"))
		x.OK(x.Put(base, nil, want[id]))
		before := Must(x.Place.Store.List(x.T.Context(), x.Place.Location, true))
		if err := x.Put(base, nil, row(id, "b", "lost")); !errors.Is(err, table.ErrConflict) {
			x.T.Fatalf("the second writer got %v", err)
		}
		if after := Must(x.Place.Store.List(x.T.Context(), x.Place.Location, true)); len(after) != len(before) {
			x.T.Errorf("the second writer left files: %v", after)
		}
		base = x.At(table.Latest)
		x.Expect(base, x.Batch(want...))
	}
}

// adoption has a change of its own write each file, as the tasks of a cluster do.
func adoption(x *Table) {
	ctx := x.T.Context()
	var base table.Snapshot
	var want [][]any
	adopt := func(values []any) (table.Change, table.File) {
		file, change := Must(x.Write(Must(x.Open().Begin(ctx, base, x.Definition)), x.Batch(values))), Must(x.Open().Begin(ctx, base, x.Definition))
		adopter, ok := change.(table.Adopter)
		if file.Own = nil; !ok {
			x.T.Fatal("the change adopts no files")
		}
		return change, Must(adopter.Adopt(file))
	}
	for id := range 2 {
		want = append(want, row(id, "a-b", "kept"))
		change, file := adopt(want[id])
		Must(change.Commit(ctx, table.Commit{Add: []table.File{file}, Operation: table.Append, Time: time.Now()}))
		change.Abort()
		base = x.At(table.Latest)
		before := Must(x.Place.Store.List(ctx, x.Place.Location, true))
		change, _ = adopt(row(id, "c", "dropped"))
		change.Abort()
		if after := Must(x.Place.Store.List(ctx, x.Place.Location, true)); len(after) != len(before) {
			x.T.Errorf("an abort left files: %v", after)
		}
		x.Expect(base, x.Batch(want...))
	}
}

func newColumn(x *Table) {
	x.OK(x.Put(nil, nil, row(1, "a", "x")))
	x.Definition.Schema = Must(vec.ParseSchema(columns + ", price decimal(9,2)"))
	x.OK(x.Put(x.At(0), nil, []any{2, "a", "y", -125}))
	x.Expect(x.At(1), x.Batch([]any{1, "a", "x", nil}, []any{2, "a", "y", -125}))
}

// OddValues are partition values that paths must escape.
func OddValues() []any {
	return []any{"north bay", "in/out", "a b", "a%20b", "x&y", "9:30", "5$", "k=v", "..", "é", "a+b", "007", "NULL", "50%", nil}
}

func oddPartitions(x *Table) {
	var rows [][]any
	for id, zone := range OddValues() {
		rows = append(rows, row(id, zone, "x"))
	}
	x.OK(x.Put(nil, nil, rows...))
	x.OK(x.Put(x.At(0), x.Files(x.At(0)), rows...))
	if x.Put(x.At(1), nil, row(99, "", "x")) == nil {
		rows = append(rows, row(99, "", "x"))
	}
	x.Expect(x.At(table.Latest), x.Batch(rows...))
}

func vacuum(x *Table) {
	x.OK(x.Put(nil, nil, row(0, "a", "x")))
	first := x.At(0)
	for version := range 3 {
		base := x.At(table.Latest)
		x.OK(x.Put(base, x.Files(base), row(version+1, "a", "x")))
	}
	ctx, keep := x.T.Context(), table.Retention{From: 2, Since: time.Now().Add(time.Hour), DryRun: true}
	planned := Must(x.Open().Vacuum(ctx, keep))
	x.Expect(x.At(0), x.Batch(row(0, "a", "x")))
	keep.DryRun = false
	if gone := Must(x.Open().Vacuum(ctx, keep)); len(gone) < 2 || len(planned) < 2 {
		x.T.Errorf("the vacuum planned %v and deleted %v", planned, gone)
	}
	x.Expect(x.At(2), x.Batch(row(2, "a", "x")))
	if err := x.Put(first, nil, row(9, "a", "x")); !errors.Is(err, table.ErrConflict) {
		x.T.Errorf("a commit on a vacuumed version got %v", err)
	}
	running := Must(x.Open().Begin(ctx, x.At(3), x.Definition))
	file := Must(x.Write(running, x.Batch(row(4, "a", "x"))))
	Must(x.Open().Vacuum(ctx, table.Retention{From: 99, Since: time.Now().Add(-time.Hour)}))
	Must(running.Commit(ctx, table.Commit{Add: []table.File{file}, Operation: table.Append, Time: time.Now()}))
	x.Expect(x.At(table.Latest), x.Batch(row(3, "a", "x"), row(4, "a", "x")))
}

// faults fails each operation of a commit in turn, once and for good.
func faults(model *Table, repaired func(*Table)) {
	for n := int64(2); ; n++ {
		x := New(model.T, model.Format, model.Place.Formats, columns, "zone")
		x.OK(x.Put(nil, nil, row(1, "a", "old")))
		base, healthy := x.At(0), x.Place.Store
		old, faulty := x.Files(base), &Faulty{Store: healthy, FailAt: n / 2, Crash: n%2 == 0}
		x.Place.Store = faulty
		err := x.Put(base, old, row(1, "b", "new"))
		x.Place.Store = healthy
		if now := x.At(table.Latest); now.Version() == 0 {
			if err == nil || !slices.Equal(x.Rows(now), x.Rows(base)) {
				x.T.Fatalf("fault %d: the commit returned %v, and the table has %q", n, err, x.Rows(now))
			}
			x.OK(x.Put(now, x.Files(now), row(1, "b", "new")))
		}
		x.OK(x.Open().Repair(x.T.Context()))
		if x.Expect(x.At(table.Latest), x.Batch(row(1, "b", "new"))); repaired != nil {
			repaired(x)
		}
		if faulty.Operations.Load() < faulty.FailAt {
			return
		}
	}
}
