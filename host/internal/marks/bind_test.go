package marks

import (
	"bytes"
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/optimize"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

var (
	bigint = vec.Int64.Type()
	events = vec.Schema{{Name: "at", Type: bigint}, {Name: "id", Type: bigint}}
)

type event [2]int64

// sink is a target with one mark.
type sink struct {
	mark   []byte
	loaded map[event]int
}

func (s *sink) Committed(context.Context, string) ([]byte, error) { return s.mark, nil }
func (s *sink) Propose(_ string, mark []byte)                     { s.mark = mark }
func (*sink) ChunkRows() int                                      { return 1000 }
func (*sink) Close() error                                        { return nil }
func (*sink) Commit(context.Context) error                        { return nil }
func (*sink) Abort()                                              {}

func (s *sink) Encode(batches []vec.Batch) (func() error, error) {
	return func() error {
		for _, batch := range batches {
			for row, at := range vec.Values[int64](batch.Columns[0]) {
				s.loaded[event{at, vec.Values[int64](batch.Columns[1])[row]}]++
			}
		}
		return nil
	}, nil
}

func rowByRow(name string, t vec.Type, compute func(a, b any) any) expr.Function {
	return expr.Function{Name: name, MinArgs: 1, MaxArgs: 2, Bind: func(b *expr.Binding) (*expr.Expr, error) {
		return b.TotalCall(t, func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
			out := vec.NewBuilder(t)
			for row := range rows {
				out.AppendValue(compute(args[0].Value(row), args[len(args)-1].Value(row)))
			}
			return out.Finish(), nil
		}), nil
	}}
}

func testEnv(t *testing.T) *expr.Env {
	return expr.NewEnv(t.Context(), expr.Settings{}, []expr.Function{
		rowByRow(">=", vec.Bool.Type(), func(a, b any) any { return a.(int64) >= b.(int64) }),
		rowByRow("or", vec.Bool.Type(), func(a, b any) any { return a.(bool) || b.(bool) }),
		rowByRow("isnull", vec.Bool.Type(), func(a, _ any) any { return a == nil }),
		rowByRow("-", bigint, func(a, b any) any { return a.(int64) - b.(int64) }),
	})
}

func watermarked(t *testing.T, rows []event, offset int64) *plan.Op {
	at, id := make([]int64, len(rows)), make([]int64, len(rows))
	for i, row := range rows {
		at[i], id[i] = row[0], row[1]
	}
	all := vec.Batch{Columns: []*vec.Column{vec.New(bigint, at, nil), vec.New(bigint, id, nil)}, Rows: len(rows)}
	scan := plan.NewScan("events", format.InMemory(events, all.Slice(0, len(rows)/2), all.Slice(len(rows)/2, len(rows))))
	column := expr.Ref(events, 0)
	back, err := testEnv(t).Call(column.Span, "-", column, expr.Lit(bigint, offset))
	if err != nil {
		t.Fatal(err)
	}
	return plan.NewWatermark(scan, plan.Watermark{Column: column, Back: back})
}

// run returns how many scans it took, and the most memory.
func run(t *testing.T, input *plan.Op, sinks ...*sink) (scans int, peak int64) {
	t.Helper()
	var roots []*plan.Op
	for _, s := range sinks {
		if s.loaded == nil {
			s.loaded = map[event]int{}
		}
		write := &plan.Write{Marks: s, Open: func(context.Context) (plan.Stage, error) { return s, nil }}
		roots = append(roots, &plan.Op{Spec: write, Inputs: []*plan.Op{input}})
	}
	binder := Binder{Env: testEnv(t), Budget: vec.NewBudget(1 << 30)}
	roots, err := binder.Bind(roots)
	if err != nil {
		t.Fatal(err)
	}
	roots = optimize.Plan(binder.Env, roots)
	if _, err = engine.Run(t.Context(), roots, engine.Options{Workers: 3, BatchRows: 16}); err == nil {
		err = binder.Propose()
	}
	if err != nil {
		t.Fatal(err)
	}
	plan.Walk(roots, func(op *plan.Op) {
		if _, ok := op.Spec.(*plan.Scan); ok {
			scans++
		}
	})
	_, peak = binder.Budget.Used()
	return scans, peak
}

