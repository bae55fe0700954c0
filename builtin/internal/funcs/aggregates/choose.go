package aggregates

import (
	"slices"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func choices() []expr.Function {
	byKey := func(name, summary string, greatest bool) expr.Function {
		return expr.Function{
			Name: name, Signatures: []string{name + "(expr, key)"}, Summary: summary, MinArgs: 2, MaxArgs: 2,
			Bind: func(b *expr.Binding) (*expr.Expr, error) {
				if !coerce.IsOrderable(b.Args[1].Type) {
					return nil, coerce.Mismatch(b, 1, "of a type that can be sorted")
				}
				return choosing(b, choice{keys: []rank{{1, greatest}, {2, true}}, required: 1, ordered: true}), nil
			},
		}
	}
	return []expr.Function{
		byKey("min_by", "The value in the row with the least key; of several, the last.", false),
		byKey("max_by", "The value in the row with the greatest key; of several, the last.", true),
		byPlace("first", "The value in the first row.", false, "first_value"),
		byPlace("last", "The value in the last row.", true, "last_value"),
		byPlace("any_value", "The value in one of the rows.", false),
	}
}

func byPlace(name, summary string, last bool, aliases ...string) expr.Function {
	return expr.Function{
		Name: name, Aliases: aliases, Signatures: []string{name + "(expr[, ignoreNulls])"}, Summary: summary,
		MinArgs: 1, MaxArgs: 2, TakesNullTreatment: true,
		Bind: func(b *expr.Binding) (*expr.Expr, error) {
			if len(b.Args) == 2 {
				flag, err := b.Constant(1)
				ignore, ok := flag.(bool)
				if err != nil || !ok {
					return nil, b.Errorf(1, "the second argument must be true or false")
				}
				b.Args, b.IgnoreNulls = b.Args[:1], b.IgnoreNulls || ignore
			}
			c := choice{keys: []rank{{1, last}}, required: 1, ordered: true}
			if b.IgnoreNulls {
				c.required = 0
			}
			return choosing(b, c), nil
		},
	}
}

// choice describes an aggregate that gives the first argument of one row: the best by the keys, among those whose
// required argument is not NULL. With ordered, the row's place is one more argument.
type choice struct {
	keys     []rank
	required int
	ordered  bool
}

// rank is an argument by which rows are compared.
type rank struct {
	arg      int
	greatest bool
}

func choosing(b *expr.Binding, c choice) *expr.Expr {
	var types []vec.Type
	for _, arg := range b.Args {
		types = append(types, arg.Type)
	}
	if c.ordered {
		types = append(types, bigint)
	}
	return b.Aggregate(types[0], expr.Aggregator{State: types, Ordered: c.ordered, New: func() expr.Accumulator {
		return &chooser{choice: c, held: newHeld(types)}
	}})
}

type chooser struct {
	choice
	held held
	// chosen is each group's row in held, and leading its best row in the batch at hand; both count from 1.
	chosen, leading []int32
	live            int
}

func (c *chooser) Grow(groups int) {
	c.chosen, c.leading = grown(c.chosen, groups), grown(c.leading, groups)
}

// beats returns a function that reports whether row i of a is better than row j of b.
func (c *chooser) beats(a, b []*vec.Column) func(i, j int) bool {
	comparators := make([]func(i, j int) int, len(c.keys))
	for k, key := range c.keys {
		comparators[k] = vec.Comparator(a[key.arg], b[key.arg])
	}
	return func(i, j int) bool {
		for k, compare := range comparators {
			if order := compare(i, j); order != 0 {
				return order > 0 == c.keys[k].greatest
			}
		}
		return false
	}
}

// Update finds each group's best row in the batch first, so that at most one is copied for each.
func (c *chooser) Update(groups []int32, args []*vec.Column) error {
	var touched []int32
	valid, beats := args[c.required].Valid(), c.beats(args, args)
	for row, group := range groups {
		switch leader := int(c.leading[group]); {
		case !valid.Has(row):
		case leader == 0:
			touched = append(touched, group)
			fallthrough
		case beats(row, leader-1):
			c.leading[group] = int32(row + 1)
		}
	}
	var winners []int32
	beats = c.beats(args, c.held.peek())
	for _, group := range touched {
		row, holder := c.leading[group]-1, int(c.chosen[group])
		c.leading[group] = 0
		if holder == 0 {
			c.live++
		} else if !beats(int(row), holder-1) {
			continue
		}
		winners = append(winners, row)
		c.chosen[group] = int32(c.held.rows() + len(winners))
	}
	c.held.add(args, winners)
	if replaced := c.held.rows() - c.live; replaced > len(c.chosen)+64 {
		c.compact()
	}
	return nil
}

// compact drops the rows that better ones replaced.
func (c *chooser) compact() {
	rows := make([]int32, 0, c.live)
	for group, holder := range c.chosen {
		if holder != 0 {
			rows = append(rows, holder-1)
			c.chosen[group] = int32(len(rows))
		}
	}
	c.held.keep(rows)
}

func (c *chooser) Merge(groups []int32, state []*vec.Column) error { return c.Update(groups, state) }

func (c *chooser) rowsOf(from, to int) []int32 {
	rows := slices.Clone(c.chosen[from:to])
	for i := range rows {
		rows[i]--
	}
	return rows
}

func (c *chooser) State(from, to int) []*vec.Column {
	return vec.Batch{Columns: c.held.peek()}.Take(c.rowsOf(from, to)).Columns
}

func (c *chooser) Result(from, to int) (*vec.Column, error) {
	return c.held[0].Peek().Take(c.rowsOf(from, to)), nil
}

func (c *chooser) Bytes() int64 { return 8*int64(cap(c.chosen)) + c.held.bytes() }
