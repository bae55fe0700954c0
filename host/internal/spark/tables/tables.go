// Package tables writes lake tables from a cluster. Tasks write the files, with the native engine's own writers and
// merge, and the client commits those that it is told of.
package tables

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/weft/weft/host/internal/merge"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/target"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
)

// writer is a step.Target.
type writer struct {
	job   step.Job
	op    *plan.Op
	shape merge.Shape
	// spread is nil in a dry job.
	spread *target.Spread
	// counted says that some step has counted the input, as so many rows.
	counted bool
	rows    int64
}

// Writes reports whether a Write operator is a lake table's.
func Writes(op *plan.Op) bool { return target.Writes(op) }

// Shuffles reports whether a target is a lake table that may deal its rows among tasks by their values, without
// keeping them first. One that looks for their keys in an earlier version does keep them.
func Shuffles(opened step.Target) bool {
	w, ok := opened.(*writer)
	return ok && !w.shape.Matches && (w.shape.Divided || w.shape.Operation == table.Merge)
}

// Open starts the writing of a Write operator.
func Open(ctx context.Context, job step.Job, op *plan.Op) (step.Target, error) {
	w := &writer{job: job, op: op}
	var err error
	if job.Dry() {
		w.shape, err = target.ShapeOf(ctx, op)
	} else if w.spread, err = target.OpenSpread(ctx, op); err == nil {
		w.shape = w.spread.Shape()
	}
	if err != nil {
		return nil, err
	}
	return w, nil
}

func (w *writer) Ordered() bool { return w.shape.Operation != table.Merge && isSorted(w.op.Inputs[0]) }

// isSorted reports whether the pipeline asks for an order of an operator's rows.
func isSorted(op *plan.Op) bool {
	switch spec := op.Spec.(type) {
	case *plan.Sort:
		return true
	case *plan.Repartition:
		return len(spec.Order) > 0
	case *plan.Aggregate:
		return false
	case *plan.Union:
		return slices.ContainsFunc(op.Inputs, isSorted)
	}
	return len(op.Inputs) > 0 && isSorted(op.Inputs[0])
}

func (w *writer) Stage() plan.Stage {
	if w.spread == nil {
		return nil
	}
	return w.spread.Stage()
}

func (w *writer) Rows() int64 { return w.rows }

func (w *writer) Fill(ctx context.Context, rows step.Relation) (err error) {
	if !w.Ordered() {
		rows.Order = nil
	}
	switch w.shape.Operation {
	case table.Merge:
		err = w.merge(ctx, rows)
	case table.InsertOverwrite:
		err = w.insertOverwrite(ctx, rows)
	default:
		err = w.write(ctx, rows)
	}
	if w.spread == nil {
		return err
	}
	return w.spread.Close(ctx, err)
}

// params are a Work's.
type params struct {
	merge.Brief
	Files merge.Files
	// Stored and Remembered say which inputs follow the incoming rows, and Sifted that the whole input is a side.
	Stored, Remembered, Sifted bool
	// PassesRows has a task give its new rows to a later step, and PassesKeys the input's keys.
	PassesRows bool
	PassesKeys []int
}

func encode(value any) []byte {
	data, _ := json.Marshal(value) // plain structs cannot fail
	return data
}

func (w *writer) complete(work step.Work, p params) step.Work {
	if w.spread != nil {
		brief := w.spread.Brief()
		p.Run, p.Truncations = brief.Run, brief.Truncations
	}
	work.Op, work.Params = w.op, encode(p)
	return work
}

// run does a step now. The first is the one that is given the target's input.
func (w *writer) run(ctx context.Context, work step.Work, p params) (step.Result, []merge.Report, error) {
	p.Input, w.counted = !w.counted, true
	result, err := w.job.Run(ctx, w.complete(work, p))
	if err != nil || w.spread == nil {
		return result, nil, err
	}
	reports := make([]target.Report, len(result.Notes))
	for i, note := range result.Notes {
		if err := json.Unmarshal(note, &reports[i]); err != nil {
			return result, nil, fmt.Errorf("internal error: a task's report cannot be read: %w", err)
		}
		if p.Input {
			w.rows += reports[i].Rows
		}
	}
	accepted, err := w.spread.Accept(reports)
	return result, accepted, err
}

// has reports whether an output of a step may have rows.
func (w *writer) has(result step.Result, output int) bool {
	return w.job.Dry() || result.Rows[output] > 0
}
