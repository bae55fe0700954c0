package job

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/host/internal/spark/staging"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/spark/worker"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
)

// flow is rows that come from a chain of stages in one worker. Spark is told of it only when a query names it, so work
// that takes it as it is can join the chain instead.
type flow struct {
	op     *plan.Op
	schema vec.Schema
	chain  worker.Chain
	// from gives the chain its rows, unless it has parts, which come to about so many bytes, or -1.
	from  arrangement
	parts [][]byte
	bytes int64
	// tasks is 0 for no parts, and -1 if it is for Spark to say.
	tasks int
	// files are those of staged rows, which the first stage reads.
	files   []staging.File
	defined bool
}

func (f *flow) isStaged() bool {
	return len(f.chain.Stages) == 1 && f.chain.Stages[0].Action == worker.Read
}

func (f *flow) hasParts() bool { return f.from.sql == "" }

func (f *flow) rows() (rows int64) {
	for _, file := range f.files {
		rows += file.Rows
	}
	return rows
}

func (f *flow) fork() *flow {
	forked := *f
	forked.chain.Stages, forked.defined = slices.Clone(f.chain.Stages), false
	return &forked
}

func (f *flow) counted(counter worker.Counter) *flow {
	forked := f.fork()
	last := forked.last()
	last.Counters = append(slices.Clip(last.Counters), counter)
	return forked
}

// stagedFlow reads files back, with a task for each stretch of them that is worth starting one for.
func (j *Job) stagedFlow(ctx context.Context, op *plan.Op, files []staging.File, schema vec.Schema) (*flow, error) {
	const leastBytes, mostBytes = 4 << 20, 128 << 20
	f := &flow{op: op, schema: schema, files: files}
	f.chain.Stages = []worker.Stage{{ID: j.newID(), Op: j.Number(op), Action: worker.Read, Outputs: []vec.Schema{schema}}}
	for _, file := range files {
		part, err := json.Marshal(file)
		if err != nil {
			return nil, err
		}
		f.parts, f.bytes = append(f.parts, part), f.bytes+file.Bytes
	}
	f.tasks = min(len(files), max(1, int(f.bytes/mostBytes), min(j.askSlots(ctx), int(f.bytes/leastBytes))))
	return f, nil
}

// define tells Spark of a view, if it is a flow that Spark does not know yet.
func (j *Job) define(ctx context.Context, view string) error {
	f := j.flows[view]
	if f == nil || f.defined {
		return nil
	}
	f.defined = true
	carried := worker.Filled(staging.Carriers(f.schema))
	list := sparksql.Columns(carried)
	for i, field := range f.schema {
		var err error
		if list[i], err = fromCarrier(list[i], field); err != nil {
			return placed(f.op, err)
		}
	}
	if f.tasks == 0 {
		for i, field := range worker.Filled(f.schema) {
			list[i] = cast("NULL", field.Type)
		}
		return j.send(ctx, f.op, view, sparksql.Concat("SELECT ", strings.Join(list, ", "), " WHERE false"), f.schema)
	}
	j.reporting = j.reporting || !f.isStaged()
	if carried.Equal(f.schema) {
		return j.mapped(ctx, f, view, carried)
	}
	if err := j.mapped(ctx, f, view+"_carried", carried); err != nil {
		return err
	}
	return j.send(ctx, f.op, view, sparksql.Concat("SELECT ", strings.Join(list, ", "), " FROM ", view, "_carried"), f.schema)
}

// mapped defines a view as what the flow's workers give.
func (j *Job) mapped(ctx context.Context, f *flow, view string, schema vec.Schema) error {
	from := f.from
	if f.hasParts() {
		from = tasksOf(max(f.tasks, 1), f.bytes)
	}
	if err := j.send(ctx, f.op, view+"_given", sparksql.Text{SQL: from.sql}, from.schema); err != nil {
		return err
	}
	return j.call(ctx, f.op, func(driver step.Driver) (err error) {
		if err := j.ready(ctx); err != nil {
			return err
		}
		chain := f.chain
		if chain.ID = j.newID(); f.hasParts() {
			location := store.Join(j.options.Location, fmt.Sprintf("parts-%d", chain.ID))
			if chain.Parts, err = worker.NewParts(ctx, f.parts, max(f.tasks, 1), *j.key, j.options.Staging, location); err != nil {
				return err
			}
		}
		task, err := j.key.Seal(chain)
		if err != nil {
			return err
		}
		return driver.Map(ctx, view, view+"_given", task, schema)
	})
}
