package aggregates

import (
	"slices"

	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/vec"
)

type narrowTotal struct{ sum, count int64 }

// narrowSum adds integers, intervals and decimals of up to 64 bits. A group's exact sum is sum + wraps * 2^64.
type narrowSum struct {
	name string
	ending
	totals []narrowTotal
	// wraps reaches only to the last group whose sum ever wrapped around.
	wraps []int64
}

func (s *narrowSum) Grow(groups int) { s.totals = grown(s.totals, groups) }

func (s *narrowSum) Update(groups []int32, args []*vec.Column) error {
	if args[0].Type.Width() == 4 {
		addIntegers(s, groups, vec.Values[int32](args[0]), args[0].Valid())
	} else {
		addIntegers(s, groups, kernel.Values[int64](args[0]), args[0].Valid())
	}
	return nil
}

func addIntegers[T int32 | int64](s *narrowSum, groups []int32, values []T, valid vec.Bitmap) {
	if addToFew(s, groups, values, valid) {
		return
	}
	for row := 0; row < len(values); row++ {
		if row = addUntilWrap(s.totals, groups, values, valid, row); row < len(values) {
			s.addTotal(groups[row], narrowTotal{int64(values[row]), 1}, 0)
		}
	}
}

// addUntilWrap adds the values from a row on, and returns the row that it left because its sum would wrap, or the end.
func addUntilWrap[T int32 | int64](totals []narrowTotal, groups []int32, values []T, valid vec.Bitmap, from int) int {
	groups = groups[:len(values)]
	for row := uint(from); row < uint(len(values)); row++ {
		if !valid.Has(int(row)) {
			continue
		}
		t, value := &totals[groups[row]], int64(values[row])
		sum := t.sum + value
		if (t.sum^sum)&(value^sum) < 0 {
			return int(row)
		}
		t.sum = sum
		t.count++
	}
	return len(values)
}

func (s *narrowSum) addTotal(group int32, other narrowTotal, wraps int64) {
	t := &s.totals[group]
	sum := t.sum + other.sum
	if (t.sum^sum)&(other.sum^sum) < 0 {
		wraps += other.sum>>63 | 1
	}
	*t = narrowTotal{sum, t.count + other.count}
	if wraps != 0 {
		s.wraps = grown(s.wraps, int(group)+1)
		s.wraps[group] += wraps
	}
}

func (s *narrowSum) wrapsOf(group int) int64 {
	if group < len(s.wraps) {
		return s.wraps[group]
	}
	return 0
}

func (s *narrowSum) Merge(groups []int32, state []*vec.Column) error {
	sums, counts, wraps := vec.Values[int64](state[0]), vec.Values[int64](state[1]), vec.Values[int64](state[2])
	for row, group := range groups {
		s.addTotal(group, narrowTotal{sums[row], counts[row]}, wraps[row])
	}
	return nil
}

func (s *narrowSum) State(from, to int) []*vec.Column {
	sums, counts := vec.Unset[int64](to-from), vec.Unset[int64](to-from)
	for i, t := range s.totals[from:to] {
		sums[i], counts[i] = t.sum, t.count
	}
	wraps := vec.New(bigint, []int64{0}, nil).Repeat(0, to-from)
	if from < len(s.wraps) {
		wraps = vec.New(bigint, grown(slices.Clone(s.wraps[from:min(to, len(s.wraps))]), to-from), nil)
	}
	return []*vec.Column{vec.New(bigint, sums, nil), vec.New(bigint, counts, nil), wraps}
}

func (s *narrowSum) Result(from, to int) (*vec.Column, error) {
	// Any 64-bit sum fits these two types.
	switch plain := !s.mean && from >= len(s.wraps); {
	case plain && s.t.IsWide():
		return results(s.t, s.totals[from:to], func(t *narrowTotal) (vec.Int128, bool) { return vec.Widen(t.sum), t.count > 0 }), nil
	case plain && s.t.Kind == vec.Int64:
		return results(s.t, s.totals[from:to], func(t *narrowTotal) (int64, bool) { return t.sum, t.count > 0 }), nil
	}
	totals := make([]total, to-from)
	for i, t := range s.totals[from:to] {
		totals[i] = total{sum: vec.Int128{Lo: uint64(t.sum), Hi: t.sum>>63 + s.wrapsOf(from+i)}, count: t.count}
	}
	return s.column(s.name, totals)
}

func (s *narrowSum) Bytes() int64 { return 16*int64(cap(s.totals)) + 8*int64(cap(s.wraps)) }
