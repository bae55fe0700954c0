package plan

import (
	"slices"

	"github.com/weft/weft/host/expr"
)

// JoinKind says which rows a join gives.
type JoinKind uint8

// The kinds of join. A cross join is an inner one without conditions.
const (
	Inner JoinKind = iota
	Left
	Right
	Full
	Semi // the left rows that have a match, once each
	Anti // the left rows that have none
)

func (k JoinKind) String() string {
	return [...]string{"inner", "left", "right", "full", "semi", "anti"}[k]
}

// Join pairs the rows of two inputs for which every condition is true. It gives the left columns, then, unless it is
// Semi or Anti, the right ones. Rows come in no stated order.
type Join struct {
	operator
	Kind JoinKind
	// Conditions see the left columns, then the right ones.
	Conditions []*expr.Expr
	// Broadcast marks the inputs that the user says are small.
	Broadcast [2]bool
}

// NewJoin joins two inputs on a boolean condition, which may be nil. Names in the result may repeat.
func NewJoin(kind JoinKind, left, right *Op, condition *expr.Expr) *Op {
	schema := left.Schema
	if kind != Semi && kind != Anti {
		schema = slices.Concat(left.Schema, right.Schema)
	}
	return &Op{Spec: &Join{Kind: kind, Conditions: condition.Conjuncts()}, Inputs: []*Op{left, right}, Schema: schema}
}

// JoinKey is an equality between the sides of a join. Each expression sees only its own side's columns, from 0.
type JoinKey struct {
	Left, Right *expr.Expr
	// NullSafe lets NULL match NULL.
	NullSafe bool
}

// Keys parts the conditions into equalities that a hash table can answer, and the rest.
func (j *Join) Keys(leftColumns int) (keys []JoinKey, rest []*expr.Expr) {
	reads := func(e *expr.Expr, left bool) bool {
		columns := e.Columns()
		return len(columns) > 0 && !slices.ContainsFunc(columns, func(i int) bool { return (i < leftColumns) != left })
	}
	for _, condition := range j.Conditions {
		if condition.Op == expr.Call && (condition.Name == "=" || condition.Name == "<=>") && !condition.IsVolatile() {
			left, right := condition.Args[0], condition.Args[1]
			if reads(left, false) {
				left, right = right, left
			}
			if reads(left, true) && reads(right, false) {
				right = right.Remap(func(i int) int { return i - leftColumns })
				keys = append(keys, JoinKey{left, right, condition.Name == "<=>"})
				continue
			}
		}
		rest = append(rest, condition)
	}
	return keys, rest
}
