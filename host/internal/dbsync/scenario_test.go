package dbsync_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestSQLite(t *testing.T) { scenarios(t, "sqlite:my.db") }

// scenarios hold for every database.
func scenarios(t *testing.T, url string) {
	for name, scenario := range map[string]func(*site){
		"user's table": usersTable, "keys compare exactly": exactKeys, "rounding": rounding, "owners": owners, "marks": marks,
		"deaths": deaths, "rival": rival, "letter case": letterCase, "refusals": refusals, "types": types, "user's versions": usersVersions,
		"respelled versions": respelledVersions,
	} {
		t.Run(name, func(t *testing.T) { scenario(newSite(t, url)) })
	}
	for name, steps := range lakeSteps() {
		t.Run(name, func(t *testing.T) { newSite(t, url).agreesWithLake(steps) })
	}
}

type step struct {
	keys, input string
	refresh     bool
}

const (
	pairs   = "id int;v string\n"
	changes = "id int;v string;day date;gone boolean\n"
	byID    = "sync = 'merge';natural_keys = ['id'];"
)

func lakeSteps() map[string][]step {
	same := func(keys string, inputs ...string) (steps []step) {
		for _, input := range inputs {
			steps = append(steps, step{keys: keys, input: input})
		}
		return steps
	}
	const ordered, halves = byID + "sequence_by = 'day';delete_column = 'gone';", "a string;b int;v int\n"
	feed := []string{
		changes + "1,a,2026-01-10,\n1,a,2026-01-30,\n2,x,2026-01-05,\n3,y,2026-01-05,true\n",
		changes + "1,b,2026-01-20,\n2,x,2026-01-09,true\n",
		"id int;v string;day date;gone boolean;More int\n2,old,2026-01-07,,1\n3,old,2026-01-01,,2\n4,z,2026-01-01,,3\n1,a,2026-01-20,,\n",
	}
	nullKeys := []string{halves + "x,,1\n,1,2\nx,1,3\nX,1,4\n", halves + "x,,5\n,1,6\n,2,7\nX,1,8\n"}
	return map[string][]step{
		"overwrite":        same("", pairs+"1,a\n", pairs+"2,b\n", "id string;w double\nk,1.5\n", pairs),
		"append":           same("sync = 'append';on_new_column = 'add';history = true", pairs, pairs+"1,a\n1,a\n", "id int;v string;n int\n2,,3\n"),
		"insert overwrite": same("sync = 'insert_overwrite';natural_keys = ['a', 'b']", nullKeys[0]+"x,1,9\n", nullKeys[1]+"X,1,0\n"),
		"null keys":        same("sync = 'merge';natural_keys = ['a', 'b'];row_id = true", nullKeys...),
		"soft deletes":     same(ordered, feed...),
		"hard deletes":     append(same(ordered+"hard_delete = true", feed...), step{ordered + "hard_delete = true", changes + "3,v,2020-01-01,\n", true}),
		"scd 2":            same(ordered+"scd = 2", feed...),
		"snapshots":        same(byID+"scd = 2;delete_missing = true;allow_empty = true", pairs+"1,a\n2,b\n", pairs+"1,c\n", pairs, pairs+"2,b\n"),
		"mismatches":       same(byID+"on_type_mismatch = 'add_column'", "id int;n int\n1,1\n", "id int;n string\n2,007\n3,4\n", "id int;n bigint\n4,5000000000\n"),
		"a change of sync": {
			{keys: "sync = 'append'", input: pairs + "1,a\n1,b\n2,c\n"},
			{keys: byID + "delete_column = 'gone'", input: "id int;v string;gone boolean\n1,d,\n"},
			{keys: "sync = 'merge';natural_keys = ['v']", input: pairs + "7,q\n", refresh: true},
		},
	}
}

func (s *site) agreesWithLake(steps []step) {
	for i, step := range steps {
		s.options.FullRefresh, s.options.Now = step.refresh, s.options.Now.AddDate(0, 0, 1)
		s.check(s.run(step.keys, step.input))
		s.check(s.into("lake", "table = 'm.t';"+step.keys, step.input))
		suffixes := []string{""}
		if strings.Contains(step.keys, "history") {
			suffixes = append(suffixes, "_history")
		}
		for _, suffix := range suffixes {
			got, want := s.read("connection = 'db';table = '"+s.table+suffix+"'"), s.read("table = 'm.t"+suffix+"'")
			if strings.Replace(got, "More", "more", 1) != strings.Replace(want, "More", "more", 1) {
				s.Fatalf("after step %d the database has\n%s\nand the lake\n%s", i, got, want)
			}
		}
	}
	s.isTidy()
}

