package index

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestSegmentsAgreeWithBruteForce(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 4))
		step := []int64{1, 1000, 1 << 57}[r.IntN(3)]
		value := func() int64 {
			if r.IntN(20) == 0 {
				return []int64{math.MinInt64, math.MaxInt64}[r.IntN(2)]
			}
			return (r.Int64N(100)-50)*step + r.Int64N(2)
		}
		groups, intervals, classes := Groups{Starts: []int32{0}}, []Interval(nil), []int32(nil)
		for range 1 + r.IntN(2)*r.IntN(4) {
			for range r.IntN(40) {
				groups.Members = append(groups.Members, int32(len(classes)))
				intervals, classes = append(intervals, Interval{value(), value()}), append(classes, r.Int32N(30))
			}
			groups.Starts = append(groups.Starts, int32(len(classes)))
		}
		segments := NewSegments(groups, intervals, classes)
		for range 200 {
			group, v, want := r.IntN(len(groups.Starts)-1), value(), Leaders{None, None}
			for _, row := range groups.Members[groups.Starts[group]:groups.Starts[group+1]] {
				if intervals[row].Low <= v && v <= intervals[row].High {
					want.offer(classes[row])
				}
			}
			if got := segments.Best(int32(group), v); got != want {
				t.Fatalf("seed %d: %d has %v, want %v", seed, v, got, want)
			}
		}
	}
}
