package worker

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/internal/spark/staging"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
)

// maxWarnings bounds what one task sends to the client. Extensions bound their own logs.
const maxWarnings = 1000

// run is one attempt at one partition of a chain.
type run struct {
	*Plan
	handlers map[string]step.Handler
	key      Key
	setup    Setup
	chain    Chain

	// working is the goroutines of the stages, and fail cancels them all with the first error.
	working sync.WaitGroup
	fail    context.CancelCauseFunc

	mutex  sync.Mutex
	report Report
}

// sink takes the batches of one output, one at a time.
type sink = func(vec.Batch) error

func (r *run) do(ctx context.Context, received *pipe, out io.Writer) error {
	r.report.Chain = r.chain.ID
	if r.Listen != nil {
		r.Listen(r.warn, r.log)
	}
	if r.chain.Kept {
		return r.keep(ctx, received, out)
	}
	schema := r.chain.Stages[len(r.chain.Stages)-1].Output(0)
	named := slices.Clone(Filled(schema))
	for i, name := range sparksql.Names(named) { // Spark's Arrow reader loses one of two columns of a name
		named[i].Name = name
	}
	encoder := staging.NewEncoder(out, named)
	err := r.runStages(ctx, received, []sink{func(batch vec.Batch) error {
		if len(schema) == 0 {
			batch.Columns = []*vec.Column{vec.Nulls(vec.Bool.Type(), batch.Rows)}
		}
		return encoder.Add(batch)
	}})
	if err != nil {
		return err
	}
	// The report goes first, since a reader may stop at the last row.
	if len(r.report.Tallies)+len(r.report.Warnings)+len(r.report.Logs) > 0 {
		location := store.Join(r.setup.Location, ReportsFolder, uuid.NewString()+".json")
		text, err := r.reported()
		if err == nil {
			err = store.WriteFile(ctx, r.Staging, location, text, false)
		}
		if err != nil {
			return err
		}
	}
	return encoder.Flush()
}

// keep writes the outputs to files, and gives Spark the report as its only row.
func (r *run) keep(ctx context.Context, received *pipe, out io.Writer) error {
	last := &r.chain.Stages[len(r.chain.Stages)-1]
	writers, sinks := make([]*staging.Writer, len(last.Outputs)), make([]sink, len(last.Outputs))
	for i := range writers {
		writers[i] = staging.NewWriter(ctx, r.Staging, store.Join(r.setup.Location, rowsFolder), last.Output(i))
		sinks[i] = writers[i].Add
	}
	defer func() {
		for _, writer := range writers {
			writer.Abort()
		}
	}()
	if err := r.runStages(ctx, received, sinks); err != nil {
		return err
	}
	for _, writer := range writers {
		files, err := writer.Close()
		if err != nil {
			return err
		}
		r.report.Outputs = append(r.report.Outputs, files)
	}
	text, err := r.reported()
	if err != nil {
		return err
	}
	encoder := staging.NewEncoder(out, Reports())
	if err := encoder.Add(vec.Batch{Columns: []*vec.Column{vec.Of(vec.Binary.Type(), text)}, Rows: 1}); err != nil {
		return err
	}
	return encoder.Flush()
}

// Reports is the columns that a Kept chain gives Spark.
func Reports() vec.Schema { return vec.Schema{{Name: "report", Type: vec.Binary.Type()}} }

func (r *run) reported() ([]byte, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return json.Marshal(r.report)
}

// runStages runs all stages side by side, each to its end even if the next wants no more.
func (r *run) runStages(ctx context.Context, received *pipe, last []sink) error {
	ctx, r.fail = context.WithCancelCause(ctx)
	defer r.fail(nil)
	space := &spill.Space{Budget: r.Engine.Budget, Dir: r.Engine.SpillDir, Workers: 1, BatchRows: vec.DefaultBatchRows}
	defer space.Close()
	inputs, err := r.inputs(ctx, received, space)
	if err != nil {
		return err
	}
	for i := range r.chain.Stages {
		stage, sinks, given := &r.chain.Stages[i], last, inputs
		var next *pipe
		if i < len(r.chain.Stages)-1 {
			next = newPipe(ctx, stage.Output(0))
			inputs, sinks = []format.Dataset{next}, []sink{next.send}
		}
		r.start(next, func() error {
			if i == 0 && r.chain.Parts != nil {
				return r.runParts(ctx, stage, sinks)
			}
			if err := r.newTask(stage, r.report.Partition, given, sinks).run(ctx); err != nil {
				return err
			}
			if rest, ok := given[0].(*pipe); ok {
				return rest.each(ctx, func(vec.Batch) error { return nil })
			}
			return nil
		})
	}
	r.working.Wait()
	return context.Cause(ctx)
}

// start does some work on a goroutine of its own, and then ends the pipe that it fills, if it has one.
func (r *run) start(fills *pipe, work func() error) {
	r.working.Go(func() {
		if err := work(); err != nil {
			r.fail(err)
		} else if fills != nil {
			fills.end()
		}
	})
}

func (r *run) inputs(ctx context.Context, received *pipe, space *spill.Space) ([]format.Dataset, error) {
	chain := &r.chain
	switch {
	case chain.Parts != nil:
		return nil, received.each(ctx, func(vec.Batch) error { return nil })
	case !chain.Tagged:
		return []format.Dataset{received}, nil
	case len(chain.Inputs) == 1:
		only := newPipe(ctx, chain.Inputs[0])
		r.start(only, func() error {
			return received.each(ctx, func(batch vec.Batch) error {
				return chain.untag(batch, func(_ int, rows vec.Batch) error { return only.send(rows) })
			})
		})
		return []format.Dataset{only}, nil
	}
	held, buffers, inputs := space.NewStore(2), []*spill.Buffer{}, []format.Dataset{}
	for i, schema := range chain.Inputs {
		buffers = append(buffers, held.NewBuffer())
		inputs = append(inputs, buffered{schema, buffers[i]})
	}
	return inputs, received.each(ctx, func(batch vec.Batch) error {
		return chain.untag(batch, func(input int, rows vec.Batch) error { return buffers[input].Add(rows) })
	})
}

func (r *run) runParts(ctx context.Context, stage *Stage, sinks []sink) error {
	parts, err := r.chain.Parts.of(ctx, r.report.Partition, r.key, r.Staging)
	if err != nil {
		return err
	}
	for i, part := range parts {
		t := r.newTask(stage, r.chain.Parts.first(r.report.Partition)+i, nil, sinks)
		t.part = part
		if err := t.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) tally(counter Counter, figures step.Figures) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	at := slices.IndexFunc(r.report.Tallies, func(t Tally) bool { return t.Counter == counter })
	if at < 0 {
		at, r.report.Tallies = len(r.report.Tallies), append(r.report.Tallies, Tally{Counter: counter})
	}
	r.report.Tallies[at].Figures = Sum(r.report.Tallies[at].Figures, figures)
}

func (r *run) warn(warning *diag.Diagnostic) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.report.Warnings) < maxWarnings {
		r.report.Warnings = append(r.report.Warnings, r.problemsOf(diag.List{warning})...)
	}
}

func (r *run) log(extension, node string, entry abi.Log) {
	entry.Text = r.Redact(diag.List{{Message: entry.Text}})[0].Message
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.report.Logs = append(r.report.Logs, Log{extension, node, entry})
}
