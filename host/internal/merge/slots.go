package merge

import (
	"context"
	"slices"

	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// keyedSlots are the slots in which some keys may lie. It goes only by the partition columns and buckets that the key
// decides: by any other, a row may have moved.
type keyedSlots struct {
	keyed, full *layout
	// within are the positions of keyed's partition columns among full's.
	within []int
	// seen also has each slot under bucket -1, for the files that may hold any.
	seen map[string]bool
}

func (s *side) newKeyedSlots(keys []int) *keyedSlots {
	job, full := &s.w.job, s.out.layout
	k := &keyedSlots{keyed: &layout{schema: full.schema}, full: full, seen: map[string]bool{}}
	for i, column := range full.partitions {
		if slices.Contains(keys, column) || slices.Contains(job.KeyedPartitions, column) {
			k.keyed.partitions, k.within = append(k.keyed.partitions, column), append(k.within, i)
		}
	}
	base, outside := job.Base.Definition(), func(column int) bool { return !slices.Contains(keys, column) }
	if full.hash != nil && !slices.ContainsFunc(full.hash.Columns(), outside) &&
		base.Buckets == full.buckets && slices.Equal(base.BucketBy, job.Definition.BucketBy) {
		k.keyed.hash, k.keyed.buckets = full.hash, full.buckets
	}
	return k
}

func (k *keyedSlots) narrows() bool { return k.keyed.divides() }

// add takes rows in the table's columns.
func (k *keyedSlots) add(ctx context.Context, batch vec.Batch) error {
	slots, _, err := k.keyed.slotsOf(ctx, batch)
	for _, slot := range slots {
		k.seen[k.keyed.name(slot)], k.seen[k.keyed.name(table.Slot{Partition: slot.Partition, Bucket: -1})] = true, true
	}
	return err
}

func (k *keyedSlots) has(file table.File) bool {
	if !k.narrows() || len(file.Partition) != len(k.full.partitions) {
		return true
	}
	slot := table.Slot{Bucket: file.Bucket}
	for _, i := range k.within {
		slot.Partition = append(slot.Partition, file.Partition[i])
	}
	return k.seen[k.keyed.name(slot)]
}
