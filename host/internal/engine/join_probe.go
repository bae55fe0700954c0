package engine

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine/jointable"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// prober matches batches against a table, on one goroutine.
type prober struct {
	*joinTable
	cursor *jointable.Cursor

	// The batch at hand: each row's key, and the next candidate, as a row and a place among its key's members.
	numbers     []int32
	row, member int
	narrowing   narrowing
	// spans are the members that everyMember has yet to give.
	spans, spanMemory []memberSpan
}

type memberSpan struct{ row, from, to int32 }

// pairs is candidates or matches, by ascending probe row.
type pairs struct{ probe, build []int32 }

func (t *joinTable) newProber() *prober { return &prober{joinTable: t, cursor: t.keys.NewCursor()} }

// match joins a batch, and sets in matched the rows that find a match. Last says that no other table will see the
// batch, so that rows which are still without a match have none.
func (p *prober) match(w *worker, batch vec.Batch, matched vec.Bitmap, last bool, emit emitter) error {
	if p.numbers, p.row, p.member = make([]int32, batch.Rows), 0, 0; p.rows.Rows > 0 {
		p.cursor.Find(batch.Pick(p.probe.keyAt), p.numbers)
	} else {
		p.numbers = slices.Repeat([]int32{-1}, batch.Rows)
	}
	if last && p.passesWhole(matched) {
		return emit(p.output(batch, p.rows.View(p.numbers)))
	}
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

// passesWhole reports whether each row of the batch comes out once, beside the build row that its number names.
func (p *prober) passesWhole(matched vec.Bitmap) bool {
	if p.keys.Starts != nil || len(p.residual) > 0 || p.marks != nil || !p.givesPairs() {
		return false
	}
	if p.probe.outer {
		return matched.Count(len(p.numbers)) == 0
	}
	return !slices.Contains(p.numbers, -1)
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
	if p.keys.Starts == nil {
		probe, build, count := make([]int32, len(p.numbers)), p.numbers, 0
		for row, number := range p.numbers {
			probe[count], build[count] = int32(row), number
			count += int(^uint32(number) >> 31)
		}
		p.row = len(p.numbers)
		return pairs{probe[:count], build[:count]}
	}
	if p.givesPairs() && p.narrowing.finder == nil {
		return p.everyMember()
	}
	probe, build := make([]int32, 0, len(p.numbers)), make([]int32, 0, len(p.numbers))
	for ; p.row < len(p.numbers); p.row, p.member = p.row+1, 0 {
		number := p.numbers[p.row]
		if number < 0 {
			continue
		}
		members := p.narrowing.of(p.keys.Members[p.keys.Starts[number]:p.keys.Starts[number+1]], number, p.row)[p.member:]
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

// everyMember is candidates where none can be ruled out. It reads ahead, so that cache misses overlap.
func (p *prober) everyMember() pairs {
	if p.row == 0 && p.member == 0 {
		p.findSpans()
	}
	spans, room := p.spans, 0
	for i := 0; i < len(spans) && room < p.BatchRows; i++ {
		room += int(spans[i].to - spans[i].from)
	}
	room = min(room, p.BatchRows)
	probe, build := make([]int32, room), make([]int32, room)
	for i := range build {
		s := &spans[0]
		probe[i], build[i] = s.row, s.from
		if s.from++; s.from == s.to {
			spans = spans[1:]
		}
	}
	members := p.keys.Members
	for i, at := range build {
		build[i] = members[at]
	}
	if p.spans, p.row, p.member = spans, len(p.numbers), 1; len(spans) > 0 {
		p.row = int(spans[0].row)
	}
	return pairs{probe, build}
}

func (p *prober) findSpans() {
	p.spanMemory = slices.Grow(p.spanMemory[:0], len(p.numbers))
	spans, starts, count := p.spanMemory[:len(p.numbers)], p.keys.Starts, 0
	for row, number := range p.numbers {
		spans[count] = memberSpan{row: int32(row), from: number}
		count += int(^uint32(number) >> 31)
	}
	found := spans[:count]
	for i, s := range found {
		found[i].from, found[i].to = starts[s.from], starts[s.from+1]
	}
	p.spans = slices.DeleteFunc(found, func(s memberSpan) bool { return s.from == s.to })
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
