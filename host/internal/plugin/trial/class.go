package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func (t *Trial) sampled(ctx context.Context, class abi.Class, sample Sample) Result {
	r := Result{Subject: "class " + class.Name, Notes: []string{fmt.Sprintf("as in node %q", sample.Name)}}
	node := sample.Node
	node.Inputs, node.Properties = slices.Clone(node.Inputs), t.overridden(class, node.Properties)
	var s *subject
	rows, err := collect(ctx, plan.NewLimit(node.Inputs[0], sampleRows), 0)
	if err == nil {
		primary := vec.ConcatBatches(node.Inputs[0].Schema, rows)
		if primary.Rows == 0 {
			primary = madeUp(node.Inputs[0].Schema)
		}
		s, err = t.class(ctx, sample.Name, node, primary)
	}
	if r.Err = err; err == nil {
		r.Err = s.check(&r)
	}
	return r
}

// class plans a node, which the engine will run over other rows of its primary input.
func (t *Trial) class(ctx context.Context, name string, node plan.Custom, rows vec.Batch) (*subject, error) {
	op, err := t.Session.Transform(ctx, name, node)
	if err != nil {
		return nil, err
	}
	spec := op.Spec.(*plan.Transform)
	s := &subject{schema: node.Inputs[0].Schema, rows: rows, stateless: spec.State == abi.StateNone}
	s.run = func(batches []vec.Batch) ([]vec.Batch, time.Duration, error) {
		w, watched, copied, size := &watch{}, *spec, *op, 0
		watched.Open = func(ctx context.Context) (plan.Transformer, error) {
			instance, err := spec.Open(ctx)
			return watchedInstance{instance, w}, err
		}
		copied.Spec, copied.Inputs = &watched, slices.Concat([]*plan.Op{scan(s.schema, batches...)}, op.Inputs[1:])
		if len(batches) > 0 {
			size = batches[0].Rows
		}
		out, err := collect(ctx, &copied, size)
		if err != nil && w.refused.Load() {
			err = &plan.RowError{Err: err}
		}
		return out, time.Duration(w.spent.Load()), err
	}
	s.empty = func() error {
		if _, _, err := s.run(nil); err != nil || spec.State == abi.StatePerKey || len(spec.Uses) > 1 {
			return err
		}
		return giveEmptyBatch(ctx, spec, rows.Slice(0, 0))
	}
	return s, nil
}

// giveEmptyBatch does what the ABI allows, and the engine avoids.
func giveEmptyBatch(ctx context.Context, spec *plan.Transform, empty vec.Batch) error {
	instance, err := spec.Open(ctx)
	if err != nil {
		return err
	}
	defer instance.Close()
	if _, err = instance.Process(ctx, plan.TransformCall{Batches: []plan.TransformRows{{Batch: empty.Pick(spec.Uses[0].Reads)}}}); err == nil {
		_, err = instance.Flush(ctx)
	}
	return err
}

// watch learns what the engine does not tell: the time spent in the class, and whether it refused a row.
type watch struct {
	spent   atomic.Int64
	refused atomic.Bool
}

func (w *watch) call(work func() ([]plan.TransformResult, error)) ([]plan.TransformResult, error) {
	start := time.Now()
	results, err := work()
	w.spent.Add(int64(time.Since(start)))
	if isRefusal(err) {
		w.refused.Store(true)
	}
	return results, err
}

type watchedInstance struct {
	plan.Transformer
	watch *watch
}

func (w watchedInstance) Process(ctx context.Context, call plan.TransformCall) ([]plan.TransformResult, error) {
	return w.watch.call(func() ([]plan.TransformResult, error) { return w.Transformer.Process(ctx, call) })
}

func (w watchedInstance) Flush(ctx context.Context) ([]plan.TransformResult, error) {
	return w.watch.call(func() ([]plan.TransformResult, error) { return w.Transformer.Flush(ctx) })
}

func scan(schema vec.Schema, batches ...vec.Batch) *plan.Op {
	return plan.NewScan("sample", format.InMemory(schema, batches...))
}

func collect(ctx context.Context, op *plan.Op, batchRows int) ([]vec.Batch, error) {
	kept := &keeper{}
	root := plan.NewWrite(op, "trial", func(context.Context) (plan.Stage, error) { return kept, nil })
	_, err := engine.Run(ctx, []*plan.Op{root}, engine.Options{Workers: 1, BatchRows: batchRows})
	return kept.batches, err
}

const maxKeptBytes = 1 << 30

// keeper is a stage that holds its rows in memory.
type keeper struct {
	batches []vec.Batch
	bytes   int64
}

func (*keeper) ChunkRows() int               { return vec.DefaultBatchRows }
func (*keeper) Close() error                 { return nil }
func (*keeper) Commit(context.Context) error { return nil }
func (*keeper) Abort()                       {}

func (k *keeper) Encode(batches []vec.Batch) (func() error, error) {
	batches = slices.Clone(batches)
	return func() error {
		for _, batch := range batches {
			k.batches, k.bytes = append(k.batches, batch), k.bytes+batch.Bytes()
		}
		if k.bytes > maxKeptBytes {
			return errors.New("it gives more than 1GiB, which is more than a test can hold")
		}
		return nil
	}, nil
}
