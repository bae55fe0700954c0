package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

const (
	// A call holds what was left over from the last, and one more piece.
	pieceBytes    = plan.TransformBatchBytes / 2
	maxWholeGroup = 2 << 30
)

// byKey runs each call as a morsel. One that continues a group waits for the instance that has the group's start.
func (t *transformation) byKey(ctx context.Context) stream {
	g := &grouper{transformation: t}
	for i, use := range t.spec.Uses {
		if len(use.Keys) > 0 {
			g.keyed = append(g.keyed, &keyedInput{input: i, keys: use.Keys, pending: vec.ConcatBatches(t.inputs[i].Schema, nil)})
		}
	}
	type relay struct {
		instance plan.Transformer
		ready    chan struct{}
	}
	var last *relay
	return stream{close: g.closeInputs, next: func(asking context.Context) (morsel, error) {
		call, err := g.nextCall(ctx, asking)
		if call == nil || err != nil {
			return nil, err
		}
		before, own := last, &relay{ready: make(chan struct{})}
		last = own
		return func(w *worker, emit emitter) (err error) {
			if !call.Continued {
				own.instance, err = t.acquire(w.ctx)
			} else if err = w.await(before.ready); err == nil {
				own.instance = before.instance
			}
			if err != nil {
				return err
			}
			results, err := t.process(w.ctx, own.instance, *call)
			if err != nil {
				return err
			}
			if close(own.ready); !call.Unfinished {
				t.release(own.instance)
			}
			return t.emitResults(results, call.Batches[0].Batch, emit)
		}, nil
	}}
}

// grouper merges the sorted inputs that have keys into calls.
type grouper struct {
	*transformation
	keyed      []*keyedInput
	unfinished bool
}

type keyedInput struct {
	input  int
	keys   []int
	pieces *stream
	// pending is the rows that wait for a call. Until the input has ended, its last group may go on.
	pending vec.Batch
	ended   bool
}

func (g *grouper) closeInputs() (err error) {
	for _, in := range g.keyed {
		if in.pieces != nil {
			err = firstError(err, in.pieces.close())
		}
	}
	return err
}

// nextCall returns nil at the end. The inputs run under ctx, and asking bounds the wait for them.
func (g *grouper) nextCall(ctx, asking context.Context) (*plan.TransformCall, error) {
	for _, in := range g.keyed {
		for !in.ended && g.needsMore(in) {
			if err := g.readMore(ctx, asking, in); err != nil {
				return nil, err
			}
		}
	}
	if !slices.ContainsFunc(g.keyed, func(in *keyedInput) bool { return in.pending.Rows > 0 }) {
		return nil, nil
	}
	return g.cut(), nil
}

// needsMore reports whether an input has only one group, which may go on, and which is too small to send in part.
func (g *grouper) needsMore(in *keyedInput) bool {
	rows := in.pending.Rows
	if rows <= 1 {
		return true
	}
	if keyOrder(in, in)(0, rows-1) != 0 {
		return false
	}
	return g.spec.WholeGroups || rows < g.BatchRows && in.pending.Pick(g.spec.Uses[in.input].Reads).Fit(0, pieceBytes) == rows
}

func (g *grouper) readMore(ctx, asking context.Context, in *keyedInput) error {
	if in.pieces == nil {
		pieces := g.pipe(ctx, func(ctx context.Context, emit emitter) error {
			sorted, err := g.sortedInput(ctx, in.input)
			if err != nil {
				return err
			}
			return g.drainInOrder(ctx, sorted, func(_ *worker, batch vec.Batch) error {
				return g.inParts(in.input, batch, pieceBytes, emit)
			})
		})
		in.pieces = &pieces
	}
	if g.spec.WholeGroups && spill.Size(in.pending) > maxWholeGroup {
		return errors.New("the class asks for whole groups, and one is over the limit of 2GiB")
	}
	// A whole group doubles each time, so that its rows are copied a bounded number of times.
	parts, added := []vec.Batch{in.pending}, 0
	for added == 0 || g.spec.WholeGroups && added < in.pending.Rows {
		piece, err := in.pieces.next(asking)
		if err != nil {
			return err
		}
		if in.ended = piece == nil; in.ended {
			break
		}
		err = piece(&worker{ctx: asking}, func(batch vec.Batch) error {
			parts, added = append(parts, batch), added+batch.Rows
			return nil
		})
		if err != nil {
			return err
		}
	}
	in.pending = vec.ConcatBatches(g.inputs[in.input].Schema, parts)
	return nil
}

// keyOrder compares the key of a pending row of a with that of one of b.
func keyOrder(a, b *keyedInput) func(i, j int) int {
	orders := make([]func(i, j int) int, len(a.keys))
	for k := range orders {
		orders[k] = vec.Comparator(a.pending.Columns[a.keys[k]], b.pending.Columns[b.keys[k]])
	}
	if len(orders) == 1 {
		return orders[0]
	}
	return func(i, j int) int {
		for _, compare := range orders {
			if order := compare(i, j); order != 0 {
				return order
			}
		}
		return 0
	}
}

// cut takes the groups that are known to be complete or, if there is none, the start of the first.
func (g *grouper) cut() *plan.TransformCall {
	count := len(g.keyed)
	orders, groups := make([][]func(i, j int) int, count), make([][]int32, count)
	for i, a := range g.keyed {
		groups[i] = []int32{0}
		for _, b := range g.keyed {
			orders[i] = append(orders[i], keyOrder(a, b))
		}
	}
	call := &plan.TransformCall{Continued: g.unfinished}
	starts, ends := make([]int, count), make([]int, count)
	for !call.Unfinished && g.findGroup(orders, starts, ends) {
		for i, in := range g.keyed {
			if in.ended || ends[i] < in.pending.Rows {
				continue
			}
			// The row that is held back makes sure that the next call does continue the group.
			call.Unfinished = true
			if ends[i]--; i > 0 {
				ends[0] = starts[0] // the primary rows wait for all of the others
			}
		}
		if call.Unfinished && len(groups[0]) > 1 {
			call.Unfinished = false
			break
		}
		for i, end := range ends {
			groups[i], starts[i] = append(groups[i], int32(end)), end
		}
	}
	for i, in := range g.keyed {
		call.Batches = append(call.Batches, plan.TransformRows{Input: in.input, Batch: in.pending.Slice(0, starts[i]), Groups: groups[i]})
		in.pending = in.pending.Slice(starts[i], in.pending.Rows)
	}
	g.unfinished = call.Unfinished
	return call
}

// findGroup sets where the rows of the least key at starts end in each input. It reports whether any row is left.
func (g *grouper) findGroup(orders [][]func(i, j int) int, starts, ends []int) bool {
	least := -1
	for i, in := range g.keyed {
		if starts[i] < in.pending.Rows && (least < 0 || orders[i][least](starts[i], starts[least]) < 0) {
			least = i
		}
	}
	if least < 0 {
		return false
	}
	for i, in := range g.keyed {
		end, order := starts[i], orders[i][least]
		for end < in.pending.Rows && order(end, starts[least]) == 0 {
			end++
		}
		ends[i] = end
	}
	return true
}
