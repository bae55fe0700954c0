package merge

import (
	"slices"
	"sort"
	"sync/atomic"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/engine/sorter"
	"github.com/weft/weft/host/internal/merge/flow"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// candidates returns the files that may hold one of the input's keys, by their partitions, buckets and statistics.
func (s *side) candidates(wanted *keySet) (numbers []int, err error) {
	if len(s.files) == 0 {
		return nil, nil
	}
	inSlot, err := s.slotTest(wanted)
	if err == nil {
		err = wanted.measure(s.w.job.Definition.Schema)
	}
	if err != nil {
		return nil, err
	}
	for i, file := range s.files {
		rulesOut := func(sp span) bool { return !sp.meets(file.Stats(sp.name)) }
		if inSlot(file) && (file.Stats == nil || !slices.ContainsFunc(wanted.spans, rulesOut)) {
			numbers = append(numbers, i)
		}
	}
	return numbers, nil
}

// slotTest uses only the partition columns and buckets that the key decides: by any other, a row may have moved.
func (s *side) slotTest(wanted *keySet) (func(table.File) bool, error) {
	job, full := &s.w.job, s.out.layout
	keyed := &layout{schema: full.schema}
	var within []int
	base := job.Base.Definition()
	for i, column := range full.partitions {
		if slices.Contains(wanted.columns, column) || slices.Contains(job.KeyedPartitions, column) {
			keyed.partitions, within = append(keyed.partitions, column), append(within, i)
		}
	}
	outside := func(column int) bool { return !slices.Contains(wanted.columns, column) }
	if full.hash != nil && !slices.ContainsFunc(full.hash.Columns(), outside) &&
		base.Buckets == full.buckets && slices.Equal(base.BucketBy, job.Definition.BucketBy) {
		keyed.hash, keyed.buckets = full.hash, full.buckets
	}
	if keyed.hash == nil && len(within) == 0 {
		return func(table.File) bool { return true }, nil
	}
	// Each slot is also noted under bucket -1, for the files that may hold any.
	seen := map[string]bool{}
	err := wanted.buffer.Each(func(batch vec.Batch) error {
		slots, _, err := keyed.slotsOf(s.w.ctx, batch)
		for _, slot := range slots {
			seen[keyed.name(slot)], seen[keyed.name(table.Slot{Partition: slot.Partition, Bucket: -1})] = true, true
		}
		return err
	})
	return func(file table.File) bool {
		if len(file.Partition) != len(full.partitions) {
			return true
		}
		slot := table.Slot{Bucket: file.Bucket}
		for _, i := range within {
			slot.Partition = append(slot.Partition, file.Partition[i])
		}
		return seen[keyed.name(slot)]
	}, err
}

// span is the values of one key column: all of them in order, or the least and the greatest.
type span struct {
	name         string
	values       *vec.Column
	exact, nulls bool
}

func hasBounds(t vec.Type) bool {
	return !t.IsFloat() && !t.IsNested() && t.Kind != vec.Void && t.Kind != vec.Calendar
}

// measure finds the spans of the keys, and filters that every row with one of them passes.
func (k *keySet) measure(schema vec.Schema) error {
	const exactRows, exactBytes = 128 << 10, 16 << 20
	if k.spans != nil {
		return nil
	}
	exact := k.buffer.Rows <= exactRows && (!k.buffer.Spilled || k.buffer.Bytes <= exactBytes)
	parts, nulls := make([][]*vec.Column, len(k.own)), make([]bool, len(k.own))
	err := k.buffer.Each(func(batch vec.Batch) error {
		for i, c := range batch.Pick(k.own).Columns {
			if nulls[i] = nulls[i] || c.NullCount() > 0; !hasBounds(c.Type) {
				continue
			}
			if !exact {
				c = extremes(c)
			}
			parts[i] = append(parts[i], c)
		}
		return nil
	})
	for i, column := range k.columns {
		if field := schema[column]; err == nil && hasBounds(field.Type) {
			sp := span{field.Name, ascending(vec.Concat(field.Type, parts[i]...)), exact, nulls[i]}
			k.spans = append(k.spans, sp)
			err = k.addRange(expr.Ref(schema, column), sp)
		}
	}
	return err
}

func (k *keySet) addRange(column *expr.Expr, sp span) error {
	if sp.nulls {
		return nil
	}
	for i, operator := range []string{">=", "<="} {
		bound := expr.LitOf(sp.values.Take([]int32{int32(i * (sp.values.Len() - 1))}))
		filter, err := k.env.Call(diag.Span{}, operator, column, bound)
		if err != nil {
			return err
		}
		k.ranges = append(k.ranges, filter)
	}
	return nil
}

// ascending returns a column's values in order, without NULLs.
func ascending(c *vec.Column) *vec.Column {
	encoded := sorter.Encode([]sorter.Key{{Column: c, NullsFirst: true}}, c.Len())
	return c.Take(sorter.Order(&encoded)[c.NullCount():])
}

// extremes returns a column's least and greatest value, which are NULL only if all are.
func extremes(c *vec.Column) *vec.Column {
	compare, valid := vec.Comparator(c, c), c.Valid()
	least, greatest := -1, -1
	for row := range c.Len() {
		switch {
		case !valid.Has(row):
		case least < 0:
			least, greatest = row, row
		case compare(row, greatest) > 0:
			greatest = row
		case compare(row, least) < 0:
			least = row
		}
	}
	return c.Take([]int32{int32(least), int32(greatest)})
}

func (sp span) meets(stats table.Stats) bool {
	if sp.nulls && (!stats.NullsKnown || stats.Nulls > 0) {
		return true
	}
	count, first := sp.values.Len(), 0
	if sp.usable(stats.Min) {
		compare := vec.Comparator(sp.values, stats.Min)
		first = sort.Search(count, func(i int) bool { return compare(i, 0) >= 0 })
	}
	if first == count {
		return false
	}
	if !sp.exact {
		first = 0
	}
	return !sp.usable(stats.Max) || vec.Comparator(sp.values, stats.Max)(first, 0) <= 0
}

func (sp span) usable(bound *vec.Column) bool {
	return bound != nil && bound.Type.Equal(sp.values.Type) && !bound.IsNull(0)
}

// holding returns those of some files that hold one of the keys. It reads only their key columns, up to a first match.
func (s *side) holding(wanted *keySet, numbers []int) ([]int, error) {
	if len(numbers) == 0 {
		return nil, nil
	}
	found := make([]atomic.Bool, len(s.files))
	rows := s.rows(numbers)
	rows.enough = func(i int) bool { return found[i].Load() }
	keys := flow.Pick(rows.scan(wanted.ranges), append(slices.Clip(wanted.columns), len(rows.Schema())-1))
	matches, err := wanted.sift(plan.Semi, keys, format.AllColumns(wanted.rows.Schema))
	if err != nil {
		return nil, err
	}
	chunk := 64
	if wanted.table == nil {
		chunk = flow.ChunkRows // a join that spills reads everything before its first match
	}
	err = flow.Run(s.w.ctx, matches, s.w.job.Engine, chunk, flow.InOrder(func(batch vec.Batch) error {
		for _, i := range vec.Values[int32](batch.Columns[len(wanted.columns)]) {
			if !found[i].Load() {
				found[i].Store(true)
			}
		}
		return nil
	}))
	return slices.DeleteFunc(numbers, func(i int) bool { return !found[i].Load() }), err
}
