package aggregates

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func collections() []expr.Function {
	return []expr.Function{
		unary("collect_list", "An array of the values that are not NULL, in the order of their rows.", collecting(false), "array_agg"),
		unary("collect_set", "An array of the distinct values that are not NULL.", collecting(true)),
	}
}

func collecting(distinct bool) func(*expr.Binding) (*expr.Expr, error) {
	return func(b *expr.Binding) (*expr.Expr, error) {
		element := b.Args[0].Type
		if distinct && element.Contains(vec.Map) {
			return nil, coerce.Mismatch(b, 0, "of a type without maps")
		}
		t := vec.ArrayOf(element)
		return b.Aggregate(t, expr.Aggregator{
			State: []vec.Type{t, vec.ArrayOf(bigint)}, Ordered: true,
			New: func() expr.Accumulator {
				c := &collector{lists: newLists(element)}
				if distinct {
					c.seen = map[string]int32{}
				}
				return c
			},
		}), nil
	}
}

// lists holds every value of each group, with a number beside each.
type lists struct {
	values  *vec.Builder
	numbers []int64
	// newest is each group's latest value, and previous each value's predecessor in its group; both count from 1.
	newest, previous []int32
}

func newLists(t vec.Type) lists { return lists{values: vec.NewBuilder(t)} }

func (l *lists) Grow(groups int) { l.newest = grown(l.newest, groups) }

// add copies the given rows.
func (l *lists) add(groups, rows []int32, values *vec.Column, numbers []int64) {
	l.values.AppendRange(values.View(rows), 0, len(rows))
	for _, row := range rows {
		l.numbers = append(l.numbers, numbers[row])
		l.previous = append(l.previous, l.newest[groups[row]])
		l.newest[groups[row]] = int32(len(l.previous))
	}
}

// members returns where the values of some groups are held, and where each group's start among them.
func (l *lists) members(from, to int) (rows []int32, offsets []int) {
	offsets = make([]int, 1, to-from+1)
	for _, next := range l.newest[from:to] {
		for ; next != 0; next = l.previous[next-1] {
			rows = append(rows, next-1)
		}
		slices.Reverse(rows[offsets[len(offsets)-1]:])
		offsets = append(offsets, len(rows))
	}
	return rows, offsets
}

func (l *lists) State(from, to int) []*vec.Column {
	rows, offsets := l.members(from, to)
	return []*vec.Column{listOf(l.values.Peek(), rows, offsets), listOf(vec.New(bigint, l.numbers, nil), rows, offsets)}
}

func listOf(values *vec.Column, rows []int32, offsets []int) *vec.Column {
	return vec.NewList(vec.ArrayOf(values.Type), offsets, nil, values.Take(rows))
}

// unpacked returns the groups, values and numbers of what State made, a row for each value.
func unpacked(groups []int32, state []*vec.Column) ([]int32, *vec.Column, *vec.Column) {
	owners := state[0].Owners()
	for i, row := range owners {
		owners[i] = groups[row]
	}
	return owners, state[0].Child(0), state[1].Child(0)
}

func (l *lists) Bytes() int64 {
	return held{l.values}.bytes() + int64(8*cap(l.numbers)+4*cap(l.previous)+4*cap(l.newest))
}

// rowsWithValues returns the rows that are not NULL.
func rowsWithValues(c *vec.Column) []int32 {
	rows, valid := make([]int32, 0, c.Len()), c.Valid()
	for row := range c.Len() {
		if valid.Has(row) {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// collector numbers each value by its place in the input.
type collector struct {
	lists
	// seen, for a set, finds a group's value among those held.
	seen      map[string]int32
	seenBytes int64
}

func (c *collector) Update(groups []int32, args []*vec.Column) error {
	rows, places := rowsWithValues(args[0]), vec.Values[int64](args[1])
	if c.seen != nil {
		rows = c.unseen(groups, rows, args[0], places)
	}
	c.add(groups, rows, args[0], places)
	return nil
}

// unseen returns the rows whose values are new to their groups. Of equal values, the earliest place is kept.
func (c *collector) unseen(groups, rows []int32, values *vec.Column, places []int64) []int32 {
	const entryBytes = 48
	encode, held := vec.KeyEncoder(values), len(c.numbers)
	var key []byte
	var fresh []int32
	for _, row := range rows {
		key = encode(binary.LittleEndian.AppendUint32(key[:0], uint32(groups[row])), int(row))
		switch at, seen := c.seen[string(key)]; {
		case !seen:
			c.seen[string(key)] = int32(held + len(fresh))
			c.seenBytes += int64(entryBytes + len(key))
			fresh = append(fresh, row)
		case int(at) < held:
			c.numbers[at] = min(c.numbers[at], places[row])
		case places[row] < places[fresh[int(at)-held]]:
			fresh[int(at)-held] = row
		}
	}
	return fresh
}

func (c *collector) Merge(groups []int32, state []*vec.Column) error {
	owners, values, places := unpacked(groups, state)
	return c.Update(owners, []*vec.Column{values, places})
}

func (c *collector) Result(from, to int) (*vec.Column, error) {
	rows, offsets := c.members(from, to)
	for i := range to - from {
		slices.SortFunc(rows[offsets[i]:offsets[i+1]], func(a, b int32) int { return cmp.Compare(c.numbers[a], c.numbers[b]) })
	}
	return listOf(c.values.Peek(), rows, offsets), nil
}

func (c *collector) Bytes() int64 { return c.lists.Bytes() + c.seenBytes }
