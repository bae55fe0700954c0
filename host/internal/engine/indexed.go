package engine

import (
	"context"
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine/index"
	"github.com/weft/weft/host/vec"
)

// joinIndex narrows the rows of a key to those that may meet a join's inequalities or its bound on an edit distance.
// The conditions themselves still decide.
type joinIndex struct {
	probe  []*expr.Expr
	search func(columns []*vec.Column) finder
	bytes  int64
}

type finder interface {
	Find(found []int32, group int32, row int) []int32
}

// newIndex returns the zero index if no condition suits one. It does so too if an operand fails, since the conditions
// may never reach that row.
func (t *joinTable) newIndex(ctx context.Context) joinIndex {
	const fewestForEachKey = 8
	if len(t.residual) == 0 || t.keys.Starts == nil || t.rows.Rows < fewestForEachKey*t.keys.Keys {
		return joinIndex{}
	}
	groups := index.Groups{Starts: t.keys.Starts, Members: t.keys.Members}
	var bounds []index.Bound
	var values []*expr.Expr
	for _, condition := range t.residual {
		less, greater, ok := inequality(condition)
		if !ok {
			continue
		}
		if call, limit, ok := editLimit(less, greater); ok {
			if column, probe, _ := t.operands(ctx, call.Args[0], call.Args[1]); column != nil {
				edits := index.NewEdits(groups, column, limit)
				return joinIndex{[]*expr.Expr{probe}, func(c []*vec.Column) finder { return edits.Search(c[0]) }, edits.Bytes()}
			}
		}
		if column, probe, swapped := t.operands(ctx, less, greater); column != nil {
			bounds, values = append(bounds, index.Bound{Column: column, Upper: swapped}), append(values, probe)
		}
	}
	if len(bounds) == 0 {
		return joinIndex{}
	}
	tree := index.NewBounds(groups, bounds, nil)
	return joinIndex{values, func(c []*vec.Column) finder { return tree.Search(c) }, tree.Bytes()}
}

// indexBytes estimates the most that newIndex holds while it indexes so many rows, of so many bytes.
func (j *joiner) indexBytes(rows, bytes int64) (total int64) {
	const perBound, perSegment = 64, 48
	for _, condition := range j.residual {
		less, greater, ok := inequality(condition)
		if !ok || j.onOneSide(condition) {
			continue
		}
		if _, limit, ok := editLimit(less, greater); ok {
			// No text has more segments than bytes.
			return perSegment * min(rows*(int64(limit)+1), rows+bytes)
		}
		total += perBound * rows
	}
	return total
}

func (j *joiner) onOneSide(e *expr.Expr) bool {
	width := len(j.inputs[0].Schema)
	return onSide(e, 0, width) != nil || onSide(e, 1, width) != nil
}

func inequality(e *expr.Expr) (less, greater *expr.Expr, ok bool) {
	switch {
	case e.Op != expr.Call || e.IsVolatile():
	case e.Name == "<" || e.Name == "<=":
		return e.Args[0], e.Args[1], true
	case e.Name == ">" || e.Name == ">=":
		return e.Args[1], e.Args[0], true
	}
	return nil, nil, false
}

// editLimit recognises levenshtein(a, b) <= limit.
func editLimit(call, bound *expr.Expr) (*expr.Expr, int, bool) {
	if call.Op != expr.Call || call.Name != "levenshtein" || len(call.Args) != 2 || call.Args[0].Type.Kind != vec.String ||
		bound.Op != expr.Literal || bound.Type.Kind != vec.Int32 || bound.Value.IsNull(0) {
		return nil, 0, false
	}
	return call, max(0, int(vec.Values[int32](bound.Value.Flat())[0])), true
}

// operands evaluates the one of a and b that reads only the build side, and returns the other as the probe side sees
// it. Swapped says that b is the build side's. The column is nil if they are not one of each side.
func (t *joinTable) operands(ctx context.Context, a, b *expr.Expr) (column *vec.Column, probe *expr.Expr, swapped bool) {
	width := len(t.inputs[0].Schema)
	if swapped = onSide(a, t.build.input, width) == nil; swapped {
		a, b = b, a
	}
	build, probe := onSide(a, t.build.input, width), onSide(b, t.probe.input, width)
	if build == nil || probe == nil || a.Type.IsNested() || !sameLayout(a.Type, b.Type) {
		return nil, nil, false
	}
	column, err := expr.Eval(ctx, build, t.rows)
	if err != nil {
		return nil, nil, false
	}
	return column, probe, swapped
}

// onSide returns an expression over two inputs as one over the given input, or nil if it reads the other.
func onSide(e *expr.Expr, side, leftColumns int) *expr.Expr {
	if slices.ContainsFunc(e.Columns(), func(i int) bool { return (i >= leftColumns) != (side == 1) }) {
		return nil
	}
	return e.Remap(func(i int) int { return i - side*leftColumns })
}

// narrowing is a prober's use of the index for one batch.
type narrowing struct {
	finder finder
	row    int
	found  []int32
}

func (n *narrowing) start(ctx context.Context, x joinIndex, batch vec.Batch) {
	if n.finder, n.row = nil, -1; x.search == nil || batch.Rows == 0 {
		return
	}
	if values, err := evaluate(ctx, x.probe, batch); err == nil {
		n.finder = x.search(values.Columns)
	}
}

// of returns those of a key's members that may match a row.
func (n *narrowing) of(members []int32, key int32, row int) []int32 {
	if n.finder == nil {
		return members
	}
	if n.row != row {
		n.row, n.found = row, n.finder.Find(n.found, key, row)
	}
	return n.found
}