func usersTable(s *site) {
	const keys = byID + "managed = 'user_with_data';on_missing_column = 'default'"
	s.refuses(keys, pairs+"1,a\n", "never creates")
	s.sql("CREATE TABLE # (id integer PRIMARY KEY, v varchar(9) NOT NULL, note varchar(9) NOT NULL DEFAULT 'new')",
		"INSERT INTO # VALUES (1, 'a', 'mine'), (2, 'b', 'mine')")
	s.refuses(byID, pairs+"1,a\n", "another program built")
	s.refuses(byID+"managed = 'user_with_data'", pairs+"1,a\n", `has the column "note"`)
	s.before = func(statement string) error {
		if verb := strings.Fields(statement)[0]; verb != "INSERT" && verb != "UPDATE" && strings.Contains(statement, s.db.Quote(s.table)) {
			s.Errorf("the user's table got %s", statement)
		}
		return nil
	}
	s.check(s.run(keys, pairs+"2,B\n3,c\n"))
	const want = "id,v,note\n1,a,mine\n2,B,mine\n3,c,new"
	s.holds(want)
	s.refuses(keys, pairs+"1,changed\n4,\n", "null")
	s.refuses("sync = 'append';managed = 'user_with_data';on_missing_column = 'default'", pairs+"5,e\n1,again\n", "writing")
	s.holds(want)
	s.isTidy()
}

func usersVersions(s *site) {
	instant := map[string]string{"sqlite": "DATETIME", "postgres": "timestamptz", "mysql": "datetime"}[s.db.Name()]
	s.sql("CREATE TABLE # (id integer, v varchar(9), day date, ziw_active boolean NOT NULL, ziw_target_start_timestamp "+instant+
		", ziw_target_end_timestamp "+instant+", PRIMARY KEY (id, ziw_target_start_timestamp))",
		"INSERT INTO # VALUES (9, 'old', NULL, true, '2020-01-01 00:00:00', NULL)")
	const keys, schema = byID + "managed = 'user_without_data';scd = 2;sequence_by = 'day'", "id int;v string;day date\n"
	for _, rows := range []string{"1,a,2026-01-10\n1,a,2026-01-30\n", "1,b,2026-01-20\n"} {
		s.check(s.run(keys, schema+rows))
	}
	got := s.read("connection = 'db';query = 'SELECT v, day FROM " + s.table + " WHERE NOT ziw_active'")
	if got != "v,day\na,2026-01-10\nb,2026-01-20" {
		s.Fatal(got)
	}
}

func exactKeys(s *site) {
	s.sql("CREATE TABLE # (k " + map[string]string{
		"sqlite": "TEXT COLLATE NOCASE", "postgres": "text", "mysql": "varchar(9) CHARACTER SET latin1 COLLATE latin1_swedish_ci",
	}[s.db.Name()] + ", n integer)")
	const keys, schema = "natural_keys = ['k'];managed = 'user_with_data';", "k string;n int\n"
	s.check(s.run(keys+"sync = 'merge'", schema+"a,1\ne,2\n"))
	s.check(s.run(keys+"sync = 'merge'", schema+"A,3\n\"a \",4\né,5\n"))
	s.check(s.run(keys+"sync = 'merge'", schema+"a,6\n"))
	s.check(s.run(keys+"sync = 'insert_overwrite'", schema+"A,7\n"))
	s.holds("k,n\nA,7\na ,4\na,6\ne,2\né,5")
	s.refuses(keys+"sync = 'insert_overwrite'", schema+",7\n", "all NULL")
	if s.db.Name() == "postgres" {
		s.table += "u"
		s.sql("CREATE TABLE # (k uuid, n integer)")
		if s.run(keys+"sync = 'merge'", schema+"A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11,1\n") == nil {
			s.Fatal("a key that the database respells was taken")
		}
	}
}

func rounding(s *site) {
	const keys = "sync = 'append';managed = 'user_with_data';on_missing_column = 'null'"
	s.sql("CREATE TABLE # (price decimal(5,1), code varchar(2), seen " + map[bool]string{true: "datetime(0)", false: "timestamp(0)"}[s.db.Name() == "mysql"] + ")")
	s.refuses(keys, "price decimal(9,2)\n12.75\n", "without loss")
	if s.db.Name() != "sqlite" { // which neither cuts nor rounds these
		s.refuses(keys, "code string\nabc\n", "code")
		s.refuses(keys, "code string\n\"ab \"\n", "code")
		s.refuses(keys, "seen timestamp\n2026-01-01 10:00:00.6\n", "seen")
	}
	s.holds("price,code,seen")
}

func types(s *site) {
	const input = "id tinyint;a smallint;b float;c double;d decimal(38,10);e date;f timestamp;g timestamp_ntz;h boolean;i binary\n" +
		"1,2,0.1,0.1,1234567890123456789012345678.0123456789,0001-01-01,2026-01-01 10:00:00.123456,9999-12-31 23:59:59,true,YWJj\n2,,,,,,,,,\n"
	s.check(s.run(byID, input))
	s.before = func(statement string) error {
		if strings.Contains(statement, s.db.Quote(s.table)) {
			s.Errorf("the same rows again gave %s", statement)
		}
		return nil
	}
	s.check(s.run(byID, input))
}

