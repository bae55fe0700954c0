package engine

import (
	"context"

	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func (o *operator) sieve(ctx context.Context, spec *plan.Sieve) (stream, error) {
	in, err := o.input(ctx, 0)
	if err != nil {
		return stream{}, err
	}
	passed := in.mapped(func(w *worker, batch vec.Batch, emit emitter) error {
		rows, err := spec.Pass(w.ctx, batch)
		if err != nil {
			return err
		}
		return emit(narrow(batch, rows))
	})
	if spec.End == nil {
		return passed, nil
	}
	return afterAll(passed, func(ctx context.Context) (stream, error) {
		if err := ctx.Err(); err != nil {
			return stream{}, err
		}
		return numbered(0, nil), spec.End(ctx)
	}), nil
}
