package worker

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/internal/spark/staging"
	"github.com/weft/weft/host/vec"
)

// pipe is a dataset that is scanned once, while it is being made. It ends only if its maker has succeeded.
type pipe struct {
	ctx     context.Context
	schema  vec.Schema
	batches chan vec.Batch
	scanned atomic.Bool
}

func newPipe(ctx context.Context, schema vec.Schema) *pipe {
	return &pipe{ctx: ctx, schema: schema, batches: make(chan vec.Batch, 1)}
}

func (p *pipe) send(batch vec.Batch) error {
	select {
	case p.batches <- batch:
		return nil
	case <-p.ctx.Done():
		return context.Cause(p.ctx)
	}
}

func (p *pipe) end() { close(p.batches) }

func (p *pipe) next(ctx context.Context) (vec.Batch, error) {
	select {
	case batch, ok := <-p.batches:
		if !ok {
			return batch, io.EOF
		}
		return batch, nil
	case <-ctx.Done():
		return vec.Batch{}, ctx.Err()
	case <-p.ctx.Done():
		return vec.Batch{}, context.Cause(p.ctx)
	}
}

// each visits all batches that are left.
func (p *pipe) each(ctx context.Context, visit func(vec.Batch) error) error {
	for {
		batch, err := p.next(ctx)
		if err == io.EOF { //nolint:errorlint // only the bare value is the end
			return nil
		}
		if err == nil {
			err = visit(batch)
		}
		if err != nil {
			return err
		}
	}
}

func (p *pipe) Schema() vec.Schema { return p.schema }

func (*pipe) EstimateRows() int64 { return -1 }

func (p *pipe) Scan(ctx context.Context, request format.Request) (format.Scan, error) {
	if p.scanned.Swap(true) {
		return nil, errors.New("internal error: a task's only input is read twice")
	}
	return splitsOf(request, func() (vec.Batch, error) { return p.next(ctx) }), nil
}

// splitsOf makes a split of each batch.
func splitsOf(request format.Request, next func() (vec.Batch, error)) format.Scan {
	return staging.Splits(func() (format.Split, error) {
		batch, err := next()
		if err != nil {
			return nil, err
		}
		return func(_ context.Context, emit func(vec.Batch) error) error {
			return staging.Deliver(batch, request, emit)
		}, nil
	})
}

// buffered is one of several inputs, which is held whole so that a handler can read them in any order.
type buffered struct {
	schema vec.Schema
	*spill.Buffer
}

func (b buffered) Schema() vec.Schema { return b.schema }

func (b buffered) EstimateRows() int64 { return b.Rows }

func (b buffered) Scan(_ context.Context, request format.Request) (format.Scan, error) {
	given := 0
	return splitsOf(request, func() (vec.Batch, error) {
		if given == b.Len() {
			return vec.Batch{}, io.EOF
		}
		given++
		return b.Get(given - 1)
	}), nil
}

// leading is the first columns of a dataset.
type leading struct {
	format.Dataset
	schema vec.Schema
}

func (l leading) Schema() vec.Schema { return l.schema }

// Leading returns a dataset's first columns, under the schema's names.
func Leading(dataset format.Dataset, schema vec.Schema) format.Dataset {
	return leading{dataset, schema}
}

// received returns the columns that come from Spark.
func (c *Chain) received() vec.Schema {
	schema := slices.Concat(c.Inputs...)
	if c.Tagged {
		return slices.Insert(schema, 0, vec.Field{Name: "input", Type: vec.Int32.Type()})
	}
	return schema
}

// untag gives each input its own rows and columns of a tagged batch.
func (c *Chain) untag(batch vec.Batch, give func(input int, rows vec.Batch) error) error {
	tags, first := vec.Values[int32](batch.Columns[0]), 1
	for input, schema := range c.Inputs {
		own := vec.Batch{Columns: batch.Columns[first : first+len(schema)], Rows: batch.Rows}
		first += len(schema)
		rows := make([]int32, 0, len(tags))
		for row, tag := range tags {
			if int(tag) == input {
				rows = append(rows, int32(row))
			}
		}
		if len(rows) == 0 {
			continue
		}
		if len(rows) < own.Rows {
			own = own.Take(rows)
		}
		if err := give(input, own); err != nil {
			return err
		}
	}
	return nil
}
