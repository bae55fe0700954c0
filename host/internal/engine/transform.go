package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// transformation is a class of an extension at work. It opens an instance whenever all that it has are busy.
type transformation struct {
	*operator
	spec  *plan.Transform
	store *spill.Store
	// sides holds each side input, for every instance to read, and nil for the other inputs.
	sides []*spill.Buffer

	mutex     sync.Mutex
	all, idle []plan.Transformer
}

func (o *operator) transform(ctx context.Context, spec *plan.Transform) (stream, error) {
	t := &transformation{operator: o, spec: spec, store: o.space.NewStore(2), sides: make([]*spill.Buffer, len(spec.Uses))}
	if err := t.readSides(ctx); err != nil {
		return stream{}, err
	}
	processed, err := t.processed(ctx)
	if err != nil {
		return stream{}, err
	}
	return o.telling(afterAll(processed, t.flushed).onClose(t.close), spec.SetAside), nil
}

func (t *transformation) readSides(ctx context.Context) error {
	for i, use := range t.spec.Uses {
		if i == 0 || len(use.Keys) > 0 {
			continue
		}
		in, err := t.input(ctx, i)
		if err != nil {
			return err
		}
		t.sides[i] = t.store.NewBuffer()
		if err := t.drainInOrder(ctx, in, func(_ *worker, batch vec.Batch) error { return t.sides[i].Add(batch) }); err != nil {
			return err
		}
	}
	return nil
}

func (t *transformation) processed(ctx context.Context) (stream, error) {
	if t.spec.State == abi.StatePerKey {
		return t.byKey(ctx), nil
	}
	in, err := t.sortedInput(ctx, 0)
	if err != nil || t.spec.State == abi.StateNone {
		return in.mapped(t.processBatch), err
	}
	// One batch at a time needs only one instance.
	return t.pipe(ctx, func(ctx context.Context, emit emitter) error {
		return t.drainInOrder(ctx, in, func(w *worker, batch vec.Batch) error { return t.processBatch(w, batch, emit) })
	}), nil
}

// sortedInput opens an input, sorted by its keys and then in its order, if it has either.
func (t *transformation) sortedInput(ctx context.Context, i int) (stream, error) {
	from, use := t.inputs[i], t.spec.Uses[i]
	var keys []expr.SortKey
	for _, column := range use.Keys {
		keys = append(keys, expr.SortKey{Expr: expr.Ref(from.Schema, column), NullsFirst: true})
	}
	for _, by := range use.Order {
		keys = append(keys, expr.SortKey{Expr: expr.Ref(from.Schema, by.Column), Descending: by.Descending, NullsFirst: !by.NullsLast})
	}
	if len(keys) == 0 {
		return t.input(ctx, i)
	}
	sort := plan.NewSort(from.Op, keys)
	sort.Node, sort.Span = t.Node, t.Span
	sorter := &operator{
		Op: sort, Options: t.Options, inputs: []*operator{from}, readers: 1, space: t.space, estimate: from.estimate, wanted: -1,
	}
	sorted, err := sorter.open(ctx)
	return sorted.onClose(func() {
		t.counts.in.Add(sorter.counts.in.Load())
		t.counts.busy.Add(sorter.counts.busy.Load())
	}), err
}

func (t *transformation) acquire(ctx context.Context) (plan.Transformer, error) {
	t.mutex.Lock()
	if last := len(t.idle) - 1; last >= 0 {
		defer t.mutex.Unlock()
		instance := t.idle[last]
		t.idle = t.idle[:last]
		return instance, nil
	}
	t.mutex.Unlock()
	instance, err := t.spec.Open(ctx)
	if err != nil {
		return nil, err
	}
	t.mutex.Lock()
	t.all = append(t.all, instance)
	t.mutex.Unlock()
	return instance, t.giveSides(ctx, instance)
}

// release makes an instance that has not failed available again.
func (t *transformation) release(instance plan.Transformer) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.idle = append(t.idle, instance)
}

func (t *transformation) close() {
	for _, instance := range t.all {
		instance.Close()
	}
	t.store.Close()
}

