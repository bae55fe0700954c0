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
	slots := s.newKeyedSlots(wanted.columns)
	if slots.narrows() {
		err = wanted.buffer.Each(func(batch vec.Batch) error { return slots.add(s.w.ctx, batch) })
	}
	if err == nil {
		err = wanted.measure(s.w.job.Definition.Schema)
	}
	if err != nil {
		return nil, err
	}
	return s.meeting(slots, wanted.spans), nil
}

func (s *side) meeting(slots *keyedSlots, spans []span) (numbers []int) {
	for i, file := range s.files {
		rulesOut := func(sp span) bool { return !sp.meets(file.Stats(sp.name)) }
		if slots.has(file) && (file.Stats == nil || !slices.ContainsFunc(spans, rulesOut)) {
			numbers = append(numbers, i)
		}
	}
	return numbers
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
			if i := int(i) - s.first; !found[i].Load() {
				found[i].Store(true)
			}
		}
		return nil
	}))
	return slices.DeleteFunc(numbers, func(i int) bool { return !found[i].Load() }), err
}
