package sieve

import (
	"context"
	"encoding/json"

	"github.com/weft/weft/host/internal/marks"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// noteBytes bounds the pieces in a note. The others go through the staging folder.
const noteBytes = 4 << 10

type note struct {
	marks.Summary
	Pieces [][]byte
}

// pass runs a sieve that keeps no state.
func pass(ctx context.Context, task step.Task) error {
	spec := task.Op().Spec.(*plan.Sieve)
	var passed int64
	err := eachBatch(ctx, task.Input(0), func(batch vec.Batch) error {
		rows, err := spec.Pass(ctx, ownColumns(task, batch))
		if err != nil {
			return err
		}
		passed += int64(len(rows))
		return emit(task, freshOutput, batch, rows)
	})
	task.Tally(task.Op(), step.Figures{RowsOut: passed})
	return err
}

func sift(ctx context.Context, task step.Task) error {
	return inShare(ctx, task, func(share *marks.Share, batch vec.Batch) error {
		sifted, err := share.Sift(ctx, ownColumns(task, batch))
		if err == nil && len(sifted.Familiar) > 0 {
			familiar := batch.Take(sifted.Familiar)
			familiar.Columns = append(familiar.Columns, vec.New(vec.Int64.Type(), sifted.Keys, nil))
			err = task.Emit(familiarOutput, familiar)
		}
		if err != nil {
			return err
		}
		return emit(task, freshOutput, batch, sifted.Fresh)
	})
}

func claim(ctx context.Context, task step.Task) error {
	return inShare(ctx, task, func(share *marks.Share, batch vec.Batch) error {
		fresh, err := share.Claim(ctx, ownColumns(task, batch))
		if err != nil {
			return err
		}
		batch.Columns = batch.Columns[:len(batch.Columns)-1] // the key
		return emit(task, freshOutput, batch, fresh)
	})
}

func trim(ctx context.Context, task step.Task) error {
	split, bounds, err := splitOf(task)
	if err != nil {
		return err
	}
	return eachPiece(ctx, task.Input(0), func(piece []byte) error {
		piece, err := split.Trim(bounds, piece)
		if piece == nil {
			return err
		}
		return emitPiece(task, 0, piece)
	})
}

// inShare gives a task's rows, in order, to a share of its own, and then hands the share's state to the client.
func inShare(ctx context.Context, task step.Task, take func(*marks.Share, vec.Batch) error) error {
	split, bounds, err := splitOf(task)
	if err != nil {
		return err
	}
	share := split.Share(bounds)
	if err := eachBatch(ctx, task.Input(0), func(batch vec.Batch) error { return take(share, batch) }); err != nil {
		return err
	}
	n, size := note{Summary: share.Summary()}, 0
	for piece := range share.Pieces() {
		if size += len(piece); size <= noteBytes {
			n.Pieces = append(n.Pieces, piece)
		} else if err := emitPiece(task, piecesOutput, piece); err != nil {
			return err
		}
	}
	data, err := json.Marshal(n)
	task.Note(data)
	return err
}

func splitOf(task step.Task) (split *marks.Split, bounds marks.Bounds, err error) {
	err = json.Unmarshal(task.Params(), &bounds)
	return task.Op().Spec.(*plan.Sieve).Own.(*marks.Split), bounds, err
}

// ownColumns leaves out those that only order the rows.
func ownColumns(task step.Task, batch vec.Batch) vec.Batch {
	return vec.Batch{Columns: batch.Columns[:len(task.Op().Schema)], Rows: batch.Rows}
}

func emit(task step.Task, output int, batch vec.Batch, rows []int32) error {
	switch len(rows) {
	case 0:
		return nil
	case batch.Rows:
		return task.Emit(output, batch)
	}
	return task.Emit(output, batch.Take(rows))
}

func emitPiece(task step.Task, output int, piece []byte) error {
	texts := vec.MakeStrings(1, len(piece))
	texts.AppendBytes(piece)
	return task.Emit(output, vec.Batch{Columns: []*vec.Column{vec.NewStrings(vec.Binary.Type(), texts, nil)}, Rows: 1})
}
