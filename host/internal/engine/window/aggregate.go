package window

import (
	"context"
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// carrier is an accumulator that can make running totals of its groups.
type carrier interface {
	// Carry adds to each marked group, in ascending order, all that the group before it holds.
	Carry(marked []bool)
}

// folder computes an aggregate over frames.
type folder struct {
	framer
	ctx context.Context
	// With frames that only grow, state holds the rows from start to end-1.
	state      []*vec.Column
	growing    expr.Accumulator
	last       *vec.Column
	start, end int
	// levels[i] holds the state of each whole block of fanout^(i+1) rows.
	levels     []*Tape
	partitions *runs
	current    chunk
	// rows and groups are memory that each addSpans reuses.
	rows   []int
	groups []int32
}

func (f function) aggregated(ctx context.Context, tape *Tape) evaluator {
	a := &folder{framer: framer{function: f, tape: tape}, ctx: ctx, start: -1}
	_, carries := f.Aggregator.New().(carrier)
	compute := a.sliding
	switch {
	case slices.Contains([]string{"sum", "try_sum", "avg", "try_avg"}, f.Name) && f.Args[0].Type.IsFloat():
		compute = (&floatSum{folder: a}).compute
	case !f.Over.Start.Unbounded:
	case f.Over.End.Unbounded:
		compute = a.whole
	case carries:
		compute = a.carried
	case newVariance(a) != nil:
		compute = newVariance(a).compute
	default:
		compute = a.stepwise
	}
	return func(p *places) (*vec.Column, error) {
		a.partitions, a.current = &p.partitions, p.chunk
		if err := a.cover(p); err != nil {
			return nil, err
		}
		return compute()
	}
}

func (a *folder) accumulator(groups int) expr.Accumulator {
	accumulator := a.Aggregator.New()
	accumulator.Grow(groups)
	return accumulator
}

// add gives an accumulator rows from to to-1. Assign fills in the groups of the rows from first.
func (a *folder) add(into expr.Accumulator, from, to int, assign func(first int, groups []int32)) error {
	return a.tape.each(from, to, func(c chunk) error {
		groups, args := make([]int32, c.Rows), c.Pick(a.args).Columns
		if assign != nil {
			assign(c.from, groups)
		}
		if a.Aggregator.Ordered {
			order := make([]int64, c.Rows)
			for i := range order {
				order[i] = int64(c.from + i)
			}
			args = append(args, vec.New(vec.Int64.Type(), order, nil))
		}
		if err := a.ctx.Err(); err != nil {
			return err
		}
		return into.Update(groups, args)
	})
}

// whole computes frames that are whole partitions.
func (a *folder) whole() (*vec.Column, error) {
	rows := len(a.lo)
	if a.lo[rows-1] == a.start {
		return a.last.Repeat(0, rows), nil
	}
	owners, ends := make([]int32, rows), []int(nil)
	for i, hi := range a.hi {
		if i == 0 || hi != a.hi[i-1] {
			ends = append(ends, hi)
		}
		owners[i] = int32(len(ends) - 1)
	}
	totals := a.accumulator(len(ends))
	if err := a.add(totals, a.lo[0], a.hi[rows-1], byEnds(ends)); err != nil {
		return nil, err
	}
	results, err := totals.Result(0, len(ends))
	if err != nil {
		return nil, err
	}
	a.start, a.last = a.lo[rows-1], results.Slice(len(ends)-1, len(ends))
	return results.View(owners), nil
}

// byEnds assigns each row to the first group that ends after it.
func byEnds(ends []int) func(first int, groups []int32) {
	group := 0
	return func(first int, groups []int32) {
		for i := range groups {
			for ends[group] <= first+i {
				group++
			}
			groups[i] = int32(group)
		}
	}
}

// carried computes growing frames: a row's group gets what its frame adds, and then the group before it.
func (a *folder) carried() (*vec.Column, error) {
	rows := len(a.lo)
	totals, marked := a.accumulator(rows), make([]bool, rows)
	if a.lo[0] != a.start {
		a.end = a.lo[0]
	} else if err := totals.Merge([]int32{0}, a.state); err != nil {
		return nil, err
	}
	assign := byEnds(a.hi)
	for i := range rows {
		if marked[i] = i > 0 && a.lo[i] == a.lo[i-1]; i > 0 && a.lo[i] > a.hi[i-1] {
			// No frame holds the last rows of the partition before.
			if err := a.add(totals, a.end, a.hi[i-1], assign); err != nil {
				return nil, err
			}
			a.end = a.lo[i]
		}
	}
	if err := a.add(totals, a.end, a.hi[rows-1], assign); err != nil {
		return nil, err
	}
	totals.(carrier).Carry(marked)
	a.start, a.end, a.state = a.lo[rows-1], a.hi[rows-1], totals.State(rows-1, rows)
	return totals.Result(0, rows)
}

// maxResummed is the longest sliding frame that is added up afresh for each row.
const maxResummed = 1024

// floatSum adds floating-point numbers from the left, as Spark does, so that the last digits agree.
type floatSum struct {
	*folder
	sum    float64
	count  int
	chunk  chunk
	values []float64
	valid  vec.Bitmap
}

func (s *floatSum) compute() (_ *vec.Column, err error) {
	var long *vec.Column
	out, valid := make([]float64, len(s.lo)), vec.AllValid(len(s.lo))
	mean := s.Name == "avg" || s.Name == "try_avg"
	for i, lo := range s.lo {
		if !s.Over.Start.Unbounded && s.hi[i]-lo > maxResummed {
			if long == nil {
				if long, err = s.sliding(); err != nil {
					return nil, err
				}
			}
			if out[i] = vec.Values[float64](long)[i]; long.IsNull(i) {
				valid.Clear(i)
			}
			continue
		}
		if lo != s.start {
			s.start, s.end, s.sum, s.count = lo, lo, 0, 0
		}
		if err := s.extend(s.hi[i]); err != nil {
			return nil, err
		}
		if out[i] = s.sum; s.count == 0 {
			valid.Clear(i)
		} else if mean {
			out[i] /= float64(s.count)
		}
	}
	return vec.New(s.Type, out, valid), nil
}

func (s *floatSum) extend(to int) error {
	for s.end < to {
		if !s.chunk.holds(s.end) {
			if err := s.load(); err != nil {
				return err
			}
		}
		sum, count, end := s.sum, s.count, min(to, s.chunk.to)
		for i := s.end - s.chunk.from; i < end-s.chunk.from; i++ {
			if s.valid.Has(i) {
				sum, count = sum+s.values[i], count+1
			}
		}
		s.sum, s.count, s.end = sum, count, end
	}
	return nil
}

func (s *floatSum) load() (err error) {
	if s.chunk, err = s.tape.at(s.end); err != nil {
		return err
	}
	column := s.chunk.Columns[s.args[0]]
	if s.valid = column.Valid(); column.Type.Kind == vec.Float64 {
		s.values = vec.Values[float64](column)
		return nil
	}
	s.values = make([]float64, column.Len())
	for i, value := range vec.Values[float32](column) {
		s.values[i] = float64(value)
	}
	return nil
}
