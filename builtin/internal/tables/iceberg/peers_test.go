//go:build integration

package iceberg_test

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/builtin/internal/tables/iceberg"
	"github.com/weft/weft/builtin/internal/tables/uniform"
	"github.com/weft/weft/host/database/postgrestest"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

func peer(t *testing.T, python string, args ...string) {
	t.Helper()
	if python == "" {
		t.Fatal("WEFT_ICEBERG_PYTHON must name a Python that has pyiceberg: source .ci/env")
	}
	if out, err := exec.CommandContext(t.Context(), python, append([]string{"testdata/peer.py"}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("%s %v: %v\n%s", python, args, err, out)
	}
}

const allTypes = "id int, b boolean, t tinyint, s smallint, l bigint, f float, d double, n decimal(9,2), w decimal(38,4), `odd name` string, " +
	"raw binary, day date, at timestamp, wall timestamp_ntz, a array<smallint>, m map<string,int>, r struct<x:int,y:array<string>>"

func TestIntegrationPeersReadOurTables(t *testing.T) {
	folder := t.TempDir()
	rows := [][]row{
		{{
			1, true, -128, -300, int64(math.MaxInt64), float32(1.5), -2.5, -12345, vec.Int128{Hi: 1}, "a/b=c %20 ë?#", []byte("ab"), -1, -1, 1,
			row{1, nil}, []vec.Entry{{Key: "k", Value: 1}}, row{1, row{"y"}},
		}},
		{{2, false, 127, 300, -1, float32(-1), 1e10, 128, -1, strings.Repeat("é", 40), []byte("z"), 20000, 1700000000123456, 1700000000000000, row{}, []vec.Entry{}, row{nil, nil}}},
		{append(row{3}, make(row, 16)...)},
	}
	for _, kind := range []table.Format{iceberg.Format(), uniform.Format()} {
		for name, by := range map[string][]string{
			"flat": nil, "parts": {"b", "t", "l", "d", "odd name", "day", "at", "wall"}, "narrow": {"n"}, "wide": {"w", "f", "s"},
		} {
			f, d := open(t, kind, filepath.Join(folder, kind.Name, name), "s.t", nil), define(allTypes, by...)
			must(f.commit(nil, d, table.Commit{Operation: table.Append}, rows...))
			want := rowsOf(f.latest(), f.files())
			appends := map[string]int{"parts": 12}[name] + 1 // enough in one table for its manifests to be joined
			for range appends {
				f.add(d, rows[0][0])
			}
			must(f.commit(f.latest(), d, table.Commit{Operation: table.Merge, Remove: f.files()[3:]}))
			open(t, iceberg.Format(), f.place.Location, "s.t", nil).want(want)
		}
	}
	peer(t, os.Getenv("WEFT_ICEBERG_PYTHON"), "read", folder)
	peer(t, "python", "read-delta", folder)
}

func TestIntegrationLifeCycleInPostgreSQL(t *testing.T) {
	inCatalog(t, map[string]string{"iceberg_catalog": postgrestest.Start(t).URL})
}

func TestIntegrationSharedSQLCatalog(t *testing.T) {
	folder := t.TempDir()
	settings := map[string]string{"iceberg_catalog": "sqlite:" + folder + "/catalog.db"}
	named := func(name string) fixture {
		return open(t, iceberg.Format(), filepath.Join(folder, "s", name), "s."+name, settings)
	}
	ours := named("ours")
	ours.add(define("id bigint"), row{1})
	peer(t, os.Getenv("WEFT_ICEBERG_PYTHON"), "write", folder)

	if ours.want("1; 2"); ours.latest().Record() == nil || ours.latest().Version() != 1 {
		t.Errorf("version %d has the record %q", ours.latest().Version(), ours.latest().Record())
	}
	ours.add(define("id bigint"), row{3})

	evolved := named("evolved")
	evolved.want("1 'a' {now: 1.5} NULL; 2 'b' {now: 2.5} NULL; 3 'a' {now: 3.5} 'new'")
	must(evolved.commit(evolved.latest(), evolved.latest().Definition(), table.Commit{Operation: table.Merge, Remove: evolved.files()[:1]},
		[]row{{1, "a", row{9.5}, nil}}, []row{{2, "b", nil, nil}}))
	evolved.vacuumAll()
	byPath := open(t, iceberg.Format(), evolved.place.Location, "path", nil)
	byPath.want("1 'a' {now: 9.5} NULL; 2 'b' NULL NULL; 3 'a' {now: 3.5} 'new'")
	byPath.refuses(byPath.latest().Writable(false), "iceberg_catalog")

	empty := named("empty")
	if version := empty.add(empty.latest().Definition(), row{1}); version != 1 {
		t.Errorf("the first rows have version %d", version)
	}
	named("imported").want("1 {b: 2}")
	named("old").want("1; 2")
	transformed := named("transformed")
	transformed.want("1 2020-01-02; 2 2021-01-02")
	check(transformed.latest().Writable(true))
	peer(t, os.Getenv("WEFT_ICEBERG_PYTHON"), "check", folder)
}
