package engine

import (
	"context"
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// groupInputs computes all that an aggregation takes from its input, as rows that can be grouped now or later: the
// keys, then each different filter and argument.
type groupInputs struct {
	width   int // of the input
	columns []groupInput
	feeds   []feed // by aggregate
	// shared is how many of the columns are not for DISTINCT aggregates alone.
	shared int
}

type groupInput struct {
	// given is the expression, or nil for the rows' positions. Value computes it from the input and the earlier columns.
	given, value *expr.Expr
	// filter, unless it is -1, is the column that says in which rows the value is computed.
	filter   int
	isFilter bool
}

// feed says where an aggregate finds its arguments, and its filter unless that is -1.
type feed struct {
	args   []argument
	filter int
}

// argument is a constant, or else a column.
type argument struct {
	constant *vec.Column
	column   int
}

func newGroupInputs(input vec.Schema, spec *plan.Aggregate) *groupInputs {
	g := &groupInputs{width: len(input), feeds: make([]feed, len(spec.Aggregates))}
	for _, key := range spec.Groups {
		g.columns = append(g.columns, groupInput{given: key, value: key, filter: -1})
	}
	for _, distinct := range []bool{false, true} {
		g.shared = len(g.columns)
		for i, e := range spec.Aggregates {
			if e.Distinct == distinct {
				g.feeds[i] = g.feedOf(e)
			}
		}
	}
	return g
}

func (g *groupInputs) feedOf(e *expr.Expr) feed {
	f := feed{filter: -1}
	if e.Filter != nil {
		f.filter = g.column(groupInput{given: e.Filter, filter: -1, isFilter: true})
	}
	for _, arg := range e.Args {
		switch arg.Op {
		case expr.Literal:
			f.args = append(f.args, argument{constant: arg.Value})
		case expr.Column:
			f.args = append(f.args, argument{column: g.column(groupInput{given: arg, filter: -1})})
		default:
			f.args = append(f.args, argument{column: g.column(groupInput{given: arg, filter: f.filter})})
		}
	}
	if e.Aggregator.Ordered {
		f.args = append(f.args, argument{column: g.column(groupInput{filter: -1})})
	}
	return f
}

func (g *groupInputs) find(c groupInput) int {
	return slices.IndexFunc(g.columns, func(other groupInput) bool {
		if c.given == nil || other.given == nil {
			return c.given == other.given
		}
		return other.filter == c.filter && other.isFilter == c.isFilter && other.given.Equal(c.given)
	})
}

func (g *groupInputs) column(c groupInput) int {
	if at := g.find(c); at >= 0 {
		return at
	}
	if c.given != nil {
		c.value = g.reusing(c.given)
	}
	g.columns = append(g.columns, c)
	return len(g.columns) - 1
}

// reusing makes an expression read the parts of it that are already columns.
func (g *groupInputs) reusing(e *expr.Expr) *expr.Expr {
	if e.Op != expr.Call {
		return e
	}
	if at := g.find(groupInput{given: e, filter: -1}); at >= 0 {
		return &expr.Expr{Op: expr.Column, Type: e.Type, Index: g.width + at, Span: e.Span}
	}
	return e.Rewrite(g.reusing)
}

// of returns the columns for a batch whose first row has a position.
func (g *groupInputs) of(ctx context.Context, batch vec.Batch, position int64) (vec.Batch, error) {
	all := vec.Batch{Columns: append(make([]*vec.Column, 0, g.width+len(g.columns)), batch.Columns[:g.width]...), Rows: batch.Rows}
	for _, input := range g.columns {
		var c *vec.Column
		var err error
		switch {
		case input.given == nil:
			c = positions(position, batch.Rows)
		case input.isFilter:
			c, err = passes(ctx, input.value, all)
		case input.filter >= 0:
			c, err = evaluateIn(ctx, input.value, all, all.Columns[g.width+input.filter].TrueRows())
		default:
			c, err = expr.Eval(ctx, input.value, all)
		}
		if err != nil {
			return vec.Batch{}, err
		}
		all.Columns = append(all.Columns, c)
	}
	return vec.Batch{Columns: all.Columns[g.width:], Rows: batch.Rows}, nil
}

// passes returns whether each row passes a filter.
func passes(ctx context.Context, filter *expr.Expr, batch vec.Batch) (*vec.Column, error) {
	rows, err := expr.Select(ctx, filter.Conjuncts(), batch)
	passed := make([]bool, batch.Rows)
	for _, row := range rows {
		passed[row] = true
	}
	return vec.New(vec.Bool.Type(), passed, nil), err
}

// evaluateIn computes an expression in some rows only, and gives NULL in the others.
func evaluateIn(ctx context.Context, e *expr.Expr, batch vec.Batch, rows []int32) (*vec.Column, error) {
	if len(rows) == 0 {
		return vec.Nulls(e.Type, batch.Rows), nil
	}
	c, err := expr.Eval(ctx, e, narrow(batch, rows))
	if err != nil || len(rows) == batch.Rows {
		return c, err
	}
	places := slices.Repeat([]int32{-1}, batch.Rows)
	for i, row := range rows {
		places[row] = int32(i)
	}
	return c.View(places), nil
}

// take returns an aggregate's arguments in the rows that pass its filter, and those rows, or nil for all.
func (f feed) take(rows vec.Batch) (args []*vec.Column, passed []int32) {
	count := rows.Rows
	if f.filter >= 0 {
		if passed = rows.Columns[f.filter].TrueRows(); len(passed) == count {
			passed = nil
		} else if count = len(passed); count == 0 {
			return nil, []int32{}
		}
	}
	args = make([]*vec.Column, len(f.args))
	for i, arg := range f.args {
		switch {
		case arg.constant != nil:
			args[i] = arg.constant.Repeat(0, count)
		case passed != nil:
			args[i] = rows.Columns[arg.column].View(passed)
		default:
			args[i] = rows.Columns[arg.column]
		}
	}
	return args, passed
}
