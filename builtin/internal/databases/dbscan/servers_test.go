//go:build integration

package dbscan_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/builtin/internal/databases/mysql"
	"github.com/weft/weft/builtin/internal/databases/postgres"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/database/mariadbtest"
	"github.com/weft/weft/host/database/postgrestest"
)

// live is a workspace whose connection erp is a real server.
type live struct {
	*workspace
	db  database.Database
	url string
	// instant and wallClock are the server's types for a time with a zone and without.
	instant, wallClock string
}

func runLive(t *testing.T, s live, driver database.Driver, tests map[string]func(live)) {
	db, err := driver.Open(database.Config{URL: s.url})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	tests["ties and NULL"], tests["zoneless mark"], tests["offset"], tests["splits"] = testTies, testZonelessMark, testOffset, testSplits
	tests["decimals and the epoch"], tests["odd names"], tests["password"] = testExactValues, testOddNames, testPassword
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s.db, s.workspace = db, &workspace{T: t, root: t.TempDir()}
			s.connect(s.url)
			test(s)
		})
	}
}

func (s live) connect(url string) {
	s.check(os.WriteFile(filepath.Join(s.root, "weft.toml"), fmt.Appendf(nil, "[connections.erp]\nurl = %q", url), 0o600))
}

func (s live) begin(statements ...string) database.Tx {
	s.Helper()
	tx, err := s.db.Begin(s.Context())
	s.check(err)
	s.Cleanup(tx.Rollback)
	for _, statement := range statements {
		_, err = tx.Exec(s.Context(), statement)
		s.check(err)
	}
	return tx
}

func (s live) commit(statements ...string) {
	s.Helper()
	s.check(s.begin(statements...).Commit(s.Context()))
}

func appendNew(table, more string) string {
	return source + "table = '" + table + "'\nwatermark = { column = 'at'" + more + " }\n" + appendTo("a")
}

const loaded = "[nodes.s]\ntype = 'source'\ntable = 'x.a'\n"

func shown(expression string) string {
	return fmt.Sprintf("[nodes.v]\ntype = 'aggregate'\ninput = 's'\ngroup_by = [%q]\naggregates = ['count(*) AS n']\nselect = ['v']", expression+" AS v")
}

// sync runs a pipeline twice, since the second run must add nothing.
func (s live) sync(pipeline, wantIDs string) {
	s.Helper()
	s.run(pipeline)
	s.run(pipeline)
	s.expectIDs("x.a", wantIDs)
}

func (s live) refuse(pipeline, want string) {
	s.Helper()
	if _, err := s.load(pipeline).Run(s.Context()); err == nil || !strings.Contains(err.Error(), want) {
		s.Errorf("got %v, want %s", err, want)
	}
}

func testTies(s live) {
	s.commit("CREATE TABLE ties (id int, at "+s.instant+" NULL)", "INSERT INTO ties VALUES (1, '2024-01-01 05:00:00'), (2, '2024-01-01 05:00:00')")
	s.sync(appendNew("ties", ""), "1 2")
	s.commit("INSERT INTO ties VALUES (3, '2024-01-01 05:00:00')")
	s.sync(appendNew("ties", ""), "1 2 3")
	s.commit("INSERT INTO ties VALUES (4, NULL)")
	s.refuse(appendNew("ties", ""), `"at" is NULL`)
}

func testZonelessMark(s live) {
	s.commit("CREATE TABLE wall (id int, at "+s.wallClock+")", "INSERT INTO wall VALUES (1, '2024-01-01 12:00:00')")
	s.sync(appendNew("wall", ""), "1")
	s.commit("INSERT INTO wall VALUES (2, '2024-01-01 13:00:00')")
	s.sync(appendNew("wall", ""), "1 2")
	s.expect(loaded+shown("hour(at)"), "12 13")
}

func testOffset(s live) {
	pipeline := appendNew("late", ", offset = '1 hour'")
	s.commit("CREATE TABLE late (id int, at "+s.instant+")", "INSERT INTO late VALUES (1, '2024-01-01 12:00:00')")
	s.sync(pipeline, "1")
	s.commit("INSERT INTO late VALUES (2, '2024-01-01 11:00:00'), (3, '2024-01-01 10:59:59'), (1, '2024-01-01 12:00:00')")
	s.sync(pipeline, "1 1 2")
}

func testSplits(s live) {
	s.commit("CREATE TABLE cut (id int, n bigint, at "+s.instant+" NULL)",
		"INSERT INTO cut VALUES (1, NULL, NULL), (2, -9223372036854775808, '2024-01-31'), (3, 9223372036854775807, '1999-12-01'), (4, -1, '2030-06-15')")
	for _, split := range []string{"'n'", "'n', function = 'mod'", "'at'", "'at', function = 'month'"} {
		s.expect(source+"query = 'SELECT * FROM cut'\nselect = ['id']\nsplit_by = { parts = 5, column = "+split+" }", "1 2 3 4")
	}
}

func testExactValues(s live) {
	const digits = "0.271828182845904523536028747135"
	s.commit("CREATE TABLE exact (id int, long_tail decimal(38,30), whole decimal(5,0), at "+s.wallClock+")",
		"INSERT INTO exact VALUES (1, "+digits+", 731, NULL), (2, NULL, -8, '1970-01-01'), (3, NULL, 0, NULL)")
	s.run(source + "table = 'exact'\n" + appendTo("a"))
	s.expect(loaded+shown("concat_ws('/', id, long_tail, whole, at)"),
		"1/"+digits+"/731 2/-8/1970-01-01 00:00:00 3/0")
}

