package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

func numbers(splits int) (*counter, *plan.Op, *expr.Expr) {
	c := &counter{splits: splits}
	return c, plan.NewScan("numbers", c), expr.Ref(c.Schema(), 0)
}

func ints(batches []vec.Batch, column int) (all []int64) {
	for _, batch := range batches {
		all = append(all, vec.Values[int64](batch.Columns[column])...)
	}
	return all
}

func failFrom(n *expr.Expr, first int64) *expr.Expr {
	return mapInts(n, func(n int64) (int64, error) {
		if n >= first {
			return 0, fmt.Errorf("bad row %d", n)
		}
		return n, nil
	})
}

func TestLimitStopsAnEndlessScanAndIgnoresLaterErrors(t *testing.T) {
	c, scan, n := numbers(-1)
	got := ints(collect(t, plan.NewLimit(project(scan, failFrom(n, 300)), 250), Options{Workers: 4}), 0)
	if !slices.Equal(got, vec.Values[int64](positions(0, 250))) || c.open.Load() != 0 {
		t.Fatalf("got %v, with %d scans open", got, c.open.Load())
	}
}

func TestSplitAndRejoinRunsItsSourceOnce(t *testing.T) {
	c, scan, n := numbers(200)
	totals := groupBy(scan, []*expr.Expr{modulo(n, 10)}, countOf(n))
	both := slices.Concat(scan.Schema, totals.Schema)
	joined, copied := &memoryStage{}, &memoryStage{}
	roots := []*plan.Op{joined.of(joinOn(plan.Inner, scan, totals, comparison("=", modulo(n, 10), expr.Ref(both, 1)))), copied.of(scan)}
	stats := &Stats{}
	stages, err := Run(t.Context(), roots, Options{Workers: 4, Budget: vec.NewBudget(16 << 10), SpillDir: t.TempDir(), Stats: stats})
	if err != nil || !slices.Equal(stages, []plan.Stage{joined, copied}) {
		t.Fatal(stages, err)
	}
	if c.scans.Load() != 1 || copied.rows != 20000 || !slices.Equal(ints(joined.batches, 2), slices.Repeat([]int64{2000}, 20000)) {
		t.Errorf("%d scans, %d rows joined, %d copied", c.scans.Load(), joined.rows, copied.rows)
	}
	var got []string
	for _, s := range stats.Snapshot() {
		got = append(got, fmt.Sprint(s.RowsIn, s.RowsOut, s.RowsSkipped, s.Op == scan && s.SpilledBytes > 0 && s.Busy > 0))
	}
	sameRows(t, "stats", got, []string{"0 20000 7 true", "20000 10 0 false", "20010 20000 0 false", "20000 20000 0 false", "20000 20000 0 false"})
}

