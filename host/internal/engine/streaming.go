package engine

import (
	"context"
	"errors"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func (o *operator) scan(ctx context.Context, spec *plan.Scan) (stream, error) {
	request := format.Request{
		Columns: spec.Columns, Filters: spec.Filters, BatchRows: o.BatchRows, Workers: o.Workers, Budget: o.Budget,
		Skipped: func(rows int64) { o.counts.skipped.Add(rows) },
	}
	if spec.SetAside != nil {
		request.BadRow = o.setBadRowAside
	}
	scan, err := spec.Dataset.Scan(ctx, request)
	if err != nil {
		return stream{}, err
	}
	rows := stream{close: scan.Close, next: func(ctx context.Context) (m morsel, err error) {
		err = (&worker{ctx: ctx}).run(o, func() error {
			split, err := scan.Next()
			if err == nil {
				m = func(w *worker, emit emitter) error { return split(w.ctx, emit) }
			} else if !isEnd(err) {
				return err
			}
			return nil
		})
		return m, err
	}}
	return o.telling(rows, spec.SetAside), nil
}

func (o *operator) filter(ctx context.Context, spec *plan.Filter) (stream, error) {
	in, err := o.input(ctx, 0)
	return in.mapped(func(w *worker, batch vec.Batch, emit emitter) error {
		rows, err := expr.Select(w.ctx, spec.Conditions, batch)
		if err != nil {
			return err
		}
		return emit(narrow(batch, rows))
	}), err
}

// narrow returns some of a batch's rows, which are ascending and distinct.
func narrow(batch vec.Batch, rows []int32) vec.Batch {
	if len(rows) == batch.Rows {
		return batch
	}
	return batch.View(rows)
}

func (o *operator) project(ctx context.Context, spec *plan.Project) (stream, error) {
	in, err := o.input(ctx, 0)
	return in.mapped(func(w *worker, batch vec.Batch, emit emitter) error {
		out, err := evaluate(w.ctx, spec.Exprs, batch)
		if err != nil {
			return err
		}
		return emit(out)
	}), err
}

func evaluate(ctx context.Context, exprs []*expr.Expr, batch vec.Batch) (out vec.Batch, err error) {
	out = vec.Batch{Columns: make([]*vec.Column, len(exprs)), Rows: batch.Rows}
	for i, e := range exprs {
		if out.Columns[i], err = expr.Eval(ctx, e, batch); err != nil {
			return vec.Batch{}, err
		}
	}
	return out, nil
}

func (o *operator) union() stream { return concat(len(o.inputs), o.input) }

// satisfied is the error by which a limit stops its input.
type satisfied struct{ limit *operator }

func (satisfied) Error() string { return "the limit has all of its rows" }

func (o *operator) limit(ctx context.Context, spec *plan.Limit) stream {
	return o.pipe(ctx, func(ctx context.Context, emit emitter) error {
		left := spec.Rows
		if left <= 0 {
			return nil
		}
		in, err := o.input(ctx, 0)
		if err != nil {
			return err
		}
		err = o.drainInOrder(ctx, in, func(w *worker, batch vec.Batch) error {
			defer w.enter(w.enter(nil)) // emit waits for the reader
			if left == 0 {
				return satisfied{o}
			}
			batch = batch.Slice(0, int(min(left, int64(batch.Rows))))
			left -= int64(batch.Rows)
			if err := emit(batch); err != nil || left > 0 {
				return err
			}
			return satisfied{o}
		})
		if errors.Is(err, satisfied{o}) {
			return nil
		}
		return err
	})
}
