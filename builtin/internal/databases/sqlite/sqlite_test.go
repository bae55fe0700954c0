package sqlite_test

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/builtin/internal/databases/dbscan"
	"github.com/weft/weft/builtin/internal/databases/dbtest"
	"github.com/weft/weft/builtin/internal/databases/sqlite"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, script string) database.Database {
	t.Helper()
	root := t.TempDir()
	raw, err := sql.Open("sqlite", filepath.Join(root, "plain.db"))
	check(t, err)
	_, err = raw.ExecContext(t.Context(), script)
	check(t, errors.Join(err, raw.Close()))
	check(t, os.Rename(filepath.Join(root, "plain.db"), filepath.Join(root, "a #1 100%.db")))
	db, err := sqlite.Driver().Open(database.Config{URL: "sqlite:a #1 100%.db", Root: root})
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func TestContract(t *testing.T) { dbtest.Run(t, open(t, "PRAGMA journal_mode = WAL")) }

func TestOddlyStoredValuesAreNotFilteredOut(t *testing.T) {
	db := open(t, `CREATE TABLE folded (n INTEGER, s TEXT COLLATE NOCASE, at DATETIME, day DATE, flag BOOLEAN, j JSON, any);
		INSERT INTO folded VALUES (1, 'a', '2020-01-01 10:00:00', '2020-01-01', 'true', '1', 1),
			(2, 'B', '2020-01-01T09:00:00Z', '2020-01-01 00:00:00', 0, '{}', '1'),
			(3, x'41', '2020-01-01 10:30:00.50+02:00', '2019-12-31', 'f', '1.5', 2.5),
			(4, 'A', '2020-01-01 10:00:00.000', NULL, 1, NULL, NULL), (5, NULL, '2020-01-01', NULL, NULL, NULL, NULL);
		CREATE TABLE plain (s TEXT); INSERT INTO plain VALUES ('a'), ('B'), (x'41'), ('é'), (10), ('a' || char(0) || 'b');
		CREATE VIEW mixed AS SELECT s FROM plain UNION ALL SELECT 7`)
	for _, table := range []string{"folded", "plain", "mixed"} {
		dbtest.PushDown(t, db, database.Name{Table: table})
		dbtest.Splits(t, db, database.Name{Table: table})
	}
}

func TestNoValueIsChangedByReading(t *testing.T) {
	for _, c := range [][3]string{
		{"INTEGER", "(1), ('x')", `"x" cannot be read as bigint`},
		{"INTEGER", "(1.5)", `"1.5" cannot be read as bigint`},
		{"TINYINT", "(300)", "bigint 300"},
		{"REAL", "('')", `"" cannot be read as double`},
		{"DECIMAL(5,2)", "(1.1), (2), (0)", "decimal(5,2) 1.10 2.00 0.00"},
		{"DECIMAL(5,2)", "(1.005)", "cannot be read as decimal(5,2)"},
		{"DECIMAL(5,2)", "(0.001)", "cannot be read as decimal(5,2)"},
		{"DECIMAL(5,2)", "(1000)", "cannot be read as decimal(5,2)"},
		{"BOOLEAN", "(2)", "cannot be read as boolean"},
		{"DATE", "('2020-01-01 10:00:00')", "cannot be read as date"},
		{"DATE", "('2020-02-30')", "cannot be read as date"},
		{"DATETIME", "(1600000000)", "cannot be read as timestamp"},
		{"DATETIME", "('2020-01-01 10:00:00.123456789')", "cannot be read as timestamp"},
		{"TIMESTAMP_NTZ", "('2020-01-01 10:00:00+02:00')", "cannot be read as timestamp_ntz"},
		{"TEXT", "(x'ff')", `types = { "c" = "binary" }`},
		{"", "(1), (2)", "bigint 1 2"},
		{"", "(1), (2.5)", "double 1"},
		{"", "(9007199254740993), (2.5)", "string 9007199254740993 2.5"},
		{"", "(1), ('007')", "string 1 007"},
	} {
		db := open(t, "PRAGMA synchronous = OFF; CREATE TABLE t (c "+c[0]+"); INSERT INTO t VALUES "+c[1])
		table, err := db.Describe(t.Context(), database.Name{Table: "T"})
		check(t, err)
		got, rows := table.Columns[0].Type.String(), &dbscan.Dataset{Database: db, From: "t", Columns: table.Columns}
		if err = format.Each(t.Context(), rows, format.Request{Columns: []int{0}}, func(batch vec.Batch) error {
			for row := range batch.Rows {
				got += " " + strings.Trim(batch.Columns[0].Text(row), `'"`)
			}
			return nil
		}); err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c[2]) {
			t.Errorf("%s %s: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestNoValueIsChangedByLoading(t *testing.T) {
	tx, err := open(t, "CREATE TABLE t (c)").Begin(t.Context())
	check(t, err)
	defer tx.Rollback()
	for native, value := range map[string]*vec.Column{
		"REAL":          vec.Of(vec.Float64.Type(), math.NaN()),
		"DOUBLE":        vec.Of(vec.Int64.Type(), int64(1<<53+1)),
		"DECIMAL(18,2)": vec.Of(vec.DecimalOf(18, 2), int64(123456789012345678)),
		"STRING":        vec.Of(vec.String.Type(), "007"),
		"DATE":          vec.Of(vec.Date.Type(), 3_000_000),
	} {
		var end error
		err := tx.Load(t.Context(), database.Name{Table: "t"}, []database.Column{{Field: vec.Field{Name: "c", Type: value.Type}, Native: native}},
			func() (_ vec.Batch, err error) {
				err, end = end, io.EOF
				return vec.Batch{Columns: []*vec.Column{value}, Rows: 1}, err
			})
		if err == nil || !strings.Contains(err.Error(), "SQLite would change it") {
			t.Errorf("%s: got %v", native, err)
		}
	}
}

func TestLoadingDoesNotWaitForAReaderOfTheSameFile(t *testing.T) {
	db := open(t, "CREATE TABLE t (c TEXT)")
	reading, err := db.Snapshot(t.Context(), 2)
	check(t, err)
	tx, err := db.Begin(t.Context())
	check(t, err)
	defer tx.Rollback()
	// More than the page cache holds. Waiting for the reader's lock would outlast the context.
	ctx, cancel := context.WithTimeout(t.Context(), 9*time.Second)
	defer cancel()
	value, left := vec.Of(vec.String.Type(), strings.Repeat("x", 1<<20)), 8
	check(t, tx.Load(ctx, database.Name{Table: "t"}, []database.Column{{Field: vec.Field{Name: "c", Type: value.Type}, Native: "TEXT"}},
		func() (vec.Batch, error) {
			if left--; left < 0 {
				return vec.Batch{}, io.EOF
			}
			return vec.Batch{Columns: []*vec.Column{value}, Rows: 1}, nil
		}))
	check(t, errors.Join(reading.Close(), tx.Commit(ctx)))
}
