package files_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weft/weft/builtin/internal/files"
	"github.com/weft/weft/builtin/internal/formats/avro"
	"github.com/weft/weft/builtin/internal/formats/csv"
	"github.com/weft/weft/builtin/internal/formats/json"
	"github.com/weft/weft/builtin/internal/formats/orc"
	"github.com/weft/weft/builtin/internal/formats/parquet"
	"github.com/weft/weft/builtin/internal/formats/textfile/texttest"
	"github.com/weft/weft/builtin/internal/funcs/casts"
	"github.com/weft/weft/builtin/internal/parts"
	"github.com/weft/weft/builtin/internal/parts/partstest"
	"github.com/weft/weft/builtin/internal/stores/local"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
)

func check(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

// counted counts the times that the disk is asked.
type counted struct {
	local.Store
	calls atomic.Int64
}

func (c *counted) Open(ctx context.Context, location string) (store.File, error) {
	c.calls.Add(1)
	return c.Store.Open(ctx, location)
}

func (c *counted) Stat(ctx context.Context, location string) (store.Info, error) {
	c.calls.Add(1)
	return c.Store.Stat(ctx, location)
}

// folder is a source's files, and the pins of a run that reads them.
type folder struct {
	t      *testing.T
	format format.Format
	root   string
	pins   map[string][]byte
	random *rand.Rand
}

func newFolder(t *testing.T, f format.Format) *folder {
	return &folder{t, f, filepath.ToSlash(t.TempDir()), map[string][]byte{}, rand.New(rand.NewPCG(8, 3))}
}

// write makes a file with so many row groups, stripes or blocks.
func (f *folder) write(name string, chunks int) string {
	schema := texttest.Schema(f.t, "id bigint, note string")
	var batches []vec.Batch
	for range chunks {
		ids, notes := vec.NewBuilder(schema[0].Type), vec.NewBuilder(schema[1].Type)
		const rows = 500
		for range rows {
			vec.Append(ids, f.random.Int64())
			notes.AppendString(fmt.Sprintf("a,\n%x%300s", f.random.Uint64(), "."))
		}
		batches = append(batches, vec.Batch{Columns: []*vec.Column{ids.Finish(), notes.Finish()}, Rows: rows})
	}
	text, err := texttest.Write(f.format, schema, format.WriteOptions{}, batches...)
	check(f.t, err)
	location := f.root + "/" + name + f.format.Extensions[0]
	check(f.t, errors.Join(os.MkdirAll(filepath.Dir(location), 0o700), os.WriteFile(location, []byte(text), 0o600)))
	return location
}

func (f *folder) open(in store.Store, pinned bool, types string) format.Dataset {
	pin := func(key string) files.Pin {
		if !pinned {
			return nil
		}
		return func(find func() ([]byte, error)) (_ []byte, err error) {
			if f.pins[key] == nil {
				f.pins[key], err = find()
			}
			return f.pins[key], err
		}
	}
	ctx, settings := f.t.Context(), expr.Settings{ANSI: true, Zone: time.UTC}
	found, err := files.PinnedList(pin("list"), in, func() ([]files.File, error) { return files.Find(ctx, in, f.root, "in") })
	check(f.t, err)
	options := format.ReadOptions{Settings: settings, Types: texttest.Schema(f.t, types)}
	set, err := files.OpenSet(ctx, expr.NewEnv(ctx, settings, casts.Functions()), f.format, found, options, pin("study"))
	check(f.t, err)
	return set.WithNames("file").Rows(found)
}

func eachFormat(t *testing.T, test func(*testing.T, *folder)) {
	for _, f := range []format.Format{csv.Format(), json.Format(), parquet.Format(), orc.Format(), avro.Format()} {
		t.Run(f.Name, func(t *testing.T) { test(t, newFolder(t, f)) })
	}
}

func TestPartsOfAFolderAreTheWhole(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *folder) {
		const small = 6
		for i := range small {
			f.write(fmt.Sprintf("day=%d/small%d", i/2, i), i%2)
		}
		f.write("day=1/large", 10)
		whole, planned := f.open(local.Store{}, false, ""), f.open(local.Store{}, true, "")
		disk := new(counted)
		again := f.open(disk, true, "")
		if disk.calls.Load() != 0 || !again.Schema().Equal(whole.Schema()) {
			t.Fatalf("a task asked the disk %d times, and has %s for %s", disk.calls.Load(), again.Schema(), whole.Schema())
		}
		request := format.Request{Columns: []int{3, 2, 0, 1}}
		if count := partstest.Compare(t, whole, planned, again, request, 1000, false); count < small+3 {
			t.Errorf("%d parts: the large file was not divided", count)
		}
		if count := partstest.Compare(t, whole, planned, again, request, 1<<20, false); count < 2 || count > small {
			t.Errorf("%d parts: the small files do not go together", count)
		}
	})
}

func TestAFileThatChangedSincePlanningIsAnError(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *folder) {
		location := f.write("a", 1)
		f.open(local.Store{}, true, "")
		f.write("later", 1)
		again, request := f.open(local.Store{}, true, ""), format.Request{Columns: []int{0}}
		if rows, _ := partstest.Lines(t.Context(), again, request, false); len(rows) != 500 {
			t.Errorf("%d rows, though only one file was planned", len(rows))
		}
		touch := func(vec.Batch) error { return os.Chtimes(location, time.Time{}, time.Unix(1, 0)) }
		for _, when := range []string{"during", "before"} {
			if err := format.Each(t.Context(), again, request, touch); err == nil || !strings.Contains(err.Error(), "changed while it was read") {
				t.Errorf("a change %s the scan gave %v", when, err)
			}
		}
		check(t, os.Remove(location))
		if err := format.Each(t.Context(), again, request, touch); err == nil || !strings.Contains(err.Error(), "was removed") {
			t.Errorf("a removal gave %v", err)
		}
	})
}

func TestOnlyUnconvertedParquetIsPlain(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *folder) {
		location := f.write("day=7/a", 2)
		for types, columns := range map[string][]int{"": {2, 0}, "id string": {0}} {
			clear(f.pins)
			var got string
			rows := f.open(local.Store{}, true, types).(parts.PlainParquet)
			plain, err := rows.EachPlainParquet(t.Context(), format.Request{Columns: columns}, func(location string, rows int64, columns []*expr.Expr, _ bool) {
				got = fmt.Sprint(location, " ", rows, " ", columns[0].Value.Text(0), " ", columns[1].Name)
			})
			if check(t, err); plain != (f.format.Name == "parquet" && types == "") || (plain && got != location+" 1000 7 id") {
				t.Errorf("with the types %q: plain is %t, and the file %q", types, plain, got)
			}
		}
	})
}
