package index

import (
	"math"
	"math/bits"
	"slices"
)

// Interval is the integers from Low to High. It is empty if Low is greater.
type Interval struct{ Low, High int64 }

// Segments cuts the integers, for each group, wherever the interval of one of its rows starts or ends. All values of a
// segment have the same leaders, so one search finds them.
type Segments struct {
	// The segments of group g start at points[starts[g]:starts[g+1]].
	starts  []int
	points  []int64
	leaders []Leaders
	// guide, if there is one group, counts the points before each of some equal steps from base.
	guide []uint32
	base  int64
	shift uint
}

// NewSegments takes an interval and a class for each row.
func NewSegments(groups Groups, intervals []Interval, classes []int32) *Segments {
	s := &Segments{starts: make([]int, 1, len(groups.Starts)), points: make([]int64, 0, 2*len(intervals))}
	for g := 1; g < len(groups.Starts); g++ {
		first := len(s.points)
		for _, row := range groups.Members[groups.Starts[g-1]:groups.Starts[g]] {
			if in := intervals[row]; in.Low <= in.High {
				if s.points = append(s.points, in.Low); in.High < math.MaxInt64 {
					s.points = append(s.points, in.High+1)
				}
			}
		}
		slices.Sort(s.points[first:])
		s.points = s.points[:first+len(slices.Compact(s.points[first:]))]
		s.starts = append(s.starts, len(s.points))
	}
	if len(s.starts) == 2 && len(s.points) > 3 {
		s.makeGuide()
	}
	s.leaders = make([]Leaders, len(s.points))
	var tree []Leaders
	for g := range int32(len(s.starts) - 1) {
		first, count := s.starts[g], s.starts[g+1]-s.starts[g]
		// Node n has the children 2n and 2n+1, and the segments are the last nodes.
		tree = slices.Grow(tree[:0], 2*count)[:2*count]
		for node := range tree {
			tree[node] = Leaders{None, None}
		}
		for _, row := range groups.Members[groups.Starts[g]:groups.Starts[g+1]] {
			if in := intervals[row]; in.Low <= in.High {
				cover(tree, count+s.after(g, in.Low)-1-first, count+s.after(g, in.High)-first, classes[row])
			}
		}
		for node := 2; node < len(tree); node++ {
			tree[node].merge(tree[node/2])
		}
		copy(s.leaders[first:], tree[count:])
	}
	return s
}

// cover offers a class to the fewest nodes that have just the leaves from to to-1 under them.
func cover(tree []Leaders, from, to int, class int32) {
	for ; from < to; from, to = (from+1)/2, to/2 {
		if from&1 == 1 {
			tree[from].offer(class)
		}
		if to&1 == 1 {
			tree[to-1].offer(class)
		}
	}
}

// makeGuide spans all points but the outer two, which may stand for open ends.
func (s *Segments) makeGuide() {
	s.base = s.points[1]
	width := uint64(s.points[len(s.points)-2] - s.base)
	s.shift = uint(max(bits.Len64(width)-bits.Len(uint(len(s.points))), 0))
	s.guide = make([]uint32, width>>s.shift+2)
	s.guide[0] = 1
	for _, point := range s.points[1 : len(s.points)-1] {
		s.guide[uint64(point-s.base)>>s.shift+1]++
	}
	for i := 1; i < len(s.guide); i++ {
		s.guide[i] += s.guide[i-1]
	}
}

// after returns the place of the group's first point that is greater than a value.
func (s *Segments) after(group int32, value int64) int {
	from, to := s.starts[group], s.starts[group+1]
	if s.guide != nil && value >= s.base && value < s.points[to-2] {
		step := uint64(value-s.base) >> s.shift
		from, to = int(s.guide[step]), int(s.guide[step+1])
	}
	for from < to {
		if middle := int(uint(from+to) / 2); s.points[middle] <= value {
			from = middle + 1
		} else {
			to = middle
		}
	}
	return from
}

// Best returns the leaders among the rows of a group whose intervals hold a value.
func (s *Segments) Best(group int32, value int64) Leaders {
	if at := s.after(group, value); at > s.starts[group] {
		return s.leaders[at-1]
	}
	return Leaders{None, None}
}
