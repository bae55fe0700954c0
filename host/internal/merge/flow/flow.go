// Package flow connects a target's own code to plans that it runs on the engine, so that its work spills too.
package flow

import (
	"context"
	"io"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// ChunkRows suits most sinks.
const ChunkRows = 128 << 10

// Encode is as in format.Writer: calls run side by side, and what they return runs in order.
type Encode = func(batches []vec.Batch) (add func() error, err error)

// Run hands an operator's rows to encode, in chunks of up to so many rows.
func Run(ctx context.Context, op *plan.Op, options engine.Options, chunkRows int, encode Encode) error {
	options.Stats = nil
	open := func(context.Context) (plan.Stage, error) { return sink{chunkRows, encode}, nil }
	_, err := engine.Run(ctx, []*plan.Op{plan.NewWrite(op, "", open)}, options)
	return err
}

// InOrder returns an Encode that visits each batch in turn.
func InOrder(visit func(vec.Batch) error) Encode {
	return func(batches []vec.Batch) (func() error, error) {
		return func() error {
			for _, batch := range batches {
				if err := visit(batch); err != nil {
					return err
				}
			}
			return nil
		}, nil
	}
}

type sink struct {
	rows   int
	encode Encode
}

func (s sink) ChunkRows() int                                   { return s.rows }
func (s sink) Encode(batches []vec.Batch) (func() error, error) { return s.encode(batches) }
func (sink) Close() error                                       { return nil }
func (sink) Commit(context.Context) error                       { return nil }
func (sink) Abort()                                             {}

// Scan reads a buffer.
func Scan(schema vec.Schema, buffer *spill.Buffer) *plan.Op {
	return plan.NewScan("", buffered{schema, buffer})
}

// Pick returns a scan of only some of another's columns.
func Pick(scan *plan.Op, columns []int) *plan.Op {
	spec := *scan.Spec.(*plan.Scan)
	spec.Columns = columns
	return &plan.Op{Spec: &spec, Schema: scan.Schema.Pick(columns)}
}

type buffered struct {
	schema vec.Schema
	buffer *spill.Buffer
}

func (b buffered) Schema() vec.Schema  { return b.schema }
func (b buffered) EstimateRows() int64 { return b.buffer.Rows }

func (b buffered) Scan(_ context.Context, request format.Request) (format.Scan, error) {
	return &bufferScan{buffer: b.buffer, columns: request.Columns}, nil
}

type bufferScan struct {
	buffer  *spill.Buffer
	columns []int
	next    int
}

func (s *bufferScan) Next() (format.Split, error) {
	i := s.next
	if i == s.buffer.Len() {
		return nil, io.EOF
	}
	s.next++
	return func(_ context.Context, emit func(vec.Batch) error) error {
		batch, err := s.buffer.Get(i)
		if err != nil {
			return err
		}
		return emit(batch.Pick(s.columns))
	}, nil
}

func (*bufferScan) Close() error { return nil }
