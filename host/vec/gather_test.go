package vec

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestGathersMatchRowByRow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		numbers, texts, flags := NewBuilder(Int64.Type()), NewBuilder(String.Type()), NewBuilder(Bool.Type())
		size, nulls, trues := random.IntN(300), random.IntN(3), random.IntN(11)
		for i := range size {
			if random.IntN(4) < nulls {
				numbers.AppendNull()
				texts.AppendNull()
				flags.AppendNull()
				continue
			}
			Append(numbers, int64(i))
			texts.AppendString(strings.Repeat(string(rune('a'+i%26)), random.IntN(40)))
			Append(flags, random.IntN(10) < trues)
		}
		rows, least := make([]int32, random.IntN(600)), random.IntN(2)
		for i := range rows {
			rows[i] = -1
			if size > 0 {
				rows[i] = int32(random.IntN(size+least) - least)
			}
		}
		for _, c := range []*Column{numbers.Finish(), texts.Finish(), flags.Finish()} {
			view := c.View(rows)
			valid, taken := view.Valid(), Concat(c.Type, view.Slice(0, len(rows)/3), view.Flat().Slice(len(rows)/3, len(rows)))
			var trueRows []int32
			for i, row := range rows {
				var want any
				if row >= 0 {
					want = c.Value(int(row))
				} else if c.Type.Kind == Int64 && Values[int64](taken)[i] != 0 {
					t.Fatalf("row %d holds stale memory under its NULL", i)
				}
				if taken.Value(i) != want || valid.Has(i) != (want != nil) {
					t.Fatalf("row %d of %s is %v, want %v", i, c.Type, taken.Value(i), want)
				}
				if want == true {
					trueRows = append(trueRows, int32(i))
				}
			}
			if c.Type.Kind == Bool && !slices.Equal(view.TrueRows(), trueRows) {
				t.Fatalf("true rows are %v, want %v", view.TrueRows(), trueRows)
			}
		}
	}
}
