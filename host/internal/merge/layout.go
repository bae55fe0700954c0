package merge

import (
	"context"
	"fmt"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine/keys"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// layout says which slot, a partition and a bucket, each row belongs to.
type layout struct {
	schema     vec.Schema
	partitions []int
	// hash is nil without buckets.
	hash    *expr.Expr
	buckets int
	// divider is nil without hidden partitions.
	divider table.Divider
}

// anySlot is the name of no slot.
const anySlot = ""

func unpartitioned() *layout { return &layout{} }

func (l *layout) divides() bool { return len(l.partitions) > 0 || l.hash != nil || l.divider != nil }

func newLayout(env *expr.Env, definition table.Definition) (l *layout, err error) {
	l = &layout{schema: definition.Schema, buckets: definition.Buckets}
	for _, name := range definition.PartitionBy {
		l.partitions = append(l.partitions, l.schema.Index(name))
	}
	if l.buckets > 0 {
		var args []*expr.Expr
		for _, name := range definition.BucketBy {
			args = append(args, expr.Ref(l.schema, l.schema.Index(name)))
		}
		l.hash, err = env.Call(diag.Span{}, "hash", args...)
	}
	return l, err
}

// name tells a slot from every other.
func (l *layout) name(slot table.Slot) string {
	name := []byte{'/'}
	for _, value := range slot.Partition {
		if bytes, ok := value.([]byte); ok {
			value = string(bytes)
		}
		name = fmt.Appendf(name, "%#v/", value)
	}
	if l.hash != nil {
		name = fmt.Append(name, slot.Bucket)
	}
	return string(append(append(name, '/'), slot.Hidden...))
}

// slotOf names a file's slot.
func (l *layout) slotOf(file table.File) string {
	if len(file.Partition) != len(l.partitions) || (l.hash != nil && file.Bucket < 0) || (l.divider != nil && file.Hidden == "") {
		return anySlot
	}
	return l.name(table.Slot{Partition: file.Partition, Bucket: file.Bucket, Hidden: file.Hidden})
}

// slotsOf returns a batch's slots and, if they are several, the position of each row's among them.
func (l *layout) slotsOf(ctx context.Context, batch vec.Batch) (slots []table.Slot, numbers []int32, err error) {
	by := batch.Pick(l.partitions)
	if l.hash != nil {
		hashes, err := expr.Eval(ctx, l.hash, batch)
		if err != nil {
			return nil, nil, err
		}
		buckets, count := make([]int32, batch.Rows), int64(l.buckets)
		for row, hash := range vec.Values[int32](hashes) {
			buckets[row] = int32((int64(hash)%count + count) % count)
		}
		by.Columns = append(by.Columns, vec.New(vec.Int32.Type(), buckets, nil))
	}
	if l.divider != nil {
		by.Columns = append(by.Columns, l.divider.Divide(batch))
	}
	types, constant := make([]vec.Type, len(by.Columns)), true
	for i, c := range by.Columns {
		_, ok := c.Constant()
		types[i], constant = c.Type, constant && ok
	}
	fresh := []int32{0}
	if !constant {
		numbers, fresh = keys.NewTable(types).NewCursor().Insert(by)
	}
	by = by.Take(fresh)
	slots = make([]table.Slot, by.Rows)
	for row := range slots {
		slots[row].Partition = make([]any, len(l.partitions))
		for i := range l.partitions {
			slots[row].Partition[i] = by.Columns[i].Value(row)
		}
		if l.hash != nil {
			slots[row].Bucket = int(vec.Values[int32](by.Columns[len(l.partitions)])[row])
		}
		if l.divider != nil {
			slots[row].Hidden = string(by.Columns[len(by.Columns)-1].Value(row).([]byte))
		}
	}
	return slots, numbers, nil
}

// hand is rows of one slot.
type hand struct {
	slot table.Slot
	name string
	rows vec.Batch
}

// deal parts rows by slot, and keeps their order within each.
func (l *layout) deal(ctx context.Context, batches []vec.Batch) (hands []hand, err error) {
	for i, batch := range batches {
		if batch.Rows == 0 {
			continue
		}
		slots, numbers, err := l.slotsOf(ctx, batch)
		if err == nil && len(slots) > 1 && i+1 < len(batches) {
			// Dealing the rest as one gives each slot a larger piece.
			batch = spill.Concat(batches[i:])
			slots, numbers, err = l.slotsOf(ctx, batch)
		}
		if err != nil {
			return nil, err
		}
		if len(slots) > 1 {
			return append(hands, l.scatter(batch, slots, numbers)...), nil
		}
		hands = append(hands, hand{slots[0], l.name(slots[0]), batch})
	}
	return hands, nil
}

func (l *layout) scatter(batch vec.Batch, slots []table.Slot, numbers []int32) []hand {
	ends := make([]int32, len(slots)+1)
	for _, number := range numbers {
		ends[number+1]++
	}
	for i := range slots {
		ends[i+1] += ends[i]
	}
	rows := make([]int32, len(numbers))
	for row, number := range numbers {
		rows[ends[number]] = int32(row)
		ends[number]++
	}
	hands, from := make([]hand, len(slots)), int32(0)
	for i, slot := range slots {
		own := batch.View(rows[from:ends[i]])
		for _, column := range l.partitions {
			own.Columns[column] = own.Columns[column].Repeat(0, own.Rows)
		}
		hands[i], from = hand{slot, l.name(slot), spill.Detach(own)}, ends[i]
	}
	return hands
}
