package merge

import (
	"context"
	"fmt"

	"github.com/weft/weft/host/table"
)

// Writer is a format.Writer of rows in the table's columns, and then the delete flag if Rules.Flagged.
type Writer struct {
	table.FileWriter
	result Result
}

// Open starts a job. The context covers all of it.
func Open(ctx context.Context, job Job) (*Writer, error) {
	if (job.Base != nil && job.Operation != table.Append) || job.Rules != nil || len(job.Definition.PartitionBy) > 0 {
		return nil, fmt.Errorf("cannot %s this table", job.Operation)
	}
	change, err := job.Table.Begin(ctx, job.Base, job.Definition)
	if err != nil {
		return nil, err
	}
	file, err := change.Create(ctx, table.Slot{})
	return &Writer{file, Result{Change: change, Changed: true}}, err
}

// Result is ready once Close has succeeded.
func (w *Writer) Result() Result {
	w.result.Add = []table.File{w.File()}
	return w.result
}

// Abort deletes what was written, unless a commit may hold it.
func (w *Writer) Abort() { w.result.Change.Abort() }

// Compact rewrites some of Base's files as few, in the job's layout and order. It keeps Memory as it is.
func Compact(_ context.Context, job Job, _ []table.File) (Result, error) {
	return Result{}, fmt.Errorf("cannot compact %s", job.Place.Name)
}
