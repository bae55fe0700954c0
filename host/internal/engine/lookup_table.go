package engine

import (
	"context"
	"math"
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine/index"
	"github.com/weft/weft/host/internal/engine/jointable"
	"github.com/weft/weft/host/internal/engine/sorter"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
)

// lookupTable is an index of lookup rows. Those with one rank and one value are a class, and the best class is 0.
type lookupTable struct {
	*looker
	keys *jointable.Table
	// segments serves when the bounds are all on one number, and bounds otherwise.
	segments *index.Segments
	bounds   *index.Bounds
	// values and ranks are by class. A rank is the preferences, as bytes that are less for a better row.
	values, ranks *vec.Column
	// firstOfRank gives, for each class, the first that is as good.
	firstOfRank []int32
}

func (l *looker) newTable(ctx context.Context, batches []vec.Batch) (_ *lookupTable, err error) {
	t, last := &lookupTable{looker: l}, len(l.tableExprs)-1
	if len(batches) == 0 {
		t.values, t.ranks = vec.Nulls(l.tableExprs[last].Type, 1), vec.Nulls(vec.Binary.Type(), 1)
		return t, nil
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
	if t.keys, err = jointable.New(jointable.Alone(ctx), t.keysOf(rows), make([]bool, len(l.keyTypes)), true); err != nil {
		return nil, err
	}
	if groups := (index.Groups{Starts: t.keys.Starts, Members: t.keys.Members}); l.boundsOneNumber() {
		t.segments = index.NewSegments(groups, intervalsOf(bounds), classes)
	} else {
		t.bounds = index.NewBounds(groups, bounds, classes)
	}
	return t, nil
}

func (l *looker) boundsOneNumber() bool {
	bounded := l.inputExprs[len(l.keyTypes):]
	return len(bounded) > 0 && (jointable.IsInteger(bounded[0].Type) || bounded[0].Type.IsFloat()) &&
		!slices.ContainsFunc(bounded, func(e *expr.Expr) bool { return !e.Equal(bounded[0]) })
}

func intervalsOf(bounds []index.Bound) []index.Interval {
	intervals := slices.Repeat([]index.Interval{{Low: math.MinInt64, High: math.MaxInt64}}, bounds[0].Column.Len())
	for _, bound := range bounds {
		valid := bound.Column.Valid()
		for row, value := range ordinals(bound.Column) {
			switch in := &intervals[row]; {
			case !valid.Has(row):
			case bound.Upper:
				in.High = min(in.High, value)
			default:
				in.Low = max(in.Low, value)
			}
		}
	}
	return intervals
}

// ordinals returns integers that compare as a column's numbers do.
func ordinals(c *vec.Column) []int64 {
	switch c.Type.Kind {
	case vec.Float32:
		return floatOrdinals(vec.Values[float32](c))
	case vec.Float64:
		return floatOrdinals(vec.Values[float64](c))
	}
	return jointable.Integers(c, new([]int64))
}

func floatOrdinals[T float32 | float64](values []T) []int64 {
	out := make([]int64, len(values))
	for row, value := range values {
		bits := int64(math.Float64bits(float64(value)))
		if sign := bits >> 63; math.IsNaN(float64(value)) {
			out[row] = math.MaxInt64
		} else {
			out[row] = (bits&math.MaxInt64 ^ sign) - sign
		}
	}
	return out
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
			first := int32(len(firsts))
			if first > 0 && ranks.At(int(row)) == ranks.At(int(firsts[first-1])) {
				first = t.firstOfRank[first-1]
			}
			firsts, t.firstOfRank = append(firsts, row), append(t.firstOfRank, first)
		}
		classes[row] = int32(len(firsts) - 1)
	}
	t.values, t.ranks = value.Take(firsts), vec.NewStrings(vec.Binary.Type(), ranks, nil).Take(firsts)
	return classes
}

// find returns each row's best class or -1, and 1 where another class is as good.
func (t *lookupTable) find(sought vec.Batch) (classes []int32, tied []int8) {
	if tied = make([]int8, sought.Rows); t.keys == nil {
		return slices.Repeat([]int32{-1}, sought.Rows), tied
	}
	groups, leaders := make([]int32, sought.Rows), make([]index.Leaders, sought.Rows)
	t.keys.NewCursor().Find(t.keysOf(sought), groups)
	if bounded := sought.Columns[len(t.keyTypes):]; t.segments != nil {
		valid := bounded[0].Valid()
		for row, value := range ordinals(bounded[0]) {
			if !valid.Has(row) {
				groups[row] = -1
			} else if groups[row] >= 0 {
				leaders[row] = t.segments.Best(groups[row], value)
			}
		}
	} else {
		search := t.bounds.Search(bounded)
		for row, group := range groups {
			if group >= 0 {
				leaders[row] = search.Best(group, row)
			}
		}
	}
	classes = groups
	for row, best := range leaders {
		if groups[row] < 0 || best.First == index.None {
			classes[row] = -1
		} else if classes[row] = best.First; best.Second != index.None && t.firstOfRank[best.Second] <= best.First {
			tied[row] = 1
		}
	}
	return classes, tied
}
