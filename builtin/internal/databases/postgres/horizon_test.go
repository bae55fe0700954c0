//go:build integration

package postgres_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host"
)

const appendNew = `
[nodes.in]
type = "source"
connection = "db"
table = "%s"
watermark = { column = "at" }

[nodes.out]
type = "target"
input = "in"
table = "lake.copy"
sync = "append"
`

// appender returns a function that appends a table's new rows to Delta, and says how many they were and what it warned of.
func (f fixture) appender(table string) func() (int64, string) {
	root := f.TempDir()
	file := filepath.Join(root, "copy.toml")
	check(os.WriteFile(filepath.Join(root, "weft.toml"), fmt.Appendf(nil, "[connections.db]\nurl = %q\n", f.url), 0o600))
	check(os.WriteFile(file, fmt.Appendf(nil, appendNew, table), 0o600))
	return func() (int64, string) {
		var events strings.Builder
		options := host.Options{OnEvent: func(event host.Event) { fmt.Fprintln(&events, event) }}
		report := must(must(must(host.Open(root, builtin.Registry())).Load(file, options)).Run(f.Context()))
		return report.Tables[0].Inserted, events.String()
	}
}

func testLateCommit(f fixture) {
	for i, native := range []string{"timestamptz", "timestamptz(0)", "timestamp"} {
		table := fmt.Sprint("late", i)
		f.exec(fmt.Sprintf("create table %s (id int, at %s default now())", table, native))
		run := f.appender(table)
		want := func(rows int64) {
			f.Helper()
			if got, events := run(); got != rows || strings.Contains(events, "missed") {
				f.Errorf("%s: %d rows, not %d\n%s", native, got, rows, events)
			}
		}
		slow := f.open("set local timezone = 'America/Denver'", "insert into "+table+" values (1)")
		if i == 0 { // longer than the margin
			f.exec("select pg_sleep(1.5)")
		}
		f.exec("insert into " + table + " values (2)")
		want(1)
		want(0)
		check(slow.Commit(f.Context()))
		want(1)
		want(0)
	}
}

func testBlindRole(f fixture) {
	f.exec("create table seen as select now() as at", "create role blind login password 'p'", "grant select on seen to blind")
	run := f.as("blind").appender("seen")
	if rows, events := run(); rows != 1 || !strings.Contains(events, "pg_read_all_stats") {
		f.Errorf("%d rows, and no warning in %q", rows, events)
	}
	f.exec("grant pg_read_all_stats to blind")
	if _, events := run(); strings.Contains(events, "pg_read_all_stats") {
		f.Errorf("still warned: %s", events)
	}
}
