package merge

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/merge/rules"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

func TestNullInAKeyMatchesOnlyNull(t *testing.T) {
	f := newFixture(t, "a string, BinNo string, qty int").keyedBy(0, 1)
	f.run(table.Merge, row{"x", nil, 1})
	r := f.run(table.Merge, row{"x", nil, 2}, row{"x", "", 3})
	f.holds(row{"x", nil, 2}, row{"x", "", 3})
	if r.Counts != (rules.Counts{Inserted: 1, Updated: 1}) || r.Rows != 2 {
		t.Errorf("got %+v of %d rows", r.Counts, r.Rows)
	}
	f.Keys = []int{0, 1}
	for _, operation := range []table.Operation{table.Merge, table.InsertOverwrite} {
		f.fails(operation, "all NULL: a=NULL, BinNo=NULL", row{"x", nil, 1}, row{nil, nil, 1})
	}
	f.fails(table.Merge, "a='x', BinNo='' has rows that differ", row{"x", "", 1}, row{"x", "", 2})
}

func TestInsertOverwriteReplacesPartitionsUnread(t *testing.T) {
	f := newFixture(t, "day string, v string")
	f.Definition.PartitionBy = []string{"day"}
	f.run(table.InsertOverwrite, row{nil, "a"}, row{"d1", "b"}, row{"", "e"}, row{"<nil>", "n"})
	r := f.run(table.InsertOverwrite, row{nil, "c"}, row{nil, "d"})
	f.touched(r, 0, 1)
	f.holds(row{nil, "c"}, row{nil, "d"}, row{"d1", "b"}, row{"", "e"}, row{"<nil>", "n"})
	if r.Counts != (rules.Counts{Inserted: 2, Deleted: 1}) {
		t.Errorf("got %+v", r.Counts)
	}
}

func TestInsertOverwriteSiftsAFileOfAnotherPartitioning(t *testing.T) {
	f := newFixture(t, "day string, v string")
	f.run(table.Append, row{nil, "a"}, row{"d1", "b"})
	f.Definition.PartitionBy, f.fake.latest.files[0].Partition = []string{"day"}, nil
	f.run(table.InsertOverwrite, row{nil, "c"})
	f.holds(row{nil, "c"}, row{"d1", "b"})
}

func TestInsertOverwriteByKey(t *testing.T) {
	for _, budget := range []*vec.Budget{nil, vec.NewBudget(1 << 10)} {
		f := newFixture(t, "k int, v string")
		f.Keys, f.Engine.Budget = []int{0}, budget
		f.run(table.Append, row{1, "a"}, row{1, "b"}, row{2, "c"})
		f.run(table.Append, row{0, "d"}, row{9, "e"})
		f.touched(f.run(table.InsertOverwrite, row{1, "x"}, row{1, "x"}, row{3, "y"}), 2, 1)
		f.holds(row{1, "x"}, row{1, "x"}, row{3, "y"}, row{2, "c"}, row{0, "d"}, row{9, "e"})
	}
}

func TestEmptyInput(t *testing.T) {
	f := newFixture(t, "k int, gone boolean").keyedBy(0)
	for i := range 50 {
		f.run(table.Append, row{i, false})
	}
	for _, operation := range []table.Operation{table.Merge, table.InsertOverwrite, table.Append} {
		r := f.run(operation)
		if f.touched(r, 0, 0); r.Changed {
			t.Errorf("an empty %s changed the table", operation)
		}
	}
	f.Rules.DeleteMissing, f.Rules.Deleted = true, 1
	f.fails(table.Merge, "allow_empty")
	f.AllowEmpty = true
	f.run(table.Merge)
	f.holds(numbered(0, 50, func(i int) row { return row{i, true} })...)
	f.touched(f.run(table.Merge), 1, 0)
	f.touched(f.run(table.Overwrite), 0, 1)
	f.holds()
}

