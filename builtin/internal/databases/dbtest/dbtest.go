// Package dbtest holds a database to the contract of host/database.
package dbtest

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

// Run tests a database in which it may make tables whose names start with dbtest. A snapshot must not block writers.
func Run(t *testing.T, db database.Database) {
	s := suite{db, database.Name{Table: "dbtest a\"b`c'd.e"}}
	s.create(t, s.table)
	t.Run("values come back as loaded", s.testRoundTrip)
	t.Run("literals equal what was loaded", s.testLiterals)
	t.Run("tables are described", s.testDescribe)
	t.Run("filters lose no row", s.testPushDown)
	t.Run("each row is in one part", s.testSplits)
	t.Run("transactions are atomic and snapshots stand still", s.testIsolation)
	t.Run("a reader's error stops the read", s.testStop)
}

type suite struct {
	db    database.Database
	table database.Name
}

// sample has a column of each plain type, with values that tend to be mishandled. The first is the key.
func sample() (schema vec.Schema, batch vec.Batch) {
	add := func(name string, t vec.Type, values ...any) {
		schema = append(schema, vec.Field{Name: name, Type: t})
		batch.Columns, batch.Rows = append(batch.Columns, vec.Of(t, values...)), len(values)
	}
	const noon = 1_600_000_000_000_000
	add("id", vec.Int64.Type(), 1, 2, 3, 4, 5, 6)
	add("flag", vec.Bool.Type(), true, false, nil, true, false, true)
	add("small", vec.Int16.Type(), math.MinInt16, math.MaxInt16, nil, 0, -7, 7)
	add("Long \"`'%s?", vec.Int64.Type(), int64(math.MinInt64), int64(math.MaxInt64), nil, 0, -7, int64(1<<53+1))
	add("real", vec.Float64.Type(), 0.1, -1e300, nil, 0.30000000000000004, 0.0, 1e-300)
	add("price", vec.DecimalOf(10, 2), 1, -9999999999, nil, 0, 950, 1000)
	add("wide", vec.DecimalOf(38, 10), vec.Int128{Lo: 1, Hi: 1 << 60}, vec.Widen(-1), nil, vec.Widen(0), vec.Widen(9e10), vec.Widen(10e10))
	add("text", vec.String.Type(), "", "a", nil, "A", "a ", "it's \\' \"é\"\t😀\n; -- \\N")
	add("bytes", vec.Binary.Type(), []byte{}, []byte{0, 255}, nil, []byte("a"), []byte(`\x00'`), []byte{10})
	add("day", vec.Date.Type(), 0, -1, nil, 2932896, 18000, -200000)
	add("instant", vec.Timestamp.Type(), noon, noon+1, nil, noon+250_000, noon+1_000_000, 1_000_000_000_000_000)
	add("wall", vec.TimestampNTZ.Type(), -1, 0, nil, noon, noon+999_999, 253402300799999999)
	return schema, batch
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same(t *testing.T, what string, got, want []string) {
	t.Helper()
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

func (s suite) begin(t *testing.T) database.Tx {
	t.Helper()
	tx, err := s.db.Begin(t.Context())
	check(t, err)
	t.Cleanup(tx.Rollback)
	return tx
}

// create makes a table that holds the sample.
func (s suite) create(t *testing.T, name database.Name) {
	schema, batch := sample()
	var columns []database.Column
	var definitions []string
	for i, field := range schema {
		native, err := s.db.ColumnType(field.Type, i == 0)
		check(t, err)
		columns, definitions = append(columns, database.Column{Field: field, Native: native}), append(definitions, s.db.Quote(field.Name)+" "+native)
	}
	tx := s.begin(t)
	_, err := tx.Exec(t.Context(), fmt.Sprintf("CREATE TABLE %s (%s, PRIMARY KEY (%s))", name.SQL(s.db), strings.Join(definitions, ", "), s.db.Quote("id")))
	check(t, err)
	left := []vec.Batch{batch.Slice(0, 1), batch.View([]int32{1, 2, 3, 4, 5})}
	check(t, tx.Load(t.Context(), name, columns, func() (next vec.Batch, _ error) {
		if len(left) == 0 {
			return next, io.EOF
		}
		next, left = left[0], left[1:]
		return next, nil
	}))
	check(t, tx.Commit(t.Context()))
}

func (s suite) describe(t *testing.T, name database.Name) database.Table {
	t.Helper()
	table, err := s.db.Describe(t.Context(), name)
	check(t, err)
	return table
}

func (s suite) snapshot(t *testing.T, readers int) database.Snapshot {
	t.Helper()
	snapshot, err := s.db.Snapshot(t.Context(), readers)
	check(t, err)
	t.Cleanup(func() { check(t, snapshot.Close()) })
	return snapshot
}

func (s suite) rows(t *testing.T, from database.Reader, columns []database.Column, rest string) (rows []string) {
	t.Helper()
	query := database.Query{SQL: "SELECT " + database.SelectList(s.db, columns) + " FROM " + rest, Columns: columns, BatchRows: 4}
	check(t, from.Read(t.Context(), query, func(batch vec.Batch) error {
		if batch.Rows > query.BatchRows {
			t.Errorf("a batch has %d rows", batch.Rows)
		}
		rows = append(rows, vectest.Rows(batch)...)
		return nil
	}))
	return rows
}

func (s suite) testRoundTrip(t *testing.T) {
	_, batch := sample()
	from := s.snapshot(t, 1)
	same(t, "the table", s.rows(t, from, s.describe(t, s.table).Columns, s.table.SQL(s.db)), vectest.Rows(batch))
	query := "SELECT * FROM " + s.table.SQL(s.db)
	columns, err := s.db.DescribeQuery(t.Context(), query)
	check(t, err)
	same(t, "a query", s.rows(t, from, columns, "("+query+") AS q"), vectest.Rows(batch))
}

func (s suite) testLiterals(t *testing.T) {
	schema, batch := sample()
	from, key := s.snapshot(t, 1), s.describe(t, s.table).Columns[:1]
	for i, column := range batch.Columns {
		for row := range batch.Rows {
			literal, err := s.db.Literal(column.Take([]int32{int32(row)}))
			check(t, err)
			rest := fmt.Sprintf("%s WHERE %s = %d AND %s = %s", s.table.SQL(s.db), s.db.Quote("id"), row+1, s.db.Quote(schema[i].Name), literal)
			if found := len(s.rows(t, from, key, rest)) == 1; found == column.IsNull(row) {
				t.Errorf("%s: found is %t", rest, found)
			}
		}
	}
}

func (s suite) testDescribe(t *testing.T) {
	schema, _ := sample()
	if table := s.describe(t, s.table); table.View || !slices.Equal(table.PrimaryKey, []string{"id"}) ||
		!slices.Equal(database.SchemaOf(table.Columns).Names(), schema.Names()) {
		t.Errorf("described as %+v", table)
	}
	tables, err := s.db.Tables(t.Context())
	check(t, err)
	if !slices.ContainsFunc(tables, func(table database.Table) bool {
		return table.Name.Table == s.table.Table && slices.Equal(table.PrimaryKey, []string{"id"})
	}) {
		t.Errorf("the tables are %+v", tables)
	}
	if _, err := s.db.Describe(t.Context(), database.Name{Table: "dbtest_absent"}); !errors.Is(err, database.ErrNoTable) || s.db.Passing(err) {
		t.Errorf("a missing table gives %v", err)
	}
	if _, err := s.db.DescribeQuery(t.Context(), "SELECT "+s.db.Quote("absent")+" FROM "+s.table.SQL(s.db)); err == nil || s.db.Passing(err) {
		t.Errorf("a missing column gives %v", err)
	}
}

func (s suite) testIsolation(t *testing.T) {
	name := database.Name{Table: "dbtest_isolation"}
	s.create(t, name)
	key, all := s.describe(t, name).Columns[:1], name.SQL(s.db)
	count := func(when string, from database.Reader, want int) {
		t.Helper()
		if got := len(s.rows(t, from, key, all)); got != want {
			t.Errorf("%s: %d rows, not %d", when, got, want)
		}
	}
	before := s.snapshot(t, 3)
	if n := before.Readers(); n < 1 || n > 3 {
		t.Errorf("%d readers", n)
	}
	for _, commit := range []bool{false, true} {
		tx := s.begin(t)
		changed, err := tx.Exec(t.Context(), "DELETE FROM "+all+" WHERE "+s.db.Quote("id")+" > 2")
		if check(t, err); changed != 4 {
			t.Errorf("%d rows were deleted", changed)
		}
		if count("in the transaction", tx, 2); commit {
			check(t, tx.Commit(t.Context()))
		}
		tx.Rollback()
	}
	for range 4 {
		count("in the earlier snapshot", before, 6)
	}
	count("afterwards", s.snapshot(t, 1), 2)
}

func (s suite) testStop(t *testing.T) {
	stop, key := errors.New("enough"), s.describe(t, s.table).Columns[:1]
	query := database.Query{SQL: "SELECT " + database.SelectList(s.db, key) + " FROM " + s.table.SQL(s.db), Columns: key, BatchRows: 1}
	snapshot, err := s.db.Snapshot(t.Context(), 1)
	check(t, err)
	defer snapshot.Close()
	if err := snapshot.Read(t.Context(), query, func(vec.Batch) error { return stop }); !errors.Is(err, stop) {
		t.Errorf("got %v", err)
	}
}
