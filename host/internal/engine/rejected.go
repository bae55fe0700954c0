package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// aside holds the rows that an operator has set aside, for a Rejected to read once it has run.
type aside struct {
	mutex  sync.Mutex
	buffer *spill.Buffer
	// pending gathers small batches into one.
	pending []vec.Batch
	rows    int
}

// setAside counts rows of the operator's RejectedSchema, and keeps them if they will be read. It is safe for concurrent use.
func (o *operator) setAside(batch vec.Batch) error {
	o.counts.setAside.Add(int64(batch.Rows))
	a := o.aside
	if a == nil {
		return nil
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.pending, a.rows = append(a.pending, batch.Flat()), a.rows+batch.Rows
	const gathered = 256
	if a.rows < gathered {
		return nil
	}
	return a.flush()
}

func (a *aside) flush() error {
	pending := a.pending
	if a.pending, a.rows = nil, 0; len(pending) == 0 {
		return nil
	}
	return a.buffer.Add(spill.Concat(pending))
}

func (o *operator) setAsideWithReasons(rows vec.Batch, reasons *vec.Column) error {
	return o.setAside(vec.Batch{Columns: append(slices.Clip(rows.Columns), reasons), Rows: rows.Rows})
}

func (o *operator) setBadRowAside(row format.BadRow) error {
	text := vec.String.Type()
	columns := []*vec.Column{vec.Of(text, row.Raw), vec.Of(text, row.File), vec.Of(vec.Int64.Type(), row.Line)}
	return o.setAsideWithReasons(vec.Batch{Columns: columns, Rows: 1}, vec.Of(text, row.Reason))
}

// telling returns the stream, which says when it is closed how many rows were set aside, if any were.
func (o *operator) telling(s stream, tell func(rows int64)) stream {
	return s.onClose(func() {
		if rows := o.counts.setAside.Load(); rows > 0 {
			tell(rows)
		}
	})
}

// rejected runs its input only if no other reader has.
func (o *operator) rejected(ctx context.Context) (stream, error) {
	from := o.inputs[0]
	if !from.opened.Load() {
		in, err := from.open(ctx)
		if err == nil {
			err = from.drain(ctx, in, func(*worker, vec.Batch, int64) error { return nil })
		}
		if err != nil {
			return stream{}, err
		}
	}
	err := from.aside.flush()
	return replay(from.aside.buffer), err
}

// writeOrder returns the positions of the roots: those that read set-aside rows come after all that may make them.
func (g graph) writeOrder() []int {
	// wait is 0 without such rows, and otherwise greater the nearer to the sources they are set aside.
	wait, position := map[*operator]int{}, map[*operator]int{}
	for i, o := range g.all {
		position[o] = i
		for _, input := range o.inputs {
			wait[o] = max(wait[o], wait[input])
		}
		if _, ok := o.Spec.(*plan.Rejected); ok {
			wait[o] = len(g.all) - position[o.inputs[0]]
		}
	}
	order := make([]int, len(g.roots))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(wait[g.roots[a]], wait[g.roots[b]]) })
	return order
}

// processSparing runs a class without state, whose complaints set single rows aside. The rows on either
// side of one are given again, apart, so that each is processed only a few times however many are bad.
func (t *transformation) processSparing(w *worker, batch vec.Batch, emit emitter) error {
	for parts := []vec.Batch{batch}; len(parts) > 0; {
		part := parts[len(parts)-1]
		if parts = parts[:len(parts)-1]; part.Rows == 0 {
			continue
		}
		instance, err := t.acquire(w.ctx)
		if err != nil {
			return err
		}
		rows := plan.TransformRows{Batch: part}
		results, err := instance.Process(w.ctx, plan.TransformCall{Batches: []plan.TransformRows{t.read(rows)}})
		switch about, ok := errors.AsType[*plan.RowError](err); {
		case err == nil:
			t.release(instance)
			err = t.emitResults(results, part, emit)
		case ok && about.Input == 0 && about.Row >= 0 && about.Row < part.Rows && w.ctx.Err() == nil:
			t.discard(instance)
			parts = append(parts, part.Slice(about.Row+1, part.Rows), part.Slice(0, about.Row))
			err = t.setAsideWithReasons(part.Take([]int32{int32(about.Row)}), vec.Of(vec.String.Type(), about.Error()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// discard closes an instance that has failed.
func (t *transformation) discard(instance plan.Transformer) {
	t.mutex.Lock()
	t.all = slices.DeleteFunc(t.all, func(other plan.Transformer) bool { return other == instance })
	t.mutex.Unlock()
	instance.Close()
}

// setBrokenAside names, as each row's reason, every rule that it breaks.
func (o *operator) setBrokenAside(rules []plan.Rule, passed verdict, batch vec.Batch) error {
	var broken []int32
	reasons, next := vec.MakeStrings(0, 0), make([]int, len(rules))
	for row := range int32(batch.Rows) {
		before := len(reasons.Data)
		separator := "fails "
		for i, rows := range passed {
			if next[i] < len(rows) && rows[next[i]] == row {
				next[i]++
			} else {
				reasons.Data, separator = append(append(reasons.Data, separator...), rules[i].Name...), ", "
			}
		}
		if len(reasons.Data) > before {
			broken = append(broken, row)
			reasons.End()
		}
	}
	return o.setAsideWithReasons(batch.Take(broken), vec.NewStrings(vec.String.Type(), reasons, nil))
}
