// Package index finds, within groups of rows, those whose bounds hold a value or whose text is near one.
// An index never changes once made, so many goroutines may search it.
package index

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/weft/weft/host/internal/engine/sorter"
	"github.com/weft/weft/host/vec"
)

// Groups parts rows: those of group g are Members[Starts[g]:Starts[g+1]].
type Groups struct{ Starts, Members []int32 }

// Bound is a column of inclusive lower bounds, or upper ones. A NULL holds every value if Open, and otherwise none.
type Bound struct {
	Column      *vec.Column
	Upper, Open bool
	// Leads, on the first bound, says that classes follow its order. A tree split on it alone finds the best soonest.
	Leads bool
}

// encode gives bytes in whose order a bound holds the values that are not before it.
func (b Bound) encode(c *vec.Column) vec.Strings {
	return sorter.Encode([]sorter.Key{{Column: c, Descending: b.Upper, NullsFirst: b.Open}}, c.Len())
}

// axis replaces a bound's values by their ranks.
type axis struct {
	Bound
	sorted vec.Strings
	// ranks is by row. least and most are by node, over its subtree.
	ranks, least, most []int32
}

// Bounds is a k-d tree for each group, with an axis for each bound. The root of rows[from:to] is in their middle.
type Bounds struct {
	starts, rows []int32
	axes         []axis
	// classes is by row, and leaders by node.
	classes []int32
	leaders []Leaders
	// byClass, where there are many axes, has the same rows in trees that are split on their classes alone. It is quick
	// where many rows hold a value, which is where a k-d tree is slow.
	byClass *Bounds
}

// None stands for a missing class.
const None = math.MaxInt32

// Leaders are the two least different classes of some rows.
type Leaders struct{ First, Second int32 }

func (l *Leaders) offer(class int32) {
	if class < l.First {
		l.First, l.Second = class, l.First
	} else if class > l.First {
		l.Second = min(l.Second, class)
	}
}

func (l *Leaders) merge(other Leaders) {
	l.offer(other.First)
	l.offer(other.Second)
}

// NewBounds indexes rows. Classes, a number for each row, is needed only by Best.
func NewBounds(groups Groups, bounds []Bound, classes []int32) *Bounds {
	b := &Bounds{starts: groups.Starts, rows: slices.Clone(groups.Members), classes: classes}
	if classes != nil {
		b.leaders = make([]Leaders, len(b.rows))
	}
	for _, bound := range bounds {
		keys := bound.encode(bound.Column)
		a := axis{Bound: bound, ranks: make([]int32, keys.Len()), least: make([]int32, len(b.rows)), most: make([]int32, len(b.rows))}
		a.sorted = vec.MakeStrings(0, 0)
		for _, row := range sorter.Order(&keys) {
			if n := a.sorted.Len(); n == 0 || a.sorted.At(n-1) != keys.At(int(row)) {
				a.sorted.AppendBytes(keys.Bytes(int(row)))
			}
			a.ranks[row] = int32(a.sorted.Len() - 1)
		}
		b.axes = append(b.axes, a)
	}
	var splits [][]int32
	for _, a := range b.axes {
		if splits = append(splits, a.ranks); a.Leads {
			break
		}
	}
	b.buildAll(splits)
	if classes != nil && len(bounds) > 2 {
		b.byClass = b.splitOnClasses()
	}
	return b
}

func (b *Bounds) splitOnClasses() *Bounds {
	other := &Bounds{starts: b.starts, rows: slices.Clone(b.rows), classes: b.classes, leaders: make([]Leaders, len(b.rows))}
	for _, a := range b.axes {
		a.least, a.most = make([]int32, len(b.rows)), make([]int32, len(b.rows))
		other.axes = append(other.axes, a)
	}
	other.buildAll([][]int32{b.classes})
	return other
}

func (b *Bounds) buildAll(splits [][]int32) {
	for g := 1; g < len(b.starts); g++ {
		b.build(int(b.starts[g-1]), int(b.starts[g]), splits, 0)
	}
}

// Bytes estimates the memory held.
func (b *Bounds) Bytes() int64 {
	bytes := 4*len(b.rows) + 12*len(b.leaders)
	for i := range b.axes {
		bytes += b.axes[i].sorted.Size() + 20*len(b.axes[i].ranks)
	}
	if b.byClass != nil {
		bytes += (12 + 8*len(b.axes)) * len(b.rows)
	}
	return int64(bytes)
}

