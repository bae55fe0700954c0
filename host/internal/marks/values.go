package marks

import (
	"context"
	"fmt"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// A single value is a column of one row, and nil is none.

func greatest(c *vec.Column) *vec.Column {
	order, best := vec.Comparator(c, c), 0
	for row := 1; row < c.Len(); row++ {
		if order(row, best) > 0 {
			best = row
		}
	}
	return c.Take([]int32{int32(best)})
}

func isBelow(a, b *vec.Column) bool { return vec.Comparator(a, b)(0, 0) < 0 }

func greater(a, b *vec.Column) *vec.Column {
	if a == nil || (b != nil && isBelow(a, b)) {
		return b
	}
	return a
}

// atLeast returns the rows of c that are not below a floor.
func atLeast(c, floor *vec.Column) (kept []int32) {
	order := vec.Comparator(c, floor)
	for row := range c.Len() {
		if order(row, 0) >= 0 {
			kept = append(kept, int32(row))
		}
	}
	return kept
}

func evaluate(ctx context.Context, e *expr.Expr, c *vec.Column) (*vec.Column, error) {
	return expr.Eval(ctx, e, vec.Batch{Columns: []*vec.Column{c}, Rows: c.Len()})
}

// retyped returns stored values in the type that their column has now, if that keeps them and their order.
func retyped(env *expr.Env, c *vec.Column, to vec.Type) (*vec.Column, error) {
	if c.Type.Equal(to) {
		return c, nil
	}
	refusal := fmt.Errorf("the watermark's column has changed from %s to %s", c.Type, to)
	widens := c.Type.Kind == vec.Date && (to.Kind == vec.Timestamp || to.Kind == vec.TimestampNTZ)
	if !widens && (!c.Type.IsNumeric() || !to.IsNumeric()) {
		return nil, refusal
	}
	cast, lossless, err := castBack(env, expr.Ref(vec.Schema{{Type: c.Type}}, 0), to)
	if err != nil {
		return nil, err
	}
	if same, err := evaluate(env.Ctx, lossless, c); err != nil || len(same.TrueRows()) < c.Len() {
		return nil, refusal
	}
	return evaluate(env.Ctx, cast, c)
}