func TestEveryRowWithinTheOffsetIsLoadedOnce(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		offset, high := random.Int64N(4), int64(0)
		var source []event
		want, target := map[event]int{}, &sink{}
		for range 8 {
			least := high - offset
			for range random.IntN(60) {
				row := event{least + random.Int64N(offset+3), random.Int64N(4)}
				source, high = append(source, row), max(high, row[0])
				want[row]++
			}
			if len(source) == 0 {
				continue
			}
			random.Shuffle(len(source), func(i, j int) { source[i], source[j] = source[j], source[i] })
			run(t, watermarked(t, source, offset), target)
			if !maps.Equal(target.loaded, want) {
				t.Fatalf("seed %d: loaded %v, want %v", seed, target.loaded, want)
			}
			fresh := &sink{}
			if run(t, watermarked(t, source, offset), fresh); !bytes.Equal(fresh.mark, target.mark) {
				t.Fatalf("seed %d: the mark depends on how rows were split into runs", seed)
			}
		}
	}
}

func TestASourceIsReadOnceForEachDistinctMark(t *testing.T) {
	a, b, c := &sink{}, &sink{}, &sink{}
	source := watermarked(t, []event{{1, 1}, {2, 2}}, 0)
	for i, step := range []struct {
		sinks []*sink
		scans int
	}{{[]*sink{a, b}, 1}, {[]*sink{a, b, c}, 2}, {[]*sink{a, b, c}, 1}} {
		if scans, _ := run(t, source, step.sinks...); scans != step.scans {
			t.Errorf("run %d has %d scans, want %d", i, scans, step.scans)
		}
	}
	if !maps.Equal(a.loaded, c.loaded) {
		t.Errorf("the targets hold %v and %v", a.loaded, c.loaded)
	}
}

func TestRowsThatTheFloorHasPassedAreForgotten(t *testing.T) {
	source := make([]event, 4*firstSweep)
	for i := range source {
		source[i][0] = int64(i)
	}
	target := &sink{}
	if _, peak := run(t, watermarked(t, source, 20), target); peak > 2*firstSweep*rememberedBytes || len(target.mark) > 1000 {
		t.Errorf("the run held %d bytes, and the mark has %d", peak, len(target.mark))
	}
}

func TestACeilingLetsALateCommitIn(t *testing.T) {
	target := &sink{}
	first := watermarked(t, []event{{9, 2}}, 0)
	first.Spec.(*plan.Watermark).Ceiling = func(context.Context) (*vec.Column, error) { return vec.Of(bigint, 5), nil }
	run(t, first, target)
	run(t, watermarked(t, []event{{4, 0}, {5, 1}, {9, 2}}, 0), target)
	if want := (map[event]int{{5, 1}: 1, {9, 2}: 1}); !maps.Equal(target.loaded, want) {
		t.Errorf("loaded %v, want %v", target.loaded, want)
	}
}

func TestASourceBringsItsOwnMark(t *testing.T) {
	log := &plan.Op{Schema: events, Spec: &plan.Resumable{Resume: func(_ context.Context, mark []byte) (*plan.Op, func() ([]byte, error), error) {
		rows := watermarked(t, []event{{int64(len(mark)), 0}}, 0).Inputs[0]
		return rows, func() ([]byte, error) { return append(slices.Clone(mark), 'x'), nil }, nil
	}}}
	target := &sink{}
	run(t, log, target)
	run(t, log, target)
	if want := (map[event]int{{0, 0}: 1, {1, 0}: 1}); !maps.Equal(target.loaded, want) || string(target.mark) != "xx" {
		t.Errorf("loaded %v, under the mark %q", target.loaded, target.mark)
	}
}
