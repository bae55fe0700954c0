package window

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// fanout is how many rows, or blocks of the level below, make a block.
const (
	fanoutBits = 3
	fanout     = 1 << fanoutBits
)

// phase is where the blocks of a partition begin in a level: block b is made of the fanout entries from b*fanout+phase.
// So blocks count from the partition's first row, and floating-point results do not depend on where it lies on the tape.
func phase(partitionStart, level int) int { return (partitionStart >> (fanoutBits * level)) % fanout }

// sliding computes any frames from a tree of partial results, in time that grows with the logarithm of their length.
func (a *folder) sliding() (*vec.Column, error) {
	totals := a.accumulator(len(a.lo))
	if err := a.descend(totals, 0, a.spans); err != nil {
		return nil, err
	}
	return totals.Result(0, len(a.lo))
}

// descend adds spans of one level from the left: their ragged ends from it, and their middles from the level above.
func (a *folder) descend(totals expr.Accumulator, level int, s spans) error {
	left, right, above := s.hi, s.hi, spans{}
	for i, lo := range s.lo {
		if s.hi[i]-lo > 3*fanout {
			if above.lo == nil {
				left, right = slices.Clone(s.hi), slices.Clone(s.hi)
				above = spans{make([]int, len(s.lo)), make([]int, len(s.lo))}
			}
			shift := phase(a.partitions.lo[i], level)
			above.lo[i], above.hi[i] = (lo-shift+fanout-1)/fanout, (s.hi[i]-shift)/fanout
			left[i], right[i] = above.lo[i]*fanout+shift, above.hi[i]*fanout+shift
		}
	}
	if err := a.addSpans(totals, level, spans{s.lo, left}); err != nil || above.lo == nil {
		return err
	}
	if level == len(a.levels) {
		if err := a.addLevel(); err != nil {
			return err
		}
	}
	if err := a.descend(totals, level+1, above); err != nil {
		return err
	}
	return a.addSpans(totals, level, spans{right, s.hi})
}

func (a *folder) addSpans(totals expr.Accumulator, level int, s spans) error {
	rows, groups := a.rows[:0], a.groups[:0]
	for i, lo := range s.lo {
		for row := lo; row < s.hi[i]; row++ {
			rows, groups = append(rows, row), append(groups, int32(i))
		}
		if len(rows) >= vec.DefaultBatchRows || i == len(s.lo)-1 {
			if err := a.addRows(totals, level, rows, groups); err != nil {
				return err
			}
			rows, groups = rows[:0], groups[:0]
		}
	}
	a.rows, a.groups = rows, groups
	return a.ctx.Err()
}

func (a *folder) addRows(totals expr.Accumulator, level int, rows []int, groups []int32) error {
	if level > 0 {
		all := format.AllColumns(make(vec.Schema, len(a.Aggregator.State)))
		return a.levels[level-1].pick(all, rows, func(first int, states vec.Batch) error {
			return totals.Merge(groups[first:first+states.Rows], states.Columns)
		})
	}
	return a.tape.pick(a.args, rows, func(first int, args vec.Batch) error {
		if a.Aggregator.Ordered {
			order := make([]int64, args.Rows)
			for i := range order {
				order[i] = int64(rows[first+i])
			}
			args.Columns = append(args.Columns, vec.New(vec.Int64.Type(), order, nil))
		}
		return totals.Update(groups[first:first+args.Rows], args.Columns)
	})
}

func (a *folder) addLevel() error {
	const blocksAtOnce = 512
	below, level := a.tape, NewTape(a.tape.store)
	if len(a.levels) > 0 {
		below = a.levels[len(a.levels)-1]
	}
	var s spans
	owner, blockRows := runs{tape: a.tape, column: a.partitions.column}, fanout<<(fanoutBits*len(a.levels))
	for first, blocks := 0, below.rows()/fanout; first < blocks; first += blocksAtOnce {
		count := min(blocksAtOnce, blocks-first)
		s.resize(count)
		for i := range count {
			// Whatever its phase, a block holds this row. One that runs past its partition is never read.
			if err := owner.advance((first+i+1)*blockRows - 1); err != nil {
				return err
			}
			s.lo[i] = (first+i)*fanout + phase(owner.start, len(a.levels))
			s.hi[i] = min(s.lo[i]+fanout, below.rows())
		}
		totals := a.accumulator(count)
		if err := a.addSpans(totals, len(a.levels), s); err != nil {
			return err
		}
		if err := level.Add(vec.Batch{Columns: totals.State(0, count), Rows: count}); err != nil {
			return err
		}
	}
	a.levels = append(a.levels, level)
	return nil
}
