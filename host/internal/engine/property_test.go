package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

// planner makes random operators.
type planner struct{ *rand.Rand }

func (p planner) oneIn(n int) bool { return p.IntN(n) == 0 }

func (p planner) schema() vec.Schema {
	schema := append(vectest.Schema(p.Rand, 1+p.IntN(3), p.IntN(3)), vec.Field{Name: "n", Type: bigint})
	if p.oneIn(4) {
		schema[0].Type = []vec.Kind{vec.Void, vec.Calendar, vec.DayTime, vec.String}[p.IntN(4)].Type()
	}
	return schema
}

func (p planner) scan(schema vec.Schema) *plan.Op {
	batches := make([]vec.Batch, p.IntN(7))
	for i := range batches {
		batches[i] = vectest.Batch(p.Rand, schema, p.IntN(70))
	}
	return plan.NewScan("random", format.InMemory(schema, batches...))
}

func (p planner) column(schema vec.Schema) *expr.Expr { return expr.Ref(schema, p.IntN(len(schema))) }

func (p planner) columns(schema vec.Schema, count int) (exprs []*expr.Expr) {
	for range count {
		exprs = append(exprs, p.column(schema))
	}
	return exprs
}

func (p planner) condition(schema vec.Schema) *expr.Expr {
	column := p.column(schema)
	return comparison("<", expr.LitOf(vectest.Column(p.Rand, column.Type, 1)), column)
}

func (p planner) aggregate(in *plan.Op) *plan.Op {
	groups := p.columns(in.Schema, p.IntN(4))
	var aggregates []*expr.Expr
	for range max(p.IntN(4), 1-len(groups)) {
		e := []func(*expr.Expr) *expr.Expr{countOf, lastOf}[p.IntN(2)](p.column(in.Schema))
		if e.Distinct = p.oneIn(3); p.oneIn(3) {
			e.Filter = p.condition(in.Schema)
		}
		aggregates = append(aggregates, e)
	}
	return groupBy(in, groups, aggregates...)
}

func (p planner) join(left *plan.Op) *plan.Op {
	right := left
	if !p.oneIn(4) {
		right = p.scan(left.Schema)
	}
	both := slices.Concat(left.Schema, right.Schema)
	var conditions []*expr.Expr
	for range p.IntN(4) {
		i := p.IntN(len(left.Schema))
		a, b := expr.Ref(both, i), expr.Ref(both, len(left.Schema)+i)
		if a.Type.Equal(bigint) && p.oneIn(2) {
			a, b = modulo(a, 50), modulo(b, 50)
		}
		conditions = append(conditions, comparison([]string{"=", "=", "<=>", "<"}[p.IntN(4)], a, b))
	}
	if len(conditions) == 0 {
		right = plan.NewLimit(right, 25)
	}
	op := joinOn(plan.JoinKind(p.IntN(6)), left, right, conditions...)
	op.Spec.(*plan.Join).Broadcast = [2]bool{p.oneIn(3), p.oneIn(3)}
	return op
}

func (p planner) over(in *plan.Op) *plan.Op {
	switch p.IntN(10) {
	case 0:
		return plan.NewFilter(in, p.condition(in.Schema))
	case 1:
		return project(in, p.columns(in.Schema, 1+p.IntN(3))...)
	case 2:
		return plan.NewUnion(in, p.scan(in.Schema), in)
	case 3, 4, 5:
		return p.aggregate(in)
	case 6, 7:
		return p.join(in)
	}
	var keys []expr.SortKey
	for _, column := range p.columns(in.Schema, 1+p.IntN(3)) {
		keys = append(keys, expr.SortKey{Expr: column, Descending: p.oneIn(2), NullsFirst: p.oneIn(2)})
	}
	return plan.NewSort(in, keys)
}

// checkAgainstModel compares each operator's rows with the model's, given the engine's own rows for its inputs.
func checkAgainstModel(t *testing.T, root *plan.Op) []string {
	results := map[*plan.Op]vec.Batch{}
	plan.Walk([]*plan.Op{root}, func(op *plan.Op) {
		results[op] = vec.ConcatBatches(op.Schema, collect(t, op, Options{Workers: 1}))
		var inputs []vec.Batch
		for _, input := range op.Inputs {
			inputs = append(inputs, results[input])
		}
		got, want := vectest.Rows(results[op]), vectest.Rows(model(op, inputs))
		switch op.Spec.(type) {
		case *plan.Join, *plan.Aggregate:
			slices.Sort(got)
			slices.Sort(want)
		}
		sameRows(t, fmt.Sprintf("%T against the model", op.Spec), got, want)
	})
	return vectest.Rows(results[root])
}

func sameRows(t *testing.T, what string, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("%s: row %d is\n%s\nnot\n%s", what, i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%s: %d rows, not %d", what, len(got), len(want))
	}
}

func TestRandomPlansGiveTheModelsRowsInOneOrder(t *testing.T) {
	dir := t.TempDir()
	for seed := range uint64(150) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p := planner{rand.New(rand.NewPCG(seed, 1))}
			op := p.scan(p.schema())
			for range 1 + p.IntN(3) {
				op = p.over(op)
				if _, joins := op.Spec.(*plan.Join); p.oneIn(4) || (joins && op.Inputs[0].Inputs != nil) {
					op = plan.NewLimit(op, p.Int64N(100))
				} else if joins {
					break
				}
			}
			want := checkAgainstModel(t, op)
			for _, options := range []Options{
				{Workers: 4, BatchRows: 3},
				{Workers: 1, BatchRows: 3, Budget: vec.NewBudget(2 << 10)},
				{Workers: 3, BatchRows: 64, Budget: vec.NewBudget(4 << 10 << p.IntN(6))},
			} {
				options.SpillDir = dir
				what := fmt.Sprintf("%d workers, batches of %d, %d bytes", options.Workers, options.BatchRows, options.Budget.Limit())
				sameRows(t, what, vectest.Rows(collect(t, op, options)...), want)
			}
		})
	}
}
