//go:build integration

package mysql

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/builtin/internal/databases/dbtest"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/database/mariadbtest"
	"github.com/weft/weft/host/vec"
)

func TestIntegrationMariaDB(t *testing.T) {
	certificates := writeCertificates(t)
	// Each of these defaults would change a value or drop a row.
	address := mariadbtest.Start(t, "default-time-zone=+05:30", "character-set-server=latin1", "log-bin=binary",
		"sql-mode=NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH,EMPTY_STRING_IS_NULL,PIPES_AS_CONCAT", "skip-explicit-defaults-for-timestamp",
		"max-allowed-packet=2M", "ssl-cert="+certificates+"/server.pem", "ssl-key="+certificates+"/server.key").URL
	s := live{address, certificates}
	t.Run("contract", func(t *testing.T) { dbtest.Run(t, s.open(t, "")) })
	t.Run("types", s.testTypes)
	t.Run("zero dates", s.testZeroDates)
	t.Run("loads change no value", s.testLoad)
	t.Run("text keys are exact", s.testKeys)
	t.Run("readers share a moment", s.testSnapshots)
	t.Run("reads stream and stop", s.testStreaming)
	t.Run("faults", s.testFaults)
	t.Run("TLS", s.testTLS)
}

type live struct{ url, certificates string }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s live) open(t *testing.T, options string) database.Database {
	return must(open(database.Config{URL: s.url + options, Root: t.TempDir()}))
}

