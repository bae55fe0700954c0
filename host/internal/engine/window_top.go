package engine

import (
	"context"
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine/keys"
	"github.com/weft/weft/host/internal/engine/sorter"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
)

// maxTop is the most rows for each key that are kept in a list. For more, sorting everything is as quick.
const maxTop = 256

// cachedLeaders is the most rows that a worker picks out by hashing while the sort has room. More would miss the cache,
// which costs more than sorting them.
const cachedLeaders = 64 << 10

// addLeaders drains a stream into a sorter, with a column of positions, but may leave out rows that are not among the
// first few of their partition. Each worker keeps its best rows for each key, and hands them on when its memory is full.
func (o *operator) addLeaders(ctx context.Context, in stream, s *sorter.Sorter, order []expr.SortKey) error {
	all, firsts := make([]leaders, o.Workers), make([]contenders, o.Workers)
	for i := range all {
		all[i] = leaders{top: s.Top, order: order[s.GroupKeys:], lease: o.space.Lease(2 * o.Workers)}
		for _, key := range order[:s.GroupKeys] {
			all[i].columns, all[i].types = append(all[i].columns, key.Expr.Index), append(all[i].types, key.Expr.Type)
		}
		firsts[i] = contenders{
			by: s.By[s.GroupKeys], columns: all[i].columns, types: all[i].types, lease: all[i].lease,
			futile: s.Top > 1 || len(order) == s.GroupKeys,
		}
	}
	toSorter := func(w *worker) emitter {
		return func(batch vec.Batch) error { return s.Add(w.ctx, w.id, batch, 0) }
	}
	err := o.drain(ctx, in, func(w *worker, batch vec.Batch, position int64) error {
		if c := &firsts[w.id]; !c.futile {
			if c.add(batch, position) {
				return nil
			}
			return c.handOn(toSorter(w))
		}
		l := &all[w.id]
		if l.live > cachedLeaders && s.Resident() {
			return s.Add(w.ctx, w.id, withPositions(batch, position), position)
		}
		if !l.add(batch, position) {
			return l.handOn(o.BatchRows, toSorter(w))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return o.parallel(ctx, len(all), func(w *worker, i int) error {
		if !firsts[i].futile {
			return firsts[i].handOn(toSorter(w))
		}
		return all[i].handOn(o.BatchRows, toSorter(w))
	})
}

func withPositions(batch vec.Batch, first int64) vec.Batch {
	batch.Columns = append(slices.Clip(batch.Columns), positions(first, batch.Rows))
	return batch
}

// leaders is the best rows of each key that one worker has seen.
type leaders struct {
	top     int
	order   []expr.SortKey
	columns []int
	types   []vec.Type
	lease   *spill.Lease

	table  *keys.Table
	cursor *keys.Cursor
	lists  []leaderList
	// Each row of parts, which end in a column of positions, has an entry and an encoded order key.
	parts   []vec.Batch
	entries []leader
	ranks   vec.Strings
	live    int
	bytes   int64
}

// leaderList links a key's entries from the worst to the best.
type leaderList struct{ worst, length int32 }

// leader's group is -1 once it is beaten.
type leader struct{ group, better int32 }

// add reports whether there is room for more.
func (l *leaders) add(batch vec.Batch, position int64) bool {
	if l.table == nil {
		l.table, l.ranks = keys.NewTable(l.types), vec.MakeStrings(0, 0)
		l.cursor = l.table.NewCursor()
	}
	groups, fresh := l.cursor.Insert(batch.Pick(l.columns))
	l.lists = append(l.lists, make([]leaderList, len(fresh))...)
	by := make([]sorter.Key, len(l.order))
	for i, key := range l.order {
		by[i] = sorter.Key{Column: batch.Columns[key.Expr.Index], Descending: key.Descending, NullsFirst: key.NullsFirst}
	}
	ranks := sorter.Encode(by, batch.Rows)
	var rows []int32
	var positions []int64
	for row, group := range groups {
		if l.offer(group, ranks.At(row)) {
			rows, positions = append(rows, int32(row)), append(positions, position+int64(row))
		}
	}
	if len(rows) > 0 {
		part := batch.Take(rows)
		part.Columns = append(part.Columns, vec.New(vec.Int64.Type(), positions, nil))
		l.parts, l.bytes = append(l.parts, part), l.bytes+spill.Size(part)
	}
	if len(l.entries) > 3*l.live+vec.DefaultBatchRows {
		l.compact()
	}
	const maxEntries = 1 << 30
	overhead := 8*(cap(l.lists)+cap(l.entries)+cap(l.ranks.Offsets)) + cap(l.ranks.Data)
	return len(l.entries) < maxEntries && l.lease.Resize(2*l.bytes+l.table.Bytes()+int64(overhead))
}

// offer reports whether a row is among its key's best. Of equal rows, the earlier is better.
func (l *leaders) offer(group int32, rank string) bool {
	list := &l.lists[group]
	if int(list.length) == l.top {
		if rank >= l.ranks.At(int(list.worst)) {
			return false
		}
		beaten := &l.entries[list.worst]
		beaten.group, list.worst = -1, beaten.better
		list.length--
		l.live--
	}
	entry := int32(len(l.entries))
	l.entries = append(l.entries, leader{group: group})
	l.ranks.Append(rank)
	link := &list.worst
	for n := list.length; n > 0 && rank < l.ranks.At(int(*link)); n-- {
		link = &l.entries[*link].better
	}
	l.entries[entry].better, *link = *link, entry
	list.length++
	l.live++
	return true
}

// compact drops the rows that were beaten.
func (l *leaders) compact() {
	entries, ranks := l.entries, l.ranks
	l.entries, l.ranks, l.live = make([]leader, 0, cap(entries)), vec.MakeStrings(len(entries), len(ranks.Data)), 0
	clear(l.lists)
	for i, entry := range entries {
		if entry.group >= 0 {
			l.offer(entry.group, ranks.At(i))
		}
	}
	l.parts = []vec.Batch{spill.Concat(survivors(l.parts, entries))}
	l.bytes = spill.Size(l.parts[0])
}

func survivors(parts []vec.Batch, entries []leader) []vec.Batch {
	var rows []int32
	for i, part := range parts {
		rows = rows[:0]
		for row, entry := range entries[:part.Rows] {
			if entry.group >= 0 {
				rows = append(rows, int32(row))
			}
		}
		if entries = entries[part.Rows:]; len(rows) < part.Rows {
			parts[i] = part.Take(rows)
		}
	}
	return parts
}

// handOn emits the best rows, and starts afresh.
func (l *leaders) handOn(batchRows int, emit emitter) error {
	parts := survivors(l.parts, l.entries)
	l.lease.Release()
	*l = leaders{top: l.top, order: l.order, columns: l.columns, types: l.types, lease: l.lease}
	for _, part := range parts {
		if err := inSlices(part, batchRows, emit); err != nil {
			return err
		}
	}
	return nil
}
