// Package sieve runs Sieve operators on a cluster. Tasks sift all rows where they are. Only those that are like a
// remembered row are shuffled, to be counted off against it. The client joins the tasks' states into the next mark.
package sieve

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/marks"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

const (
	passAction  = "sieve.pass"
	siftAction  = "sieve.sift"
	claimAction = "sieve.claim"
	trimAction  = "sieve.trim"
)

// The outputs of sifting. Claiming has the first two.
const (
	freshOutput = iota
	piecesOutput
	familiarOutput
)

func piecesSchema() vec.Schema { return vec.Schema{{Name: "piece", Type: vec.Binary.Type()}} }

// Compile returns the rows of the operator, with their Order if ordered is set.
func Compile(ctx context.Context, job step.Job, op *plan.Op, inputs []step.Relation, ordered bool) (rows step.Rows, err error) {
	spec, input := op.Spec.(*plan.Sieve), inputs[0]
	work := step.Work{
		Action: passAction, Op: op, Purpose: "keep " + spec.Label, Inputs: []step.Input{{Relation: input}},
		Outputs: []vec.Schema{input.Schema}, Ordered: ordered && input.Arranged,
	}
	switch split, ours := spec.Own.(*marks.Split); {
	case spec.End == nil && (!ours || !split.Remembers()):
		rows.Relation, err = job.Work(ctx, work)
	case ours:
		rows.Relation, err = (&sifting{job, op, spec, split}).run(ctx, work)
	default:
		err = engine.Place(op, fmt.Errorf("%q cannot run on Spark: it must see all rows in one process", spec.Label))
	}
	if ordered {
		rows.Order = input.Order
	}
	return rows, err
}

// sifting is the client's part in one watermark.
type sifting struct {
	job   step.Job
	op    *plan.Op
	spec  *plan.Sieve
	split *marks.Split
}

func (s *sifting) run(ctx context.Context, work step.Work) (step.Relation, error) {
	input := work.Inputs[0].Relation
	work.Action, work.Outputs = siftAction, append(work.Outputs, piecesSchema())
	if s.split.Remembers() {
		work.Outputs = append(work.Outputs, slices.Concat(input.Schema, vec.Schema{{Name: "key", Type: vec.Int64.Type()}}))
	}
	sifted, err := s.share(ctx, work)
	if err != nil {
		return step.Relation{}, err
	}
	fresh := sifted.Outputs[freshOutput]
	if s.split.Remembers() && s.mayHold(sifted, familiarOutput) {
		if fresh, err = s.addRepeats(ctx, sifted, input); err != nil {
			return step.Relation{}, err
		}
	}
	if s.job.Dry() || s.spec.End == nil {
		return fresh, nil
	}
	return fresh, engine.Place(s.op, s.spec.End(ctx))
}

// addRepeats returns the fresh rows, with the familiar ones that are more than were loaded.
func (s *sifting) addRepeats(ctx context.Context, sifted step.Result, input step.Relation) (step.Relation, error) {
	fresh, familiar := sifted.Outputs[freshOutput], sifted.Outputs[familiarOutput]
	familiar.Order = input.Order
	claimed, err := s.share(ctx, step.Work{
		Action: claimAction, Op: s.op, Purpose: "leave out the rows that the mark remembers",
		Inputs: []step.Input{{Relation: familiar, Keys: []int{len(input.Schema)}}}, Ordered: len(input.Order) > 0,
		Outputs: []vec.Schema{input.Schema, piecesSchema()},
	})
	if err != nil || !s.mayHold(claimed, freshOutput) {
		return fresh, err
	}
	both := sparksql.Concat("SELECT * FROM ", fresh.View, " UNION ALL SELECT * FROM ", claimed.Outputs[freshOutput].View)
	return s.job.Query(ctx, s.op, both, input.Schema)
}

func (s *sifting) mayHold(result step.Result, output int) bool {
	return s.job.Dry() || result.Rows[output] > 0
}

// share has the tasks do some work, and takes in their states.
func (s *sifting) share(ctx context.Context, work step.Work) (result step.Result, err error) {
	if work.Params, err = json.Marshal(s.split.Bounds()); err != nil {
		return result, err
	}
	if result, err = s.job.Run(ctx, work); err != nil || s.job.Dry() {
		return result, err
	}
	s.job.Tally(s.op, step.Figures{RowsOut: result.Rows[freshOutput]})
	if err = s.join(result.Notes); err == nil && result.Rows[piecesOutput] > 0 {
		err = s.addStaged(ctx, result.Outputs[piecesOutput])
	}
	return result, engine.Place(s.op, err)
}

// join takes all summaries first, so that the floor has risen before any row is held.
func (s *sifting) join(notes [][]byte) error {
	var pieces [][]byte
	for _, data := range notes {
		var n note
		if err := json.Unmarshal(data, &n); err != nil {
			return err
		}
		if err := s.split.Join(n.Summary); err != nil {
			return err
		}
		pieces = append(pieces, n.Pieces...)
	}
	for _, piece := range pieces {
		if err := s.split.Add(piece); err != nil {
			return err
		}
	}
	return nil
}

// addStaged has the executors drop what the floor has passed, since no task knew how far it would rise.
func (s *sifting) addStaged(ctx context.Context, pieces step.Relation) error {
	bounds, err := json.Marshal(s.split.Bounds())
	if err != nil {
		return err
	}
	pieces, err = s.job.Work(ctx, step.Work{
		Action: trimAction, Op: s.op, Params: bounds, Purpose: "forget the rows that the mark has passed",
		Inputs: []step.Input{{Relation: pieces}}, Outputs: []vec.Schema{piecesSchema()},
	})
	if err != nil {
		return err
	}
	staged, err := s.job.Fetch(ctx, s.op, pieces, 1)
	if err != nil {
		return err
	}
	return eachPiece(ctx, staged, s.split.Add)
}

func eachPiece(ctx context.Context, pieces format.Dataset, take func(piece []byte) error) error {
	return eachBatch(ctx, pieces, func(batch vec.Batch) error {
		texts := batch.Columns[0].Strings()
		for row := range batch.Rows {
			if err := take(texts.Bytes(row)); err != nil {
				return err
			}
		}
		return nil
	})
}

func eachBatch(ctx context.Context, rows format.Dataset, take func(vec.Batch) error) error {
	return format.Each(ctx, rows, format.Request{Columns: format.AllColumns(rows.Schema())}, take)
}

// NeedsOrder reports whether the result depends on the order of an input, even if its own does not matter.
func NeedsOrder(op *plan.Op, _ int) bool {
	split, ours := op.Spec.(*plan.Sieve).Own.(*marks.Split)
	return ours && split.DependsOnOrder()
}

// Handlers returns the package's actions.
func Handlers() map[string]step.Handler {
	return map[string]step.Handler{passAction: pass, siftAction: sift, claimAction: claim, trimAction: trim}
}
