package engine

import (
	"context"
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine/jointable"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
)

// partitioned joins when the build side does not fit: both sides are dealt out by their keys, and each pair of
// partitions is joined alone. Where order matters, a sort then gives the one that the join has in memory.
// Unsettled says that the build side has not been counted, so the two may yet change places.
func (j *joiner) partitioned(ctx context.Context, rows stream, unsettled bool) (stream, error) {
	j.tagged = j.orderMatters
	build, err := j.partition(ctx, &j.build, rows)
	if err != nil {
		return stream{}, err
	}
	unsettled = unsettled && j.mayChangeSides(rowsIn(build))
	in, err := j.openProbe(ctx)
	if err != nil {
		return stream{}, err
	}
	probe, err := j.partition(ctx, &j.probe, in)
	if err != nil {
		return stream{}, err
	}
	if unsettled && rowsIn(probe) <= rowsIn(build)/2 {
		j.build, j.probe, build, probe = j.probe, j.build, probe, build
	}
	total := rowsIn(build)
	out := numbered(spill.Fanout, func(w *worker, i int, emit emitter) error {
		return j.joinPartition(w, build.Buffers[i], probe.Buffers[i], total, 1, emit)
	}).onClose(build.Close).onClose(probe.Close)
	if !j.tagged {
		return out, nil
	}
	width := len(j.Schema)
	tag := func(i int) expr.SortKey {
		return expr.SortKey{Expr: &expr.Expr{Op: expr.Column, Type: vec.Int64.Type(), Index: width + i}}
	}
	out, err = j.sorted(ctx, out, []expr.SortKey{tag(0), tag(1)}, j.wanted)
	return out.mapped(func(_ *worker, batch vec.Batch, emit emitter) error {
		return emit(vec.Batch{Columns: batch.Columns[:width:width], Rows: batch.Rows})
	}), err
}

func rowsIn(partitions *spill.Partitions) (rows int64) {
	for _, buffer := range partitions.Buffers {
		rows += buffer.Rows
	}
	return rows
}

func (j *joiner) partition(ctx context.Context, side *joinSide, in stream) (*spill.Partitions, error) {
	partitions := spill.NewPartitions(j.space.NewStore(8), 0)
	dealers := make([]*dealer, j.Workers)
	for i := range dealers {
		dealers[i] = j.newDealer(j.keyTypes, side.keyAt, partitions)
	}
	err := j.drain(ctx, in, func(w *worker, batch vec.Batch, position int64) error {
		if j.tagged {
			batch.Columns = append(slices.Clip(batch.Columns), positions(position, batch.Rows))
		}
		return dealers[w.id].add(batch)
	})
	if err != nil {
		return nil, err
	}
	return partitions, j.parallel(ctx, len(dealers), func(_ *worker, i int) error { return dealers[i].flush() })
}

// joinPartition joins one pair of partitions, whose build rows were dealt from so many.
func (j *joiner) joinPartition(w *worker, build, probe *spill.Buffer, from int64, level int, emit emitter) error {
	defer build.Drop()
	defer probe.Drop()
	if (probe.Rows == 0 && !j.keepsAlone(&j.build)) || (build.Rows == 0 && !j.keepsAlone(&j.probe)) {
		return nil
	}
	lease := j.space.Lease(j.Workers)
	// Reading the probe rows a few times costs less than writing and reading both sides again.
	const fewBlocks = 3
	small := j.fits(lease, build.Rows/fewBlocks, 2*build.Bytes/fewBlocks)
	// A partition that took most of the rows has a frequent key, which more partitioning would not split.
	if small || build.Rows < fewestToSplit || build.Rows > from/2 || level == spill.Levels {
		defer lease.Release()
		return j.joinInBlocks(w, lease, build, probe, emit)
	}
	builds, err := j.split(w, &j.build, build, level)
	if err != nil {
		return err
	}
	defer builds.Close()
	probes, err := j.split(w, &j.probe, probe, level)
	if err != nil {
		return err
	}
	defer probes.Close()
	for i := 0; i < spill.Fanout && err == nil; i++ {
		err = j.joinPartition(w, builds.Buffers[i], probes.Buffers[i], build.Rows, level+1, emit)
	}
	return err
}

func (j *joiner) split(w *worker, side *joinSide, rows *spill.Buffer, level int) (*spill.Partitions, error) {
	d := j.newDealer(j.keyTypes, side.keyAt, spill.NewPartitions(j.space.NewStore(8*j.Workers), level))
	if err := rows.Each(func(batch vec.Batch) error { return firstError(w.ctx.Err(), d.add(batch)) }); err != nil {
		return nil, err
	}
	return d.partitions, d.flush()
}

// joinInBlocks makes tables of as many build rows as fit, and passes all probe rows by each.
func (j *joiner) joinInBlocks(w *worker, lease *spill.Lease, build, probe *spill.Buffer, emit emitter) error {
	matched := make([]vec.Bitmap, probe.Len())
	for next, last := 0, false; !last; {
		var block []vec.Batch
		for rows, bytes := int64(0), int64(0); next < build.Len() && (rows == 0 || j.fits(lease, rows, 2*bytes)); next++ {
			batch, err := build.Get(next)
			if err != nil {
				return err
			}
			block, rows, bytes = append(block, batch), rows+int64(batch.Rows), bytes+spill.Size(batch)
		}
		last = next == build.Len()
		table, err := j.newTable(jointable.Alone(w.ctx), block)
		if err == nil {
			err = table.joinAll(w, probe, matched, last, emit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *joinTable) joinAll(w *worker, probe *spill.Buffer, matched []vec.Bitmap, last bool, emit emitter) error {
	p := t.newProber()
	for i := range matched {
		batch, err := probe.Get(i)
		if err != nil {
			return err
		}
		if matched[i] == nil {
			matched[i] = vec.NoneValid(batch.Rows)
		}
		if err := p.match(w, batch, matched[i], last, emit); err != nil {
			return err
		}
	}
	for i := range t.stretches() {
		if err := t.emitAlone(i, emit); err != nil {
			return err
		}
	}
	return nil
}
