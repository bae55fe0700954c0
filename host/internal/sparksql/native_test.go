//go:build integration

package sparksql_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

const sharedCases = "../sql/testdata"

func lines(path string) []string {
	return strings.FieldsFunc(string(must(os.ReadFile(path))), func(r rune) bool { return r == '\n' })
}

// input is the rows that cases are computed on. Its last column, place, numbers them.
type input struct {
	schema vec.Schema
	batch  vec.Batch
	// query gives the same rows on Spark, in another order.
	query string
}

func loadInput(name string) input {
	path, env := filepath.Join(sharedCases, "inputs", name), newEnv()
	fields := strings.Join(lines(path+".schema"), ",") + ",place bigint"
	in := input{schema: must(vec.ParseSchema(fields))}
	rows, printed := vec.NewBuilder(vec.StructOf(in.schema...)), []string{}
	for i, line := range lines(path + ".jsonl") {
		line = fmt.Sprintf(`{"place": %d, %s`, i, line[1:])
		call := must(env.Call(diag.Span{}, "from_json", expr.Lit(vec.String.Type(), line), expr.Lit(vec.String.Type(), fields)))
		row := must(expr.Fold(env.Ctx, call))
		rows.AppendRow(row, 0)
		printed = append(printed, must(sparksql.Printer{}.Expr(expr.LitOf(row), nil)).SQL)
		printed[i], printed[i/2] = printed[i/2], printed[i]
	}
	all := rows.Finish()
	in.query, in.batch.Rows = "SELECT col1.* FROM VALUES (named_struct('r', "+strings.Join(printed, ").r), (named_struct('r', ")+").r)", all.Len()
	for i := range in.schema {
		in.batch.Columns = append(in.batch.Columns, all.Child(i))
	}
	return in
}

// native computes e on weft's engine.
func (in input) native(e *expr.Expr) (*vec.Column, error) {
	scan, rows, failure := plan.NewScan("input", format.InMemory(in.schema, in.batch)), in.batch, error(nil)
	var computed func(part *expr.Expr) *expr.Expr
	computed = func(part *expr.Expr) *expr.Expr {
		var op *plan.Op
		switch part.Op {
		case expr.Aggregate:
			op = plan.NewAggregate(scan, []string{"a"}, nil, []*expr.Expr{part})
		case expr.Window:
			byPlace := []expr.SortKey{{Expr: expr.Ref(in.schema, len(in.schema)-1)}}
			op = plan.NewSort(plan.NewWindow(scan, []string{"w"}, []*expr.Expr{part}), byPlace)
		default:
			return part.Rewrite(computed)
		}
		var last lastColumn
		write := plan.NewWrite(op, "test", func(context.Context) (plan.Stage, error) { return &last, nil })
		if _, err := engine.Run(context.Background(), []*plan.Op{write}, engine.Options{Workers: 1, Budget: vec.NewBudget(1 << 30)}); err != nil {
			failure = err
			return part
		}
		column := vec.Concat(part.Type, last.parts...)
		rows = vec.Batch{Columns: append(rows.Slice(0, column.Len()).Columns, column), Rows: column.Len()}
		return &expr.Expr{Op: expr.Column, Type: part.Type, Index: len(rows.Columns) - 1}
	}
	if e = computed(e); failure != nil {
		return nil, failure
	}
	return expr.Eval(context.Background(), e, rows)
}

// lastColumn is a stage that keeps the last column of what is written.
type lastColumn struct{ parts []*vec.Column }

func (*lastColumn) ChunkRows() int               { return vec.DefaultBatchRows }
func (*lastColumn) Close() error                 { return nil }
func (*lastColumn) Commit(context.Context) error { return nil }
func (*lastColumn) Abort()                       {}

func (l *lastColumn) Encode(batches []vec.Batch) (func() error, error) {
	return func() error {
		for _, batch := range batches {
			l.parts = append(l.parts, batch.Columns[len(batch.Columns)-1])
		}
		return nil
	}, nil
}
