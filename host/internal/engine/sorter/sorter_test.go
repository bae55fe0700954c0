package sorter

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

func TestEncodedKeysSortAsTheComparatorDoes(t *testing.T) {
	const rows = 600
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		c, descending := vectest.Column(r, vectest.Type(r, 3), rows), seed%2 == 0
		compare, want := vec.Comparator(c, c), make([]int32, rows)
		for row := range want {
			want[row] = int32(row)
		}
		slices.SortStableFunc(want, func(a, b int32) int {
			if descending {
				a, b = b, a
			}
			return compare(int(a), int(b))
		})
		keys := Encode([]Key{{Column: c, Descending: descending, NullsFirst: !descending}}, rows)
		if !slices.Equal(Order(&keys), want) {
			t.Fatalf("seed %d: %s is out of order", seed, c.Type)
		}
	}
}
