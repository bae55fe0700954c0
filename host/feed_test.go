package host_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/registry"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

var (
	tableFormats = []string{"delta", "iceberg", "uniform", "parquet", "orc", "avro", "json", "csv"}
	feedTables   = []string{"dim", "log"}
	// deliveries are added to the feed's file one by one. The second moves a key to another partition and has a late row,
	// whose place in history depends on a sighting that the first only remembered.
	deliveries = []string{
		"1,oak,n,2026-01-10\n1,oak,n,2026-01-30\n2,ash,n,2026-01-30\n",
		"1,elm,n,2026-01-20\n2,ash,s,2026-02-01\n",
	}
	// feedHistory is id, tree, zone and the start of each version, after each number of deliveries.
	feedHistory = [][]string{
		nil,
		{"1,oak,n,2026-01-10", "2,ash,n,2026-01-30"},
		{"1,elm,n,2026-01-20", "1,oak,n,2026-01-10", "1,oak,n,2026-01-30", "2,ash,n,2026-01-30", "2,ash,s,2026-02-01"},
	}
)

const feedPipeline = `[nodes.src]
type = "source"
path = "in.csv"
watermark = { column = "day", offset = "60 days" }

[nodes.dim]
type = "target"
input = "src"
table = "m.dim"
format = %[1]q
partition_by = ["zone"]
sync = "merge"
natural_keys = ["id"]
sequence_by = "day"
scd = 2

[nodes.log]
type = "target"
input = "src"
table = "m.log"
format = %[1]q
partition_by = ["zone"]
sync = "append"
`

// feed is a workspace in which one watermarked file is merged into an SCD 2 table and appended to another.
type feed struct {
	*testing.T
	dir, format, warehouse string
	settings               map[string]string
}

func newFeed(t *testing.T, format string) *feed {
	f := &feed{T: t, dir: t.TempDir(), format: format}
	f.warehouse = filepath.ToSlash(filepath.Join(f.dir, "warehouse"))
	f.write("weft.toml", "")
	f.write("p.toml", fmt.Sprintf(feedPipeline, format))
	return f
}

func eachFormat(t *testing.T, formats []string, test func(*feed)) {
	for _, name := range formats {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newFeed(t, name))
		})
	}
}

func (f *feed) ok(err error) {
	if f.Helper(); err != nil {
		f.Fatal(err)
	}
}

func (f *feed) write(name, text string) {
	f.ok(os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o600))
}

func (f *feed) deliver(count int) {
	f.write("in.csv", "id,tree,zone,day\n"+strings.Join(deliveries[:count], ""))
}

// save returns a function that puts the workspace back as it is now.
func (f *feed) save() (restore func()) {
	saved := f.TempDir()
	f.ok(os.CopyFS(saved, os.DirFS(f.dir)))
	return func() {
		f.ok(os.RemoveAll(f.dir))
		f.ok(os.CopyFS(f.dir, os.DirFS(saved)))
	}
}

func runFeed(ctx context.Context, dir string, r *registry.Registry) (*host.Report, error) {
	loaded, err := host.LoadAll([]string{filepath.Join(dir, "p.toml")}, r, host.Options{Workers: 2})
	if err != nil {
		return nil, err
	}
	return loaded[0].Run(ctx)
}

func (f *feed) run() error {
	_, err := runFeed(f.Context(), f.dir, builtin.Registry())
	return err
}

func (f *feed) workspace() *host.Workspace {
	w, err := host.Open(f.dir, builtin.Registry())
	f.ok(err)
	return w
}

func (f *feed) vacuum() (err error) {
	for _, name := range feedTables {
		if _, failed := f.workspace().VacuumTable(f.Context(), "m."+name, host.Vacuum{Keep: 1}); !errors.Is(failed, table.ErrNoTable) {
			err = errors.Join(err, failed)
		}
	}
	return err
}

// feedRows is a format.Writer that spells rows as the deliveries do.
type feedRows struct {
	rowTexts
	day string
}

func (r *feedRows) Encode(batches []vec.Batch) (func() error, error) {
	return func() error {
		for _, batch := range batches {
			for row := range batch.Rows {
				value := func(name string) any { return batch.Columns[r.schema.Index(name)].Value(row) }
				day := time.Unix(0, 0).UTC()
				switch since := value(r.day).(type) {
				case int32:
					day = day.AddDate(0, 0, int(since))
				case int64:
					day = time.UnixMicro(since).UTC()
				}
				r.rows = append(r.rows, fmt.Sprintf("%d,%s,%s,%s", value("id"), value("tree"), value("zone"), day.Format(time.DateOnly)))
			}
		}
		return nil
	}, nil
}

