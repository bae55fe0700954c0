package engine

import (
	"context"
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/internal/engine/window"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// window sorts its input and cuts it between partitions. Batches of whole partitions are computed on all workers, and a
// long partition from a tape that may spill.
func (o *operator) window(ctx context.Context, spec *plan.Window) (stream, error) {
	in, err := o.input(ctx, 0)
	if err != nil {
		return stream{}, err
	}
	width := len(o.inputs[0].Schema)
	order, computed := windowKeys(spec, width)
	in = in.mapped(func(w *worker, batch vec.Batch, emit emitter) error {
		batch, err := withColumns(w.ctx, batch, batch.Columns, computed)
		if err != nil {
			return err
		}
		return emit(batch)
	})
	switch {
	case spec.Top > 0 && spec.Top <= maxTop:
		in, err = o.sortedTop(ctx, in, order, len(spec.PartitionBy), int(spec.Top), width+len(computed))
	case len(order) > 0:
		in, err = o.sorted(ctx, in, order, -1)
	}
	if err != nil {
		return stream{}, err
	}
	c := &cutter{o: o, program: window.Compile(width, spec.Functions), order: order, partitionKeys: len(spec.PartitionBy)}
	return o.pipe(ctx, func(ctx context.Context, emit emitter) error { return c.run(ctx, in, emit) }).mapped(c.finish), nil
}

// windowKeys returns the partition and order keys as columns, and the expressions to append for them.
func windowKeys(spec *plan.Window, width int) (order []expr.SortKey, computed []*expr.Expr) {
	for _, e := range spec.PartitionBy {
		order = append(order, expr.SortKey{Expr: e, NullsFirst: true})
	}
	order = append(order, spec.OrderBy...)
	for i, key := range order {
		if key.Expr.Op != expr.Column {
			order[i].Expr = &expr.Expr{Op: expr.Column, Type: key.Expr.Type, Index: width + len(computed)}
			computed = append(computed, key.Expr)
		}
	}
	return order, computed
}

// withColumns returns the kept columns and then the values of expressions over a batch.
func withColumns(ctx context.Context, batch vec.Batch, kept []*vec.Column, exprs []*expr.Expr) (vec.Batch, error) {
	out := vec.Batch{Columns: slices.Clone(kept), Rows: batch.Rows}
	for _, e := range exprs {
		column, err := expr.Eval(ctx, e, batch)
		if err != nil {
			return out, err
		}
		out.Columns = append(out.Columns, column)
	}
	return out, nil
}

// cutter takes sorted rows in order. What it emits has one more column, which is nil if the functions are computed.
type cutter struct {
	o             *operator
	program       *window.Program
	order         []expr.SortKey
	partitionKeys int

	previous vec.Batch
	// The rows of the unfinished partition are in open while they are few, and then on tape.
	open  []vec.Batch
	bytes int64
	store *spill.Store
	tape  *window.Tape
}

func (c *cutter) run(ctx context.Context, in stream, emit emitter) error {
	err := c.o.drainInOrder(ctx, in, func(w *worker, batch vec.Batch) error { return c.take(w.ctx, batch, emit) })
	if err != nil {
		return err
	}
	return c.flush(ctx, emit)
}

// starts marks the rows that differ in some key from the row before, beside those that are marked already.
func (c *cutter) starts(batch vec.Batch, order []expr.SortKey, marks []bool) []bool {
	marks[0] = marks[0] || c.previous.Rows == 0
	for _, key := range order {
		column := batch.Columns[key.Expr.Index]
		marks[0] = marks[0] || vec.Comparator(c.previous.Columns[key.Expr.Index], column)(c.previous.Rows-1, 0) != 0
		compare := vec.Comparator(column, column)
		for i := 1; i < len(marks); i++ {
			marks[i] = marks[i] || compare(i-1, i) != 0
		}
	}
	return marks
}

func (c *cutter) take(ctx context.Context, batch vec.Batch, emit emitter) error {
	partitions := c.starts(batch, c.order[:c.partitionKeys], make([]bool, batch.Rows))
	peers := c.starts(batch, c.order[c.partitionKeys:], slices.Clone(partitions))
	c.previous = batch
	batch, err := withColumns(ctx, batch, batch.Columns[:len(c.o.inputs[0].Schema)], c.program.Inputs)
	if err != nil {
		return err
	}
	batch.Columns = append(batch.Columns, vec.New(vec.Bool.Type(), partitions, nil), vec.New(vec.Bool.Type(), peers, nil))
	first, last := slices.Index(partitions, true), batch.Rows-1
	if first < 0 {
		return c.hold(batch)
	}
	for !partitions[last] {
		last--
	}
	if err := c.hold(batch.Slice(0, first)); err != nil {
		return err
	}
	if err := c.flush(ctx, emit); err != nil {
		return err
	}
	if first < last {
		if err := emit(tagged(batch.Slice(first, last), false)); err != nil {
			return err
		}
	}
	return c.hold(batch.Slice(last, batch.Rows))
}

func (c *cutter) hold(batch vec.Batch) error {
	const maxOpenBytes = 8 << 20
	if batch.Rows == 0 {
		return nil
	}
	c.open, c.bytes = append(c.open, batch), c.bytes+spill.Size(batch)
	if c.tape == nil {
		if c.bytes <= min(maxOpenBytes, c.o.space.Floor()/4) {
			return nil
		}
		c.store = c.o.space.NewStore(2)
		c.tape = window.NewTape(c.store)
	}
	for _, held := range c.open {
		if err := c.tape.Add(held); err != nil {
			return err
		}
	}
	c.open = nil
	return nil
}

// flush ends the unfinished partition.
func (c *cutter) flush(ctx context.Context, emit emitter) error {
	open, tape := c.open, c.tape
	c.open, c.bytes, c.tape = nil, 0, nil
	switch {
	case tape != nil:
		defer c.store.Close()
		return c.program.Run(ctx, tape, func(batch vec.Batch) error { return emit(tagged(batch, true)) })
	case len(open) > 0:
		return emit(tagged(spill.Concat(open), false))
	}
	return nil
}

func tagged(batch vec.Batch, computed bool) vec.Batch {
	var tag *vec.Column
	if !computed {
		tag = batch.Columns[0]
	}
	return vec.Batch{Columns: append(slices.Clip(batch.Columns), tag), Rows: batch.Rows}
}

func (c *cutter) finish(w *worker, batch vec.Batch, emit emitter) error {
	last := len(batch.Columns) - 1
	tag := batch.Columns[last]
	if batch.Columns = batch.Columns[:last]; tag == nil {
		return emit(batch)
	}
	store := c.o.space.NewStore(2 * c.o.Workers)
	defer store.Close()
	return c.program.Run(w.ctx, window.TapeOf(store, batch), emit)
}
