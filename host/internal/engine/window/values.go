package window

import (
	"context"
	"errors"
	"math"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func (f function) ranks() evaluator {
	dense := 0
	return func(p *places) (*vec.Column, error) {
		if f.Name == "rank" || f.Name == "dense_rank" {
			if err := p.peers.cover(p.chunk); err != nil {
				return nil, err
			}
		}
		out, starts, most := make([]int32, p.Rows), p.partitions.lo, 0
		switch f.Name {
		case "row_number":
			for i, start := range starts {
				n := p.from + i - start + 1
				out[i], most = int32(n), max(most, n)
			}
		case "rank":
			for i, start := range starts {
				n := p.peers.lo[i] - start + 1
				out[i], most = int32(n), max(most, n)
			}
		case "dense_rank":
			for i, start := range starts {
				if row := p.from + i; row == start {
					dense = 1
				} else if row == p.peers.lo[i] {
					dense++
				}
				out[i], most = int32(dense), max(most, dense)
			}
		default:
			buckets := f.constant(0)
			for i, start := range starts {
				out[i] = int32(bucket(p.from+i-start, p.partitions.hi[i]-start, buckets) + 1)
			}
		}
		if most > math.MaxInt32 {
			return nil, errors.New(f.Name + ": the result does not fit int")
		}
		return vec.New(f.Type, out, nil), nil
	}
}

// bucket deals rows into buckets, of which the first are larger by one.
func bucket(row, rows, buckets int) int {
	size, larger := rows/buckets, rows%buckets
	if row < larger*(size+1) {
		return row / (size + 1)
	}
	return (row - larger) / size
}

func (f function) shares(p *places) (*vec.Column, error) {
	if err := p.peers.cover(p.chunk); err != nil {
		return nil, err
	}
	counted, less := p.peers.hi, 0
	if f.Name == "percent_rank" {
		counted, less = p.peers.lo, 1
	}
	out := make([]float64, p.Rows)
	for i, start := range p.partitions.lo {
		out[i] = float64(counted[i]-start) / float64(max(p.partitions.hi[i]-start-less, 1))
	}
	return vec.New(f.Type, out, nil), nil
}

// picker takes one value from each frame.
type picker struct {
	framer
	// n counts from 1 at the frame's start, or from -1 at its end.
	n int
	// present holds the values that are not NULL, for IGNORE NULLS.
	present  *Tape
	counters [2]struct{ row, values int }
}

// pick also returns where each value was found, which is negative if the frame is too short.
func (k *picker) pick(p *places) (*vec.Column, []int, error) {
	if err := k.cover(p); err != nil {
		return nil, nil, err
	}
	source, column := k.tape, k.args[0]
	if k.IgnoreNulls {
		if err := k.skipNulls(); err != nil {
			return nil, nil, err
		}
		source, column = k.present, 0
	}
	rows := make([]int, p.Rows)
	for i, lo := range k.lo {
		row := lo + k.n - 1
		if k.n < 0 {
			row = k.hi[i] + k.n
		}
		if rows[i] = row; row < lo || row >= k.hi[i] {
			rows[i] = -1
		}
	}
	values, err := source.gather(k.Type, column, rows)
	return values, rows, err
}

// skipNulls turns the frames into rows of present.
func (k *picker) skipNulls() (err error) {
	if k.present == nil {
		k.present = NewTape(k.tape.store)
		if err := k.tape.each(0, k.tape.rows(), k.keepPresent); err != nil {
			return err
		}
	}
	for side, edges := range [2][]int{k.lo, k.hi} {
		var c chunk
		var valid vec.Bitmap
		counter := &k.counters[side]
		for i, edge := range edges {
			for ; counter.row < edge; counter.row++ {
				if !c.holds(counter.row) {
					if c, err = k.tape.at(counter.row); err != nil {
						return err
					}
					valid = c.Columns[k.args[0]].Valid()
				}
				if valid.Has(counter.row - c.from) {
					counter.values++
				}
			}
			edges[i] = counter.values
		}
	}
	return nil
}

func (k *picker) keepPresent(c chunk) error {
	rows, valid := make([]int32, 0, c.Rows), c.Columns[k.args[0]].Valid()
	for i := range c.Rows {
		if valid.Has(i) {
			rows = append(rows, int32(i))
		}
	}
	return k.present.Add(c.Pick(k.args[:1]).Take(rows))
}

func (f function) nth(tape *Tape, n int) evaluator {
	k := &picker{framer: framer{function: f, tape: tape}, n: n}
	return func(p *places) (*vec.Column, error) {
		values, _, err := k.pick(p)
		return values, err
	}
}

// shifted computes lag and lead as a pick among the rows before or after the current one.
func (f function) shifted(ctx context.Context, tape *Tape) evaluator {
	n, framed := f.constant(1), *f.Expr
	if f.Name == "lag" {
		n = -n
	}
	switch f.Expr = &framed; {
	case n == 0:
		return func(p *places) (*vec.Column, error) { return p.Columns[f.args[0]], nil }
	case n < 0:
		framed.Over = &expr.Over{Start: expr.Bound{Unbounded: true}, End: expr.Bound{Rows: -1}}
	default:
		framed.Over = &expr.Over{Start: expr.Bound{Rows: 1}, End: expr.Bound{Unbounded: true}}
	}
	k := &picker{framer: framer{function: f, tape: tape}, n: n}
	return func(p *places) (*vec.Column, error) {
		values, rows, err := k.pick(p)
		if err != nil || len(f.Args) < 3 {
			return values, err
		}
		// The default may fail, so it is evaluated only where it is needed.
		var missing []int32
		picks := make([]int32, len(rows))
		for i, row := range rows {
			if picks[i] = int32(i); row < 0 {
				picks[i], missing = int32(len(rows)+len(missing)), append(missing, int32(i))
			}
		}
		if missing == nil {
			return values, nil
		}
		defaults, err := expr.Eval(ctx, f.Args[2], p.View(missing))
		if err != nil {
			return nil, err
		}
		return vec.Concat(f.Type, values, defaults).View(picks), nil
	}
}