func owners(s *site) {
	reference := "connection = 'db';reference = '" + s.table + "';mapping = { id = 'no' }"
	s.check(s.run(byID, pairs+"1,a\n"))
	if err := s.into("other", s.place(), pairs); err == nil || !strings.Contains(err.Error(), `belongs to the pipeline "p"`) {
		s.Fatal(err)
	}
	s.check(s.into("other", reference, "no int;v string\n1,b\n2,c\n"))
	s.holds("id,v\n1,b\n2,c")
	s.sql("DROP TABLE #")
	s.check(s.into("other", s.place(), pairs+"3,d\n"))
	s.holds("id,v\n3,d")
}

const watermark = "watermark = { column = 'id' }"

func marks(s *site) {
	s.source = watermark
	// Ties at the mark are remembered, which takes several parts of the state table.
	const ties = 20_000
	var rows strings.Builder
	for i := range ties {
		fmt.Fprintf(&rows, "1,v%d\n", i)
	}
	s.check(s.run("sync = 'append'", pairs+rows.String()))
	s.check(s.run("sync = 'append'", pairs+rows.String()+"1,late\n2,new\n"))
	if got := strings.Count(s.read(s.place()), "\n"); got != ties+2 {
		s.Fatalf("got %d rows", got)
	}
	s.options.FullRefresh = true
	s.check(s.run("sync = 'append'", pairs+"0,first\n"))
	s.holds("id,v\n0,first")
}

// deaths stops runs at each of their statements in turn, while they add a column, and while they replace the table.
func deaths(s *site) {
	const keys, wider = "sync = 'append';on_type_mismatch = 'add_column'", "id int;v string\n1,1\n2,x\n"
	s.source = watermark
	s.check(s.run(keys, "id int;v int\n1,1\n"))
	for _, want := range []string{"id,v,v_varchar\n1,1,NULL\n2,NULL,x", "id,v\n1,1\n2,x"} {
		for lasts, died := 0, true; died; lasts++ {
			left := lasts
			s.before = func(string) error {
				if left--; left < 0 {
					return errDied
				}
				return nil
			}
			err := s.run(keys, wider)
			if died = err != nil; died && left >= 0 {
				s.Fatal(err)
			}
		}
		s.before, s.options.FullRefresh = nil, false
		s.check(s.run(keys, wider))
		s.holds(want)
		s.isTidy()
		s.options.FullRefresh = true
	}
}

func rival(s *site) {
	const keys, input = "sync = 'append'", pairs + "1,a\n2,b\n"
	s.source = watermark
	s.check(s.run(keys, pairs+"1,a\n"))
	other, begun := *s, 0
	s.before = func(statement string) error {
		if statement == "BEGIN" {
			if begun++; begun == 2 { // the rows are staged
				return other.run(keys, input)
			}
		}
		return nil
	}
	s.check(s.run(keys, input))
	s.holds("id,v\n1,a\n2,b")
	s.isTidy()
}

func letterCase(s *site) {
	s.check(s.run("", "Id int\n1\n"))
	s.holds(s.db.Fold("Id") + "\n1")
	const odd = `it's"a?`
	s.table, s.config = "Mixed "+s.table, "dt_is_table_case_sensitive = true"
	s.check(s.run("sync = 'merge';natural_keys = ['id']", "Id int;select string\n1,a\n"))
	s.refuses(byID, "ID int;select string\n1,b\n", "dt_case_sensitive_schema_alignment")
	s.config += "\ndt_case_sensitive_schema_alignment = true"
	s.check(s.run(byID, "ID int;SELECT string\n1,"+odd+"\n"))
	s.holds("Id,select\n1," + odd)
	exact := s.table
	s.table, s.config = strings.ToUpper(exact), ""
	s.check(s.run(byID, "ID int;SELECT string\n1,c\n"))
	s.table = exact
	s.holds("Id,select\n1,c")
}

func refusals(s *site) {
	for _, key := range []string{"format = 'delta'", "partition_by = ['v']", "buckets = 2", "path = 'x'", "sort_by = ['v']"} {
		s.refuses(key, pairs, "does not apply to a table in a database")
	}
	s.refuses("sync = 'insert_overwrite'", pairs, "needs natural_keys")
	s.refuses(byID, pairs+"1,a\n1,b\n", "rows that differ")
	s.refuses(byID+"delete_missing = true", pairs, "allow_empty")
	s.check(s.run("", pairs))
	s.sql("UPDATE weft_state SET format_version = 2 WHERE table_name LIKE '%#'")
	s.refuses("", pairs, "version 2")
}
