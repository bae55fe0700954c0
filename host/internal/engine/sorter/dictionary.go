package sorter

import (
	"maps"
	"slices"

	"github.com/weft/weft/host/vec"
)

// maxDictionary is the most distinct strings that are sorted and moved as codes.
const maxDictionary = 16 << 10

// dictionary replaces the strings of one column by their ranks, which sort and move as integers.
type dictionary struct {
	values *vec.Column
	// codes gives the code of each row of each base, after that of NULL.
	codes map[*vec.Column][]int32
	// null is -1, or above every rank, as the column's key needs.
	null int32
}

func baseOf(c *vec.Column) *vec.Column {
	if base, _, ok := c.Encoded(); ok {
		return base
	}
	if one, ok := c.Constant(); ok {
		return one
	}
	return c
}

// newDictionary returns nil unless most of a column's rows are views of few strings.
func newDictionary(batches []heldBatch, column, rows int, nullIsLeast bool) *dictionary {
	t := batches[0].Columns[column].Type
	if !t.IsBytes() {
		return nil
	}
	d, entries := &dictionary{codes: map[*vec.Column][]int32{}, null: -1}, 0
	for _, batch := range batches {
		base := baseOf(batch.Columns[column])
		if _, seen := d.codes[base]; !seen {
			if d.codes[base], entries = nil, entries+base.Len(); entries > rows/8 {
				return nil
			}
		}
	}
	ranks := map[string]int32{}
	for base := range d.codes {
		for row := range base.Len() {
			if !base.IsNull(row) {
				ranks[base.Strings().At(row)] = 0
			}
		}
		if len(ranks) > maxDictionary {
			return nil
		}
	}
	values := vec.MakeStrings(len(ranks), 0)
	for rank, value := range slices.Sorted(maps.Keys(ranks)) {
		ranks[value] = int32(rank)
		values.Append(value)
	}
	if d.values = vec.NewStrings(t, values, nil); !nullIsLeast {
		d.null = int32(len(ranks))
	}
	for base := range d.codes {
		codes := slices.Repeat([]int32{d.null}, base.Len()+1)
		for row := range base.Len() {
			if !base.IsNull(row) {
				codes[row+1] = ranks[base.Strings().At(row)]
			}
		}
		d.codes[base] = codes
	}
	return d
}

// encode appends the codes of a column's rows.
func (d *dictionary) encode(out []int32, c *vec.Column) []int32 {
	codes := d.codes[baseOf(c)]
	if _, ok := c.Constant(); ok {
		return append(out, slices.Repeat(codes[1:], c.Len())...)
	}
	_, picks, ok := c.Encoded()
	if !ok {
		return append(out, codes[1:]...)
	}
	for _, pick := range picks {
		out = append(out, codes[pick+1])
	}
	return out
}

// decode returns the strings of some rows of a column of codes.
func (d *dictionary) decode(c *vec.Column, rows []int32) *vec.Column {
	codes, picks, null := vec.Values[int32](c), make([]int32, len(rows)), d.null
	for i, row := range rows {
		code := codes[row]
		if code == null {
			code = -1
		}
		picks[i] = code
	}
	return d.values.View(picks)
}
