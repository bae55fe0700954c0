package dbsync_test

import (
	"fmt"
	"strings"
	"testing"
)

const users = "managed = 'user_with_data';natural_keys = ['k'];"

func TestKeysInAnotherSpellingAreNotDoubled(t *testing.T) {
	for _, sync := range []string{"sync = 'merge'", "sync = 'insert_overwrite'"} {
		s := newSite(t, "sqlite:my.db")
		s.sql("CREATE TABLE # (k datetime, v text)", "INSERT INTO # VALUES ('2026-01-01T10:00:00Z', 'old'), ('2026-01-02 10:00:00', 'old')")
		s.refuses(users+sync, "k timestamp;v string\n2026-01-01 10:00:00,new\n", "another spelling")
		s.check(s.run(users+sync, "k timestamp;v string\n2026-01-02 10:00:00,new\n"))
		if got := s.read("connection = 'db';query = 'SELECT v FROM " + s.table + "'"); got != "v\nnew\nold" {
			t.Fatal(got)
		}
		s.table += "u"
		s.sql("CREATE TABLE # (k, v text)", "INSERT INTO # VALUES (1, 'old'), ('x', 'old')")
		s.refuses(users+sync, "k string;v string\n1,new\n", "another spelling")
		s.check(s.run(users+sync, "k string;v string\nx,new\n"))
		s.holds("k,v\n1,old\nx,new")
	}
}

func TestColumnsWithoutATypeTakeNumbers(t *testing.T) {
	const keys, schema = users + "sync = 'merge'", "k int;price decimal(9,2)\n"
	s := newSite(t, "sqlite:my.db")
	s.sql("CREATE TABLE # (k, price NUMERIC)")
	for _, rows := range []string{"1,2.00\n", "1,2.50\n2,3.00\n", "2,0.10\n"} {
		s.check(s.run(keys, schema+rows))
	}
	got := s.read("connection = 'db';query = 'SELECT k, typeof(k) AS kind, price FROM " + s.table + "'")
	if got != "k,kind,price\n1,integer,2.5\n2,integer,0.1" {
		t.Fatal(got)
	}
}

func respelledVersions(s *site) {
	native := map[string]string{"sqlite": "JSON", "postgres": "jsonb", "mysql": "char(20)"}[s.db.Name()]
	instant := map[string]string{"sqlite": "DATETIME", "postgres": "timestamptz", "mysql": "datetime"}[s.db.Name()]
	s.sql("CREATE TABLE # (k integer, v " + native + ", ziw_active boolean, ziw_target_start_timestamp " + instant +
		", ziw_target_end_timestamp " + instant + ")")
	const count = 5000
	var rows strings.Builder
	for k := range count {
		fmt.Fprintf(&rows, "%d,[ %[1]d]\n", k)
	}
	for range 2 {
		s.options.Now = s.options.Now.AddDate(0, 0, 1)
		s.check(s.run(users+"sync = 'merge';scd = 2", "k int;v string\n"+rows.String()))
	}
	got := strings.Split(s.read("connection = 'db';query = 'SELECT k, v FROM "+s.table+"'"), "\n")[1:]
	for _, row := range got {
		if k, v, _ := strings.Cut(row, ","); k != strings.Trim(v, "[ ]") || len(got) != count {
			s.Fatalf("got %d rows, among them %s", len(got), row)
		}
	}
}
