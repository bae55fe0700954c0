//go:build integration && unix

package pgcapture_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/database/postgrestest"
)

func TestIntegrationCapture(t *testing.T) {
	url := postgrestest.Start(t, "wal_level=logical", "max_slot_wal_keep_size=64MB").URL
	for name, test := range map[string]func(*testing.T, string){
		"changes": testChanges, "types": testTypes, "versions": testVersions, "where": testWhere, "columns": testColumns,
		"looking": testLooking, "later target": testLaterTarget, "gaps": testGaps, "refusals": testRefusals, "kills": testKills,
		"reset": testReset, "truncate": testTruncate, "database targets": testDatabaseTargets,
	} {
		t.Run(name, func(t *testing.T) { test(t, url) })
	}
}

func TestIntegrationCaptureNeedsLogicalLevel(t *testing.T) {
	newSite(t, postgrestest.Start(t).URL, plainTable, source, current).fails("ALTER SYSTEM SET wal_level = logical")
}

const largeText = "(select string_agg(md5(i::text), '') from generate_series(1, 640) i)"

func testChanges(t *testing.T, url string) {
	s := newSite(t, url, plainTable+"; insert into t values (1, "+largeText+", 1), (2, '', null), (3, null, 3)", source, current, history)
	for _, change := range []string{
		"select 1",
		"update t set qty = 2 where id = 1",
		"update t set id = 10 where id = 1",
		"insert into t values (4, 'a', 1); update t set qty = 2 where id = 4; delete from t where id = 4; insert into t values (4, 'b', 3)",
		"update t set id = -1 where id = 2; update t set id = 2 where id = 3; update t set id = 3 where id = -1",
		"savepoint a; delete from t; rollback to a; delete from t where id = 2",
		"insert into t select i, 'x', i from generate_series(100, 4000) i; update t set qty = qty + 1",
	} {
		s.sql("begin; " + change + "; commit")
		s.run()
		s.inStep()
	}
	s.sql("update t set qty = qty; create table other as select 1")
	for _, table := range s.run().Tables {
		if table.Changed {
			t.Errorf("a run that found no change made a version of %s", table.Table)
		}
	}
	before := s.slotPosition()
	s.sql("select pg_logical_emit_message(true, 'filler', repeat('x', 17000000))")
	if s.run(); s.slotPosition() == before {
		t.Error("the slot of an idle table holds the log back")
	}
}

func testTypes(t *testing.T, url string) {
	const insert = `insert into t select i, 12.50, 1e-30, '{"a": 1}', '2026-01-02 03:04:05.678+02', '2026-01-02', '10.0.0.0/8', '{1,NULL}',
		'{"[1,3)"}', 'sad', '\x00ff', 'é', B'101', 'weft=r/weft', '1 day 2 s', 7 from generate_series`
	s := newSite(t, url, `create type mood as enum ('sad'); create domain small as int check (value < 9);
		create table t ("Id ""x""" bigint primary key, a numeric(9,2), b numeric, c jsonb, d timestamptz, e date, f inet, g int[],
			h int4range[], i mood, j bytea, k char(3), l bit(3), m aclitem, n interval, o small);
		alter table t replica identity full; `+insert+"(1, 2) i", source, current, history)
	s.run()
	s.sql(insert + "(3, 1200) i; insert into t values (0)")
	s.run()
	s.inStep()
}

func testVersions(t *testing.T, url string) {
	s := newSite(t, url, plainTable+"; insert into t values (1, 'a', 1)", source, history)
	s.run()
	for _, change := range []string{"update t set qty = 9; update t set qty = 2", "delete from t"} {
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second + 10*time.Millisecond)))
		s.sql(change)
	}
	s.run()
	s.same(s.read(`table = "m.past", where = "not ziw_is_deleted and not ziw_active"`), []string{"1 a 1", "1 a 2"})
	s.same(s.read(`table = "m.past", where = "ziw_is_deleted"`), []string{"1 a 2"})
}

func testWhere(t *testing.T, url string) {
	s := newSite(t, url, plainTable+"; insert into t values (1, 'a', 1), (2, 'b', 0), (3, 'c', 0)",
		strings.Replace(source, "capture", `where = "qty > 0", schema = ["qty bigint", "id int"], capture`, 1), current)
	s.run()
	s.sql("update t set qty = 1 - qty where id < 3")
	s.run()
	s.same(s.read(`table = "m.now"`), []string{"1 2"})
}

