package compile

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/sparksql/selects"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// joiner holds a join's conditions by when they are tested.
type joiner struct {
	*operator
	spec  *plan.Join
	sides [2]relation
	// width is that of the left input's own columns.
	width int
	// keys are equalities whose first argument reads the left side, and whose second the right, each from 0.
	keys []*expr.Expr
	// safe may be tested on any rows. Failing follow on the pairs that are left, and then late, which no ON can hold.
	safe, failing, late []*expr.Expr
}

func (o *operator) join(spec *plan.Join) (_ relation, err error) {
	j := &joiner{operator: o, spec: spec, width: len(o.inputs[0].Schema)}
	var rest []*expr.Expr
	for _, condition := range spec.Conditions {
		if key := j.asKey(condition); key != nil {
			j.keys = append(j.keys, key)
		} else {
			rest = append(rest, condition)
		}
	}
	var early []*expr.Expr
	early, j.late = cut(rest, o.inexact)
	j.safe, j.failing = cut(early, (*expr.Expr).CanFail)
	for i := range j.sides {
		if j.sides[i], err = j.side(i, rest); err != nil {
			return relation{}, err
		}
	}
	switch {
	case len(j.late) == 0:
		return j.pairs(spec.Kind)
	case spec.Kind == plan.Inner:
		return j.matches()
	}
	return j.byMatches()
}

// asKey returns a copy of an equality between the sides that Spark can test, with its left argument first, or else nil.
func (j *joiner) asKey(condition *expr.Expr) *expr.Expr {
	if keys, _ := (&plan.Join{Conditions: []*expr.Expr{condition}}).Keys(j.width); len(keys) == 0 {
		return nil
	}
	key := *condition
	if key.Args = expr.Refs(vec.Schema{{Type: key.Args[0].Type}, {Type: key.Args[1].Type}}); j.inexact(&key) {
		return nil
	}
	if key.Args = slices.Clone(condition.Args); key.Args[0].Columns()[0] >= j.width {
		slices.Reverse(key.Args)
	}
	return &key
}

// side returns an input with its keys. As natively, a key does not fail on a row that a condition on that side alone keeps
// from matching.
func (j *joiner) side(index int, rest []*expr.Expr) (relation, error) {
	in, err := j.input(index)
	if err != nil {
		return in, err
	}
	guards := slices.DeleteFunc(slices.Clone(rest), func(e *expr.Expr) bool {
		return e.IsVolatile() || slices.ContainsFunc(e.Columns(), func(column int) bool { return (column >= j.width) != (index == 1) })
	})
	values := make([]value, len(j.keys))
	for i, key := range j.keys {
		if values[i].at = &key.Args[index]; key.Args[index].CanFail() {
			values[i].guards, values[i].asColumn = guards, true
		}
	}
	return j.hoistFixed(in, index*j.width, values)
}

// pairs joins by all conditions but the late ones. After the inputs' own columns come the given ones, by their place in the join.
func (j *joiner) pairs(kind plan.JoinKind, more ...int) (relation, error) {
	right := len(j.sides[0].Schema)
	moved := func(conditions []*expr.Expr) (out []*expr.Expr) {
		for _, e := range conditions {
			out = append(out, e.Remap(func(column int) int {
				if column < j.width {
					return column
				}
				return column - j.width + right
			}))
		}
		return out
	}
	join := selects.Join{Kind: kind, Broadcast: j.spec.Broadcast, Then: moved(j.failing)}
	for _, key := range copies(j.keys) {
		key.Args[1] = shifted(key.Args[1], right)
		join.On = append(join.On, key)
	}
	join.On = append(join.On, moved(j.safe)...)
	s, all := j.joining(join, j.sides[0], j.sides[1])
	if s.Pass(0, j.width); kind != plan.Semi && kind != plan.Anti {
		s.Pass(right, right+len(j.inputs[1].Schema))
	}
	for _, column := range more {
		s.Pass(column, column+1)
	}
	return j.query(s, all)
}

// joining starts the statement of a join, and says what is known of its rows.
func (o *operator) joining(join selects.Join, left, right relation) (*selects.Select, relation) {
	join.Sides = [2]selects.Table{left.table(), right.table()}
	return selects.Joining(o.Printer, join), relation{traits: left.and(right.traits).and(traits{costly: true, thinned: true})}
}

// matches returns the pairs that meet every condition.
func (j *joiner) matches(more ...int) (relation, error) {
	pairs, err := j.pairs(plan.Inner, more...)
	if err != nil {
		return pairs, err
	}
	return j.filter(pairs, j.late)
}

// byMatches numbers the rows of both sides, finds the numbers of the pairs that match, and joins the sides through those.
func (j *joiner) byMatches() (_ relation, err error) {
	for i, side := range j.sides {
		if side, err = j.numbered(side); err == nil {
			side, err = j.keep(side.unordered())
		}
		if j.sides[i] = side; err != nil {
			return side, err
		}
	}
	left, right := j.sides[0], j.sides[1]
	leftNumber, rightNumber := len(left.Schema)-1, len(right.Schema)-1
	matches, err := j.matches(leftNumber, len(left.Schema)+rightNumber)
	if err == nil {
		matches, err = j.query(j.from(matches).Pass(len(matches.Schema)-2, len(matches.Schema)), matches)
	}
	if err == nil {
		matches, err = j.fixed(matches)
	}
	if err != nil {
		return matches, err
	}
	first, second := j.spec.Kind, plan.Left
	switch j.spec.Kind {
	case plan.Right:
		first, second = plan.Inner, plan.Right
	case plan.Full:
		first, second = plan.Left, plan.Full
	}
	s, all, err := j.joinOn(first, left, leftNumber, matches, 0)
	if err != nil {
		return all, err
	}
	if s.Pass(0, j.width); first == plan.Semi || first == plan.Anti {
		return j.query(s, all)
	}
	if left, err = j.query(s.Pass(leftNumber+2, leftNumber+3), all); err != nil {
		return left, err
	}
	if s, all, err = j.joinOn(second, left, j.width, right, rightNumber); err != nil {
		return all, err
	}
	return j.query(s.Pass(0, j.width).Pass(j.width+1, j.width+1+len(j.inputs[1].Schema)), all)
}

func (j *joiner) joinOn(kind plan.JoinKind, left relation, leftKey int, right relation, rightKey int) (*selects.Select, relation, error) {
	equal, err := j.job.Env().Call(j.Span, "=", expr.Ref(left.Schema, leftKey), shifted(expr.Ref(right.Schema, rightKey), len(left.Schema)))
	if err != nil {
		return nil, relation{}, err
	}
	s, all := j.joining(selects.Join{Kind: kind, On: []*expr.Expr{equal}}, left, right)
	return s, all, nil
}
