package job

import (
	"context"
	"errors"
	"slices"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/spark/staging"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/spark/worker"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// partsPerTask is how many parts share the start of a worker, once there are enough to fill the cluster.
const partsPerTask = 4

// Work names the one output of some work.
func (j *Job) Work(ctx context.Context, work step.Work) (step.Relation, error) {
	if len(work.Outputs) != 1 {
		return step.Relation{}, placed(work.Op, errors.New("internal error: lazy work must have one output"))
	}
	f, err := j.flowOf(ctx, work)
	if err != nil {
		return step.Relation{}, err
	}
	rows := j.output(work, f.last(), 0)
	f.schema, j.flows[rows.View] = rows.Schema, f
	j.list(work, rows)
	return rows, nil
}

// Run does some work now, and keeps its outputs in the staging folder.
func (j *Job) Run(ctx context.Context, work step.Work) (result step.Result, err error) {
	f, err := j.flowOf(ctx, work)
	if err != nil {
		return result, err
	}
	f.chain.Kept = true
	var reports []worker.Report
	if f.tasks != 0 {
		view := j.newView(work.Op)
		if err := j.mapped(ctx, f, view, worker.Reports()); err != nil {
			return result, err
		}
		if reports, err = j.collect(ctx, work.Op, view); err != nil {
			return result, err
		}
	}
	files := make([][]staging.File, len(work.Outputs))
	for _, report := range reports {
		result.Notes = append(result.Notes, report.Notes...)
		for i := range files {
			files[i] = append(files[i], report.Outputs[i]...)
		}
	}
	for i := range files {
		rows := j.output(work, f.last(), i)
		if j.flows[rows.View], err = j.stagedFlow(ctx, work.Op, files[i], rows.Schema); err != nil {
			return result, err
		}
		result.Outputs, result.Rows = append(result.Outputs, rows), append(result.Rows, j.flows[rows.View].rows())
	}
	j.list(work, result.Outputs...)
	return result, nil
}

// Keep computes rows now, once.
func (j *Job) Keep(ctx context.Context, op *plan.Op, rows step.Relation) (step.Relation, error) {
	kept, err := j.stage(ctx, op, rows, len(rows.Schema), false)
	kept.Order, kept.Arranged = rows.Order, rows.Arranged
	return kept, err
}

// Fetch computes rows now, and returns their first columns in order.
func (j *Job) Fetch(ctx context.Context, op *plan.Op, rows step.Relation, columns int) (format.Dataset, error) {
	kept, err := j.stage(ctx, op, rows, columns, true)
	if err != nil {
		return nil, err
	}
	f := j.flows[kept.View]
	return worker.Leading(staging.Dataset(j.options.Staging, f.files, f.schema), rows.Schema[:columns]), nil
}

// stage has at least the first columns of some rows put into files, unless they are there already.
func (j *Job) stage(ctx context.Context, op *plan.Op, rows step.Relation, columns int, ordered bool) (step.Relation, error) {
	if f := j.flows[rows.View]; f != nil && f.isStaged() && (!ordered || inOrder(rows)) {
		return rows, nil
	}
	result, err := j.Run(ctx, step.Work{
		Action: worker.Copy, Op: op, Purpose: "keep the rows in the staging folder",
		Inputs: []step.Input{{Relation: rows}}, Ordered: ordered, Outputs: []vec.Schema{rows.Schema[:columns]},
	})
	if err != nil {
		return step.Relation{}, err
	}
	return result.Outputs[0], nil
}

func inOrder(rows step.Relation) bool { return rows.Arranged || len(rows.Order) == 0 }

func (f *flow) last() *worker.Stage { return &f.chain.Stages[len(f.chain.Stages)-1] }

func (j *Job) output(work step.Work, stage *worker.Stage, index int) step.Relation {
	rows := step.Relation{View: j.newView(work.Op), Schema: stage.Output(index)}
	rows.Arranged = work.Numbered || len(work.Inputs) == 0 || work.Ordered && (work.Single || len(work.Inputs[0].Keys) == 0)
	if work.Numbered {
		rows.Order = []step.Term{{Column: len(rows.Schema) - 1}}
	}
	return rows
}

// list adds a step for each output, or one if there is none.
func (j *Job) list(work step.Work, outputs ...step.Relation) {
	listed := Step{Node: work.Op.Node, Purpose: work.Purpose, Worker: true}
	for _, input := range work.Inputs {
		listed.Reads = append(listed.Reads, input.View)
	}
	for _, side := range work.Sides {
		listed.Reads = append(listed.Reads, side.View)
	}
	if len(outputs) == 0 {
		j.steps = append(j.steps, listed)
	}
	for _, output := range outputs {
		listed.View = output.View
		j.steps = append(j.steps, listed)
	}
}

// flowOf returns a new flow that ends in the work.
func (j *Job) flowOf(ctx context.Context, work step.Work) (*flow, error) {
	if err := j.validate(work); err != nil {
		return nil, placed(work.Op, err)
	}
	stage := worker.Stage{
		ID: j.newID(), Op: j.Number(work.Op), Action: work.Action, Params: work.Params, Outputs: work.Outputs, Numbered: work.Numbered,
	}
	for _, input := range work.Inputs {
		stage.Inputs = append(stage.Inputs, input.Schema)
	}
	for _, side := range work.Sides {
		kept, err := j.stage(ctx, work.Op, side, len(side.Schema), true)
		if err != nil {
			return nil, err
		}
		f := j.flows[kept.View]
		stage.Sides = append(stage.Sides, worker.Staged{Files: f.files, Schema: f.schema, Columns: len(side.Schema)})
	}
	f, err := j.sourceOf(ctx, work, stage.Inputs)
	if err != nil {
		return nil, placed(work.Op, err)
	}
	f.op, f.chain.Stages = work.Op, append(f.chain.Stages, stage)
	return f, nil
}

func (j *Job) validate(work step.Work) error {
	unlike := func(input step.Input) bool {
		return len(input.Keys) == 0 || len(input.Keys) != len(work.Inputs[0].Keys)
	}
	switch {
	case j.Number(work.Op) < 0:
		return errors.New("internal error: work is for an operator that is not the plan's")
	case len(work.Parts) > 0 && len(work.Inputs) > 0:
		return errors.New("internal error: work has both parts and inputs")
	case len(work.Inputs) > 1 && !work.Single && slices.ContainsFunc(work.Inputs, unlike):
		return errors.New("internal error: work has several inputs without keys")
	}
	return nil
}

// sourceOf returns a new flow of what the work is given.
func (j *Job) sourceOf(ctx context.Context, work step.Work, inputs []vec.Schema) (*flow, error) {
	if len(work.Inputs) == 0 {
		parts := work.Parts
		if work.Single && len(parts) == 0 {
			parts = [][]byte{nil}
		}
		tasks := min(len(parts), max(j.askSlots(ctx), len(parts)/partsPerTask))
		return &flow{parts: parts, tasks: tasks, bytes: estimateBytes(work.Op)}, nil
	}
	if fused := j.fusable(work); fused != nil {
		return fused, nil
	}
	from, err := arrange(work)
	f := &flow{from: from, tasks: -1, chain: worker.Chain{Inputs: inputs, Tagged: isTagged(work)}}
	if work.Single {
		f.tasks = 1
	}
	return f, err
}

// fusable returns a copy of the flow that is the work's only input, if its tasks already have the rows that the work's need.
func (j *Job) fusable(work step.Work) *flow {
	input := work.Inputs[0]
	from := j.flows[input.View]
	switch {
	case from == nil || len(work.Inputs) > 1 || work.Ordered && !inOrder(input.Relation):
		return nil
	case !shuffles(work):
		return from.fork()
	case work.Single && (from.isStaged() || from.tasks == 0 || from.tasks == 1):
		fused := from.fork()
		fused.tasks = 1
		return fused
	}
	return nil
}

// estimateBytes is -1 unless the operator is a scan that knows its rows.
func estimateBytes(op *plan.Op) int64 {
	const perValue = 16
	if scan, ok := op.Spec.(*plan.Scan); ok {
		if rows := scan.Dataset.EstimateRows(); rows >= 0 {
			return rows * perValue * int64(max(len(op.Schema), 1))
		}
	}
	return -1
}
