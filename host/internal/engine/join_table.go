package engine

import (
	"sync/atomic"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine/keys"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// joinTable is build rows, found by their keys. Many workers may probe it at once.
type joinTable struct {
	*joiner
	rows  vec.Batch
	table *keys.Table
	// The rows of key k are members[starts[k]:starts[k+1]]. Both are nil when key k has just row k.
	starts, members []int32
	// marks, if the join needs them, say which rows have had a match.
	marks []atomic.Bool
	index joinIndex
}

func (j *joiner) newTable(w *worker, batches []vec.Batch) (*joinTable, error) {
	t := &joinTable{joiner: j, table: keys.NewTable(j.keyTypes)}
	if len(batches) == 0 {
		return t, nil
	}
	t.rows = spill.Concat(batches)
	clear(batches)
	keyColumns, cursor := t.rows.Pick(j.build.keyAt), t.table.NewCursor()
	numbers := make([]int32, 0, t.rows.Rows)
	err := inSlices(keyColumns, vec.DefaultBatchRows, func(batch vec.Batch) error {
		found, _ := cursor.Insert(batch)
		if numbers = append(numbers, found...); t.table.Len() == batch.Rows && len(numbers) == batch.Rows {
			t.table.Reserve(t.rows.Rows - batch.Rows) // the keys look unique
		}
		return w.ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	var matchable vec.Bitmap
	for i, c := range keyColumns.Columns {
		if !j.nullSafe[i] && c.NullCount() > 0 {
			matchable = matchable.And(c.Valid())
		}
	}
	if matchable != nil || t.table.Len() < t.rows.Rows {
		t.listMembers(numbers, matchable)
	}
	t.table.Freeze()
	t.index = t.newIndex(w.ctx)
	if j.keepsAlone(&j.build) {
		t.marks = make([]atomic.Bool, t.rows.Rows)
	}
	return t, nil
}

func (t *joinTable) listMembers(numbers []int32, matchable vec.Bitmap) {
	// Counting two places ahead lets the filling below leave each key's start in its own place.
	starts := make([]int32, t.table.Len()+2)
	for row, number := range numbers {
		if matchable.Has(row) {
			starts[number+2]++
		}
	}
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	t.starts, t.members = starts, make([]int32, len(numbers))
	for row, number := range numbers {
		if matchable.Has(row) {
			t.members[starts[number+1]] = int32(row)
			starts[number+1]++
		}
	}
}

func (t *joinTable) bytes() int64 {
	return t.rows.Bytes() + t.table.Bytes() + t.index.bytes + 4*int64(len(t.starts)+len(t.members)+len(t.marks))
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

// prober matches batches against a table, on one goroutine.
type prober struct {
	*joinTable
	cursor *keys.Cursor

	// The batch at hand: each row's key, and the next candidate, as a row and a place among its key's members.
	numbers     []int32
	row, member int
	narrowing   narrowing
}

// pairs is candidates or matches, by ascending probe row.
type pairs struct{ probe, build []int32 }

func (t *joinTable) newProber() *prober { return &prober{joinTable: t, cursor: t.table.NewCursor()} }

// match joins a batch, and sets in matched the rows that find a match. Last says that no other table will see the
// batch, so that rows which are still without a match have none.
func (p *prober) match(w *worker, batch vec.Batch, matched vec.Bitmap, last bool, emit emitter) error {
	p.numbers, p.row, p.member = p.cursor.Find(batch.Pick(p.probe.keyAt)), 0, 0
	p.narrowing.start(w.ctx, p.index, batch)
	for p.row < batch.Rows {
		first := p.row
		found, err := p.confirm(w, batch, p.candidates(matched))
		if err != nil {
			return err
		}
		p.mark(found, matched)
		if !p.givesPairs() {
			continue
		}
		if last && p.probe.outer {
			found = withUnmatched(found, matched, first, p.row)
		}
		if len(found.probe) > 0 {
			if err := emit(p.output(p.probeRows(batch, found), p.rows.View(found.build))); err != nil {
				return err
			}
		}
	}
	if !last || p.givesPairs() || !p.keepsAlone(&p.probe) {
		return nil
	}
	rows := make([]int32, 0, batch.Rows)
	for row := range batch.Rows {
		if matched.Has(row) == (p.kind == plan.Semi) {
			rows = append(rows, int32(row))
		}
	}
	return emit(p.output(narrow(batch, rows), vec.Batch{}))
}

// probeRows avoids a view in the common case that each row has one partner.
func (p *prober) probeRows(batch vec.Batch, found pairs) vec.Batch {
	same := len(found.probe) == batch.Rows
	for i := 0; same && i < batch.Rows; i++ {
		same = found.probe[i] == int32(i)
	}
	if same {
		return batch
	}
	return batch.View(found.probe)
}

// candidates returns the next pairs with equal keys, about a batch of them at most.
func (p *prober) candidates(matched vec.Bitmap) pairs {
	if p.starts == nil {
		probe, build, count := make([]int32, len(p.numbers)), make([]int32, len(p.numbers)), 0
		for row, number := range p.numbers {
			probe[count], build[count] = int32(row), number
			count += int(^uint32(number) >> 31)
		}
		p.row = len(p.numbers)
		return pairs{probe[:count], build[:count]}
	}
	probe, build := make([]int32, 0, len(p.numbers)), make([]int32, 0, len(p.numbers))
	for ; p.row < len(p.numbers); p.row, p.member = p.row+1, 0 {
		number := p.numbers[p.row]
		if number < 0 {
			continue
		}
		members := p.narrowing.of(p.members[p.starts[number]:p.starts[number+1]], number, p.row)[p.member:]
		if !p.givesPairs() {
			members = p.undecided(members, matched)
		}
		for _, member := range members {
			if len(build) == p.BatchRows {
				return pairs{probe, build}
			}
			probe, build = append(probe, int32(p.row)), append(build, member)
			p.member++
		}
	}
	return pairs{probe, build}
}

// undecided drops the candidates of the current row that cannot change the result of a semi or anti join.
func (p *prober) undecided(members []int32, matched vec.Bitmap) []int32 {
	switch {
	case len(members) == 0:
	case p.marks != nil:
		// Without a residual, whoever marked a key's first row goes on to mark the rest.
		if len(p.residual) == 0 && p.member == 0 && p.marks[members[0]].Load() {
			return nil
		}
	case matched.Has(p.row):
		return nil
	case len(p.residual) == 0:
		return members[:1]
	}
	return members
}

// confirm keeps the candidates that meet the residual conditions.
func (p *prober) confirm(w *worker, batch vec.Batch, found pairs) (pairs, error) {
	if len(p.residual) == 0 || len(found.probe) == 0 {
		return found, w.ctx.Err()
	}
	kept, err := expr.Select(w.ctx, p.residual, p.sideBySide(batch.View(found.probe), p.rows.View(found.build)))
	if err != nil || len(kept) == 0 {
		return pairs{}, firstError(err, w.ctx.Err())
	}
	return pairs{pick(found.probe, kept), pick(found.build, kept)}, w.ctx.Err()
}

func (p *prober) mark(found pairs, matched vec.Bitmap) {
	if p.keepsAlone(&p.probe) {
		for _, row := range found.probe {
			matched.Set(int(row))
		}
	}
	if p.marks != nil {
		for _, row := range found.build {
			if !p.marks[row].Load() { // a store would take the cache line from other workers
				p.marks[row].Store(true)
			}
		}
	}
}

// withUnmatched adds, in their places, those of the probe rows from to to-1 that have no match.
func withUnmatched(found pairs, matched vec.Bitmap, from, to int) pairs {
	room := max(len(found.probe), to-from)
	probe, build, next := make([]int32, 0, room), make([]int32, 0, room), 0
	for row := from; row < to; row++ {
		if !matched.Has(row) {
			probe, build = append(probe, int32(row)), append(build, -1)
		}
		for ; next < len(found.probe) && found.probe[next] == int32(row); next++ {
			probe, build = append(probe, int32(row)), append(build, found.build[next])
		}
	}
	return pairs{append(probe, found.probe[next:]...), append(build, found.build[next:]...)}
}
