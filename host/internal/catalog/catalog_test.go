package catalog

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/host/internal/alive"
	"github.com/weft/weft/host/internal/profile"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func opened(t *testing.T, root, url string) *Catalog {
	c := Open(root, url)
	t.Cleanup(c.Close)
	return c
}

func TestSQLite(t *testing.T) { testCatalog(t, filepath.Join(t.TempDir(), "odd ?#% name"), "") }

// testCatalog holds for an empty catalog of either kind.
func testCatalog(t *testing.T, root, url string) {
	t.Run("first writers at once", func(t *testing.T) {
		var writers sync.WaitGroup
		for i := range 8 {
			writers.Go(func() {
				c := Open(root, url)
				defer c.Close()
				if err := c.PutTable(t.Context(), Table{Name: fmt.Sprint("s.t", i)}); err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		if all, err := opened(t, root, url).Tables(t.Context()); len(all) != 8 {
			t.Errorf("got %v, %v", all, err)
		}
	})
	c := opened(t, root, url)
	t.Run("tables", func(t *testing.T) { testTables(t, c) })
	t.Run("runs", func(t *testing.T) { testRuns(t, c) })
	t.Run("claims", func(t *testing.T) { testClaims(t, c) })
	t.Run("killed runs", func(t *testing.T) { testKilledRuns(t, c) })
	t.Run("lineage", func(t *testing.T) { testLineage(t, c) })
	t.Run("pruning", func(t *testing.T) { testPagesAndPruning(t, c) })
	t.Run("tokens", func(t *testing.T) { testTokens(t, c) })
	t.Run("profiles", func(t *testing.T) { testProfiles(t, c) })
	t.Run("audit", func(t *testing.T) { testAudit(t, c) })
	t.Run("migrations", func(t *testing.T) { testMigrations(t, c) })
}

func testTables(t *testing.T, c *Catalog) {
	want := Table{Name: "mart.items", Location: filepath.ToSlash(c.root) + "/here", Pipeline: "it's\x00", Version: 1}
	must(t, c.PutTable(t.Context(), Table{Name: "mart.items"}))
	must(t, c.PutTable(t.Context(), want))
	if got, err := c.Table(t.Context(), "MART.Items"); got == nil || *got != want {
		t.Errorf("got %v, %v", got, err)
	}
	must(t, c.DeleteTable(t.Context(), "mart.items"))
	if got, err := c.Table(t.Context(), "mart.items"); got != nil || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func testRuns(t *testing.T, c *Catalog) {
	ended := exec.Command(os.Args[0], "-test.run=^$")
	must(t, ended.Run())
	now := time.Now().UTC()
	for i, run := range []storedRun{
		{Run{ID: "a1-dead", Status: Running}, 0, alive.Machine(), ended.Process.Pid, now},
		{Run{ID: "a2-silent", Status: Running}, 0, "elsewhere", 1, now.Add(-time.Hour)},
		{Run{ID: "a3-remote", Status: Running}, 0, "elsewhere", ended.Process.Pid, now},
		{Run{ID: "b4-over", Status: "failed", Pipeline: "p\x00\xff"}, 0, alive.Machine(), ended.Process.Pid, now.Add(-time.Hour)},
	} {
		run.Started = now.Add(time.Duration(i-9) * time.Second)
		must(t, c.putRun(t.Context(), run))
	}
	must(t, c.PutRun(t.Context(), Run{ID: "b5-mine", Status: Running, Started: now}))
	for filter, want := range map[RunFilter]string{
		{}:                      "b5 running b4 failed a3 running a2 killed a1 killed",
		{Limit: 1}:              "b5 running",
		{ID: "B"}:               "b5 running b4 failed",
		{ID: "dead"}:            "a1 killed",
		{ID: "%"}:               "",
		{Pipeline: "p\x00\xff"}: "b4 failed",
	} {
		runs, err := c.Runs(t.Context(), filter)
		must(t, err)
		var got []string
		for _, run := range runs {
			got = append(got, run.ID[:2], run.Status)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%+v: got %v, want %s", filter, got, want)
		}
	}
}

func testProfiles(t *testing.T, c *Catalog) {
	put := func(rows int64, daysAgo int, kept int64, want int64) {
		t.Helper()
		stored := storedProfile{Columns: []profile.Column{{Name: "a", Rows: rows}}}
		must(t, c.putProfile(t.Context(), "s.t", stored, kept, time.Now().AddDate(0, 0, -daysAgo)))
		columns, err := c.Profile(t.Context(), "s.t")
		must(t, err)
		if got := append(columns, profile.Column{})[0].Rows; got != want {
			t.Errorf("got %d rows, want %d", got, want)
		}
	}
	put(1, 40, 30, 0)
	put(10, 5, 30, 10)
	put(100, 1, 1<<62, 110)
	put(1000, 0, 3, 1100)
}

func testMigrations(t *testing.T, c *Catalog) {
	db, err := c.connect(t.Context(), true)
	must(t, err)
	const step = "CREATE TABLE weft_later (n INTEGER)"
	if migrate(t.Context(), db, "", append(migrations(), step, "nonsense")) == nil {
		t.Error("a bad step was taken")
	}
	must(t, migrate(t.Context(), db, "", append(migrations(), step)))
	c.Close()
	if _, err := c.Tables(t.Context()); err == nil || !strings.Contains(err.Error(), "use a newer weft") {
		t.Errorf("got %v", err)
	}
}

func TestReadingCreatesNothing(t *testing.T) {
	root := t.TempDir()
	tables, err := opened(t, root, "").Tables(t.Context())
	if left, _ := os.ReadDir(root); err != nil || len(tables) > 0 || len(left) > 0 {
		t.Errorf("got %v, %v, and the files %v", tables, err, left)
	}
}

func TestAWorkspaceCanMove(t *testing.T) {
	before, after := filepath.ToSlash(t.TempDir())+"/a", filepath.ToSlash(t.TempDir())+"/b"
	c := Open(before, "")
	must(t, c.PutTable(t.Context(), Table{Name: "s.in", Location: before + "/t"}))
	must(t, c.PutTable(t.Context(), Table{Name: "s.out", Location: before + "2/t"}))
	c.Close()
	must(t, os.Rename(before, after))
	got, err := opened(t, after, "").Tables(t.Context())
	if want := []Table{{Name: "s.in", Location: after + "/t"}, {Name: "s.out", Location: before + "2/t"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestADamagedFileSaysWhatToDo(t *testing.T) {
	c := opened(t, t.TempDir(), "")
	must(t, os.MkdirAll(filepath.Dir(c.file()), 0o777))
	must(t, os.WriteFile(c.file(), []byte(strings.Repeat("junk", 2000)), 0o666))
	if _, err := c.Tables(t.Context()); err == nil || !strings.Contains(err.Error(), "weft table rebuild") {
		t.Errorf("got %v", err)
	}
}