func testOddNames(s live) {
	table, column := s.db.Quote("Größe 'a'.b"), s.db.Quote(`it's "?" $1 \`)
	s.commit("CREATE TABLE "+table+" ("+column+" int, "+s.db.Quote("select")+" text)", "INSERT INTO "+table+" VALUES (1, 'a'), (2, 'A'), (3, 'a ')")
	from := source + `table = "\"Größe 'a'.b\""` + "\n"
	s.expect(from+"where = \"`select` = 'a'\"", "1,a")
	s.expect(from+"where = \"`select` <> 'a'\"", "2,A 3,a ")
	s.expect(from+"query = 'SELECT ${columnList} FROM "+"(SELECT * FROM (SELECT 1 AS "+s.db.Quote("select")+") a) b'\nschema = ['`select` int']", "1")
	s.expect(from+"where = '''`it's \"?\" $1 \\` > 2'''", "3,a ")
}

func testPassword(s live) {
	s.connect(strings.Replace(s.url, "loopback-only", "not%2Fthe-password", 1))
	if _, err := s.load(appendNew("ties", "")).Run(s.Context()); err == nil || strings.Contains(err.Error(), "the-password") {
		s.Errorf("got %v", err)
	}
}

func TestIntegrationPostgresSource(t *testing.T) {
	server := live{url: postgrestest.Start(t, "timezone=Asia/Tokyo").URL, instant: "timestamptz", wallClock: "timestamp"}
	runLive(t, server, postgres.Driver(), map[string]func(live){
		"late commit": func(s live) {
			s.commit("CREATE TABLE slow (id int, at timestamptz DEFAULT now())")
			open := s.begin("INSERT INTO slow VALUES (1)")
			s.commit("INSERT INTO slow VALUES (2, now() + interval '5 seconds')")
			s.sync(appendNew("slow", ""), "2")
			s.check(open.Commit(s.Context()))
			s.sync(appendNew("slow", ""), "1 2")
		},
		"zone of the mark": func(s live) {
			s.commit("CREATE TABLE zoned (id int, at timestamptz)", "INSERT INTO zoned VALUES (1, '2024-01-01 10:00:00.25+02')")
			s.sync(appendNew("zoned", ""), "1")
			s.commit("INSERT INTO zoned VALUES (2, '2024-01-01 08:30Z')")
			s.sync(appendNew("zoned", ""), "1 2")
		},
		"numerics": func(s live) {
			s.commit("CREATE TABLE wide (free numeric, price numeric(8,2))", "INSERT INTO wide VALUES (0.0004, 6.5), (5e40, 'NaN')")
			s.expect(source+"table = 'wide'\nselect = ['free']", "0.0004 5"+strings.Repeat("0", 40))
			s.expect(source+"table = 'wide'", "error: price")
			s.expect(source+"table = 'wide'\nsplit_by = { column = 'price' }\n"+shown("length(free)"), "41 6")
		},
		"infinity": func(s live) {
			s.commit("CREATE TABLE endless (id int, at timestamptz)", "INSERT INTO endless VALUES (1, '2024-01-01'), (2, 'infinity')")
			s.refuse(appendNew("endless", ""), "infinity")
			s.expect(source+"table = 'endless'\nselect = ['id']\nsplit_by = { column = 'at' }", "1 2")
			s.expect(source+"table = 'endless'\nselect = ['id']\nsplit_by = { column = 'at', function = 'year' }", "1 2")
			s.commit("UPDATE endless SET at = '2024-01-02' WHERE id = 2")
			s.sync(appendNew("endless", ""), "1 2")
		},
		"padded text": func(s live) {
			s.commit("CREATE TABLE padded (id int, code char(4))", "INSERT INTO padded VALUES (1, 'ab')")
			s.expect(source+"table = 'padded'\nselect = ['id']\nwhere = \"code = 'ab  ' AND code IN ('ab  ', 'c')\"", "1")
		},
	})
}

func TestIntegrationMariaDBSource(t *testing.T) {
	server := live{url: mariadbtest.Start(t, "default-time-zone=+05:30").URL + "&snapshot=lock", instant: "timestamp(6)", wallClock: "datetime(6)"}
	runLive(t, server, mysql.Driver(), map[string]func(live){
		"zones and tinyint": func(s live) {
			s.commit("CREATE TABLE shifted (flag tinyint(1), a timestamp, b datetime)", "SET time_zone = '+05:30'",
				"INSERT INTO shifted VALUES (42, '2024-01-01 12:00', '2024-01-01 12:00'), (-3, '2024-01-01 12:00', NULL)", "SET time_zone = '+00:00'")
			s.expect(source+"table = 'shifted'\n"+shown("concat_ws('/', flag, a, b)"),
				"-3/2024-01-01 06:30:00 42/2024-01-01 06:30:00/2024-01-01 12:00:00")
		},
		"zero dates": func(s live) {
			s.commit("CREATE TABLE born (id int, day date)", "SET STATEMENT sql_mode = '' FOR INSERT INTO born VALUES (1, '0000-00-00'), (2, '2031-02-03')")
			s.expect(source+"table = 'born'", "error: 0000-00-00")
			s.expect(source+"table = 'born'\nselect = ['id']\nsplit_by = { column = 'day' }", "1 2")
			s.connect(s.url + "&zero_dates=null")
			s.expect(source+"table = 'born'\nwhere = 'day IS NULL'\nselect = ['id']", "1")
			s.expect(source+"table = 'born'\nwhere = 'day IS NOT NULL'\n"+shown("string(day)"), "2031-02-03")
			s.expect(source+"table = 'born'\nselect = ['id']\nsplit_by = { column = 'day', function = 'year' }", "1 2")
		},
	})
}
