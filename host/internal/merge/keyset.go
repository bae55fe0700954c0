package merge

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine/jointable"
	"github.com/weft/weft/host/internal/engine/keys"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/internal/merge/flow"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// keySet is keys to look for. If they fit in memory, one hash table serves every pass over the files; if not, each
// pass is a join.
type keySet struct {
	env    *expr.Env
	buffer *spill.Buffer
	// own are the keys' positions in the buffer, and columns in the table.
	own, columns []int
	rows         *plan.Op
	lease        *spill.Lease

	loaded bool
	table  *keys.Table
	// sets lie beside the key's columns, and rule out most rows more cheaply than the table. Some may be nil.
	sets []*jointable.Set
	// spans and ranges are set by measure.
	spans  []span
	ranges []*expr.Expr
}

func (w *Writer) newKeySet(buffer *spill.Buffer, scan *plan.Op, own, columns []int) *keySet {
	return &keySet{
		env: w.job.Env, buffer: buffer, own: own, columns: columns, rows: flow.Pick(scan, own), lease: w.space.Lease(leaseParts),
	}
}

func typesOf(schema vec.Schema) []vec.Type {
	types := make([]vec.Type, len(schema))
	for i, field := range schema {
		types[i] = field.Type
	}
	return types
}

var errTooMany = errors.New("the keys do not fit in memory")

// load reports whether the keys are in memory. A nil set's are.
func (k *keySet) load() (bool, error) {
	if k == nil || k.loaded {
		return k == nil || k.table != nil, nil
	}
	k.loaded = true
	table := keys.NewTable(typesOf(k.rows.Schema))
	cursor := table.NewCursor()
	columns := make([][]*vec.Column, len(k.own))
	err := k.buffer.Each(func(batch vec.Batch) error {
		for i := 0; i < len(columns) && !k.buffer.Spilled; i++ {
			columns[i] = append(columns[i], batch.Columns[k.own[i]])
		}
		if cursor.Insert(batch.Pick(k.own)); !k.lease.Resize(table.Bytes()) {
			return errTooMany
		}
		return nil
	})
	if errors.Is(err, errTooMany) {
		k.release()
		return false, nil
	}
	table.Freeze()
	k.table = table
	k.makeSets(columns)
	return true, err
}

// makeSets passes over a column that has a NULL, which a set cannot hold.
func (k *keySet) makeSets(columns [][]*vec.Column) {
	k.sets = make([]*jointable.Set, len(columns))
	held := k.table.Bytes()
	for i, parts := range columns {
		if len(parts) == 0 || !hasBounds(parts[0].Type) || slices.ContainsFunc(parts, func(c *vec.Column) bool { return c.NullCount() > 0 }) {
			continue
		}
		if k.sets[i] = jointable.NewSet(parts[0].Type, parts, func(bytes int64) bool { return k.lease.Resize(held + bytes) }); k.sets[i] != nil {
			held += k.sets[i].Bytes()
		}
	}
}

// likely returns the rows that may have one of the keys, or nil if no set rules out most.
func (k *keySet) likely(batch vec.Batch) []int32 {
	for i, set := range k.sets {
		if set == nil {
			continue
		}
		if held, count := set.Test(batch.Columns[i]); 2*count <= batch.Rows {
			rows := make([]int32, 0, count)
			for row, may := range held {
				if may {
					rows = append(rows, int32(row))
				}
			}
			return rows
		}
	}
	return nil
}

func (k *keySet) release() {
	k.table, k.sets = nil, nil
	k.lease.Release()
}

// sift keeps the rows whose key, in some columns, is in the set (Semi) or is not (Anti).
func (k *keySet) sift(kind plan.JoinKind, input *plan.Op, columns []int) (*plan.Op, error) {
	inMemory, err := k.load()
	if err != nil {
		return nil, err
	}
	if inMemory {
		return plan.NewFilter(input, k.test(kind, input.Schema, columns)), nil
	}
	join := &plan.Join{Kind: kind}
	for i, column := range columns {
		other := expr.Ref(k.rows.Schema, i).Remap(func(i int) int { return len(input.Schema) + i })
		equal, err := k.env.Call(diag.Span{}, "<=>", expr.Ref(input.Schema, column), other)
		if err != nil {
			return nil, err
		}
		join.Conditions = append(join.Conditions, equal)
	}
	return &plan.Op{Spec: join, Inputs: []*plan.Op{input, k.rows}, Schema: input.Schema}, nil
}

// test is the condition that sift applies, for keys that are in memory.
func (k *keySet) test(kind plan.JoinKind, schema vec.Schema, columns []int) *expr.Expr {
	args := make([]*expr.Expr, len(columns))
	for i, column := range columns {
		args[i] = expr.Ref(schema, column)
	}
	return &expr.Expr{Op: expr.Call, Type: vec.Bool.Type(), Name: kind.String(), Args: args, Total: true, Kernel: k.kernel(kind == plan.Semi)}
}

func (k *keySet) kernel(present bool) expr.Kernel {
	cursors := sync.Pool{New: func() any { return k.table.NewCursor() }}
	return func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		cursor := cursors.Get().(*keys.Cursor)
		defer cursors.Put(cursor)
		batch, keep := vec.Batch{Columns: args, Rows: rows}, slices.Repeat([]bool{!present}, rows)
		if likely := k.likely(batch); likely == nil {
			for row, number := range cursor.Find(batch) {
				keep[row] = (number >= 0) == present
			}
		} else if len(likely) > 0 {
			for i, number := range cursor.Find(batch.Take(likely)) {
				keep[likely[i]] = (number >= 0) == present
			}
		}
		return vec.New(vec.Bool.Type(), keep, nil), nil
	}
}
