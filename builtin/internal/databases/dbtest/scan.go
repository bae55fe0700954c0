package dbtest

import (
	"fmt"
	"testing"

	"github.com/weft/weft/builtin/internal/databases/dbscan"
	"github.com/weft/weft/builtin/internal/funcs"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

func (s suite) testPushDown(t *testing.T) { PushDown(t, s.db, s.table) }
func (s suite) testSplits(t *testing.T)   { Splits(t, s.db, s.table) }

func datasetOf(t *testing.T, db database.Database, name database.Name) *dbscan.Dataset {
	t.Helper()
	table, err := db.Describe(t.Context(), name)
	check(t, err)
	return &dbscan.Dataset{Database: db, Label: name.String(), From: name.SQL(db), Columns: table.Columns}
}

func readAll(t *testing.T, rows format.Dataset, filters ...*expr.Expr) vec.Batch {
	t.Helper()
	var batches []vec.Batch
	check(t, format.Each(t.Context(), rows, format.Request{Columns: format.AllColumns(rows.Schema()), Filters: filters}, func(batch vec.Batch) error {
		batches = append(batches, batch)
		return nil
	}))
	return vec.ConcatBatches(rows.Schema(), batches)
}

// PushDown compares each column of a small table with each of its values, and checks that the database leaves out no
// row that the engine would keep.
func PushDown(t *testing.T, db database.Database, table database.Name) {
	rows, env := datasetOf(t, db, table), expr.NewEnv(t.Context(), expr.Settings{ANSI: true}, funcs.All())
	call := func(name string, args ...*expr.Expr) *expr.Expr {
		bound, err := env.Call(diag.Span{}, name, args...)
		check(t, err)
		return bound
	}
	kept := func(batch vec.Batch, filter *expr.Expr) []string {
		positions, err := expr.Select(t.Context(), []*expr.Expr{filter}, batch)
		check(t, err)
		return vectest.Rows(batch.View(positions))
	}
	all, narrowed := readAll(t, rows), false
	for i, column := range expr.Refs(rows.Schema()) {
		filters := []*expr.Expr{call("isnull", column)}
		for row := 0; row < all.Rows && !column.Type.IsNested(); row++ {
			value := expr.LitOf(all.Columns[i].Take([]int32{int32(row)}))
			filters = append(filters, call("=", column, value), call("<", column, value), call("<", value, column),
				call("in", column, value, expr.LitOf(all.Columns[i])), call("or", call(">=", column, value), filters[0]))
		}
		for _, filter := range filters {
			for _, filter := range []*expr.Expr{filter, call("not", filter)} {
				fetched := readAll(t, rows, filter)
				narrowed = narrowed || fetched.Rows < all.Rows
				same(t, filter.String(), kept(fetched, filter), kept(all, filter))
			}
		}
	}
	if !narrowed {
		t.Error("no filter was pushed down")
	}
}

// Splits reads a small table in parts, by each column and each function that suits it.
func Splits(t *testing.T, db database.Database, table database.Name) {
	rows := datasetOf(t, db, table)
	want := vectest.Rows(readAll(t, rows))
	for _, column := range rows.Columns {
		for _, function := range []string{"range", "mod", "year", "month", "day"} {
			for _, parts := range []int{1, 2, 7} {
				if rows.Split = (&dbscan.Split{Column: column, Parts: parts, Function: function}); rows.Split.Check() == nil {
					same(t, fmt.Sprint(column.Name, " by ", function, " in ", parts), vectest.Rows(readAll(t, rows)), want)
				}
			}
		}
	}
}
