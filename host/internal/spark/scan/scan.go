// Package scan reads a Scan operator's dataset on a cluster.
package scan

import (
	"context"
	"fmt"
	"strconv"
	"sync/atomic"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// A part fills a slot if there are rows enough, but is worth starting a task for.
const (
	leastPartBytes = 4 << 20
	mostPartBytes  = 128 << 20
)

// Compile returns the rows of the operator, with their Order if ordered is set.
func Compile(ctx context.Context, job step.Job, op *plan.Op, _ []step.Relation, ordered bool) (step.Rows, error) {
	if !ordered && !isReadOnce(op.Spec.(*plan.Scan)) {
		if rows, ok, err := bySpark(ctx, job, op); ok || err != nil {
			return step.Rows{Relation: rows, Recheck: recheck(job, op)}, err
		}
	}
	return InWorker(ctx, job, op, 0, ordered)
}

func isReadOnce(spec *plan.Scan) bool { return spec.Live || spec.SetAside != nil }

// InWorker is Compile with weft's own reader, for rows that are wanted in a worker anyway.
// Unless wanted is 0, only so many of the first rows are read, and each task stops once it has given as many.
func InWorker(ctx context.Context, job step.Job, op *plan.Op, wanted int64, ordered bool) (step.Rows, error) {
	spec := op.Spec.(*plan.Scan)
	once := isReadOnce(spec)
	held := ctx
	if once { // a snapshot that the parts share is given up as soon as they have been read
		var release func()
		held, release = context.WithCancel(ctx)
		defer release()
	}
	parts, err := divide(held, job, op)
	if err != nil {
		return step.Rows{}, engine.Place(op, err)
	}
	work := step.Work{Action: readAction, Op: op, Purpose: "read " + spec.Label, Parts: parts, Outputs: []vec.Schema{op.Schema}, Numbered: ordered}
	if wanted > 0 && spec.SetAside == nil { // as natively, all bad rows are set aside
		work.Params = strconv.AppendInt(nil, wanted, 10)
		work.Purpose += fmt.Sprintf(", up to row %d of each part", wanted)
	}
	if !once {
		rows, err := job.Work(ctx, work)
		return step.Rows{Relation: rows}, err
	}
	if spec.SetAside != nil {
		work.Outputs = append(work.Outputs, op.RejectedSchema())
	}
	result, err := job.Run(ctx, work)
	if err != nil {
		return step.Rows{}, err
	}
	rows := step.Rows{Relation: result.Outputs[0]}
	if spec.SetAside != nil {
		if rows.Rejected = result.Outputs[1]; !job.Dry() && result.Rows[1] > 0 {
			spec.SetAside(result.Rows[1])
		}
	}
	return rows, nil
}

// requestOf also returns the count of the rows that the request is told were skipped.
func requestOf(job step.Job, spec *plan.Scan) (format.Request, *atomic.Int64) {
	skipped, options := new(atomic.Int64), job.Engine()
	return format.Request{
		Columns: spec.Columns, Filters: spec.Filters, BatchRows: vec.DefaultBatchRows, Workers: max(options.Workers, 1), Budget: options.Budget,
		Skipped: func(rows int64) { skipped.Add(rows) },
	}, skipped
}

// divide returns at least one part.
func divide(ctx context.Context, job step.Job, op *plan.Op) ([][]byte, error) {
	spec := op.Spec.(*plan.Scan)
	divisible, ok := spec.Dataset.(format.Divisible)
	if !ok || job.Dry() {
		return [][]byte{{someRows}}, nil
	}
	request, skipped := requestOf(job, spec)
	parts, err := divisible.Divide(ctx, request, func(total int64) int64 {
		return min(max(total/int64(max(job.Slots(), 1)), leastPartBytes), mostPartBytes)
	})
	if err != nil {
		return nil, err
	}
	if job.Tally(op, step.Figures{RowsSkipped: skipped.Load()}); len(parts) == 0 {
		return [][]byte{{noRows}}, nil
	}
	for i, part := range parts {
		parts[i] = append([]byte{someRows}, part...)
	}
	return parts, nil
}
