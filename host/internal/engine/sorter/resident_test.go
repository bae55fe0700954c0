package sorter

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

// randomKey is of any type, or has what is hard to squeeze or rank, and often repeats a few values.
func randomKey(r *rand.Rand, rows int) *vec.Column {
	distinct := []int{3, 40, rows}[r.IntN(3)]
	var base *vec.Column
	switch r.IntN(5) {
	case 2:
		base = vec.Nulls(vec.Binary.Type(), distinct)
	case 0:
		values := vec.MakeStrings(distinct, 0)
		for range distinct {
			values.Append("a long shared start"[:r.IntN(2)*19] + string(make([]byte, r.IntN(20))) + "\x00aé"[:r.IntN(5)])
		}
		base = vec.NewStrings(vec.Binary.Type(), values, nil)
	case 1:
		values := []int64{math.MinInt64, math.MaxInt64}
		for len(values) < distinct {
			values = append(values, int64(r.Uint64())>>r.IntN(64))
		}
		base = vec.New(vec.Int64.Type(), values, nil)
	default:
		base = vectest.Column(r, vectest.Type(r, 1), distinct).Flat()
	}
	picks, nulls := make([]int32, rows), r.IntN(2)
	for i := range picks {
		picks[i] = int32(r.IntN(distinct+nulls) - nulls)
	}
	return base.View(picks)
}

func compareBy(keys []Key) func(a, b int32) int {
	var comparisons []func(i, j int) int
	for _, key := range keys {
		key.Column = key.Column.Flat()
		comparisons = append(comparisons, key.Against(key.Column))
	}
	return func(a, b int32) int {
		for _, compare := range comparisons {
			if order := compare(int(a), int(b)); order != 0 {
				return order
			}
		}
		return 0
	}
}

// sortAll returns the last column of each range's rows, having checked that the others still belong to it.
func sortAll(t *testing.T, s *Sorter, all vec.Batch) (ranges [][]int32) {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	for from := 0; from < all.Rows; from += 100 {
		check(s.Add(t.Context(), from/300%2, all.Slice(from, min(from+100, all.Rows)), int64(from)))
	}
	for tasks := s.Tasks(); len(tasks) > 0; tasks = s.Tasks() {
		for i, task := range tasks {
			check(task(t.Context(), i%2))
		}
	}
	for _, stretch := range s.Ranges() {
		var rows []int32
		check(stretch(0, func(batch vec.Batch) error {
			numbers := vec.Values[int32](batch.Columns[len(batch.Columns)-1])
			for i, c := range batch.Columns {
				compare := vec.Comparator(c, all.Columns[i])
				for row, number := range numbers {
					if compare(row, int(number)) != 0 {
						t.Fatalf("row %d of a %s has changed", number, c.Type)
					}
				}
			}
			rows = append(rows, numbers...)
			return nil
		}))
		ranges = append(ranges, rows)
	}
	return ranges
}

// firstOfGroups keeps the first rows of each group, or all for 0.
func firstOfGroups(rows []int32, compare func(a, b int32) int, top int) (kept []int32) {
	for i, row := range rows {
		if top == 0 || i < top || compare(rows[i-top], row) != 0 {
			kept = append(kept, row)
		}
	}
	return kept
}

func TestSortMatchesAStableSortByComparison(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 1))
		all, spec := vec.Batch{Rows: 3 + r.IntN(3000)}, Spec{Limit: []int64{-1, -1, -1, 3}[r.IntN(4)]}
		for i := range 1 + r.IntN(4) {
			all.Columns = append(all.Columns, randomKey(r, all.Rows))
			spec.By = append(spec.By, By{i, r.IntN(2) == 0, r.IntN(2) == 0})
		}
		if spec.Limit < 0 {
			spec.GroupKeys, spec.Top = r.IntN(2), r.IntN(2)*2
		}
		want := make([]int32, all.Rows)
		for row := range want {
			want[row] = int32(row)
		}
		all.Columns = append(all.Columns, vec.New(vec.Int32.Type(), slices.Clone(want), nil))
		slices.SortStableFunc(want, compareBy(spec.keys(all)))

		budget := vec.NewBudget([]int64{1 << 30, 1 << 30, 400 << 10}[r.IntN(3)])
		space := &spill.Space{Budget: budget, Dir: t.TempDir(), Workers: 2, BatchRows: 10 + r.IntN(200)}
		s := New(space, spec)
		ranges, groups := sortAll(t, s, all), compareBy(spec.keys(all)[:spec.GroupKeys])
		ranges = slices.DeleteFunc(ranges, func(rows []int32) bool { return len(rows) == 0 })
		for i := 1; s.WholeGroups() && i < len(ranges); i++ {
			if groups(ranges[i-1][len(ranges[i-1])-1], ranges[i][0]) == 0 {
				t.Fatalf("seed %d: a group is in two ranges", seed)
			}
		}
		got, want := firstOfGroups(slices.Concat(ranges...), groups, spec.Top), firstOfGroups(want, groups, spec.Top)
		if spec.Limit >= 0 {
			got, want = got[:spec.Limit], want[:spec.Limit]
		}
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d: the rows are out of order", seed)
		}
		s.Close()
		if used, _ := budget.Used(); used != 0 {
			t.Fatalf("seed %d: %d bytes are still held", seed, used)
		}
	}
}
