package sorter

import (
	"slices"
	"testing"

	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
)

func TestMoreRunsThanOneMergeTakes(t *testing.T) {
	const runs = 2*fanIn + 3
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	space := &spill.Space{Budget: vec.NewBudget(1), Dir: t.TempDir(), Workers: 1, BatchRows: 2}
	defer space.Close()
	s := New(space, Spec{By: []By{{}}, Limit: -1})
	var got, want []int64
	for i := range int64(runs) {
		values := []int64{i * 7 % 100, -i, i}
		c := vec.New(vec.Int64.Type(), values, nil)
		check(s.Add(t.Context(), 0, vec.Batch{Columns: []*vec.Column{c}, Rows: 3}, 3*i))
		want = append(want, values...)
	}
	for merges := s.Tasks(); len(merges) > 0; merges = s.Tasks() {
		for _, merge := range merges {
			check(merge(t.Context(), 0))
		}
	}
	if len(s.runs) != fanIn {
		t.Errorf("%d runs are left, want %d", len(s.runs), fanIn)
	}
	for _, stretch := range s.Ranges() {
		check(stretch(0, func(batch vec.Batch) error {
			got = append(got, vec.Values[int64](batch.Columns[0].Flat())...)
			return nil
		}))
	}
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Error("the rows are not those added, in order")
	}
}
