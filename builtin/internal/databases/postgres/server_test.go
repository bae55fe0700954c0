//go:build integration

package postgres_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/builtin/internal/databases/dbtest"
	"github.com/weft/weft/builtin/internal/databases/postgres"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/database/postgrestest"
	"github.com/weft/weft/host/vec"
)

type fixture struct {
	*testing.T
	url string
	db  database.Database
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func connect(t *testing.T, url string) fixture {
	db := must(postgres.Driver().Open(database.Config{URL: url}))
	t.Cleanup(func() { check(db.Close()) })
	return fixture{t, url, db}
}

// open runs statements in a transaction, and leaves it open.
func (f fixture) open(statements ...string) database.Tx {
	f.Helper()
	tx := must(f.db.Begin(f.Context()))
	f.Cleanup(tx.Rollback)
	for _, statement := range statements {
		if _, err := tx.Exec(f.Context(), statement); err != nil {
			f.Fatalf("%s: %v", statement, err)
		}
	}
	return tx
}

func (f fixture) exec(statements ...string) {
	f.Helper()
	check(f.open(statements...).Commit(f.Context()))
}

func (f fixture) query(sql string) database.Query {
	return database.Query{SQL: sql, Columns: must(f.db.DescribeQuery(f.Context(), sql))}
}

func readFrom(ctx context.Context, from database.Reader, query database.Query) (vec.Batch, error) {
	var batches []vec.Batch
	err := from.Read(ctx, query, func(batch vec.Batch) error {
		batches = append(batches, batch)
		return nil
	})
	return vec.ConcatBatches(database.SchemaOf(query.Columns), batches), err
}

func (f fixture) read(sql string) (vec.Batch, error) {
	snapshot := must(f.db.Snapshot(f.Context(), 1))
	defer snapshot.Close()
	return readFrom(f.Context(), snapshot, f.query(sql))
}

func (f fixture) load(tx database.Tx, table string, schema vec.Schema, batch vec.Batch) error {
	var columns []database.Column
	for _, field := range schema {
		columns = append(columns, database.Column{Field: field})
	}
	var end error
	return tx.Load(f.Context(), database.Name{Table: table}, columns, func() (vec.Batch, error) {
		err := end
		end = io.EOF
		return batch, err
	})
}

func (f fixture) wantError(err error, part string) {
	f.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		f.Errorf("got %v, want an error with %q", err, part)
	}
}

func TestIntegrationPostgres(t *testing.T) {
	server := postgrestest.Start(t, "timezone=Asia/Tokyo", "datestyle=German", "intervalstyle=sql_standard", "standard_conforming_strings=off")
	for name, test := range map[string]func(fixture){
		"contract": func(f fixture) { dbtest.Run(f.T, f.db) }, "types": testTypes, "unfit": testUnfit, "random": testRandomValues,
		"changed": testChangedValues, "parts": testParts, "truncate": testTruncate, "faults": testFaults, "catalog": testCatalog,
		"late commit": testLateCommit, "blind role": testBlindRole,
	} {
		t.Run(name, func(t *testing.T) { test(connect(t, server.URL)) })
	}
}

func testParts(f fixture) {
	f.exec("create table parts as select 1 as id", "create role two login password 'p' connection limit 2")
	snapshot, query := must(f.db.Snapshot(f.Context(), 3)), f.query("select id from parts")
	defer snapshot.Close()
	f.exec("insert into parts values (2)")
	var together, readers sync.WaitGroup
	together.Add(3)
	for range 3 {
		readers.Go(func() {
			check(snapshot.Read(f.Context(), query, func(batch vec.Batch) error {
				together.Done()
				if together.Wait(); batch.Rows != 1 {
					f.Errorf("a reader saw %d rows", batch.Rows)
				}
				return nil
			}))
		})
	}
	readers.Wait()
	few := must(f.as("two").db.Snapshot(f.Context(), 4))
	defer few.Close()
	if few.Readers() != 2 {
		f.Errorf("%d readers under a limit of 2", few.Readers())
	}
}

