package merge

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/internal/merge/flow"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// leaseParts shares half the budget among the input, the keys that are looked for, and rows that wait for a file.
const leaseParts = 3

// Writer is a format.Writer of rows in the table's columns, and then the delete flag if Rules.Flagged.
type Writer struct {
	job    Job
	ctx    context.Context
	cancel context.CancelCauseFunc
	space  *spill.Space
	// input is nil if the rows go straight to files.
	input              *spill.Buffer
	stored, remembered *side
	memory             *memory
	result             Result
}

// Open starts a job. The context covers all of it.
func Open(ctx context.Context, job Job) (*Writer, error) {
	if job.Engine.Workers <= 0 {
		job.Engine.Workers = runtime.GOMAXPROCS(0)
	}
	if job.Engine.BatchRows <= 0 {
		job.Engine.BatchRows = vec.DefaultBatchRows
	}
	if job.Rebuild = job.Rebuild || job.Operation == table.Overwrite; job.Rebuild {
		job.Memory = nil
	}
	if job.Base != nil {
		if err := job.Base.Writable(job.Rebuild || job.Operation != table.Append); err != nil {
			return nil, err
		}
	}
	w := &Writer{job: job, space: &spill.Space{
		Budget: job.Engine.Budget, Dir: job.Engine.SpillDir, Workers: job.Engine.Workers, BatchRows: job.Engine.BatchRows,
	}}
	layout, err := newLayout(job.Env, job.Definition)
	if err != nil {
		return nil, err
	}
	if w.memory, err = openMemory(&w.job); err != nil {
		return nil, err
	}
	change, err := job.Table.Begin(ctx, job.Base, job.Definition)
	if err != nil {
		return nil, err
	}
	if layout.divider, _ = change.(table.Divider); layout.divider != nil && job.Operation == table.InsertOverwrite && len(job.Keys) == 0 {
		return nil, fmt.Errorf("%s is partitioned by a transform of a column, so insert_overwrite needs natural_keys to say which rows it replaces", job.Place.Name)
	}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.result.Change = &remembering{Change: change, memory: w.memory, ctx: context.WithoutCancel(ctx)}
	waiting := w.space.NewStore(leaseParts)
	w.stored = w.newSide(w.readStored, w.newOutput(waiting, layout, job.SortBy, tableFileRows, change.Create))
	w.remembered = w.newSide(w.memory.read, w.newOutput(waiting, unpartitioned(), nil, memoryFileRows, w.memory.create))
	if job.Operation == table.Merge || job.Operation == table.InsertOverwrite {
		w.input = w.space.NewStore(leaseParts).NewBuffer()
	}
	return w, nil
}

// ChunkRows implements format.Writer.
func (*Writer) ChunkRows() int { return flow.ChunkRows }

// Encode implements format.Writer.
func (w *Writer) Encode(batches []vec.Batch) (add func() error, err error) {
	encode := w.stored.out.encode
	if w.input != nil {
		encode = flow.InOrder(w.input.Add)
	}
	store, err := encode(batches)
	return func() error {
		for _, batch := range batches {
			w.result.Rows += int64(batch.Rows)
		}
		return store()
	}, err
}

// Close does the rest of the job, which for a merge is most of it.
func (w *Writer) Close() error {
	err := w.listFiles()
	switch {
	case err != nil:
	case w.job.Operation == table.Merge:
		err = w.merge()
	case w.job.Operation == table.InsertOverwrite:
		err = w.insertOverwrite()
	}
	return w.finish(err)
}

// listFiles tells the sides their files, if the job needs any.
func (w *Writer) listFiles() (err error) {
	switch {
	case w.job.Base == nil:
	case w.job.Rebuild:
		w.result.Remove, err = w.job.Base.Files(w.ctx)
	case w.input != nil && (w.result.Rows > 0 || w.seesEveryKey() || w.startsMarking()):
		var files []table.File
		files, err = w.job.Base.Files(w.ctx)
		w.stored.setFiles(files)
	}
	w.remembered.setFiles(w.memory.files())
	return err
}

func (w *Writer) finish(err error) error {
	var added []table.File
	r := &w.result
	if err == nil {
		r.Add, err = w.stored.out.close()
	}
	if err == nil {
		added, err = w.remembered.out.close()
	}
	if err != nil {
		if w.ctx.Err() != nil {
			err = context.Cause(w.ctx) // a file that fails stops the rest
		}
		w.stop()
		return err
	}
	w.space.Close()
	r.Remove = slices.Concat(r.Remove, w.stored.removed())
	forgotten := w.remembered.removed()
	r.Changed = len(r.Add)+len(r.Remove)+len(added)+len(forgotten) > 0 || w.job.Base == nil || w.job.Rebuild ||
		!w.job.Base.Definition().Schema.Equal(w.job.Definition.Schema)
	if w.job.Operation != table.Merge {
		r.Counts.Inserted, r.Counts.Deleted = r.Rows, max(rowsIn(r.Remove)-(w.stored.out.rows-r.Rows), 0)
	}
	r.Memory, r.State, err = w.memory.after(added, forgotten)
	return err
}

func rowsIn(files []table.File) (rows int64) {
	for _, file := range files {
		rows += max(file.Rows, 0)
	}
	return rows
}

// Result is ready once Close has succeeded.
func (w *Writer) Result() Result { return w.result }

// Abort deletes what was written, unless a commit may hold it.
func (w *Writer) Abort() {
	w.stop()
	w.result.Change.Abort()
}

func (w *Writer) stop() {
	w.cancel(context.Canceled)
	w.stored.out.files.running.Wait()
	w.remembered.out.files.running.Wait()
	w.space.Close()
}

// remembering is a change that also has files of remembered rows.
type remembering struct {
	table.Change
	ctx       context.Context
	memory    *memory
	committed bool
}

func (c *remembering) Commit(ctx context.Context, commit table.Commit) (int64, error) {
	version, err := c.Change.Commit(ctx, commit)
	c.committed = c.committed || !errors.Is(err, table.ErrConflict)
	return version, err
}

func (c *remembering) Abort() {
	c.Change.Abort()
	if !c.committed {
		c.memory.abort(c.ctx)
	}
}

// Compact rewrites some of Base's files as few, in the job's layout and order. It keeps Memory as it is.
func Compact(ctx context.Context, job Job, files []table.File) (Result, error) {
	job.Operation, job.Rebuild = table.Compact, false
	w, err := Open(ctx, job)
	if err != nil {
		return Result{}, err
	}
	w.stored.setFiles(files)
	w.stored.remove(everyFile(files))
	if err := w.finish(w.stored.rewrite(nil, everyFile(files))); err != nil {
		w.Abort()
		return Result{}, err
	}
	w.result.Counts.Deleted = 0
	return w.result, nil
}
