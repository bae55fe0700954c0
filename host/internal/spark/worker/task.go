package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/spark/staging"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// A row's Number is its task's, and then rowBits for the row.
const rowBits = 38

// task is one call of a handler.
type task struct {
	of     *run
	stage  *Stage
	number int
	part   []byte
	inputs []format.Dataset

	mutex   sync.Mutex
	sinks   []sink
	emitted []int64
}

func (r *run) newTask(stage *Stage, number int, inputs []format.Dataset, sinks []sink) *task {
	return &task{of: r, stage: stage, number: number, inputs: inputs, sinks: sinks, emitted: make([]int64, len(sinks))}
}

// run returns diagnostics, which point at the operator unless they have a place of their own.
func (t *task) run(ctx context.Context) error {
	err := t.handle(ctx)
	if err == nil {
		for _, counter := range t.stage.Counters {
			t.of.tally(counter, step.Figures{RowsOut: t.emitted[0]})
		}
		return nil
	}
	list := diag.At(t.Op().Span, err)
	for _, d := range list {
		d.Node = cmp.Or(d.Node, t.Op().Node)
	}
	return list
}

func (t *task) handle(ctx context.Context) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("internal error: %v (in the action %s)", value, t.stage.Action)
		}
	}()
	var rows format.Dataset
	switch handler := t.of.handlers[t.stage.Action]; {
	case handler != nil:
		return handler(ctx, t)
	case t.stage.Action == Copy:
		rows = t.Input(0)
	case t.stage.Action == Read:
		var file staging.File
		if err := json.Unmarshal(t.part, &file); err != nil {
			return err
		}
		rows = staging.Dataset(t.of.Staging, []staging.File{file}, t.stage.Outputs[0])
	default:
		return fmt.Errorf("internal error: the worker has no action %q", t.stage.Action)
	}
	const whole = 1 << 16
	request := format.Request{Columns: format.AllColumns(t.stage.Outputs[0]), BatchRows: whole}
	return format.Each(ctx, rows, request, func(batch vec.Batch) error { return t.Emit(0, batch) })
}

func (t *task) Op() *plan.Op           { return t.of.Ops[t.stage.Op] }
func (t *task) Ops() []*plan.Op        { return t.of.Ops }
func (t *task) Env() *expr.Env         { return t.of.Env }
func (t *task) Engine() engine.Options { return t.of.Engine }
func (t *task) Params() []byte         { return t.stage.Params }
func (t *task) Part() []byte           { return t.part }

func (t *task) Input(index int) format.Dataset {
	return Leading(t.inputs[index], t.stage.Inputs[index])
}

func (t *task) Side(index int) format.Dataset {
	side := t.stage.Sides[index]
	return Leading(staging.Dataset(t.of.Staging, side.Files, side.Schema), side.Schema[:side.Columns])
}

func (t *task) Emit(output int, batch vec.Batch) error {
	if batch.Rows == 0 {
		return nil
	}
	batch, err := conformed(batch, t.stage.Outputs[output])
	if err != nil {
		return err
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	first := t.emitted[output]
	t.emitted[output] += int64(batch.Rows)
	if t.stage.Numbered {
		if t.emitted[output]>>rowBits > 0 || t.number>>(63-rowBits) > 0 {
			return errors.New("there are too many tasks, or rows in one, to keep the rows in order")
		}
		numbers := make([]int64, batch.Rows)
		for i := range numbers {
			numbers[i] = int64(t.number)<<rowBits + first + int64(i)
		}
		batch.Columns = append(batch.Columns, vec.New(vec.Int64.Type(), numbers, nil))
	}
	return t.sinks[output](batch)
}

// conformed returns the batch, in a list of columns of its own, with the very types of the schema.
func conformed(batch vec.Batch, schema vec.Schema) (vec.Batch, error) {
	if len(batch.Columns) != len(schema) {
		return batch, fmt.Errorf("internal error: a task gave %d columns, not %d", len(batch.Columns), len(schema))
	}
	batch.Columns = slices.Clone(batch.Columns)
	for i, c := range batch.Columns {
		switch want := schema[i].Type; {
		case c.Type.Equal(want):
		case sameButNames(c.Type, want):
			batch.Columns[i] = c.Retype(want)
		default:
			return batch, fmt.Errorf("internal error: a task gave column %q as %s, not %s", schema[i].Name, c.Type, want)
		}
	}
	return batch, nil
}

func sameButNames(a, b vec.Type) bool {
	return a.Kind == b.Kind && a.Precision == b.Precision && a.Scale == b.Scale &&
		slices.EqualFunc(a.Fields, b.Fields, func(a, b vec.Field) bool { return sameButNames(a.Type, b.Type) })
}

// Note drops those of lazy work, which the Run that it is fused into must not see.
func (t *task) Note(note []byte) {
	if chain := &t.of.chain; !chain.Kept || t.stage != &chain.Stages[len(chain.Stages)-1] {
		return
	}
	t.of.mutex.Lock()
	defer t.of.mutex.Unlock()
	t.of.report.Notes = append(t.of.report.Notes, slices.Clone(note))
}

func (t *task) Tally(op *plan.Op, figures step.Figures) {
	t.of.tally(Counter{ID: t.stage.ID, Op: slices.Index(t.of.Ops, op)}, figures)
}

func (t *task) Compute(ctx context.Context, ops ...*plan.Op) ([]engine.OpStats, error) {
	options, roots := t.Engine(), make([]*plan.Op, len(ops))
	options.Stats = &engine.Stats{}
	for i, op := range ops {
		roots[i] = plan.NewWrite(op, "", func(context.Context) (plan.Stage, error) { return emitting{t, i}, nil })
	}
	_, err := engine.Run(ctx, roots, options)
	return slices.DeleteFunc(options.Stats.Snapshot(), func(s engine.OpStats) bool { return slices.Contains(roots, s.Op) }), err
}

// emitting is a stage that gives its rows to one output of a task.
type emitting struct {
	task   *task
	output int
}

func (emitting) ChunkRows() int               { return 4 * vec.DefaultBatchRows }
func (emitting) Close() error                 { return nil }
func (emitting) Commit(context.Context) error { return nil }
func (emitting) Abort()                       {}

func (e emitting) Encode(batches []vec.Batch) (func() error, error) {
	return func() error {
		for _, batch := range batches {
			if err := e.task.Emit(e.output, batch); err != nil {
				return err
			}
		}
		return nil
	}, nil
}
