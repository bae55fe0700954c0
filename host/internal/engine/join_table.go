package engine

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine/jointable"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// joinTable is build rows, found by their keys. Many workers may probe it at once.
type joinTable struct {
	*joiner
	rows vec.Batch
	keys *jointable.Table
	// marks, if the join needs them, say which rows have had a match.
	marks []atomic.Bool
	index joinIndex
}

func (j *joiner) newTable(crew jointable.Crew, batches []vec.Batch) (t *joinTable, err error) {
	t = &joinTable{joiner: j, keys: &jointable.Table{}}
	if len(batches) == 0 {
		return t, nil
	}
	passedOn := func(column int) bool {
		at := column + j.build.input*len(j.inputs[0].Schema)
		reads := func(e *expr.Expr) bool { return slices.Contains(e.Columns(), at) }
		return !slices.Contains(j.build.keyAt, column) && !slices.ContainsFunc(j.residual, reads)
	}
	if t.rows, err = jointable.Gather(crew, batches, passedOn); err != nil {
		return nil, err
	}
	if t.keys, err = jointable.New(crew, t.rows.Pick(j.build.keyAt), j.nullSafe, false); err != nil {
		return nil, err
	}
	if j.keepsAlone(&j.build) {
		t.marks = make([]atomic.Bool, t.rows.Rows)
	}
	return t, crew.Run(1, func(ctx context.Context, _ int) error {
		t.index = t.newIndex(ctx)
		return nil
	})
}

func (t *joinTable) bytes() int64 {
	return t.rows.Bytes() + t.keys.Bytes() + t.index.bytes + 4*int64(len(t.marks))
}

// stretches is the number of parts in which emitAlone gives the rows.
func (t *joinTable) stretches() int { return (len(t.marks) + t.BatchRows - 1) / t.BatchRows }

// emitAlone gives the build rows that come out by themselves, once all probing is done.
func (t *joinTable) emitAlone(stretch int, emit emitter) error {
	var rows []int32
	for row := stretch * t.BatchRows; row < min((stretch+1)*t.BatchRows, len(t.marks)); row++ {
		if t.marks[row].Load() == (t.kind == plan.Semi) {
			rows = append(rows, int32(row))
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return emit(t.output(vec.Batch{}, t.rows.View(rows)))
}
