package engine

import (
	"slices"
	"testing"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func TestJoinChangesSidesAlikeWhileSpilling(t *testing.T) {
	for _, kind := range []plan.JoinKind{plan.Inner, plan.Full, plan.Semi} {
		run := func(options Options) []int64 {
			large, small := plan.NewScan("large", misjudged{&counter{splits: 700}, 1}), plan.NewScan("small", misjudged{&counter{splits: 2}, -1})
			n := expr.Ref(large.Schema, 0)
			both := joinEqual(kind, "=", project(large, modulo(n, 300), n), small, 0, 0)
			return ints(collect(t, both, options), 1)
		}
		want, got := run(Options{Workers: 1}), run(Options{Workers: 2, Budget: vec.NewBudget(1 << 20), SpillDir: t.TempDir()})
		if len(want) < 40000 || !slices.Equal(got, want) {
			t.Errorf("%s: %d rows, and %d without a limit, or in another order", kind, len(got), len(want))
		}
	}
}