func TestOnlyFilesWithAChangedKeyAreRewritten(t *testing.T) {
	f := newFixture(t, "k bigint, v string").keyedBy(0)
	even := func(i int) row { return row{2 * i, "old"} }
	for i := range 5 {
		f.run(table.Append, numbered(2000*i, 2000*(i+1), even)...)
	}
	// The second and fourth files lie between the keys. The third only spans one, and the fifth's does not change.
	f.touched(f.run(table.Merge, row{0, "new"}, row{8001, "new"}, row{16000, "old"}), 3, 1)
	if columns := f.fake.widest["3"]; columns != 1 {
		t.Errorf("read %d columns of a file without the keys", columns)
	}
	f.holds(append(numbered(1, 10000, even), row{0, "new"}, row{8001, "new"})...)
}

func TestPartitionsAndBucketsOfTheKeyPrune(t *testing.T) {
	f := newFixture(t, "k int, tens int, v string").keyedBy(0)
	f.fake.noStats, f.KeyedPartitions = true, []int{1}
	f.Definition.PartitionBy, f.Definition.Buckets, f.Definition.BucketBy = []string{"tens"}, 4, []string{"k"}
	f.run(table.Merge, numbered(0, 100, func(i int) row { return row{i, i / 10, "old"} })...)
	f.touched(f.run(table.Merge, row{1, 0, "new"}), 1, 1)
	// Spark gives hash(1) = -559580957.
	if last := f.files()[len(f.files())-1]; last.Bucket != 3 {
		t.Errorf("the key 1 is in bucket %d", last.Bucket)
	}
}

func TestARowMovesBetweenPartitions(t *testing.T) {
	f := newFixture(t, "k int, day string, v string").keyedBy(0)
	f.Definition.PartitionBy = []string{"day"}
	f.run(table.Merge, row{1, "mon", "oak"}, row{2, "mon", "elm"}, row{3, "tue", "ash"})
	f.touched(f.run(table.Merge, row{1, nil, "fir"}), 1, 1)
	f.holds(row{1, nil, "fir"}, row{2, "mon", "elm"}, row{3, "tue", "ash"})
}

func TestATinyUpdateNeedsLittleMemory(t *testing.T) {
	const limit = 1 << 20
	f, text := newFixture(t, "k int, v string").keyedBy(0), strings.Repeat("x", 100)
	all := numbered(0, 40000, func(i int) row { return row{i, text} })
	var changes []row
	for part := range slices.Chunk(all, 2000) {
		f.run(table.Append, part...)
		part[7][1], changes = "new", append(changes, part[7])
	}
	f.Engine.Budget, f.Engine.BatchRows = vec.NewBudget(limit), 256
	f.touched(f.run(table.Merge, changes...), 20, 20)
	f.holds(all...)
	if _, peak := f.Engine.Budget.Used(); peak > limit {
		t.Errorf("held %d bytes", peak)
	}
}

func TestManyPartitionsGetOneSortedFileEach(t *testing.T) {
	const partitions = 2000
	for _, sorted := range []bool{false, true} {
		f := newFixture(t, "p int, v int")
		f.Definition.PartitionBy, f.Engine.Budget = []string{"p"}, vec.NewBudget(256<<10)
		if sorted {
			f.SortBy = []expr.SortKey{{Expr: expr.Ref(f.Definition.Schema, 1), Descending: true}}
		}
		rows := numbered(0, 10*partitions, func(i int) row { return row{i % partitions, i} })
		f.run(table.Overwrite, rows...)
		f.holds(rows...)
		if len(f.files()) != partitions || f.fake.mostOpen > mostOpenFiles+mostClosing+1 {
			t.Fatalf("%d files, %d of them open at once", len(f.files()), f.fake.mostOpen)
		}
		for _, file := range f.files() {
			values := slices.Clone(vec.Values[int32](f.read(file).Columns[1]))
			if sorted {
				slices.Reverse(values)
			}
			if !slices.IsSorted(values) || values[0] != file.Partition[0] {
				t.Fatalf("partition %v holds %v", file.Partition, values)
			}
		}
	}
}