func testColumns(t *testing.T, url string) {
	s := newSite(t, url, plainTable+"; insert into t values (1, 'a', 1), (2, 'b', 2), (3, 'c', 3)", source, current, history)
	s.run()
	s.sql("delete from t where id = 1; insert into t values (4, 'd', 4); alter table t add kind text default 'old'; insert into t values (5, 'e', 5, 'new')")
	s.run()
	s.inStep()
	s.sql("update t set qty = 7 where id = 2; delete from t where id = 3; alter table t alter qty type smallint using qty * 2")
	s.run()
	s.inStep()
}

func testLooking(t *testing.T, url string) {
	s := newSite(t, url, plainTable+"; insert into t values (1, 'a', 1)", source, current)
	p, err := load(s.file, host.Options{})
	s.ok(err)
	s.ok(p.Check(t.Context()))
	s.same(s.preview(s.file), []string{"1 a 1"})
	if made := s.sql("select (select count(*) from pg_replication_slots) + (select count(*) from pg_publication)"); made != "0" {
		t.Fatalf("a check and a preview made %s slots and publications", made)
	}
	s.run()
	before := s.slotPosition()
	s.sql("insert into t values (2, 'b', 2)")
	s.same(s.preview(s.file), []string{"2 b 2"})
	s.pipeline(source, current, `bad = { type = "target", input = "odd", table = "m.bad", sync = "append" }`,
		`odd = { type = "filter", input = "src", where = "raise_error('no') is null" }`)
	if s.fails("no"); s.slotPosition() != before {
		t.Fatal("a preview or a failed run moved the slot")
	}
	s.pipeline(source, current)
	if s.run(); s.slotPosition() == before {
		t.Fatal("a run did not move the slot")
	}
}

func testLaterTarget(t *testing.T, url string) {
	s := newSite(t, url, plainTable+"; insert into t values (1, 'a', 1), (2, 'b', 2)", source, current)
	s.run()
	s.pipeline(source, current, history)
	for _, change := range []string{"delete from t where id = 1", "update t set qty = 5", "insert into t values (3)"} {
		s.sql(change)
		s.run()
		s.inStep()
	}
}

func testGaps(t *testing.T, url string) {
	s := newSite(t, url, plainTable, source, current, history)
	s.run()
	for _, gap := range []struct{ statements, want string }{
		{"select pg_drop_replication_slot('s')", "is gone"},
		{"select pg_replication_slot_advance('s', pg_current_wal_lsn())", "past the target's mark"},
		{strings.Repeat("select pg_logical_emit_message(true, '', '');select pg_switch_wal();", 7) + "checkpoint", "invalidated"},
		{"alter publication s drop table t;alter publication s add table t", "the publication"},
		{"alter table t replica identity default;update t set qty = 0;alter table t replica identity full", "was not FULL"},
		{"alter table t drop constraint t_pkey, add primary key (id, note)", "natural"},
	} {
		s.sql("insert into t select coalesce(max(id), 0) + 1, 'a', 1 from t")
		for statement := range strings.SplitSeq(gap.statements, ";") {
			s.sql(statement)
		}
		s.fails(gap.want)
		_, err := run(s.file, host.Options{FullRefresh: true})
		s.ok(err)
		s.sql("insert into t select coalesce(max(id), 0) + 1, 'b', 2 from t")
		s.run()
		s.inStep()
	}
	kept := s.read(`table = "m.now"`)
	s.sql("truncate t")
	s.pipeline(strings.Replace(source, `"s"`, `"s", on_truncate = "ignore"`, 1), current, history)
	s.run()
	s.same(s.read(`table = "m.now"`), kept)
}