func (t *transformation) giveSides(ctx context.Context, instance plan.Transformer) error {
	for input, side := range t.sides {
		if side == nil {
			continue
		}
		err := side.Each(func(batch vec.Batch) error {
			return t.inParts(input, batch, plan.TransformBatchBytes, func(part vec.Batch) error {
				rows := plan.TransformRows{Input: input, Batch: part}
				return t.withRow(instance.Side(ctx, t.read(rows)), rows)
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// inParts cuts a batch of an input so that the columns which the class reads take at most so many bytes.
func (t *transformation) inParts(input int, batch vec.Batch, bytes int64, take emitter) error {
	read := batch.Pick(t.spec.Uses[input].Reads)
	for from, to := 0, 0; from < batch.Rows; from = to {
		to = from + read.Fit(from, bytes)
		if err := take(batch.Slice(from, to)); err != nil {
			return err
		}
	}
	return nil
}

// read leaves only the columns that the class reads.
func (t *transformation) read(rows plan.TransformRows) plan.TransformRows {
	rows.Batch = rows.Pick(t.spec.Uses[rows.Input].Reads)
	return rows
}

func (t *transformation) processBatch(w *worker, batch vec.Batch, emit emitter) error {
	return t.inParts(0, batch, plan.TransformBatchBytes, func(part vec.Batch) error {
		if t.spec.SetAside != nil {
			return t.processSparing(w, part, emit)
		}
		instance, err := t.acquire(w.ctx)
		if err != nil {
			return err
		}
		results, err := t.process(w.ctx, instance, plan.TransformCall{Batches: []plan.TransformRows{{Batch: part}}})
		if err != nil {
			return err
		}
		t.release(instance)
		return t.emitResults(results, part, emit)
	})
}

// process takes a call whose batches have all of their inputs' columns.
func (t *transformation) process(ctx context.Context, instance plan.Transformer, call plan.TransformCall) ([]plan.TransformResult, error) {
	whole := call.Batches
	call.Batches = make([]plan.TransformRows, len(whole))
	for i, rows := range whole {
		call.Batches[i] = t.read(rows)
	}
	results, err := instance.Process(ctx, call)
	return results, t.withRow(err, whole...)
}

// withRow adds to an error the values of the row that it is about, if it is about one.
func (t *transformation) withRow(err error, batches ...plan.TransformRows) error {
	about, ok := errors.AsType[*plan.RowError](err)
	for _, rows := range batches {
		if ok && rows.Input == about.Input && about.Row >= 0 && about.Row < rows.Rows {
			return fmt.Errorf("%w; the row is %s", err, rows.Text(t.inputs[rows.Input].Schema, about.Row))
		}
	}
	return err
}

// emitResults joins the class's outputs with the columns that pass through from the primary batch, which a flush lacks.
func (t *transformation) emitResults(results []plan.TransformResult, primary vec.Batch, emit emitter) error {
	for _, result := range results {
		passed := primary
		if t.spec.Shape == abi.ShapeIndexed {
			passed = primary.View(result.SourceRows)
		}
		out := vec.Batch{Columns: make([]*vec.Column, len(t.spec.Columns)), Rows: result.Rows}
		for i, column := range t.spec.Columns {
			switch {
			case !column.Passed:
				out.Columns[i] = result.Columns[column.Index]
			case primary.Rows == 0:
				out.Columns[i] = vec.Nulls(t.Schema[i].Type, result.Rows)
			default:
				out.Columns[i] = passed.Columns[column.Index]
			}
		}
		if err := emit(out); err != nil {
			return err
		}
	}
	return nil
}

// flushed is the last rows of every instance. Without any input there is still one instance, which may have some.
func (t *transformation) flushed(ctx context.Context) (stream, error) {
	if len(t.all) == 0 {
		if _, err := t.acquire(ctx); err != nil {
			return stream{}, err
		}
	}
	return numbered(len(t.all), func(w *worker, i int, emit emitter) error {
		results, err := t.all[i].Flush(w.ctx)
		if err != nil {
			return err
		}
		return t.emitResults(results, vec.Batch{}, emit)
	}), nil
}

// timedOutInClass reports whether the run's time ran out in an extension, whose node the error then names.
func timedOutInClass(err error) bool {
	f, ok := errors.AsType[*fault](err)
	if ok {
		_, ok = f.at.Spec.(*plan.Transform)
	}
	return ok && errors.Is(err, context.DeadlineExceeded)
}
