package engine

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
)

// bypass takes an aggregation's rows straight to its partitions once a worker's table has outgrown the cache: each
// group is then made once, in a table that fits. It holds rows, not groups, so it stops when its memory is used up.
type bypass struct {
	// columns are the groups, then each different argument. The aggregates' args see them.
	columns    []*expr.Expr
	args       [][]*expr.Expr
	partitions *spill.Partitions
	dealers    []*dealer
	room       atomic.Int64
}

// newBypass returns nil if some aggregate needs more than its arguments.
func (g *grouping) newBypass(groups []*expr.Expr) *bypass {
	const mostBytes = 1 << 30
	b := &bypass{columns: slices.Clone(groups), partitions: spill.NewPartitions(g.space.NewStore(2), 0)}
	for _, e := range g.aggregates {
		if e.Distinct || e.Filter != nil || e.Aggregator.Ordered {
			return nil
		}
		args := make([]*expr.Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = b.carry(arg)
		}
		b.args = append(b.args, args)
	}
	for range g.Workers {
		b.dealers = append(b.dealers, g.newDealer(g.types, g.keyColumns(), b.partitions))
	}
	b.room.Store(min(g.Budget.Limit()/8, mostBytes))
	return b
}

func (b *bypass) carry(arg *expr.Expr) *expr.Expr {
	if arg.Op == expr.Literal {
		return arg
	}
	at := slices.IndexFunc(b.columns, arg.Equal)
	if at < 0 {
		at, b.columns = len(b.columns), append(b.columns, arg)
	}
	return &expr.Expr{Op: expr.Column, Type: arg.Type, Index: at}
}

// wants reports whether the rows of the worker that has this table should pass it by.
func (b *bypass) wants(t *groupTable) bool {
	return b != nil && t.table.Len() > 2*cachedGroups && t.rows < 3*t.table.Len() && b.room.Load() > 0
}

func (b *bypass) add(w *worker, batch vec.Batch) error {
	rows, err := evaluate(w.ctx, b.columns, batch)
	if err != nil {
		return err
	}
	rows = rows.Flat()
	b.room.Add(-spill.Size(rows))
	return b.dealers[w.id].add(rows)
}

// feed adds rows from a partition to a table.
func (b *bypass) feed(ctx context.Context, t *groupTable, rows vec.Batch) error {
	groups := t.insert(vec.Batch{Columns: rows.Columns[:len(t.types)], Rows: rows.Rows})
	for i, e := range t.aggregates {
		args, err := evaluate(ctx, b.args[i], rows)
		if err == nil {
			err = update(e, t.accumulators[i], groups, args.Columns)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