func run(t *testing.T, db database.Database, statements ...string) {
	t.Helper()
	tx := must(db.Begin(t.Context()))
	defer tx.Rollback()
	for _, statement := range statements {
		if _, err := tx.Exec(t.Context(), statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
	if err := tx.Commit(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func readText(ctx context.Context, from database.Reader, columns []database.Column, rest string) (cells []string, err error) {
	query := database.Query{SQL: "SELECT " + database.SelectList(dialect{}, columns) + " FROM " + rest, Columns: columns}
	err = from.Read(ctx, query, func(batch vec.Batch) error {
		for row := range batch.Rows {
			for _, c := range batch.Columns {
				cells = append(cells, c.Text(row))
			}
		}
		return nil
	})
	return cells, err
}

func ask(ctx context.Context, db database.Database, query string) (string, error) {
	columns, err := db.DescribeQuery(ctx, query)
	if err != nil {
		return "", err
	}
	from := must(db.Snapshot(ctx, 1))
	defer from.Close()
	cells, err := readText(ctx, from, columns, "("+query+") AS q")
	return strings.Join(cells, " "), err
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, not an error with %q", err, part)
	}
}

func (s live) testTypes(t *testing.T) {
	db, nines := s.open(t, ""), strings.Repeat("9", 35)+"."+strings.Repeat("1", 30)
	cases := []struct {
		native, literal, kind string
		want                  any
	}{
		{"TINYINT(1)", "42", "tinyint", 42}, {"TINYINT UNSIGNED", "255", "smallint", 255}, {"SMALLINT UNSIGNED", "65535", "int", 65535},
		{"MEDIUMINT UNSIGNED", "16777215", "int", 16777215}, {"INT(12) ZEROFILL", "4294967295", "bigint", 4294967295},
		{"BIGINT UNSIGNED", "18446744073709551615", "decimal(20,0)", vec.Int128{Lo: math.MaxUint64}},
		{"DECIMAL(5,2)", "-1.5", "decimal(5,2)", -150}, {"DECIMAL(5,2) ZEROFILL", "999.5", "decimal(5,2)", 99950},
		{"DECIMAL(65,30)", nines, "string", nines}, {"FLOAT", "1.2345678", "float", float32(1.2345678)},
		{"FLOAT(7,2)", "0.1", "float", float32(0.1)}, {"DOUBLE", "0.30000000000000004", "double", 0.30000000000000004},
		{"BIT(1)", "1", "boolean", true}, {"BIT(8)", "49", "bigint", 49}, {"BIT(64)", "~0", "decimal(20,0)", vec.Int128{Lo: math.MaxUint64}},
		{"YEAR", "2155", "smallint", 2155}, {"TIME(3)", "'-838:59:58.25'", "string", "-838:59:58.250"},
		{"TIMESTAMP(6) NULL", "'1970-01-02 12:00:00.25'", "timestamp", int64((24*3600+6*3600+1800)*1e6 + 250000)},
		{"DATETIME", "'1970-01-01 12:00'", "timestamp_ntz", int64(12 * 3600 * 1e6)}, {"DATE", "'1969-12-31'", "date", -1},
		{"ENUM('2','1','unsigned')", "'1'", "string", "1"}, {"SET('a','b')", "'b,a'", "string", "a,b"},
		{"JSON", `'{"a": 1.10}'`, "string", `{"a": 1.10}`}, {"CHAR(5)", "'é'", "string", "é"},
		{"UUID", "'123e4567-e89b-12d3-a456-426614174000'", "string", "123e4567-e89b-12d3-a456-426614174000"},
		{"BINARY(3)", "x'ff'", "binary", []byte{255, 0, 0}}, {"VARCHAR(5) CHARSET utf8mb4", "'a '", "string", "a "},
	}
	var definitions, literals []string
	for i, c := range cases {
		definitions, literals = append(definitions, fmt.Sprint("c", i, " ", c.native)), append(literals, c.literal)
	}
	run(t, db, "CREATE TABLE kinds ("+strings.Join(definitions, ", ")+")", "SET time_zone = '+05:30'",
		"INSERT INTO kinds VALUES ("+strings.Join(literals, ", ")+")", "INSERT INTO kinds VALUES ()")
	name, from := database.Name{Table: "kinds"}, must(db.Snapshot(t.Context(), 1))
	defer from.Close()
	columns := must(db.Describe(t.Context(), name)).Columns
	got := must(readText(t.Context(), from, columns, "kinds"))
	for i, c := range cases {
		if columns[i].Type.String() != c.kind || got[i] != vec.Of(columns[i].Type, c.want).Text(0) {
			t.Errorf("%s: got the %s %s", c.native, columns[i].Type, got[i])
		}
	}
	if queried, err := ask(t.Context(), db, "SELECT * FROM kinds"); queried != strings.Join(got, " ") {
		t.Errorf("a query gives %s and %v", queried, err)
	}
	if joined := must(ask(t.Context(), db, "SELECT 'a' || 'b' AS c")); !strings.Contains(joined, "ab") {
		t.Errorf("the server's PIPES_AS_CONCAT gave %s", joined)
	}
	dbtest.PushDown(t, db, name)
}

func (s live) testZeroDates(t *testing.T) {
	db, lenient := s.open(t, ""), s.open(t, "&zero_dates=null")
	run(t, db, "CREATE TABLE zeros (d DATE, t DATETIME NOT NULL)", "INSERT INTO zeros VALUES ('0000-00-00', 0), ('2031-02-03', '2031-02-03')")
	_, err := ask(t.Context(), db, "SELECT * FROM zeros")
	wantError(t, err, `"d": 0000-00-00 is a zero date`)
	if got := must(ask(t.Context(), lenient, "SELECT d FROM zeros")); !strings.EqualFold(got, "NULL 2031-02-03") {
		t.Errorf("got %s", got)
	}
	from, warning := must(lenient.Snapshot(t.Context(), 1)), ""
	query := database.Query{SQL: "SELECT d FROM zeros", Warn: func(message string) { warning += message }}
	query.Columns = must(lenient.DescribeQuery(t.Context(), query.SQL))
	err = from.Read(t.Context(), query, func(vec.Batch) error { return nil })
	if from.Close(); err != nil || warning != `zero dates read as NULL in the column "d": 1` {
		t.Errorf("got %v and the warning %q", err, warning)
	}
	dbtest.PushDown(t, lenient, database.Name{Table: "zeros"})
	dbtest.Splits(t, lenient, database.Name{Table: "zeros"})
}

func load(ctx context.Context, tx database.Tx, table string, column database.Column, values *vec.Column) error {
	var end error
	column.Type = values.Type
	return tx.Load(ctx, database.Name{Table: table}, []database.Column{column}, func() (vec.Batch, error) {
		defer func() { end = io.EOF }()
		return vec.Batch{Columns: []*vec.Column{values}, Rows: values.Len()}, end
	})
}

func (s live) testLoad(t *testing.T) {
	db, text, integer, double, wall := s.open(t, ""), vec.String.Type(), vec.Int64.Type(), vec.Float64.Type(), vec.TimestampNTZ.Type()
	cases := []struct {
		native        string
		kind          vec.Type
		kept, changed any
	}{
		{"INT AUTO_INCREMENT PRIMARY KEY", integer, 0, nil}, {"TINYINT", integer, 127, 128}, {"INT UNSIGNED", integer, 0, -1},
		{"INT", vec.DecimalOf(5, 1), 20, 25}, {"INT", double, 2.0, 2.5}, {"INT", text, "2", "2.5"}, {"DECIMAL(5,1)", vec.DecimalOf(5, 2), 110, 111},
		{"DECIMAL(50,1)", text, "1.1", "1.11"}, {"FLOAT", double, 0.5, 0.1}, {"DOUBLE", integer, 1 << 53, 1<<53 + 1}, {"DOUBLE", double, 0.1, math.NaN()},
		{"DOUBLE(5,1)", double, 0.5, 0.25}, {"FLOAT", vec.Float32.Type(), float32(math.MaxFloat32), float32(math.Inf(1))},
		{"YEAR", integer, 2024, 24}, {"BIT(64)", integer, 1, -1}, {"BIT(2)", integer, 3, 4}, {"DATETIME(3)", wall, 1000, 1001}, {"DATE", wall, 0, 1000000},
		{"DATE", vec.Date.Type(), lastDay, lastDay + 1}, {"TIMESTAMP NULL", vec.Timestamp.Type(), 1000000, -1000000},
		{"TIME", text, "01:02:03", "01:02:03.5"}, {"VARCHAR(2)", text, "ab", "abc"}, {"VARCHAR(2)", text, "a ", "ab "}, {"CHAR(3)", text, "a", "a "},
		{"TEXT CHARSET latin1", text, "é\x00", "😀"}, {"TINYTEXT", text, "a", strings.Repeat(" ", 256)}, {"LONGTEXT", text, "", strings.Repeat("a", 3<<20)},
		{"ENUM('a''s','b')", text, "a's", "B"}, {"SET('a','b')", text, "a,b", "b,a"}, {"BINARY(2)", vec.Binary.Type(), []byte{1, 0}, []byte{1}},
	}
	var definitions []string
	for i, c := range cases {
		definitions = append(definitions, fmt.Sprint("c", i, " ", c.native))
	}
	run(t, db, "CREATE TABLE narrow ("+strings.Join(definitions, ", ")+")")
	for i, column := range must(db.Describe(t.Context(), database.Name{Table: "narrow"})).Columns {
		tx, c := must(db.Begin(t.Context())), cases[i]
		if err := load(t.Context(), tx, "narrow", column, vec.Of(c.kind, c.kept)); err != nil {
			t.Errorf("%s: %v", c.native, err)
		}
		if err := load(t.Context(), tx, "narrow", column, vec.Of(c.kind, c.changed)); err == nil || db.Passing(err) || tx.Commit(t.Context()) == nil {
			t.Errorf("%s took %.20v, with %v", c.native, c.changed, err)
		}
		tx.Rollback()
	}
	if got := must(ask(t.Context(), db, "SELECT count(*) AS n FROM narrow")); got != "0" {
		t.Errorf("%s rows are left", got)
	}
}

func (s live) testKeys(t *testing.T) {
	db, keys := s.open(t, ""), []any{"a", "A", "a ", "á"}
	for i := range 100_000 {
		keys = append(keys, fmt.Sprint("several statements ", i))
	}
	column := database.Column{Field: vec.Field{Name: "k"}, Native: must(db.ColumnType(vec.String.Type(), true))}
	run(t, db, "CREATE TABLE keyed (k "+column.Native+" PRIMARY KEY)")
	tx := must(db.Begin(t.Context()))
	if err := errors.Join(load(t.Context(), tx, "keyed", column, vec.Of(vec.String.Type(), keys...)), tx.Commit(t.Context())); err != nil {
		t.Fatal(err)
	}
	if got := must(ask(t.Context(), db, "SELECT count(*) AS n, sum(k = 'a') AS m FROM keyed")); got != "100004 1" {
		t.Errorf("got %s", got)
	}
}

func (s live) testSnapshots(t *testing.T) {
	db := s.open(t, "")
	run(t, db, "CREATE TABLE counter (n INT)", "INSERT INTO counter VALUES (0)")
	quiet := must(db.Snapshot(t.Context(), 3))
	if _ = quiet.Close(); quiet.Readers() != 3 {
		t.Errorf("%d readers of a quiet server", quiet.Readers())
	}
	columns, writer := must(db.Describe(t.Context(), database.Name{Table: "counter"})).Columns, must(db.(*server).connect(t.Context()))
	ctx, stop := context.WithCancel(t.Context())
	var writing sync.WaitGroup
	defer writing.Wait()
	defer stop()
	writing.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(300 * time.Microsecond) {
			must(writer.exec(t.Context(), "UPDATE counter SET n = n + 1"))
		}
		writer.close()
	})
	for _, options := range slices.Repeat([]string{"", "&snapshot=lock"}, 15) {
		from := must(s.open(t, options).Snapshot(t.Context(), 3))
		var seen []string
		for range from.Readers() {
			seen = append(seen, must(readText(t.Context(), from, columns, "counter"))...)
		}
		if _ = from.Close(); options != "" && len(seen) != 3 || slices.Min(seen) != slices.Max(seen) {
			t.Errorf("with %q the readers saw %v", options, seen)
		}
	}
}

// testStreaming reads from a result that would never end.
func (s live) testStreaming(t *testing.T) {
	db, query := s.open(t, ""), "SELECT seq, repeat('x', 200) AS text FROM seq_1_to_1000000000000"
	from, enough, rows := must(db.Snapshot(t.Context(), 1)), errors.New("enough"), 0
	defer from.Close()
	err := from.Read(t.Context(), database.Query{SQL: query, Columns: must(db.DescribeQuery(t.Context(), query))}, func(batch vec.Batch) error {
		if rows += batch.Rows; rows < 500_000 {
			return nil
		}
		var memory runtime.MemStats
		runtime.GC()
		if runtime.ReadMemStats(&memory); memory.HeapAlloc > 30<<20 {
			t.Errorf("%d bytes are held", memory.HeapAlloc)
		}
		return enough
	})
	if !errors.Is(err, enough) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err = readText(ctx, from, []database.Column{{Select: "sum(seq % 7)", Field: vec.Field{Type: vec.Int64.Type()}}}, "seq_1_to_1000000000000")
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a cancelled read gives %v", err)
	}
	for try := 0; must(ask(t.Context(), db, "SELECT id FROM information_schema.processlist WHERE info LIKE 'SELECT sum%'")) != ""; try++ {
		if time.Sleep(50 * time.Millisecond); try == 200 {
			t.Fatal("the server is still at work")
		}
	}
}

func (s live) testFaults(t *testing.T) {
	db := s.open(t, "")
	tx := must(db.Begin(t.Context()))
	run(t, db, fmt.Sprint("KILL ", tx.(*transaction).id))
	if err := tx.Commit(t.Context()); !db.Passing(err) {
		t.Errorf("a lost connection gives %v", err)
	}
	stranger := must(open(database.Config{URL: strings.Replace(s.url, mariadbtest.Password, "hunter2", 1)}))
	if _, err := stranger.Tables(t.Context()); err == nil || db.Passing(err) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a wrong password gives %v", err)
	}
	file := filepath.Join(t.TempDir(), "local")
	if err := os.WriteFile(file, []byte("1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	run(t, db, "CREATE TABLE loaded (n INT)")
	tx = must(db.Begin(t.Context()))
	defer tx.Rollback()
	_, err := tx.Exec(t.Context(), "LOAD DATA LOCAL INFILE '"+file+"' INTO TABLE loaded")
	wantError(t, err, "is not registered")
}
