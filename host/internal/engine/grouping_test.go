package engine

import (
	"slices"
	"testing"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func TestManyGroupsGiveOneResultHoweverTheyAreDivided(t *testing.T) {
	const splits = 2000
	for name, keyOf := range map[string]func(n int64) int64{
		"scattered": func(n int64) int64 { return n * 7919 % 90001 * 1000003 },
		"clustered": func(n int64) int64 { return n / 4 },
	} {
		type group struct{ sum, early, last, kinds int64 }
		want := map[int64]group{}
		for n := range int64(splits * 100) {
			g := want[keyOf(n)]
			if g.sum, g.last, g.kinds = g.sum+n%1000, n, g.kinds|1<<(n%3); n < 150000 {
				g.early += n % 1000 % 7
			}
			want[keyOf(n)] = g
		}
		_, scan, n := numbers(splits)
		change := func(name string, e *expr.Expr, to func(int64) int64) *expr.Expr {
			changed := mapInts(e, func(n int64) (int64, error) { return to(n), nil })
			changed.Name = name
			return changed
		}
		small := change("small", n, func(n int64) int64 { return n % 1000 })
		early := sumOf(change("smaller", small, func(n int64) int64 { return n % 7 }))
		kinds := sumOf(change("kind", n, func(n int64) int64 { return 1 << (n % 3) }))
		early.Filter, kinds.Distinct = comparison("<", n, expr.Lit(bigint, int64(150000))), true
		op := groupBy(scan, []*expr.Expr{change("key", n, keyOf)}, sumOf(small), early, lastOf(n), kinds)
		var order []int64
		for _, options := range []Options{{Workers: 1}, {Workers: 2, Budget: vec.NewBudget(48 << 20)}, {Workers: 2, Budget: vec.NewBudget(8 << 20)}} {
			options.SpillDir = t.TempDir()
			out := collect(t, op, options)
			keys, sums, firsts, lasts, kinds := ints(out, 0), ints(out, 1), ints(out, 2), ints(out, 3), ints(out, 4)
			if order == nil {
				order = keys
			}
			if len(keys) != len(want) || !slices.Equal(keys, order) {
				t.Fatalf("%s, %d bytes: %d groups of %d, or in another order", name, options.Budget.Limit(), len(keys), len(want))
			}
			for i, key := range keys {
				if got := (group{sums[i], firsts[i], lasts[i], kinds[i]}); got != want[key] {
					t.Fatalf("%s, %d bytes: group %d has %v, not %v", name, options.Budget.Limit(), key, got, want[key])
				}
			}
		}
	}
}