func (f fixture) as(role string) fixture {
	return connect(f.T, strings.Replace(f.url, "weft:"+postgrestest.Password, role+":p", 1))
}

func testTruncate(f fixture) {
	for _, refill := range [][]string{
		{"truncate refilled", "insert into refilled values (2)"},
		{"drop table refilled", "create table refilled as select 2 as id"},
	} {
		f.exec("drop table if exists refilled", "create table refilled as select 1 as id")
		snapshot := must(f.db.Snapshot(f.Context(), 1))
		f.exec(refill...)
		if _, err := readFrom(f.Context(), snapshot, f.query("select id from refilled")); !f.db.Passing(err) {
			f.Errorf("after %s: %v", refill[0], err)
		}
		check(snapshot.Close())
	}
	query := f.query("select id from refilled")
	f.exec("alter table refilled alter id type real")
	_, err := readFrom(f.Context(), f.open(), query)
	f.wantError(err, `column "id" is now real`)
}

func testFaults(f fixture) {
	if _, err := f.read("select pg_terminate_backend(pg_backend_pid()), pg_sleep(5)"); !f.db.Passing(err) {
		f.Errorf("an ended connection gives %v", err)
	}
	if _, err := f.read("select 1 / (i - 3) from generate_series(1, 5) i"); err == nil || f.db.Passing(err) {
		f.Errorf("a division by zero gives %v", err)
	}
	_, err := connect(f.T, strings.Replace(f.url, postgrestest.Password, "not-that-one", 1)).db.Tables(f.Context())
	if f.wantError(err, "password authentication failed"); f.db.Passing(err) || strings.Contains(err.Error(), "not-that-one") {
		f.Errorf("a wrong password gives %v", err)
	}
	tx, query := f.open(), f.query("select pg_sleep(600)")
	ctx, cancel := context.WithTimeout(f.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := readFrom(ctx, tx, query); !errors.Is(err, context.DeadlineExceeded) || f.db.Passing(err) {
		f.Errorf("a cancelled read gives %v", err)
	}
	tx.Rollback()
	if must(f.read("select pid from pg_stat_activity where wait_event = 'PgSleep'")).Rows != 0 {
		f.Error("the cancelled query still runs")
	}
	must(f.db.Tables(f.Context()))
	connect(f.T, f.url).exec("select pg_terminate_backend(pid, 5000) from pg_stat_activity where state = 'idle'")
	if _, err := f.db.Tables(f.Context()); err != nil {
		f.Errorf("after an idle connection was ended: %v", err)
	}
	tx = f.open()
	_, err = tx.Exec(f.Context(), "select 1 / 0")
	f.wantError(err, "division by zero")
	f.wantError(tx.Commit(f.Context()), "rolled back")
}

func testCatalog(f fixture) {
	f.exec("create schema shop", "create table shop.lines (n serial, o int, note text not null, primary key (o, n)) partition by range (o)",
		"create table shop.early partition of shop.lines for values from (0) to (9)", "create view shop.notes as select note from shop.lines")
	var found []string
	for _, table := range must(f.db.Tables(f.Context())) {
		if table.Name.Schema == "shop" {
			found = append(found, table.Name.Table+strings.Join(table.PrimaryKey, ","))
		}
	}
	if got := strings.Join(found, " "); got != "lineso,n notes" {
		f.Errorf("the tables are %s", got)
	}
	if c := must(f.db.Describe(f.Context(), database.Name{Schema: "shop", Table: "lines"})).Columns; !c[0].Serial || c[1].Serial || !c[2].NotNull {
		f.Errorf("the columns are %+v", c)
	}
	for query, want := range map[string]string{
		"delete from shop.lines returning n": "must be one SELECT", "drop view shop.notes": "must be a SELECT",
		"select 1; select 2": "multiple commands", "select $1::int": "placeholder",
	} {
		_, err := f.db.DescribeQuery(f.Context(), query)
		f.wantError(err, want)
	}
	must(f.read("select 1 -- one"))
	must(f.read("select 1;\n"))
}
