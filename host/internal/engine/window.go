package engine

import (
	"context"
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine/sorter"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/internal/engine/window"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// window sorts its input. Where each range of the sort holds whole partitions, the worker that sorts it computes it.
// Otherwise the rows are cut between partitions in order, and a long partition is computed from a tape that may spill.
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
	c := &cutter{o: o, program: window.Compile(width, spec.Functions), order: order, partitionKeys: len(spec.PartitionBy)}
	if len(order) > 0 {
		s, err := o.sortPartitions(ctx, in, order, spec, width+len(computed))
		if err == nil {
			in, err = o.finishSort(ctx, s)
		}
		if err != nil {
			return stream{}, err
		}
		if s.WholeGroups() {
			return in.wrapped(c.wholePartitions), nil
		}
	}
	return o.pipe(ctx, func(ctx context.Context, emit emitter) error { return c.run(ctx, in, emit) }).mapped(c.finish), nil
}

// sortPartitions drains rows of so many columns into a sorter.
func (o *operator) sortPartitions(ctx context.Context, in stream, order []expr.SortKey, spec *plan.Window, width int) (*sorter.Sorter, error) {
	by, _ := sortColumns(order)
	sorting := sorter.Spec{By: by, Limit: -1, GroupKeys: len(spec.PartitionBy), Top: int(max(spec.Top, 0))}
	if spec.Top > 0 && spec.Top <= maxTop {
		sorting.By = append(by, sorter.By{Column: width})
		s := sorter.New(o.space, sorting)
		return s, o.addLeaders(ctx, in, s, order)
	}
	s := sorter.New(o.space, sorting)
	return s, o.drain(ctx, in, func(w *worker, batch vec.Batch, position int64) error { return s.Add(w.ctx, w.id, batch, position) })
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
func starts(previous, batch vec.Batch, order []expr.SortKey, marks []bool) []bool {
	marks[0] = marks[0] || previous.Rows == 0
	for _, key := range order {
		column := batch.Columns[key.Expr.Index]
		if !marks[0] {
			last := previous.Columns[key.Expr.Index].Slice(previous.Rows-1, previous.Rows)
			marks[0] = vec.Comparator(last, column.Slice(0, 1))(0, 0) != 0
		}
		sorter.MarkChanges(marks, column)
	}
	return marks
}

// forTape returns a batch with the columns that the program reads, and which of its rows start a partition.
func (c *cutter) forTape(ctx context.Context, previous, batch vec.Batch) (_ vec.Batch, partitions []bool, err error) {
	partitions = starts(previous, batch, c.order[:c.partitionKeys], make([]bool, batch.Rows))
	peers := partitions
	if c.program.ReadsPeers() {
		peers = starts(previous, batch, c.order[c.partitionKeys:], slices.Clone(partitions))
	}
	batch, err = withColumns(ctx, batch, batch.Columns[:len(c.o.inputs[0].Schema)], c.program.Inputs)
	batch.Columns = append(batch.Columns, vec.New(vec.Bool.Type(), partitions, nil), vec.New(vec.Bool.Type(), peers, nil))
	return batch, partitions, err
}

// wholePartitions computes a morsel that needs no cutting.
func (c *cutter) wholePartitions(m morsel) morsel {
	return func(w *worker, emit emitter) error {
		var previous vec.Batch
		var batches []vec.Batch
		err := m(w, func(batch vec.Batch) error {
			ready, _, err := c.forTape(w.ctx, previous, batch)
			previous, batches = batch, append(batches, ready)
			return err
		})
		if err != nil {
			return err
		}
		return c.compute(w, emit, batches...)
	}
}

func (c *cutter) take(ctx context.Context, sorted vec.Batch, emit emitter) error {
	batch, partitions, err := c.forTape(ctx, c.previous, sorted)
	if c.previous = sorted; err != nil {
		return err
	}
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
	return c.compute(w, emit, batch)
}

func (c *cutter) compute(w *worker, emit emitter, batches ...vec.Batch) error {
	store := c.o.space.NewStore(2 * c.o.Workers)
	defer store.Close()
	return c.program.Run(w.ctx, window.TapeOf(store, batches...), emit)
}