func testTruncate(t *testing.T, url string) {
	inDatabase := strings.NewReplacer(`now =`, `now2 =`, `past =`, `past2 =`, `table = "m.`, `connection = "db", table = "public.`)
	marked := `marked = { type = "target", input = "some", table = "m.marked", sync = "merge" }`
	some := `some = { type = "filter", input = "src", where = "id > 0", select = ["_deleted", "id", "note", "qty", "_changed_at"] }`
	s := newSite(t, url, plainTable+"; insert into t values (1, 'a', 1), (2, 'b', 2)",
		source, current, history, some, marked, inDatabase.Replace(current), inDatabase.Replace(history))
	s.run()
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second + 10*time.Millisecond)))
	for i, change := range []string{
		"truncate t",
		"insert into t values (1, 'a', 1), (3, 'c', 3)",
		"insert into t values (4, 'd', 4); truncate t; insert into t values (3, 'c', 3), (5, 'e', 5); truncate t; insert into t values (1, 'f', 6)",
		"update t set qty = 7",
	} {
		s.sql(change)
		s.run()
		s.inStep()
		want := s.read(`connection = "db", table = "t"`)
		s.same(s.read(`table = "m.marked", where = "not ziw_is_deleted"`), want)
		s.same(s.read(`connection = "db", table = "now"`), want)
		for _, past := range []string{`table = "m.past"`, `connection = "db", table = "past"`} {
			s.same(s.read(past+`, where = "ziw_active and not ziw_is_deleted"`), want)
			if i == 0 {
				s.same(s.read(past+`, where = "not ziw_active and not ziw_is_deleted"`), []string{"1 a 1", "2 b 2"})
				s.same(s.read(past+`, where = "ziw_active and ziw_is_deleted"`), []string{"1 a 1", "2 b 2"})
			}
		}
	}
	s.pipeline(source, current, history, journal)
	s.run()
	s.sql("truncate t")
	s.fails(`unlike what "log" writes`)
	s.pipeline(source, strings.Replace(some, "id > 0", "not _deleted", 1), strings.Replace(current, `"src"`, `"some"`, 1))
	s.fails(`unlike what "now" writes`)
	s.pipeline(strings.Replace(source, `"s"`, `"s", on_truncate = "fail"`, 1), current, history)
	s.fails("was truncated")
	s.same(s.read(`table = "m.now"`), []string{"1 f 7"})
	s.pipeline(source, current, history)
	s.run()
	s.inStep()
}

func testReset(t *testing.T, url string) {
	s := newSite(t, url, plainTable+"; insert into t values (1, 'a', 1)", source, history, strings.Replace(current, "sync", "history = true, sync", 1))
	s.run()
	s.dropSlot()
	s.sql("update t set qty = 2")
	s.fails("weft state reset")
	p, err := load(s.file, host.Options{})
	s.ok(err)
	s.ok(p.ResetMarks(t.Context(), host.MarkChoice{}))
	s.run()
	s.inStep()
	s.same(s.read(`table = "m.now_history"`), []string{"1 a 1", "1 a 2"})
}

// The role has no more rights than the manual asks for.
func testDatabaseTargets(t *testing.T, url string) {
	inDatabase := strings.NewReplacer(`table = "m.`, `connection = "db", table = "public.`)
	s := newSite(t, url, plainTable+"; insert into t values (1, 'a', 1), (2, 'b', 2); create role reader login replication password '"+
		postgrestest.Password+"'; grant all on schema public to reader; grant select on t to reader",
		source, inDatabase.Replace(current), inDatabase.Replace(history))
	s.write("weft.toml", fmt.Sprintf("[connections.db]\nurl = %q", strings.Replace(url, "weft:", "reader:", 1)))
	s.fails("Have the table's owner run CREATE PUBLICATION")
	s.sql("create publication s for table t")
	for _, change := range []string{"select 1", "update t set id = 3, qty = 3 where id = 1; delete from t where id = 2", "update t set qty = 4"} {
		s.sql(change)
		s.run()
		want := s.read(`connection = "db", table = "t"`)
		s.same(s.read(`connection = "db", table = "now"`), want)
		s.same(s.read(`connection = "db", table = "past", where = "ziw_active and not ziw_is_deleted"`), want)
	}
}

func testRefusals(t *testing.T, url string) {
	const full = "; alter table t replica identity full"
	for setUp, want := range map[string]string{
		"create table t (id int primary key)":                                   "ALTER TABLE public.t REPLICA IDENTITY FULL",
		"create table t (id int)" + full:                                        "no primary key",
		"create table t (id int primary key deferrable)" + full:                 "deferrable",
		"create table t (id int primary key) partition by hash (id)":            "partitioned",
		"create unlogged table t (id int primary key)" + full:                   "logged",
		"create table t (id int primary key, _deleted bool)" + full:             "one that capture adds",
		plainTable + "; create publication s":                                   "ADD TABLE ONLY public.t",
		plainTable + "; create publication s for table t where (id > 0)":        "only some rows",
		plainTable + "; create publication s for table t with (publish=insert)": "some kinds of change",
		"select 1": "no such table",
	} {
		newSite(t, url, setUp, source, current).fails(want)
	}
	s := newSite(t, url, plainTable, strings.Replace(source, `"s"`, `"s'"`, 1), current)
	s.fails("a slot's name")
	s.pipeline(strings.Replace(source, "capture", `select = ["id", "_changed_at"], capture`, 1), current)
	s.fails("needs the columns")
}
