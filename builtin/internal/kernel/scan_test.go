package kernel

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/weft/weft/host/vec"
)

func checkWithin[T int32 | int64](t *testing.T, edges ...T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func() T { return edges[random.IntN(len(edges))] + T(random.IntN(3)-1) }
	for range 300 {
		values, a, b := make([]T, random.IntN(300)), pick(), pick()
		for i := range values {
			values[i] = pick()
		}
		got := Within(values, min(a, b), max(a, b))
		for i, v := range values {
			if got.Has(i) != (v >= min(a, b) && v <= max(a, b)) {
				t.Fatalf("%d between %d and %d: got %t", v, a, b, got.Has(i))
			}
		}
	}
}

func TestWithinMatchesComparisons(t *testing.T) {
	checkWithin[int32](t, math.MinInt32, 0, 77, math.MaxInt32)
	checkWithin[int64](t, math.MinInt64, 0, 1<<40, math.MaxInt64)
}

func TestSearchesMatchASearchOfEachRow(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	text := func(most int) []byte {
		out := make([]byte, random.IntN(most))
		for i := range out {
			out[i] = "aaaaab\xff"[random.IntN(7)]
		}
		return out
	}
	for range 500 {
		values, needle := vec.MakeStrings(0, 0), text(12)
		for range 2 + random.IntN(30) {
			values.AppendBytes(text(1 << random.IntN(9)))
		}
		values.Offsets = values.Offsets[1:]
		starts, ends := StartsWith(&values, needle), EndsWith(&values, needle)
		for row, got := range Contains(&values, needle) {
			if value := values.Bytes(row); got != bytes.Contains(value, needle) ||
				starts[row] != bytes.HasPrefix(value, needle) || ends[row] != bytes.HasSuffix(value, needle) {
				t.Fatalf("%q in %q: got %t, %t, %t", needle, value, got, starts[row], ends[row])
			}
		}
	}
}
