package engine

import (
	"context"
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine/jointable"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// joiner is a hash join. It builds a table of one input and streams the other, the probe side, past it. Without keys
// all rows are one group, which makes it a nested loop.
//
// Rows come in the probe side's order, each with its matches in the build side's; build rows that stand alone follow.
type joiner struct {
	*operator
	kind         plan.JoinKind
	build, probe joinSide
	keyTypes     []vec.Type
	nullSafe     []bool
	residual     []*expr.Expr
	// tagged says that both sides, and then the output, carry positions as their last columns.
	tagged bool
	// sidesFixed says that the user chose the build side.
	sidesFixed bool
	// opened is the probe side, between reconsider and openProbe.
	opened *stream
}

// joinSide is one input. Its batches have its own columns, then the keys that had to be computed.
type joinSide struct {
	input    int
	schema   vec.Schema
	computed []*expr.Expr
	keyAt    []int
	// guards are the join's conditions that read only this side.
	guards []*expr.Expr
	// outer says that rows without a match are kept, beside NULLs.
	outer bool
}

func (o *operator) newJoiner(spec *plan.Join) *joiner {
	left := joinSide{input: 0, schema: o.inputs[0].Schema, outer: spec.Kind == plan.Left || spec.Kind == plan.Full}
	right := joinSide{input: 1, schema: o.inputs[1].Schema, outer: spec.Kind == plan.Right || spec.Kind == plan.Full}
	j := &joiner{operator: o, kind: spec.Kind}
	for _, condition := range spec.Conditions {
		found, _ := (&plan.Join{Conditions: []*expr.Expr{condition}}).Keys(len(left.schema))
		if len(found) == 0 || !sameLayout(found[0].Left.Type, found[0].Right.Type) {
			j.residual = append(j.residual, condition)
			left.noteGuard(condition, 0)
			right.noteGuard(condition, len(left.schema))
			continue
		}
		left.addKey(found[0].Left)
		right.addKey(found[0].Right)
		j.keyTypes, j.nullSafe = append(j.keyTypes, found[0].Left.Type), append(j.nullSafe, found[0].NullSafe)
	}
	buildLeft := o.inputs[0].estimate < o.inputs[1].estimate
	if j.sidesFixed = spec.Broadcast[0] != spec.Broadcast[1]; j.sidesFixed {
		buildLeft = spec.Broadcast[0]
	}
	if j.build, j.probe = right, left; buildLeft {
		j.build, j.probe = left, right
	}
	return j
}

// sameLayout reports whether equal values of two types are held alike.
func sameLayout(a, b vec.Type) bool {
	return a.Kind == b.Kind && a.Scale == b.Scale && a.IsWide() == b.IsWide() &&
		slices.EqualFunc(a.Fields, b.Fields, func(a, b vec.Field) bool { return sameLayout(a.Type, b.Type) })
}

func (s *joinSide) addKey(key *expr.Expr) {
	if key.Op == expr.Column {
		s.keyAt = append(s.keyAt, key.Index)
		return
	}
	s.keyAt, s.computed = append(s.keyAt, len(s.schema)+len(s.computed)), append(s.computed, key)
}

// noteGuard keeps a condition if it reads only this side, whose columns start at first.
func (s *joinSide) noteGuard(condition *expr.Expr, first int) {
	elsewhere := func(i int) bool { return i < first || i >= first+len(s.schema) }
	if !condition.IsVolatile() && !slices.ContainsFunc(condition.Columns(), elsewhere) {
		s.guards = append(s.guards, condition.Remap(func(i int) int { return i - first }))
	}
}

// computeKeys does not let a key fail on a row that the guards keep from matching, as in
// "kind = 'order' AND CAST(ref AS int) = id". Such a row's keys may be NULL instead.
func (s *joinSide) computeKeys(ctx context.Context, batch vec.Batch) (vec.Batch, error) {
	keys, failure := evaluate(ctx, s.computed, batch)
	if failure == nil || len(s.guards) == 0 {
		return keys, failure
	}
	rows, err := expr.Select(ctx, s.guards, batch)
	if err != nil {
		return keys, err
	}
	if keys, err = evaluate(ctx, s.computed, batch.View(rows)); err != nil {
		return keys, err
	}
	places := slices.Repeat([]int32{-1}, batch.Rows)
	for i, row := range rows {
		places[row] = int32(i)
	}
	return keys.View(places), nil
}

func (j *joiner) openSide(ctx context.Context, s *joinSide) (stream, error) {
	in, err := j.input(ctx, s.input)
	if len(s.computed) == 0 {
		return in, err
	}
	return in.mapped(func(w *worker, batch vec.Batch, emit emitter) error {
		computed, err := s.computeKeys(w.ctx, batch)
		if err != nil {
			return err
		}
		return emit(vec.Batch{Columns: slices.Concat(batch.Columns, computed.Columns), Rows: batch.Rows})
	}), err
}

func (o *operator) join(ctx context.Context, spec *plan.Join) (stream, error) {
	j, rows := o.newJoiner(spec), o.newHeldRows(1)
	defer j.closeProbe()
	in, err := j.openSide(ctx, &j.build)
	if err != nil {
		return stream{}, err
	}
	rest, ended, err := o.readAhead(ctx, in, rows, func(int64) bool { return rows.spilled.Load() })
	if err == nil && !ended {
		// The rows that are yet to come go straight to their partitions.
		return j.partitioned(ctx, followedBy(rows.stream(), rest), true)
	}
	sets := o.space.Lease(8)
	if err = rest.abandon(err); err == nil {
		err = j.siftProbe(rows, sets)
	}
	if err == nil && j.mayChangeSides(rows.Rows) {
		rows, err = j.reconsider(ctx, rows)
	}
	if err != nil {
		return stream{}, err
	}
	out, err := j.joinWith(ctx, rows)
	return out.onClose(sets.Release), err
}

// joinWith takes all rows of the build side.
func (j *joiner) joinWith(ctx context.Context, rows heldRows) (stream, error) {
	lease := j.space.Lease(1)
	if rows.Rows > 0 && !j.fits(lease, rows.Rows, rows.Bytes) {
		return j.partitioned(ctx, rows.stream(), false)
	}
	table, err := j.load(ctx, rows.Buffer)
	if rows.close(); err != nil {
		return stream{}, err
	}
	lease.Force(table.bytes())
	return j.streamPast(ctx, table, lease)
}

// fits reserves the memory of a table.
func (j *joiner) fits(lease *spill.Lease, rows, bytes int64) bool {
	const mostRows, perRow, perKey = 1 << 30, 64, 16
	return rows <= mostRows && lease.Resize(bytes+rows*int64(perRow+perKey*len(j.keyTypes))+j.indexBytes(rows, bytes))
}

// load makes a table of all of a buffer, and empties the buffer.
func (j *joiner) load(ctx context.Context, rows *spill.Buffer) (*joinTable, error) {
	var batches []vec.Batch
	err := rows.Each(func(batch vec.Batch) error {
		batches = append(batches, batch)
		return ctx.Err()
	})
	if rows.Drop(); err != nil {
		return nil, err
	}
	crew := jointable.Crew{Workers: j.Workers, Run: func(count int, task func(context.Context, int) error) error {
		return j.parallel(ctx, count, func(w *worker, i int) error { return task(w.ctx, i) })
	}}
	return j.newTable(crew, batches)
}

func (j *joiner) streamPast(ctx context.Context, table *joinTable, lease *spill.Lease) (stream, error) {
	in, err := j.openProbe(ctx)
	if err != nil {
		return stream{}, err
	}
	// A small input is a morsel or two, yet conditions other than keys can make its rows much work.
	const fewRowsEach = 1 << 20
	if len(j.residual) > 0 && j.Workers > 1 && !j.limited && j.inputs[j.probe.input].estimate < float64(fewRowsEach*j.Workers) {
		in = j.batchByBatch(ctx, in)
	}
	probers := make([]*prober, j.Workers)
	out := in.mapped(func(w *worker, batch vec.Batch, emit emitter) error {
		if probers[w.id] == nil {
			probers[w.id] = table.newProber()
		}
		return probers[w.id].match(w, batch, vec.NoneValid(batch.Rows), true, emit)
	})
	if table.marks != nil {
		out = afterAll(out, func(context.Context) (stream, error) {
			return numbered(table.stretches(), func(_ *worker, i int, emit emitter) error { return table.emitAlone(i, emit) }), nil
		})
	}
	return out.onClose(lease.Release), nil
}

// givesPairs is false for a join that only chooses among the left rows.
func (j *joiner) givesPairs() bool { return j.kind != plan.Semi && j.kind != plan.Anti }

// keepsAlone reports whether rows of a side come out by themselves, for having or for lacking a match.
func (j *joiner) keepsAlone(s *joinSide) bool { return s.outer || (!j.givesPairs() && s.input == 0) }

// sideBySide returns the left columns, then the right ones. A batch without columns stands for NULLs.
func (j *joiner) sideBySide(probe, build vec.Batch) vec.Batch {
	out := vec.Batch{Rows: max(probe.Rows, build.Rows)}
	sides, batches := [2]*joinSide{&j.probe, &j.build}, [2]vec.Batch{probe, build}
	for _, i := range [2]int{j.probe.input, j.build.input} {
		for at, field := range sides[i].schema {
			if len(batches[i].Columns) == 0 {
				out.Columns = append(out.Columns, vec.Nulls(field.Type, out.Rows))
			} else {
				out.Columns = append(out.Columns, batches[i].Columns[at])
			}
		}
	}
	return out
}

func (j *joiner) output(probe, build vec.Batch) vec.Batch {
	out := j.sideBySide(probe, build)
	out.Columns = out.Columns[:len(j.Schema)]
	for _, side := range [2]vec.Batch{probe, build} {
		if last := len(side.Columns) - 1; j.tagged && last >= 0 {
			out.Columns = append(out.Columns, side.Columns[last])
		} else if j.tagged {
			out.Columns = append(out.Columns, vec.Nulls(vec.Int64.Type(), out.Rows))
		}
	}
	return out
}