func (f *feed) rows(name string) ([]string, error) {
	read := feedRows{day: map[string]string{"dim": "ziw_target_start_timestamp", "log": "day"}[name]}
	_, err := f.workspace().ReadTable(f.Context(), host.TableRead{
		Name: "m." + name, Version: table.Latest,
		Open: func(schema vec.Schema, _ expr.Settings) (format.Writer, error) {
			read.schema = schema
			return &read, nil
		},
	})
	if errors.Is(err, table.ErrNoTable) {
		return nil, nil
	}
	slices.Sort(read.rows)
	return read.rows, err
}

// holds checks that each table, read through weft, is as one of these numbers of deliveries leaves it.
func (f *feed) holds(counts ...int) error {
	for _, name := range feedTables {
		got, err := f.rows(name)
		if err != nil {
			return fmt.Errorf("reading %s: %w", name, err)
		}
		if !slices.ContainsFunc(counts, func(count int) bool {
			if name == "dim" {
				return slices.Equal(got, feedHistory[count])
			}
			return slices.Equal(got, slices.Sorted(strings.FieldsSeq(strings.Join(deliveries[:count], ""))))
		}) {
			return fmt.Errorf("%s has %q, which is not its state after %v deliveries", name, got, counts)
		}
	}
	return nil
}

// settled checks that each delivery is in once, and that other programs see what weft does.
func (f *feed) settled(count int) error {
	err := f.holds(count)
	for _, name := range feedTables {
		place := f.place(name)
		own, ownErr := f.dataFiles(place, f.format)
		others, othersErr := f.othersFiles(place, own)
		if err = errors.Join(err, ownErr, othersErr); err == nil && !slices.Equal(own, others) {
			err = fmt.Errorf("weft reads %s from %q, and other programs from %q", name, own, others)
		}
		if versions, failed := f.workspace().TableHistory(f.Context(), "m."+name); failed != nil {
			err = errors.Join(err, failed)
		} else if last := versions[len(versions)-1].Number; last != int64(count-1) {
			err = errors.Join(err, fmt.Errorf("%s is at version %d after %d deliveries", name, last, count))
		}
	}
	return err
}

func (f *feed) place(name string) table.Place {
	r := builtin.Registry()
	place := table.Place{
		Name: "m." + name, Location: store.Join(f.warehouse, "m", name), Formats: r.Formats,
		Settings: expr.Settings{Zone: time.UTC}, Setting: func(key string) string { return f.settings[key] },
	}
	at := slices.IndexFunc(r.Stores, func(p store.Provider) bool { return slices.Contains(p.Schemes, store.Scheme(f.warehouse)) })
	var err error
	place.Store, err = r.Stores[at].Open(f.Context(), place.Location, place.Setting)
	f.ok(err)
	place.Locate = func(context.Context, string) (store.Store, error) { return place.Store, nil }
	return place
}

// dataFiles returns the names of the latest version's files, by the log of one format.
func (f *feed) dataFiles(place table.Place, format string) (names []string, err error) {
	formats := builtin.Registry().Tables
	opened, err := formats[slices.IndexFunc(formats, func(t table.Format) bool { return t.Name == format })].Open(f.Context(), place)
	if err != nil {
		return nil, err
	}
	latest, err := opened.Snapshot(f.Context(), table.Latest)
	if err != nil {
		return nil, fmt.Errorf("as %s: %w", format, err)
	}
	files, err := latest.Files(f.Context())
	for _, file := range files {
		names = append(names, path.Base(file.Path))
	}
	slices.Sort(names)
	return names, err
}

// othersFiles returns what a reader of UniForm's second log finds, or a glob over a plain folder.
func (f *feed) othersFiles(place table.Place, own []string) (names []string, err error) {
	switch f.format {
	case "delta", "iceberg":
		return own, nil
	case "uniform":
		return f.dataFiles(place, "iceberg")
	}
	infos, err := place.Store.List(f.Context(), place.Location, true)
	for _, info := range infos {
		if !strings.Contains(info.Location, "/"+table.OwnFolder+"/") || slices.Contains(tableFormats, strings.TrimPrefix(path.Ext(info.Location), ".")) {
			names = append(names, path.Base(info.Location))
		}
	}
	slices.Sort(names)
	return names, err
}

// recovers checks a workspace in which the run of a delivery was stopped.
func (f *feed) recovers(count int) error {
	if err := f.holds(count-1, count); err != nil {
		return err
	}
	if err := f.run(); err != nil {
		return fmt.Errorf("the rerun: %w", err)
	}
	if err := f.settled(count); err != nil {
		return fmt.Errorf("after the rerun: %w", err)
	}
	return nil
}

// eachDelivery tries something on the first build and on a later one. Each restore brings back the state before the run.
func (f *feed) eachDelivery(try func(count int, restore func())) {
	for count := 1; count <= len(deliveries); count++ {
		f.deliver(count)
		restore := f.save()
		try(count, restore)
		restore()
		f.ok(f.run())
		f.ok(f.settled(count))
	}
}
