package engine

import (
	"context"
	"io"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

var bigint = vec.Int64.Type()

// memoryStage keeps what is written, or with discard, only counts it.
type memoryStage struct {
	batches         []vec.Batch
	rows            int
	discard         bool
	closed, aborted bool
	addError        error
}

func (s *memoryStage) ChunkRows() int { return 1000 }

func (s *memoryStage) Encode(batches []vec.Batch) (func() error, error) {
	return func() error {
		for _, batch := range batches {
			if s.rows += batch.Rows; !s.discard {
				s.batches = append(s.batches, batch)
			}
		}
		return s.addError
	}, nil
}

func (s *memoryStage) Close() error                 { s.closed = true; return nil }
func (s *memoryStage) Commit(context.Context) error { return nil }
func (s *memoryStage) Abort()                       { s.aborted = true }

func (s *memoryStage) of(op *plan.Op) *plan.Op {
	return plan.NewWrite(op, "memory", func(context.Context) (plan.Stage, error) { return s, nil })
}

func collect(t testing.TB, op *plan.Op, options Options) []vec.Batch {
	t.Helper()
	stage := &memoryStage{}
	if _, err := Run(t.Context(), []*plan.Op{stage.of(op)}, options); err != nil {
		t.Fatal(err)
	}
	if held, _ := options.Budget.Used(); held != 0 || !stage.closed {
		t.Fatalf("after the run, %d bytes are held and closed is %v", held, stage.closed)
	}
	return stage.batches
}

// counter is a dataset of one bigint that counts from 0, in splits of 100 rows. With negative splits it never ends.
type counter struct {
	splits         int
	scans, started atomic.Int64
	open           atomic.Int64
}

func (c *counter) Schema() vec.Schema  { return vec.Schema{{Name: "n", Type: bigint}} }
func (c *counter) EstimateRows() int64 { return int64(c.splits) * 100 }

func (c *counter) Scan(_ context.Context, request format.Request) (format.Scan, error) {
	c.scans.Add(1)
	c.open.Add(1)
	request.Skipped(7)
	return &counterScan{counter: c}, nil
}

type counterScan struct {
	*counter
	given int
}

func (s *counterScan) Close() error { s.open.Add(-1); return nil }

func (s *counterScan) Next() (format.Split, error) {
	if s.given == s.splits {
		return nil, io.EOF
	}
	first := int64(s.given) * 100
	s.given++
	return func(_ context.Context, emit func(vec.Batch) error) error {
		s.started.Add(1)
		return emit(vec.Batch{Columns: []*vec.Column{positions(first, 100)}, Rows: 100})
	}, nil
}

func call(name string, t vec.Type, kernel expr.Kernel, args ...*expr.Expr) *expr.Expr {
	return &expr.Expr{Op: expr.Call, Name: name, Type: t, Args: args, Kernel: kernel}
}

// comparison is "=", "<=>" or "<" for any type.
func comparison(name string, a, b *expr.Expr) *expr.Expr {
	return call(name, vec.Bool.Type(), func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		compare, values := vec.Comparator(args[0], args[1]), make([]bool, rows)
		for row := range values {
			values[row] = compare(row, row) == map[bool]int{true: -1}[name == "<"]
		}
		if name == "<=>" {
			return vec.New(vec.Bool.Type(), values, nil), nil
		}
		return vec.New(vec.Bool.Type(), values, args[0].Valid().And(args[1].Valid())), nil
	}, a, b)
}

func mapInts(e *expr.Expr, change func(int64) (int64, error)) *expr.Expr {
	return call("change", bigint, func(_ context.Context, args []*vec.Column, rows int) (_ *vec.Column, err error) {
		values := make([]int64, rows)
		for row, value := range vec.Values[int64](args[0]) {
			if values[row], err = change(value); err != nil {
				return nil, err
			}
		}
		return vec.New(bigint, values, args[0].Valid()), nil
	}, e)
}

func modulo(e *expr.Expr, by int64) *expr.Expr {
	return mapInts(e, func(n int64) (int64, error) { return n % by, nil })
}

func aggregateOf(name string, t vec.Type, aggregator expr.Aggregator, args ...*expr.Expr) *expr.Expr {
	return &expr.Expr{Op: expr.Aggregate, Name: name, Type: t, Args: args, Aggregator: &aggregator}
}

// sumOf adds bigints, wrapping, and gives 0 for none.
func sumOf(arg *expr.Expr) *expr.Expr {
	return aggregateOf("sum", bigint, expr.Aggregator{State: []vec.Type{bigint}, New: func() expr.Accumulator { return &total{} }}, arg)
}

// countOf counts the rows in which a value of any type is not NULL.
func countOf(arg *expr.Expr) *expr.Expr {
	return aggregateOf("count", bigint,
		expr.Aggregator{State: []vec.Type{bigint}, New: func() expr.Accumulator { return &total{counts: true} }}, arg)
}

type total struct {
	least
	counts bool
}

func (s *total) Grow(groups int) { s.least = append(s.least, make([]int64, groups-len(s.least))...) }

func (s *total) Update(groups []int32, args []*vec.Column) error {
	if !s.counts {
		return s.Merge(groups, args)
	}
	valid := args[0].Valid()
	for row, group := range groups {
		if valid.Has(row) {
			s.least[group]++
		}
	}
	return nil
}

func (s *total) Merge(groups []int32, state []*vec.Column) error {
	values, valid := vec.Values[int64](state[0]), state[0].Valid()
	for row, group := range groups {
		if valid.Has(row) {
			s.least[group] += values[row]
		}
	}
	return nil
}

// lastOf gives the value in the last row of each group.
func lastOf(arg *expr.Expr) *expr.Expr {
	return aggregateOf("last", arg.Type, expr.Aggregator{
		State: []vec.Type{arg.Type, bigint}, Ordered: true, New: func() expr.Accumulator { return &last{t: arg.Type} },
	}, arg)
}

type last struct {
	t      vec.Type
	values []any
	places []int64
}

func (l *last) Grow(groups int) {
	for len(l.values) < groups {
		l.values, l.places = append(l.values, nil), append(l.places, -1)
	}
}

func (l *last) Update(groups []int32, args []*vec.Column) error {
	for row, place := range vec.Values[int64](args[1]) {
		if group := groups[row]; place > l.places[group] {
			l.values[group], l.places[group] = args[0].Value(row), place
		}
	}
	return nil
}

func (l *last) Merge(groups []int32, state []*vec.Column) error { return l.Update(groups, state) }

func (l *last) State(from, to int) []*vec.Column {
	return []*vec.Column{vec.Of(l.t, l.values[from:to]...), vec.New(bigint, slices.Clone(l.places[from:to]), nil)}
}

func (l *last) Result(from, to int) (*vec.Column, error) { return l.State(from, to)[0], nil }

func (l *last) Bytes() int64 { return 48 * int64(len(l.values)) }

func groupBy(in *plan.Op, groups []*expr.Expr, aggregates ...*expr.Expr) *plan.Op {
	return plan.NewAggregate(in, make([]string, len(groups)+len(aggregates)), groups, aggregates)
}

func project(in *plan.Op, exprs ...*expr.Expr) *plan.Op {
	return plan.NewProject(in, make([]string, len(exprs)), exprs)
}

func joinOn(kind plan.JoinKind, left, right *plan.Op, conditions ...*expr.Expr) *plan.Op {
	op := plan.NewJoin(kind, left, right, nil)
	op.Spec.(*plan.Join).Conditions = conditions
	return op
}
