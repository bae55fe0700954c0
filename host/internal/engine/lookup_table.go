package engine

import (
	"slices"

	"github.com/weft/weft/host/internal/engine/index"
	"github.com/weft/weft/host/internal/engine/keys"
	"github.com/weft/weft/host/internal/engine/sorter"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
)

// lookupTable is an index of lookup rows. Those with one rank and one value are a class, and the best class is 0.
type lookupTable struct {
	*looker
	keys   *keys.Table
	bounds *index.Bounds
	// values and ranks are by class. A rank is the preferences, as bytes that are less for a better row.
	values, ranks *vec.Column
}

func (l *looker) newTable(batches []vec.Batch) *lookupTable {
	t, last := &lookupTable{looker: l, keys: keys.NewTable(l.keyTypes)}, len(l.tableExprs)-1
	if len(batches) == 0 {
		t.values, t.ranks = vec.Nulls(l.tableExprs[last].Type, 1), vec.Nulls(vec.Binary.Type(), 1)
		return t
	}
	rows := spill.Concat(batches).Flat()
	clear(batches)
	var bounds []index.Bound
	for i, upper := range l.upper {
		bounds = append(bounds, index.Bound{Column: rows.Columns[len(l.keyTypes)+i], Upper: upper, Open: true})
	}
	if len(bounds) == 2 && !bounds[0].Upper && bounds[1].Upper && len(l.inputExprs) < last {
		bounds[0].Leads = l.tableExprs[len(l.inputExprs)].Equal(l.tableExprs[len(l.keyTypes)])
	}
	classes := t.classify(rows.Columns[len(l.inputExprs):last], rows.Columns[last])
	t.bounds = index.NewBounds(t.group(t.keysOf(rows)), bounds, classes)
	return t
}

func (l *looker) keysOf(batch vec.Batch) vec.Batch {
	return vec.Batch{Columns: batch.Columns[:len(l.keyTypes)], Rows: batch.Rows}
}

func encodeValues(c *vec.Column) vec.Strings {
	return sorter.Encode([]sorter.Key{{Column: c}}, c.Len())
}

func (t *lookupTable) classify(preferences []*vec.Column, value *vec.Column) []int32 {
	var order []sorter.Key
	for _, c := range preferences {
		order = append(order, sorter.Key{Column: c, Descending: true})
	}
	ranks, whole := sorter.Encode(order, value.Len()), sorter.Encode(append(order, sorter.Key{Column: value}), value.Len())
	classes := make([]int32, value.Len())
	var firsts []int32
	for _, row := range sorter.Order(&whole) {
		if len(firsts) == 0 || whole.At(int(row)) != whole.At(int(firsts[len(firsts)-1])) {
			firsts = append(firsts, row)
		}
		classes[row] = int32(len(firsts) - 1)
	}
	t.values, t.ranks = value.Take(firsts), vec.NewStrings(vec.Binary.Type(), ranks, nil).Take(firsts)
	return classes
}

// group parts the rows by their keys, and leaves out those with a NULL in one.
func (t *lookupTable) group(rows vec.Batch) index.Groups {
	cursor, numbers := t.keys.NewCursor(), make([]int32, 0, rows.Rows)
	for from := 0; from < rows.Rows; from += vec.DefaultBatchRows {
		found, _ := cursor.Insert(rows.Slice(from, min(from+vec.DefaultBatchRows, rows.Rows)))
		numbers = append(numbers, found...)
	}
	var matchable vec.Bitmap
	for _, c := range rows.Columns {
		matchable = matchable.And(c.Valid())
	}
	members := joinTable{table: t.keys}
	members.listMembers(numbers, matchable)
	t.keys.Freeze()
	return index.Groups{Starts: members.starts[:len(members.starts)-1], Members: members.members}
}

// find returns each row's best class or -1, and 1 where another class is as good.
func (t *lookupTable) find(sought vec.Batch) (classes []int32, tied []int8) {
	classes, tied = slices.Repeat([]int32{-1}, sought.Rows), make([]int8, sought.Rows)
	if t.bounds == nil {
		return classes, tied
	}
	search, ranks := t.bounds.Search(sought.Columns[len(t.keyTypes):]), t.ranks.Strings()
	for row, group := range t.keys.NewCursor().Find(t.keysOf(sought)) {
		if group < 0 {
			continue
		}
		best := search.Best(group, row)
		if best.First != index.None {
			classes[row] = best.First
		}
		if best.Second != index.None && ranks.At(int(best.First)) == ranks.At(int(best.Second)) {
			tied[row] = 1
		}
	}
	return classes, tied
}
