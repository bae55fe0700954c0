package optimize

import (
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
)

// joinSides says, for the left and right input of each kind of join, which conditions may be applied to it instead.
var joinSides = map[plan.JoinKind]struct{ after, own [2]bool }{
	plan.Inner: {after: [2]bool{true, true}, own: [2]bool{true, true}},
	plan.Left:  {after: [2]bool{true, false}, own: [2]bool{false, true}},
	plan.Right: {after: [2]bool{false, true}, own: [2]bool{true, false}},
	plan.Semi:  {after: [2]bool{true, false}, own: [2]bool{true, true}},
	plan.Anti:  {after: [2]bool{true, false}, own: [2]bool{false, true}},
}

func (p *pusher) pushIntoJoin(op *plan.Op, join *plan.Join, pending []condition) *plan.Op {
	width := len(op.Inputs[0].Schema)
	var below [2][]condition
	// A side has rows that the join would drop, so only conditions that cannot fail go down.
	sink := func(c condition, allowed [2]bool) bool {
		side, ok := sideOf(c.Expr, width)
		if !ok || !allowed[side] || !isSafe(c.Expr) {
			return false
		}
		below[side] = append(below[side], condition{c.Remap(func(i int) int { return i - side*width }), c.from})
		return true
	}
	rules, own := joinSides[join.Kind], join.Conditions
	join = copyOf(join)
	join.Conditions = nil
	for _, c := range conditionsOf(op, own) {
		if !sink(c, rules.own) {
			join.Conditions = append(join.Conditions, c.Expr)
		}
	}
	var above []condition
	for _, c := range pending {
		switch {
		case sink(c, rules.after):
		case join.Kind == plan.Inner && isSafe(c.Expr) && !hasKeys(join, width):
			// Without a key the join would pair every row with every other first.
			join.Conditions = append(join.Conditions, c.Expr)
		default:
			above = append(above, c)
		}
	}
	op = withInputs(op, p.push(op.Inputs[0], below[0]), p.push(op.Inputs[1], below[1]))
	op.Spec = join
	return filtered(op, above)
}

func hasKeys(join *plan.Join, width int) bool {
	keys, _ := join.Keys(width)
	return len(keys) > 0
}

// isSafe reports whether a condition may be evaluated on any rows, any number of times.
func isSafe(c *expr.Expr) bool { return !c.CanFail() && !c.IsVolatile() }

// sideOf returns the one input of a join that a condition reads: 0 for the left, 1 for the right.
func sideOf(c *expr.Expr, leftColumns int) (side int, ok bool) {
	columns := c.Columns()
	if len(columns) == 0 || columns[len(columns)-1] < leftColumns {
		return 0, true
	}
	return 1, columns[0] >= leftColumns
}
