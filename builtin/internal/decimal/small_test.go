package decimal

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/weft/weft/host/vec"
)

func TestShortWaysMatchTheLongOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func() int64 {
		return []int64{math.MinInt64, math.MaxInt64, 5, -25, 2, int64(random.Uint64()) >> random.IntN(64)}[min(random.IntN(12), 5)]
	}
	for range 50000 {
		a, b, scale := vec.Widen(pick()), vec.Widen(pick()|1<<random.IntN(3)), random.IntN(19)
		to := vec.DecimalOf(1+random.IntN(38), 0)
		to.Scale = random.IntN(min(to.Precision, 20) + 1)
		got, ok := Div(a, scale, b, 2, to)
		if want, fits := Quotient(a, scale, b, 2, to, HalfUp); ok != fits || ok && got != want {
			t.Fatalf("%v / %v from scale %d to %s: got %v, want %v", a, b, scale, to, got, want)
		}
		if shrink, out := Shrinker(scale, to), make([]vec.Int128, 1); shrink != nil && shrink(out, []vec.Int128{a}) {
			if want, fits := Convert(a, scale, to); !fits || out[0] != want {
				t.Fatalf("%v from scale %d to %s: got %v, want %v", a, scale, to, out[0], want)
			}
		}
		f := ToFloat64(a, scale)
		unscaled, digits := Shortest(f)
		got, ok = FromFloat(f, to)
		if want, fits := Convert(vec.Widen(unscaled), digits, to); ok != fits || ok && got != want {
			t.Fatalf("%v to %s: got %v, want %v", f, to, got, want)
		}
	}
}
