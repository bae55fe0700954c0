package aggregates

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/vec"
)

// total is an exact sum: sum + carries * 2^128.
type total struct {
	sum            vec.Int128
	carries, count int64
}

func (t *total) add(value vec.Int128) {
	lo, carry := bits.Add64(t.sum.Lo, value.Lo, 0)
	hi := t.sum.Hi + value.Hi + int64(carry)
	if (t.sum.Hi^hi)&(value.Hi^hi) < 0 {
		t.carries += value.Hi>>63 | 1
	}
	t.sum = vec.Int128{Lo: lo, Hi: hi}
}

// exactSum adds decimals of more than 64 bits.
type exactSum struct {
	name string
	ending
	totals []total
}

func (s *exactSum) Grow(groups int) { s.totals = grown(s.totals, groups) }

func (s *exactSum) Update(groups []int32, args []*vec.Column) error {
	valid := args[0].Valid()
	values, totals := vec.Values[vec.Int128](args[0]), s.totals
	groups = groups[:len(values)]
	for row, value := range values {
		if valid.Has(row) {
			t := &totals[groups[row]]
			t.add(value)
			t.count++
		}
	}
	return nil
}

func (s *exactSum) Merge(groups []int32, state []*vec.Column) error {
	lo, hi := vec.Values[int64](state[0]), vec.Values[int64](state[1])
	carries, counts := vec.Values[int64](state[2]), vec.Values[int64](state[3])
	for row, group := range groups {
		t := &s.totals[group]
		t.add(vec.Int128{Lo: uint64(lo[row]), Hi: hi[row]})
		t.carries += carries[row]
		t.count += counts[row]
	}
	return nil
}

func (s *exactSum) State(from, to int) []*vec.Column {
	var words [4][]int64
	state := make([]*vec.Column, len(words))
	for i := range words {
		words[i] = make([]int64, to-from)
		state[i] = vec.New(bigint, words[i], nil)
	}
	for i, t := range s.totals[from:to] {
		words[0][i], words[1][i], words[2][i], words[3][i] = int64(t.sum.Lo), t.sum.Hi, t.carries, t.count
	}
	return state
}

func (s *exactSum) Result(from, to int) (*vec.Column, error) {
	return s.column(s.name, s.totals[from:to])
}

func (s *exactSum) Bytes() int64 { return int64(cap(s.totals)) * int64(unsafe.Sizeof(total{})) }

// floatTotal keeps what rounding took from its sum, so that the result hardly ever depends on how rows were shared
// between workers.
type floatTotal struct {
	sum, lost float64
	count     int64
}

func (t *floatTotal) add(value float64) {
	sum := t.sum + value
	added := sum - t.sum
	t.lost += (t.sum - (sum - added)) + (value - added)
	t.sum = sum
}

type floatSum struct {
	mean   bool
	totals []floatTotal
}

func (s *floatSum) Grow(groups int) { s.totals = grown(s.totals, groups) }

func (s *floatSum) Update(groups []int32, args []*vec.Column) error {
	if args[0].Type.Kind == vec.Float32 {
		addFloats(s.totals, groups, vec.Values[float32](args[0]), args[0].Valid())
	} else {
		addFloats(s.totals, groups, vec.Values[float64](args[0]), args[0].Valid())
	}
	return nil
}

func addFloats[T kernel.Float](totals []floatTotal, groups []int32, values []T, valid vec.Bitmap) {
	groups = groups[:len(values)]
	for row, value := range values {
		if valid.Has(row) {
			t := &totals[groups[row]]
			t.add(float64(value))
			t.count++
		}
	}
}

func (s *floatSum) Merge(groups []int32, state []*vec.Column) error {
	sums, lost, counts := vec.Values[float64](state[0]), vec.Values[float64](state[1]), vec.Values[int64](state[2])
	for row, group := range groups {
		t := &s.totals[group]
		t.add(sums[row])
		t.lost += lost[row]
		t.count += counts[row]
	}
	return nil
}

func (s *floatSum) State(from, to int) []*vec.Column {
	totals := s.totals[from:to]
	return []*vec.Column{
		gathered(double, totals, func(t *floatTotal) float64 { return t.sum }),
		gathered(double, totals, func(t *floatTotal) float64 { return t.lost }),
		gathered(bigint, totals, func(t *floatTotal) int64 { return t.count }),
	}
}

func (s *floatSum) Result(from, to int) (*vec.Column, error) {
	return results(double, s.totals[from:to], func(t *floatTotal) (float64, bool) {
		sum := t.sum
		if !math.IsNaN(t.lost) { // an infinite sum makes it NaN
			sum += t.lost
		}
		if s.mean {
			sum /= float64(t.count)
		}
		return sum, t.count > 0
	}), nil
}

func (s *floatSum) Bytes() int64 { return int64(cap(s.totals)) * int64(unsafe.Sizeof(floatTotal{})) }