func TestSmallFilesDoNotPileUp(t *testing.T) {
	f := newFixture(t, "k int, seq int").keyedBy(0)
	f.Rules.Sequence, f.Rules.Flagged, f.Rules.HardDelete = 1, true, true
	for i := range 70 {
		r := f.run(table.Merge, row{i, 1, false}, row{1000 + i, 5, true})
		if len(f.files()) > mostSmallFiles || len(r.State) > mostSmallFiles {
			t.Fatalf("run %d leaves %d files, and %d of remembered rows", i, len(f.files()), len(r.State))
		}
	}
	f.run(table.Merge, numbered(1000, 1070, func(i int) row { return row{i, 4, false} })...)
	f.holds(numbered(0, 70, func(i int) row { return row{i, 1} })...)
}

func TestAHardDeleteRemembersNoValues(t *testing.T) {
	f := newFixture(t, "k int, seq int, secret string").keyedBy(0)
	f.Rules.Sequence, f.Rules.Flagged, f.Rules.HardDelete = 1, true, true
	r := f.run(table.Merge, row{1, 5, "private", true})
	if data := must(os.ReadFile(filepath.Join(f.Place.Location, stateFolder, r.State[0]))); strings.Contains(string(data), "private") {
		t.Error("the deleted value is kept")
	}
	if f.run(table.Merge, row{1, 5, "private", true}).Changed || f.run(table.Merge, row{1, 4, "late", false}).Changed {
		t.Error("the delete was forgotten")
	}
	f.Rebuild = true
	if r = f.run(table.Merge, row{1, 4, "anew", false}); len(r.State) > 0 {
		t.Errorf("a rebuild keeps %v", r.State)
	}
	f.holds(row{1, 4, "anew"})
}

func TestANewColumnIsNullInEarlierRows(t *testing.T) {
	f := newFixture(t, "k int").keyedBy(0)
	f.run(table.Merge, row{1}, row{2}, row{3})
	f.Definition.Schema = must(vec.ParseSchema("k int, v string"))
	r := f.keyedBy(0).run(table.Merge, row{1, "a"}, row{2, nil})
	f.holds(row{1, "a"}, row{2, nil}, row{3, nil})
	if r.Counts != (rules.Counts{Updated: 1, Unchanged: 1}) {
		t.Errorf("got %+v", r.Counts)
	}
}

func TestAFailureLeavesNoRememberedFile(t *testing.T) {
	f := newFixture(t, "k int, seq int").keyedBy(0)
	f.Rules.Sequence, f.Rules.Flagged, f.Rules.HardDelete = 1, true, true
	f.Definition.PartitionBy, f.fake.failAt = []string{"seq"}, 3
	f.fails(table.Merge, "the disk broke", numbered(0, 200, func(i int) row { return row{i, i, i%2 == 0} })...)
	if left := must(f.Place.Store.List(t.Context(), f.Place.Location, true)); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestAListingThatCannotBeTrustedIsRefused(t *testing.T) {
	for memory, want := range map[string]string{
		`{"version":2,"files":7}`: "version 2", `[]`: "damaged", `{"version":1,"files":[{"name":"../x"}]}`: "not a file's name",
	} {
		f := newFixture(t, "k int").keyedBy(0)
		f.Memory, f.Operation = []byte(memory), table.Merge
		if _, err := Open(t.Context(), f.Job); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v", memory, err)
		}
	}
}

func TestCompact(t *testing.T) {
	f := newFixture(t, "p int, v int")
	f.Definition.PartitionBy = []string{"p"}
	rows := numbered(0, 12, func(i int) row { return row{i % 2, i} })
	for _, r := range rows {
		f.run(table.Append, r)
	}
	f.commit(must(Compact(t.Context(), f.Job, f.files()[1:])))
	if f.holds(rows...); len(f.files()) != 3 {
		t.Errorf("%d files are left", len(f.files()))
	}
}
