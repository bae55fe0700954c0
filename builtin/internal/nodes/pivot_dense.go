package nodes

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// mostDenseValues bounds the memory that empty cells waste.
const mostDenseValues = 64

// hasOnlyPlainCalls reports whether each output after the groups is one aggregate function without a filter, so that
// its own rows say whether a cell is empty.
func (g *grouping) hasOnlyPlainCalls() bool {
	return !slices.ContainsFunc(g.outputs[g.groups:], func(e *expr.Expr) bool { return e.Op != expr.Aggregate || e.Filter != nil })
}

// densePivot groups once, by all groups but the last, which is the position of the row's value.
func (g *grouping) densePivot(chain *callChain, input *plan.Op, fields vec.Schema) (*plan.Op, error) {
	groups, count := g.groups-1, len(g.outputs)-g.groups
	position, calls := g.outputs[groups], make([]*expr.Expr, count)
	for i, output := range g.outputs[g.groups:] {
		var cells vec.Schema
		for at := i; at < len(fields); at += count {
			cells = append(cells, fields[at])
		}
		calls[i] = pivoted(output.Substitute(g.beforeGrouping), position, cells)
		if slices.ContainsFunc(calls[i].Args[1:], func(arg *expr.Expr) bool { return arg.Op == expr.Call }) {
			// An argument must not fail on the rows of values that are not listed.
			calls[i].Filter = chain.call("isnotnull", position)
		}
	}
	if err := g.errs.Err(); err != nil {
		return nil, err
	}
	names := g.schema[:groups].Names()
	grouped := plan.NewAggregate(input, slices.Concat(names, g.schema[g.groups:].Names()), g.outputs[:groups], calls)
	outputs := expr.Refs(grouped.Schema[:groups])
	for i := range fields {
		outputs = append(outputs, pivotCell(expr.Ref(grouped.Schema, groups+i%count), i/count))
	}
	return plan.NewProject(grouped, slices.Concat(names, fields.Names()), outputs), chain.err
}

// pivoted returns the aggregate that gives a struct of a call's results, for the rows of each position.
func pivoted(call, position *expr.Expr, cells vec.Schema) *expr.Expr {
	t, inner, probe := vec.StructOf(cells...), call.Aggregator, call.Aggregator.New()
	probe.Grow(1)
	empty, err := probe.Result(0, 1)
	masks := err != nil || !empty.IsNull(0)
	var state []vec.Type
	for _, part := range inner.State {
		state = append(state, vec.ArrayOf(part))
	}
	if masks {
		state = append(state, vec.ArrayOf(vec.Bool.Type()))
	}
	out := *call
	out.Name, out.Type, out.Args = "pivot_"+call.Name, t, slices.Concat([]*expr.Expr{position}, call.Args)
	out.Aggregator = &expr.Aggregator{State: state, Ordered: inner.Ordered, New: func() expr.Accumulator {
		return &cellAccumulator{t: t, width: len(cells), inner: inner.New(), masks: masks}
	}}
	return &out
}

// cellAccumulator gives each group width groups of another accumulator, side by side.
type cellAccumulator struct {
	t     vec.Type
	width int
	inner expr.Accumulator
	// masks is set if the result of no rows is not NULL, as an empty cell must be. Filled then marks the other cells.
	masks  bool
	filled []bool
	cells  []int32
}

func (c *cellAccumulator) Grow(groups int) {
	c.inner.Grow(groups * c.width)
	if c.masks {
		c.filled = append(c.filled, make([]bool, max(groups*c.width-len(c.filled), 0))...)
	}
}

func (c *cellAccumulator) Update(groups []int32, args []*vec.Column) error {
	c.cells = slices.Grow(c.cells[:0], len(groups))
	cells, rest := c.cells[:len(groups)], vec.Batch{Columns: args[1:], Rows: len(groups)}
	positions, listed, width := vec.Values[int32](args[0]), args[0].Valid(), int32(c.width)
	for row, group := range groups {
		cells[row] = group*width + positions[row]
	}
	if listed != nil {
		rows, count := vec.Unset[int32](len(cells)), 0
		for row, cell := range cells {
			rows[count], cells[count] = int32(row), cell
			count += int(listed[row>>6] >> (row & 63) & 1)
		}
		if count == 0 {
			return nil
		}
		cells, rest = cells[:count], rest.View(rows[:count])
	}
	if c.masks {
		for _, cell := range cells {
			c.filled[cell] = true
		}
	}
	return c.inner.Update(cells, rest.Columns)
}

func (c *cellAccumulator) Merge(groups []int32, state []*vec.Column) error {
	cells, parts := make([]int32, 0, len(groups)*c.width), make([]*vec.Column, len(state))
	for _, group := range groups {
		for position := range int32(c.width) {
			cells = append(cells, group*int32(c.width)+position)
		}
	}
	for i, list := range state {
		parts[i] = list.Child(0)
	}
	if c.masks {
		for _, row := range parts[len(parts)-1].TrueRows() {
			c.filled[cells[row]] = true
		}
		parts = parts[:len(parts)-1]
	}
	return c.inner.Merge(cells, parts)
}

func (c *cellAccumulator) State(from, to int) []*vec.Column {
	parts, offsets := c.inner.State(from*c.width, to*c.width), make([]int, to-from+1)
	if c.masks {
		parts = append(parts, vec.New(vec.Bool.Type(), slices.Clone(c.filled[from*c.width:to*c.width]), nil))
	}
	for i := range offsets {
		offsets[i] = i * c.width
	}
	for i, part := range parts {
		parts[i] = vec.NewList(vec.ArrayOf(part.Type), offsets, nil, part.Flat())
	}
	return parts
}

func (c *cellAccumulator) Result(from, to int) (*vec.Column, error) {
	all, err := c.inner.Result(from*c.width, to*c.width)
	if err != nil {
		return nil, err
	}
	columns, cells := make([]*vec.Column, c.width), make([]int32, to-from)
	for position := range columns {
		for i := range cells {
			if cells[i] = int32(i*c.width + position); c.masks && !c.filled[from*c.width+int(cells[i])] {
				cells[i] = -1
			}
		}
		columns[position] = all.Take(cells)
	}
	return vec.NewStruct(c.t, to-from, nil, columns), nil
}

func (c *cellAccumulator) Bytes() int64 { return c.inner.Bytes() + int64(cap(c.filled)+4*cap(c.cells)) }