// build makes a tree whose levels are split on each list of ranks in turn, and returns its root, or -1.
func (b *Bounds) build(from, to int, splits [][]int32, depth int) int {
	if from >= to {
		return -1
	}
	node := (from + to) / 2
	if len(splits) > 0 {
		placeNth(b.rows[from:to], node-from, splits[depth%len(splits)])
	}
	row := b.rows[node]
	for i := range b.axes {
		a := &b.axes[i]
		a.least[node], a.most[node] = a.ranks[row], a.ranks[row]
	}
	if b.leaders != nil {
		b.leaders[node] = Leaders{b.classes[row], None}
	}
	for _, child := range [2]int{b.build(from, node, splits, depth+1), b.build(node+1, to, splits, depth+1)} {
		if child < 0 {
			continue
		}
		for i := range b.axes {
			a := &b.axes[i]
			a.least[node], a.most[node] = min(a.least[node], a.least[child]), max(a.most[node], a.most[child])
		}
		if b.leaders != nil {
			b.leaders[node].merge(b.leaders[child])
		}
	}
	return node
}

// placeNth moves rows so that none before the nth has a greater rank, and none after it a lesser one.
func placeNth(rows []int32, n int, ranks []int32) {
	for low, high := 0, len(rows)-1; low < high; {
		pivot, i, j := ranks[rows[low+rand.IntN(high-low+1)]], low, high
		for i <= j {
			for ranks[rows[i]] < pivot {
				i++
			}
			for ranks[rows[j]] > pivot {
				j--
			}
			if i <= j {
				rows[i], rows[j] = rows[j], rows[i]
				i, j = i+1, j-1
			}
		}
		if j < n {
			low = i
		}
		if n < i {
			high = j
		}
	}
}

// Search looks for the rows of one batch, on one goroutine.
type Search struct {
	*Bounds
	columns []*vec.Column
	values  []vec.Strings
	// limits has, for each axis, the first rank that does not hold the value at hand.
	limits []int32
	// steps is how many more nodes improve may test.
	steps int
}

// Search takes a column of values for each bound, of its type.
func (b *Bounds) Search(columns []*vec.Column) *Search {
	s := &Search{Bounds: b, limits: make([]int32, len(columns))}
	for i, c := range columns {
		c = c.Flat()
		s.columns, s.values = append(s.columns, c), append(s.values, b.axes[i].encode(c))
	}
	return s
}

// aim returns the tree in which to look for a row. It is empty for a NULL.
func (s *Search) aim(group int32, row int) (from, to int) {
	for i, c := range s.columns {
		if c.IsNull(row) {
			return 0, 0
		}
		sorted, value := &s.axes[i].sorted, s.values[i].At(row)
		s.limits[i] = int32(sort.Search(sorted.Len(), func(rank int) bool { return sorted.At(rank) > value }))
	}
	return int(s.starts[group]), int(s.starts[group+1])
}

// test says whether some rows under a node may match, whether all do, and whether its own does.
func (s *Search) test(node int) (some, all, own bool) {
	all, own = true, true
	for i, limit := range s.limits {
		a := &s.axes[i]
		if a.least[node] >= limit {
			return false, false, false
		}
		all, own = all && a.most[node] < limit, own && a.ranks[s.rows[node]] < limit
	}
	return true, all, own
}

// Find returns the rows of a group that hold a row's values, ascending, in the memory of found.
func (s *Search) Find(found []int32, group int32, row int) []int32 {
	from, to := s.aim(group, row)
	found = s.collect(found[:0], from, to)
	slices.Sort(found)
	return found
}

func (s *Search) collect(found []int32, from, to int) []int32 {
	if from >= to {
		return found
	}
	node := (from + to) / 2
	switch some, all, own := s.test(node); {
	case !some:
		return found
	case all:
		return append(found, s.rows[from:to]...)
	case own:
		found = append(found, s.rows[node])
	}
	return s.collect(s.collect(found, from, node), node+1, to)
}

// Best returns the leaders among the rows that Find would give, without visiting them all.
func (s *Search) Best(group int32, row int) Leaders {
	best := Leaders{None, None}
	from, to := s.aim(group, row)
	if s.byClass != nil {
		const mostSteps = 256
		first := Search{Bounds: s.byClass, limits: s.limits, steps: mostSteps}
		if first.improve(&best, from, to); first.steps > 0 {
			return best
		}
	}
	s.steps = math.MaxInt
	s.improve(&best, from, to)
	return best
}

func (s *Search) improve(best *Leaders, from, to int) {
	if from >= to || s.steps == 0 {
		return
	}
	node := (from + to) / 2
	below := s.leaders[node]
	if below.First >= best.Second || (below.First == best.First && below.Second >= best.Second) {
		return
	}
	s.steps--
	switch some, all, own := s.test(node); {
	case !some:
		return
	case all:
		best.merge(below)
		return
	case own:
		best.offer(s.classes[s.rows[node]])
	}
	if node+1 < to && s.leaders[(node+1+to)/2].First < s.leaders[(from+node)/2].First {
		s.improve(best, node+1, to)
		s.improve(best, from, node)
		return
	}
	s.improve(best, from, node)
	s.improve(best, node+1, to)
}
