package engine

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

func joinEqual(kind plan.JoinKind, name string, left, right *plan.Op, leftAt, rightAt int) *plan.Op {
	refs := expr.Refs(slices.Concat(left.Schema, right.Schema))
	condition := comparison(name, refs[leftAt], refs[len(left.Schema)+rightAt])
	condition.Total = true
	return joinOn(kind, left, right, condition)
}

// joinTree has only bigint columns, and nothing that can fail.
func (p planner) joinTree(depth int) *plan.Op {
	if depth == 0 {
		schema, rows := vec.Schema{{Type: bigint}, {Type: bigint}}, []int{0, 3, 8, 60}[p.IntN(4)]
		batch := vec.Batch{Rows: rows}
		for range schema {
			values := make([]any, rows)
			for row := range values {
				if !p.oneIn(10) {
					values[row] = p.Int64N(25)
				}
			}
			batch.Columns = append(batch.Columns, vec.Of(bigint, values...))
		}
		return plan.NewScan("random", format.InMemory(schema, batch))
	}
	left := p.joinTree(depth - 1)
	switch p.IntN(8) {
	case 0:
		return project(left, p.columns(left.Schema, 2)...)
	case 1:
		return groupBy(left, p.columns(left.Schema, 1), countOf(p.column(left.Schema)))
	case 2:
		return plan.NewUnion(project(left, p.columns(left.Schema, 2)...), p.joinTree(0))
	}
	right := p.joinTree(p.IntN(depth))
	kind, name := plan.JoinKind(p.IntN(6)*p.IntN(2)), []string{"=", "=", "=", "<=>"}[p.IntN(4)]
	return joinEqual(kind, name, left, right, p.IntN(len(left.Schema)), p.IntN(len(right.Schema)))
}

func rowsSkipped(stats *Stats) (rows int64) {
	for _, op := range stats.Snapshot() {
		rows += op.RowsSkipped
	}
	return rows
}

func TestKeyFiltersChangeNoRow(t *testing.T) {
	sifted := 0
	for seed := range uint64(600) {
		p := planner{rand.New(rand.NewPCG(seed, 5))}
		op := p.joinTree(1 + p.IntN(3))
		if p.oneIn(2) {
			op = groupBy(op, expr.Refs(op.Schema), countOf(expr.Lit(bigint, 1)))
		}
		// No scan here is large enough for a filter unless batches are small.
		var stats Stats
		want, got := collect(t, op, Options{Workers: 1}), collect(t, op, Options{Workers: 2, BatchRows: 5, Stats: &stats})
		sameRows(t, fmt.Sprint("seed ", seed), vectest.Rows(got...), vectest.Rows(want...))
		if rowsSkipped(&stats) > 0 {
			sifted++
		}
	}
	if sifted < 50 {
		t.Errorf("only %d plans had rows dropped at a scan", sifted)
	}
}

func TestKeyFiltersHideNoError(t *testing.T) {
	_, large, _ := numbers(20)
	n := expr.Ref(large.Schema, 0)
	fails := mapInts(n, func(n int64) (int64, error) {
		if n == 1500 {
			return 0, errors.New("a bad row")
		}
		return n, nil
	})
	for _, in := range []*plan.Op{project(large, n, fails), plan.NewFilter(large, comparison("=", n, fails))} {
		_, small, _ := numbers(1)
		root := (&memoryStage{}).of(joinEqual(plan.Inner, "=", in, small, 0, 0))
		if _, err := Run(t.Context(), []*plan.Op{root}, Options{BatchRows: 100}); err == nil || !strings.Contains(err.Error(), "a bad row") {
			t.Errorf("under %T, the error is %v", in.Spec, err)
		}
	}
}

func TestKeyFiltersStopWhereEveryRowCounts(t *testing.T) {
	const all = 2000
	schema := vec.Schema{{Type: bigint}}
	from := func(first int64) *plan.Op {
		rows := int(all - first)
		return plan.NewScan("numbers", format.InMemory(schema, vec.Batch{Columns: []*vec.Column{positions(first, rows)}, Rows: rows}))
	}
	cases := map[string]struct {
		over    func(scan *plan.Op, n *expr.Expr) *plan.Op
		skipped int64
	}{
		"projection": {func(scan *plan.Op, n *expr.Expr) *plan.Op { return project(scan, n) }, all - 100},
		"limit":      {func(scan *plan.Op, _ *expr.Expr) *plan.Op { return plan.NewLimit(scan, all+1) }, 0},
		"shared scan": {func(scan *plan.Op, n *expr.Expr) *plan.Op {
			return plan.NewUnion(project(scan, n), project(scan, n))
		}, 0},
		"check": {func(scan *plan.Op, _ *expr.Expr) *plan.Op {
			return plan.NewCheck(scan, plan.Check{Rules: []plan.Rule{{Name: "any", Condition: expr.Lit(vec.Bool.Type(), true)}}})
		}, 0},
		"watermark": {func(scan *plan.Op, _ *expr.Expr) *plan.Op {
			pass := func(_ context.Context, batch vec.Batch) ([]int32, error) { return groupRange(0, batch.Rows), nil }
			return &plan.Op{Spec: &plan.Sieve{Pass: pass}, Inputs: []*plan.Op{scan}, Schema: scan.Schema}
		}, 0},
		"quarantine": {func(scan *plan.Op, _ *expr.Expr) *plan.Op {
			scan.Spec.(*plan.Scan).SetAside = func(int64) {}
			return scan
		}, 0},
		"database": {func(scan *plan.Op, _ *expr.Expr) *plan.Op {
			scan.Spec.(*plan.Scan).Live = true
			return scan
		}, 0},
	}
	for name, c := range cases {
		scan, n, last := from(0), expr.Ref(schema, 0), from(all-100)
		var stats Stats
		collect(t, joinEqual(plan.Inner, "=", c.over(scan, n), last, 0, 0), Options{Workers: 1, BatchRows: 100, Stats: &stats})
		ops := stats.Snapshot()
		got := ops[slices.IndexFunc(ops, func(op OpStats) bool { return op.Op == scan })]
		if got.RowsSkipped != c.skipped || got.RowsOut != all-c.skipped {
			t.Errorf("with a %s, the scan gave %d rows and skipped %d, want %d and %d", name, got.RowsOut, got.RowsSkipped, all-c.skipped, c.skipped)
		}
	}
}
