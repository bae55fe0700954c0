package engine

import (
	"strings"
	"testing"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// Row n of the table holds n%7 and the range from n/2 to n/2+n%50, and has the priority n%5 and the value n.
func rangeLookup(prefer ...int) *plan.Op {
	input, rows := plan.NewScan("input", &counter{splits: 6}), plan.NewScan("table", &counter{splits: 10})
	n := expr.Ref(input.Schema, 0)
	start := mapInts(n, func(n int64) (int64, error) { return n / 2, nil })
	end := mapInts(n, func(n int64) (int64, error) { return n/2 + n%50, nil })
	table := project(rows, modulo(n, 7), start, end, modulo(n, 5), n)
	column := func(i int) *expr.Expr { return expr.Ref(table.Schema, i).Remap(func(i int) int { return i + 1 }) }
	spec := &plan.Lookup{Value: column(4), Rules: []plan.LookupRule{
		{Input: n, Comparison: ">=", Table: column(1)},
		{Input: modulo(n, 7), Comparison: "=", Table: column(0)},
		{Input: n, Comparison: "<=", Table: column(2)},
	}}
	for _, i := range prefer {
		spec.Prefer = append(spec.Prefer, column(i))
	}
	return plan.NewLookup(input, table, spec)
}

func TestLookupAgreesWithBruteForceUnderAnyBudget(t *testing.T) {
	for _, options := range []Options{{}, {Workers: 4, Budget: vec.NewBudget(1)}, {Workers: 1, Budget: vec.NewBudget(200_000)}} {
		op := rangeLookup(3, 1)
		got := vec.ConcatBatches(op.Schema, collect(t, op, options))
		for n := range int64(600) {
			var want any
			for row := range int64(1000) {
				if row%7 == n%7 && row/2 <= n && n <= row/2+row%50 && (want == nil || row%5 >= want.(int64)%5) {
					want = row
				}
			}
			if row := int(n); got.Columns[0].Value(row) != n || got.Columns[1].Value(row) != want || got.Columns[2].Value(row) != (want != nil) {
				t.Fatalf("got %s, want %d with %v", got.Text(op.Schema, row), n, want)
			}
		}
		_, err := Run(t.Context(), []*plan.Op{(&memoryStage{}).of(rangeLookup(3))}, options)
		if err == nil || !strings.Contains(err.Error(), "equally good matches") {
			t.Fatalf("a tie gave %v", err)
		}
	}
}
