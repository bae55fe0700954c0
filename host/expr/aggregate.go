package expr

import "github.com/weft/weft/host/vec"

// Aggregator computes an aggregate function.
type Aggregator struct {
	// State gives the types of the columns that carry partial results between workers and through spill files.
	State []vec.Type
	// Ordered marks a function whose result depends on the order of rows, such as first. Its Update gets one more
	// argument, a bigint that grows with the row's place in the input, and its result must not depend on the order of
	// calls to Update and Merge.
	Ordered bool
	New     func() Accumulator
}

// Accumulator holds one aggregate for many groups, numbered from 0. One goroutine uses it. It copies what it keeps
// of its arguments, so that Bytes is true.
type Accumulator interface {
	// Grow raises the number of groups. A group that gets no row has the result of an empty input.
	Grow(groups int)
	// Update adds row i of args to group groups[i].
	Update(groups []int32, args []*vec.Column) error
	// Merge adds row i of state, which State made, to group groups[i].
	Merge(groups []int32, state []*vec.Column) error
	// State returns a copy of the partial results of groups from to to-1.
	State(from, to int) []*vec.Column
	// Result returns a copy of the results of groups from to to-1. More rows may be added afterwards.
	Result(from, to int) (*vec.Column, error)
	// Bytes estimates the memory held, in constant time.
	Bytes() int64
}
