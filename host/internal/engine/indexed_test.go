package engine

import (
	"slices"
	"testing"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// rangeJoin pairs each n below 300 with the m below 2000 for which m-3 < n < m.
func rangeJoin(kind plan.JoinKind) *plan.Op {
	_, left, _ := numbers(3)
	_, right, _ := numbers(20)
	refs := expr.Refs(slices.Concat(left.Schema, right.Schema))
	low := mapInts(refs[1], func(m int64) (int64, error) { return m - 3, nil })
	op := joinOn(kind, left, right, comparison("<", low, refs[0]), comparison("<", refs[0], refs[1]))
	op.Spec.(*plan.Join).Broadcast[1] = true
	return op
}

func TestRangeJoinGivesTheSameRowsWhileSpilling(t *testing.T) {
	for kind, count := range map[plan.JoinKind]int{plan.Inner: 600, plan.Full: 600 + 2000 - 301, plan.Semi: 300, plan.Anti: 0} {
		want := ints(collect(t, rangeJoin(kind), Options{}), 0)
		for _, limit := range []int64{1, 100_000} {
			options := Options{Workers: 3, Budget: vec.NewBudget(limit), SpillDir: t.TempDir()}
			got := ints(collect(t, rangeJoin(kind), options), 0)
			// Rows after the pairs have no left value.
			if paired := min(count, 600); len(got) != count || len(want) != count || !slices.Equal(got[:paired], want[:paired]) {
				t.Errorf("%s in %d bytes: %d rows, and %d without a limit; want the same %d", kind, limit, len(got), len(want), count)
			}
		}
	}
}

func TestRangeJoinReservesItsIndex(t *testing.T) {
	op := rangeJoin(plan.Inner)
	j := &joiner{operator: &operator{inputs: []*operator{{Op: op.Inputs[0]}}}, residual: op.Spec.(*plan.Join).Conditions}
	// Each of the two bounds has three ranks and an encoded value for each row.
	if got, least := j.indexBytes(1000, 8000), int64(2*1000*(12+9)); got < least {
		t.Errorf("%d bytes are reserved, want at least %d", got, least)
	}
}
