// Package window computes window functions over sorted rows.
//
// It works on a tape of whole partitions, a chunk at a time. Both ends of every frame only move forward, so cursors
// find them in one pass, and a partition need not fit in memory.
package window

import (
	"context"
	"slices"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Program is the functions of one operator. A row of its tapes has the input's columns, then those of Inputs, then two
// booleans: whether the row starts a partition, and whether it starts a run of peers.
type Program struct {
	Inputs    []*expr.Expr
	width     int
	functions []function
}

type function struct {
	*expr.Expr
	args []int
	// bounds are the columns of the key and of its limit, at each end of a RANGE frame with offsets.
	bounds [2][2]int
}

// evaluator returns a function's values for each chunk of a tape in turn.
type evaluator func(p *places) (*vec.Column, error)

// Compile returns the program of functions over so many input columns.
func Compile(width int, functions []*expr.Expr) *Program {
	p := &Program{width: width}
	for _, e := range functions {
		f, args := function{Expr: e}, e.Args
		if e.Aggregator == nil {
			args = args[:min(len(args), 1)]
		}
		for _, arg := range args {
			f.args = append(f.args, p.column(arg))
		}
		for i, bound := range []expr.Bound{e.Over.Start, e.Over.End} {
			if bound.Value != nil {
				f.bounds[i] = [2]int{p.column(bound.Key), p.column(bound.Value)}
			}
		}
		p.functions = append(p.functions, f)
	}
	return p
}

func (p *Program) column(e *expr.Expr) int {
	if e.Op == expr.Column {
		return e.Index
	}
	i := slices.IndexFunc(p.Inputs, e.Equal)
	if i < 0 {
		i, p.Inputs = len(p.Inputs), append(p.Inputs, e)
	}
	return p.width + i
}

// ReadsPeers reports whether the marks of peers matter.
func (p *Program) ReadsPeers() bool {
	return slices.ContainsFunc(p.functions, func(f function) bool {
		return f.Name != "row_number" && f.Over.Range || slices.Contains([]string{"rank", "dense_rank", "percent_rank", "cume_dist"}, f.Name)
	})
}

// Run emits the input's columns and the functions' for a tape of whole partitions.
func (p *Program) Run(ctx context.Context, tape *Tape, emit func(vec.Batch) error) error {
	evaluators := make([]evaluator, len(p.functions))
	for i, f := range p.functions {
		evaluators[i] = f.evaluator(ctx, tape)
	}
	marks := p.width + len(p.Inputs)
	at := &places{partitions: runs{tape: tape, column: marks}, peers: runs{tape: tape, column: marks + 1}}
	return tape.each(0, tape.rows(), func(c chunk) error {
		at.chunk = c
		if err := at.partitions.cover(c); err != nil {
			return err
		}
		columns := slices.Clone(c.Columns[:p.width])
		for i, evaluate := range evaluators {
			column, err := evaluate(at)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err != nil {
				return diag.At(p.functions[i].Span, err)[0]
			}
			columns = append(columns, column)
		}
		return emit(vec.Batch{Columns: columns, Rows: c.Rows})
	})
}

func (f function) evaluator(ctx context.Context, tape *Tape) evaluator {
	switch f.Name {
	case "row_number", "rank", "dense_rank", "ntile":
		return f.ranks()
	case "percent_rank", "cume_dist":
		return f.shares
	case "lag", "lead":
		return f.shifted(ctx, tape)
	case "nth_value":
		return f.nth(tape, f.constant(1))
	case "first", "any_value":
		return f.nth(tape, 1)
	case "last":
		return f.nth(tape, -1)
	}
	return f.aggregated(ctx, tape)
}

func (f function) constant(arg int) int { return int(vec.Values[int32](f.Args[arg].Value)[0]) }
