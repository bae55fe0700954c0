package marks

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// earlier is a generation of the committed mark, which this run's rows are matched against.
type earlier struct {
	generation
	// asThen gives the generation's columns from this run's, and comparable the rows that can have been among its own.
	asThen, comparable []*expr.Expr
	// doubt, if set, says why a row that was loaded may no longer have its hash.
	doubt string
	// high is the greatest of the values.
	high *vec.Column
	// claimed counts, at the first of each run of equal hashes, the rows that have had that hash.
	claimed []atomic.Int64
	// strangers is set by a row that is not past high and matches nothing.
	strangers atomic.Bool
}

func newEarlier(env *expr.Env, g generation, schema vec.Schema) *earlier {
	e := &earlier{generation: g, high: greatest(g.values), claimed: make([]atomic.Int64, len(g.hashes))}
	for _, then := range g.columns {
		column := expr.Lit(then.Type, nil)
		if i := schema.Index(then.Name); i < 0 {
			e.doubt = fmt.Sprintf("the column %q is gone", then.Name)
		} else if now := expr.Ref(schema, i); now.Type.Equal(then.Type) {
			column = now
		} else {
			cast, lossless, err := castBack(env, now, then.Type)
			if err == nil {
				column, e.comparable = cast, append(e.comparable, lossless)
			}
			if err != nil || !now.Type.IsNumeric() || !then.Type.IsNumeric() {
				e.doubt = fmt.Sprintf("the column %q has changed from %s to %s", then.Name, then.Type, now.Type)
			}
		}
		e.asThen = append(e.asThen, column)
	}
	return e
}

// castBack returns a column in the type that it had, and the condition that a value is one of that type.
func castBack(env *expr.Env, column *expr.Expr, then vec.Type) (cast, lossless *expr.Expr, err error) {
	if cast, err = env.TryCast(column, then); err != nil {
		return nil, nil, err
	}
	var left, right *expr.Expr
	if column.Type.Kind != vec.String {
		left = column
		right, err = env.TryCast(cast, column.Type)
	} else if left, err = env.Call(column.Span, "isnull", column); err == nil { // a value has many spellings
		right, err = env.Call(column.Span, "isnull", cast)
	}
	if err == nil {
		lossless, err = env.Call(column.Span, "<=>", left, right)
	}
	return cast, lossless, err
}

// claim marks as loaded the rows of a batch that the generation remembers, each remembered row at most once.
func (e *earlier) claim(ctx context.Context, batch vec.Batch, values *vec.Column, loaded []bool) error {
	suspects, hashes, err := e.suspects(ctx, batch, values, loaded)
	for i, h := range hashes {
		if e.claimOne(h) {
			loaded[suspects[i]] = true
		} else if e.doubt != "" {
			e.strangers.Store(true)
		}
	}
	return err
}

// suspects returns the rows, among those not known to be loaded, that the generation could hold, and their hashes in it.
func (e *earlier) suspects(ctx context.Context, batch vec.Batch, values *vec.Column, loaded []bool) ([]int32, []hash, error) {
	order := vec.Comparator(values, e.high)
	var suspects []int32
	for row := range batch.Rows {
		if !loaded[row] && order(row, 0) <= 0 {
			suspects = append(suspects, int32(row))
		}
	}
	if len(suspects) == 0 {
		return nil, nil, nil
	}
	batch = batch.View(suspects)
	comparable, err := expr.Select(ctx, e.comparable, batch)
	if err != nil || len(comparable) == 0 {
		return nil, nil, err
	}
	batch = batch.View(comparable)
	then := vec.Batch{Columns: make([]*vec.Column, len(e.asThen)), Rows: batch.Rows}
	for i, column := range e.asThen {
		if then.Columns[i], err = expr.Eval(ctx, column, batch); err != nil {
			return nil, nil, err
		}
	}
	for i, position := range comparable {
		suspects[i] = suspects[position]
	}
	return suspects[:len(comparable)], hashRows(then), nil
}

func (e *earlier) claimOne(h hash) bool {
	first, found := slices.BinarySearchFunc(e.hashes, h, compareHashes)
	if !found {
		return false
	}
	mine := first + int(e.claimed[first].Add(1)) - 1
	return mine < len(e.hashes) && e.hashes[mine] == h
}

// unclaimed returns the rows that this run has not met. A later one may.
func (e *earlier) unclaimed() rows {
	var left []int32
	first := 0
	for i, h := range e.hashes {
		if h != e.hashes[first] {
			first = i
		}
		if int64(i-first) >= e.claimed[first].Load() {
			left = append(left, int32(i))
		}
	}
	return e.take(left)
}

// merged returns the parts as one, sorted by hash.
func merged(t vec.Type, parts []rows) rows {
	var all rows
	values := make([]*vec.Column, len(parts))
	for i, part := range parts {
		values[i], all.hashes = part.values, append(all.hashes, part.hashes...)
	}
	all.values = vec.Concat(t, values...)
	order := byHash{all.hashes, make([]int32, len(all.hashes))}
	for i := range order.positions {
		order.positions[i] = int32(i)
	}
	sort.Sort(order)
	return rows{all.values.Take(order.positions), all.hashes}
}

// byHash sorts hashes in place, and their positions with them.
type byHash struct {
	hashes    []hash
	positions []int32
}

func (s byHash) Len() int           { return len(s.hashes) }
func (s byHash) Less(i, j int) bool { return compareHashes(s.hashes[i], s.hashes[j]) < 0 }
func (s byHash) Swap(i, j int) {
	s.hashes[i], s.hashes[j] = s.hashes[j], s.hashes[i]
	s.positions[i], s.positions[j] = s.positions[j], s.positions[i]
}
