package window

import (
	"cmp"
	"math"
	"slices"

	"github.com/weft/weft/host/vec"
)

// stepwise computes growing frames of any aggregate, by asking for its result each time that it has taken more rows.
func (a *folder) stepwise() (*vec.Column, error) {
	c := a.current
	// The rows from first to last-1 are those of partitions that lie wholly in the chunk.
	first, last := 0, c.Rows
	if a.partitions.lo[0] < c.from {
		first = min(a.partitions.hi[0]-c.from, c.Rows)
	}
	if a.partitions.hi[c.Rows-1] > c.to {
		last = max(a.partitions.lo[c.Rows-1]-c.from, first)
	}
	before, err := a.rowByRow(0, first)
	if err != nil {
		return nil, err
	}
	whole, err := a.abreast(first, last)
	if err != nil {
		return nil, err
	}
	after, err := a.rowByRow(last, c.Rows)
	if err != nil {
		return nil, err
	}
	return vec.Concat(a.Type, before, whole, after), nil
}

func (a *folder) rowByRow(from, to int) (_ *vec.Column, err error) {
	results := vec.NewBuilder(a.Type)
	for i := from; i < to; i++ {
		if lo := a.lo[i]; lo != a.start {
			a.growing, a.start, a.end, a.last = a.accumulator(1), lo, lo, nil
		}
		if a.last == nil || a.hi[i] > a.end {
			if err := a.add(a.growing, a.end, a.hi[i], nil); err != nil {
				return nil, err
			}
			if a.last, err = a.growing.Result(0, 1); err != nil {
				return nil, err
			}
			a.end = a.hi[i]
		}
		results.AppendRow(a.last, 0)
	}
	return results.Finish(), nil
}

// abreast takes whole partitions a step at a time, each as a group of one accumulator, so that they share its calls.
func (a *folder) abreast(from, to int) (*vec.Column, error) {
	// A step is the rows of a partition that have one frame.
	type lane struct{ row, added, steps int }
	var lanes []lane
	for i := from; i < to; i++ {
		if i == from || a.lo[i] != a.lo[i-1] {
			lanes = append(lanes, lane{i, a.lo[i], 1})
		} else if a.hi[i] != a.hi[i-1] {
			lanes[len(lanes)-1].steps++
		}
	}
	slices.SortStableFunc(lanes, func(x, y lane) int { return cmp.Compare(y.steps, x.steps) })
	totals, results, picks := a.accumulator(len(lanes)), vec.NewBuilder(a.Type), make([]int32, to-from)
	var rows []int
	var groups []int32
	for step := 1; len(lanes) > 0; step++ {
		rows, groups = rows[:0], groups[:0]
		for group := range lanes {
			l := &lanes[group]
			lo, hi := a.lo[l.row], a.hi[l.row]
			for ; l.added < hi; l.added++ {
				rows, groups = append(rows, l.added), append(groups, int32(group))
			}
			for ; l.row < to && a.lo[l.row] == lo && a.hi[l.row] == hi; l.row++ {
				picks[l.row-from] = int32(results.Len() + group)
			}
		}
		if err := cmp.Or(a.addRows(totals, 0, rows, groups), a.ctx.Err()); err != nil {
			return nil, err
		}
		values, err := totals.Result(0, len(lanes))
		if err != nil {
			return nil, err
		}
		results.AppendRange(values, 0, len(lanes))
		for len(lanes) > 0 && lanes[len(lanes)-1].steps == step {
			lanes = lanes[:len(lanes)-1]
		}
	}
	return results.Finish().View(picks), nil
}

// variance computes growing frames by Welford's steps, in the order and so with the digits of the aggregate.
type variance struct {
	*folder
	// spent is 1 for a sample, and 0 for a population.
	spent                float64
	root                 bool
	count, mean, squares float64
}

func newVariance(a *folder) *variance {
	switch a.Name {
	case "var_samp":
		return &variance{folder: a, spent: 1}
	case "var_pop":
		return &variance{folder: a}
	case "stddev_samp":
		return &variance{folder: a, spent: 1, root: true}
	case "stddev_pop":
		return &variance{folder: a, root: true}
	}
	return nil
}

func (v *variance) compute() (_ *vec.Column, err error) {
	out, valid := make([]float64, len(v.lo)), vec.AllValid(len(v.lo))
	var c chunk
	var values []float64
	var present vec.Bitmap
	for i, lo := range v.lo {
		if lo != v.start {
			v.start, v.end, v.count, v.mean, v.squares = lo, lo, 0, 0, 0
		}
		for ; v.end < v.hi[i]; v.end++ {
			if !c.holds(v.end) {
				if c, err = v.tape.at(v.end); err != nil {
					return nil, err
				}
				values, present = vec.Values[float64](c.Columns[v.args[0]]), c.Columns[v.args[0]].Valid()
			}
			if present.Has(v.end - c.from) {
				distance := values[v.end-c.from] - v.mean
				v.count++
				v.mean += distance / v.count
				v.squares += distance * (distance - distance/v.count)
			}
		}
		if out[i] = v.squares / (v.count - v.spent); v.count <= v.spent {
			valid.Clear(i)
		} else if v.root {
			out[i] = math.Sqrt(out[i])
		}
	}
	return vec.New(v.Type, out, valid), nil
}
