package window

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine/sorter"
	"github.com/weft/weft/host/vec"
)

// spans gives each row of a chunk the tape's rows from lo to hi-1.
type spans struct{ lo, hi []int }

func (s *spans) resize(rows int) {
	s.lo, s.hi = slices.Grow(s.lo[:0], rows)[:rows], slices.Grow(s.hi[:0], rows)[:rows]
}

// places is the chunk at hand, and where its rows stand. Whoever needs the peers covers them first.
type places struct {
	chunk
	partitions, peers runs
}

// runs finds the stretch of rows that each row is in, from a column that marks their starts.
type runs struct {
	spans
	tape                *Tape
	column              int
	start, end, covered int
}

func (r *runs) cover(c chunk) error {
	if r.covered == c.to {
		return nil
	}
	r.resize(c.Rows)
	r.covered = c.to
	marks := vec.Values[bool](c.Columns[r.column])
	for i := range marks {
		if c.from+i == r.end {
			next := i + 1
			for next < len(marks) && !marks[next] {
				next++
			}
			if r.start, r.end = r.end, c.from+next; next == len(marks) {
				if err := r.lookAhead(); err != nil {
					return err
				}
			}
		}
		r.lo[i], r.hi[i] = r.start, r.end
	}
	return nil
}

// advance moves forward to the stretch that holds a row.
func (r *runs) advance(row int) error {
	for r.end <= row {
		r.start, r.end = r.end, r.end+1
		if err := r.lookAhead(); err != nil {
			return err
		}
	}
	return nil
}

func (r *runs) lookAhead() error {
	for r.end < r.tape.rows() {
		c, err := r.tape.at(r.end)
		if err != nil {
			return err
		}
		if i := slices.Index(vec.Values[bool](c.Columns[r.column])[r.end-c.from:], true); i >= 0 {
			r.end += i
			return nil
		}
		r.end = c.to
	}
	return nil
}

// framer finds one function's frames. An empty frame has hi equal to lo.
type framer struct {
	function
	spans
	tape    *Tape
	cursors [2]int
}

func (f *framer) cover(p *places) error {
	f.resize(p.Rows)
	if err := f.edge(p, 0, f.Over.Start, f.lo); err != nil {
		return err
	}
	err := f.edge(p, 1, f.Over.End, f.hi)
	for i, lo := range f.lo {
		f.hi[i] = max(f.hi[i], lo)
	}
	return err
}

// edge fills in the frames' starts (side 0) or ends (side 1).
func (f *framer) edge(p *places, side int, bound expr.Bound, out []int) error {
	within := &p.partitions
	switch {
	case bound.Unbounded:
	case !f.Over.Range:
		for i := range out {
			out[i] = min(max(p.from+i+int(bound.Rows)+side, within.lo[i]), within.hi[i])
		}
		return nil
	case bound.Value != nil:
		return f.seek(p, side, out)
	default:
		within = &p.peers
		if err := within.cover(p.chunk); err != nil {
			return err
		}
	}
	copy(out, [2][]int{within.lo, within.hi}[side])
	return nil
}

// seek finds the first row whose key has reached each row's limit (side 0), or passed it (side 1).
func (f *framer) seek(p *places, side int, out []int) (err error) {
	var c chunk
	var compare func(i, j int) int
	row := f.cursors[side]
	for i := range out {
		for row = max(row, p.partitions.lo[i]); row < p.partitions.hi[i]; row++ {
			if !c.holds(row) {
				if c, err = f.tape.at(row); err != nil {
					return err
				}
				by := f.Over.OrderBy[0]
				key := sorter.Key{Column: c.Columns[f.bounds[side][0]], Descending: by.Descending, NullsFirst: by.NullsFirst}
				compare = key.Against(p.Columns[f.bounds[side][1]])
			}
			if compare(row-c.from, i) >= side {
				break
			}
		}
		out[i] = row
	}
	f.cursors[side] = row
	return nil
}
