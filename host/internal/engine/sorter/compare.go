package sorter

import "github.com/weft/weft/host/vec"

// Against returns a comparison, in the key's order, of its row i with row j of another column.
func (k Key) Against(other *vec.Column) func(i, j int) int {
	compare, valid, otherValid := vec.Comparator(k.Column, other), k.Column.Valid(), other.Valid()
	return func(i, j int) int {
		reversed := k.Descending
		if !valid.Has(i) || !otherValid.Has(j) {
			reversed = !k.NullsFirst
		}
		if reversed {
			return -compare(i, j)
		}
		return compare(i, j)
	}
}

// MarkChanges also marks the rows of a column that differ from the row before.
func MarkChanges(marks []bool, c *vec.Column) {
	_, picks, isView := c.Encoded()
	switch size := c.Type.Width(); {
	case isView && size == 0:
		markPicks(marks, c, picks)
	case size == 8 && !c.Type.IsFloat() && c.Valid() == nil:
		markValues(marks, vec.Values[int64](c))
	case size == 4 && !c.Type.IsFloat() && c.Valid() == nil:
		markValues(marks, vec.Values[int32](c))
	default:
		compare := vec.Comparator(c, c)
		for i := 1; i < len(marks); i++ {
			marks[i] = marks[i] || compare(i-1, i) != 0
		}
	}
}

func markValues[T int32 | int64](marks []bool, values []T) {
	for i := 1; i < len(marks); i++ {
		changed := values[i] != values[i-1]
		if marks[i] {
			changed = true
		}
		marks[i] = changed
	}
}

// markPicks compares the values of a view only where its row numbers change.
func markPicks(marks []bool, view *vec.Column, picks []int32) {
	base, _, _ := view.Encoded()
	compare := vec.Comparator(base, base)
	for i := 1; i < len(marks); i++ {
		switch a, b := int(picks[i-1]), int(picks[i]); {
		case a == b || marks[i]:
		case a < 0 || b < 0:
			marks[i] = !base.IsNull(max(a, b))
		default:
			marks[i] = compare(a, b) != 0
		}
	}
}
