package engine

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// misjudged is a counter with a wrong estimate.
type misjudged struct {
	*counter
	estimate int64
}

func (m misjudged) EstimateRows() int64 { return m.estimate }

func joinMisjudged(kind plan.JoinKind, left, right misjudged) *plan.Op {
	refs := expr.Refs(slices.Concat(left.Schema(), right.Schema()))
	return joinOn(kind, plan.NewScan("left", left), plan.NewScan("right", right), comparison("=", refs[0], refs[1]))
}

func TestJoinChangesSidesWhenEstimatesMislead(t *testing.T) {
	for kind, want := range map[plan.JoinKind]int{plan.Inner: 200, plan.Left: 200, plan.Full: 70000, plan.Semi: 200, plan.Anti: 0} {
		for _, estimate := range []int64{-1, 1} {
			small, large := &counter{splits: 2}, &counter{splits: 700}
			options := Options{Workers: 2, Budget: vec.NewBudget(4 << 20), SpillDir: t.TempDir(), Stats: &Stats{}}
			got := ints(collect(t, joinMisjudged(kind, misjudged{small, -1}, misjudged{large, estimate}), options), 0)
			// The large side's rows fit, but a table of them would not.
			spilled := slices.ContainsFunc(options.Stats.Snapshot(), func(s OpStats) bool { return s.SpilledBytes > 0 })
			if len(got) != want || spilled || small.scans.Load() != 1 || small.open.Load() != 0 {
				t.Errorf("%s, estimate %d: %d rows, spilled %v, %d scans open", kind, estimate, len(got), spilled, small.open.Load())
			}
		}
	}
}

func TestJoinReadsAheadWithoutFailingEarly(t *testing.T) {
	endless, n := misjudged{&counter{splits: -1}, -1}, expr.Ref(vec.Schema{{Type: bigint}}, 0)
	_, build, _ := numbers(700)
	probe := project(plan.NewScan("endless", endless), failFrom(n, 500))
	op := joinOn(plan.Inner, probe, build, comparison("=", n, expr.Ref(slices.Concat(probe.Schema, build.Schema), 1)))
	if got := ints(collect(t, plan.NewLimit(op, 450), Options{Workers: 3}), 0); !slices.Equal(got, vec.Values[int64](positions(0, 450))) {
		t.Errorf("got %v", got)
	}
	_, err := Run(t.Context(), []*plan.Op{(&memoryStage{}).of(op)}, Options{Workers: 3})
	if err == nil || !strings.Contains(err.Error(), "bad row 500") || endless.open.Load() != 0 {
		t.Errorf("the error is %v, with %d scans open", err, endless.open.Load())
	}
}

// numberer is a class that numbers the rows of each key from 0.
type numberer struct{ next int64 }

func (*numberer) Side(context.Context, plan.TransformRows) error        { return nil }
func (*numberer) Flush(context.Context) ([]plan.TransformResult, error) { return nil, nil }
func (*numberer) Close()                                                {}

func (c *numberer) Process(_ context.Context, call plan.TransformCall) ([]plan.TransformResult, error) {
	rows := call.Batches[0]
	var values []int64
	for group, end := range rows.Groups[1:] {
		if group > 0 || !call.Continued {
			c.next = 0
		}
		for ; len(values) < int(end); c.next++ {
			values = append(values, c.next)
		}
	}
	return []plan.TransformResult{{Batch: vec.Batch{Columns: []*vec.Column{vec.New(bigint, values, nil)}, Rows: rows.Rows}}}, nil
}

func TestOneFrequentKeyStaysWithinTheBudget(t *testing.T) {
	const limit, frequent = 512 << 10, 79000
	_, scan, n := numbers(800)
	key := mapInts(n, func(n int64) (int64, error) { return max(n-frequent+1, 0), nil })
	distinct := countOf(n)
	distinct.Distinct = true
	perKey := &plan.Op{Schema: scan.Schema, Inputs: []*plan.Op{project(scan, key)}, Spec: &plan.Transform{
		Shape: abi.ShapeColumns, State: abi.StatePerKey, Uses: []abi.Use{{Keys: []int{0}}}, Columns: []plan.TransformColumn{{}},
		Open: func(context.Context) (plan.Transformer, error) { return &numberer{}, nil },
	}}
	for name, test := range map[string]struct {
		op         *plan.Op
		rows, most int64
	}{
		"count":          {groupBy(scan, []*expr.Expr{key}, countOf(n)), 1001, frequent},
		"count distinct": {groupBy(scan, []*expr.Expr{key}, distinct), 1001, frequent},
		"per key":        {perKey, 80000, frequent - 1},
	} {
		options := Options{Workers: 3, BatchRows: 100, Budget: vec.NewBudget(limit), SpillDir: t.TempDir()}
		got := ints(collect(t, test.op, options), len(test.op.Schema)-1)
		if _, peak := options.Budget.Used(); int64(len(got)) != test.rows || slices.Max(got) != test.most || peak > limit*5/4 {
			t.Errorf("%s: %d rows, the largest %d, %d bytes held", name, len(got), slices.Max(got), peak)
		}
	}
}