func TestFailuresNameTheirNodeAndLeaveNothing(t *testing.T) {
	notFolder := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(notFolder, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	c, scan, n := numbers(100)
	sorted := func() *plan.Op { return plan.NewSort(scan, []expr.SortKey{{Expr: n}}) }
	for _, test := range []struct {
		name, want, dir string
		op              *plan.Op
		addError        error
	}{
		{name: "the first bad row", want: `node "work": bad row 5050`, op: project(sorted(), failFrom(n, 5050))},
		{name: "in a group", want: `node "work": bad row 77`, op: groupBy(scan, []*expr.Expr{failFrom(n, 77)})},
		{name: "a panic", want: `node "work": internal error: runtime error: integer divide by zero (in engine.`, op: project(scan, modulo(n, 0))},
		{name: "no spill folder", want: `node "work": cannot keep rows that do not fit in memory in ` + notFolder, op: sorted(), dir: notFolder},
		{name: "a failed write", want: `node "out": no room`, op: sorted(), addError: errors.New("no room")},
	} {
		t.Run(test.name, func(t *testing.T) {
			first, second, dir := &memoryStage{}, &memoryStage{addError: test.addError}, t.TempDir()
			root := second.of(plan.NewLimit(test.op, 1e6))
			test.op.Node, root.Node = "work", "out"
			options := Options{Workers: 4, Budget: vec.NewBudget(64 << 10), SpillDir: cmp.Or(test.dir, dir)}
			_, other, _ := numbers(1)
			_, err := Run(t.Context(), []*plan.Op{first.of(other), root}, options)
			if d, ok := errors.AsType[*diag.Diagnostic](err); !ok || !strings.HasPrefix(d.Error(), test.want) {
				t.Errorf("the error is %v", err)
			}
			held, _ := options.Budget.Used()
			if left := must(os.ReadDir(dir)); !first.aborted || !second.aborted || held != 0 || len(left) > 0 || c.open.Load() != 0 {
				t.Errorf("aborted %v %v, %d bytes held, files %v, %d scans open", first.aborted, second.aborted, held, left, c.open.Load())
			}
		})
	}
}

func TestCancellationStopsEveryOperator(t *testing.T) {
	_, small, n := numbers(1)
	for name, over := range map[string]func(*plan.Op) *plan.Op{
		"write":     func(in *plan.Op) *plan.Op { return in },
		"limit":     func(in *plan.Op) *plan.Op { return plan.NewLimit(in, 1e18) },
		"shared":    func(in *plan.Op) *plan.Op { return plan.NewUnion(in, in) },
		"sort":      func(in *plan.Op) *plan.Op { return plan.NewSort(in, []expr.SortKey{{Expr: n}}) },
		"aggregate": func(in *plan.Op) *plan.Op { return groupBy(in, []*expr.Expr{n}) },
		"join":      func(in *plan.Op) *plan.Op { return joinOn(plan.Full, in, small) },
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		c, scan, _ := numbers(-1)
		stage, interrupted := &memoryStage{discard: true}, errors.New("interrupted")
		op := over(project(scan, mapInts(n, func(n int64) (int64, error) {
			if n == 1000 {
				cancel(interrupted)
			}
			return n, nil
		})))
		if _, err := Run(ctx, []*plan.Op{stage.of(op)}, Options{Workers: 3}); !errors.Is(err, interrupted) || !stage.aborted || c.open.Load() != 0 {
			t.Errorf("%s: error %v, aborted %v, %d scans open", name, err, stage.aborted, c.open.Load())
		}
		cancel(nil)
	}
}

func TestLargeInputsSpillWithinTheBudget(t *testing.T) {
	const limit = 512 << 10
	_, left, n := numbers(800)
	_, right, _ := numbers(800)
	other := expr.Ref(slices.Concat(left.Schema, right.Schema), 1)
	frequent := mapInts(other, func(n int64) (int64, error) { return n * (n % 2), nil })
	distinct := countOf(modulo(n, 60000))
	distinct.Distinct = true
	scrambled := mapInts(n, func(n int64) (int64, error) { return n * 7919 % 5003, nil })
	for name, op := range map[string]*plan.Op{
		"groups":       groupBy(left, []*expr.Expr{modulo(n, 50000)}, sumOf(n), lastOf(n)),
		"distinct":     groupBy(left, nil, distinct),
		"frequent key": joinOn(plan.Full, left, right, comparison("=", n, frequent)),
		"sort":         plan.NewSort(left, []expr.SortKey{{Expr: scrambled, Descending: true}}),
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "weft-spill-1"), []byte("of a killed run"), 0o600); err != nil {
				t.Fatal(err)
			}
			options := Options{Workers: 3, BatchRows: 100, Budget: vec.NewBudget(limit), SpillDir: dir, Stats: &Stats{}}
			got, want := collect(t, op, options), collect(t, op, Options{Workers: 2})
			sameRows(t, "spilled", vectest.Rows(got...), vectest.Rows(want...))
			spilled := slices.ContainsFunc(options.Stats.Snapshot(), func(s OpStats) bool { return s.SpilledBytes > 0 })
			if _, peak := options.Budget.Used(); !spilled || peak > limit*5/4 || len(must(os.ReadDir(dir))) > 0 {
				t.Errorf("spilled %v, peak %d, files %v", spilled, peak, must(os.ReadDir(dir)))
			}
		})
	}
}

func TestManyGroupsAreTheSameUnderAnyBudget(t *testing.T) {
	_, scan, n := numbers(4000)
	op := groupBy(scan, []*expr.Expr{modulo(n, 200000)}, sumOf(n), sumOf(expr.Lit(bigint, 1)))
	var order []int64
	for _, budget := range []*vec.Budget{nil, vec.NewBudget(24 << 20), vec.NewBudget(4 << 20)} {
		got := collect(t, op, Options{Workers: 2, Budget: budget, SpillDir: t.TempDir()})
		groups, sums, counts := ints(got, 0), ints(got, 1), ints(got, 2)
		for i, group := range groups {
			if sums[i] != 2*group+200000 || counts[i] != 2 {
				t.Fatalf("budget %d: group %d has sum %d of %d rows", budget.Limit(), group, sums[i], counts[i])
			}
		}
		if len(groups) != 200000 || (order != nil && !slices.Equal(groups, order)) {
			t.Fatalf("budget %d: %d groups, or another order", budget.Limit(), len(groups))
		}
		order = groups
	}
}

func TestSortUnderLimitKeepsOnlyTheFirstRows(t *testing.T) {
	_, scan, n := numbers(1000)
	options := Options{Workers: 2, Budget: vec.NewBudget(1 << 30)}
	op := plan.NewLimit(plan.NewSort(scan, []expr.SortKey{{Expr: modulo(n, 1000), Descending: true}}), 3)
	got := ints(collect(t, op, options), 0)
	if _, peak := options.Budget.Used(); !slices.Equal(got, []int64{999, 1999, 2999}) || peak > 32<<10 {
		t.Errorf("got %v, holding %d bytes", got, peak)
	}
}

func TestJoinBuildsOnItsSmallerSideUnlessMarked(t *testing.T) {
	_, small, n := numbers(1)
	_, large, _ := numbers(300)
	for kind := range plan.Anti + 1 {
		for _, marked := range []bool{false, true} {
			op := joinOn(kind, small, large, comparison("=", n, expr.Ref(slices.Concat(small.Schema, large.Schema), 1)))
			op.Spec.(*plan.Join).Broadcast[1] = marked
			options := Options{Workers: 2, Budget: vec.NewBudget(1 << 30)}
			collect(t, op, options)
			if _, peak := options.Budget.Used(); (peak > 100<<10) != marked {
				t.Errorf("%s, large side marked %v: %d bytes held", kind, marked, peak)
			}
		}
	}
}
