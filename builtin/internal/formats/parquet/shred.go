package parquet

import (
	"errors"

	"github.com/weft/weft/host/vec"
)

// piece is some whole rows of a leaf.
type piece struct {
	// column holds the leaf's values, with NULLs among them that the levels account for.
	column *vec.Column
	// rep and def are nil for a top-level leaf, whose levels are its NULLs.
	rep, def []byte
	// The values that are not NULL are some rows of a flat base, or if whole, all of them. Valid marks their places.
	base  *vec.Column
	rows  []int32
	whole bool
	valid vec.Bitmap
}

func (p *piece) levels() int {
	if p.def != nil {
		return len(p.def)
	}
	return p.column.Len()
}

var errRequired = errors.New("it holds a NULL, and is declared never to")

// shred cuts a top-level column into pieces of one leaf, each well under the size of a page.
func shred(pieces []piece, l *outputLeaf, c *vec.Column) ([]piece, error) {
	const pieceBytes = 1 << 20
	rows := vec.DefaultBatchRows
	if sample := c; c.Type.IsBytes() || c.Type.IsNested() {
		if base, _, isView := c.Encoded(); isView {
			sample = base
		} else if one, isConstant := c.Constant(); isConstant {
			sample = one
		}
		rows = int(max(1, min(int64(rows), pieceBytes*int64(sample.Len()+1)/sample.Bytes())))
	}
	for from := 0; from < c.Len(); from += rows {
		p := piece{column: c.Slice(from, min(from+rows, c.Len()))}
		if len(l.steps) > 1 || l.steps[0].required {
			if err := p.descend(l.steps); err != nil {
				return nil, err
			}
		}
		pieces = append(pieces, p)
	}
	return pieces, nil
}

// descend follows the steps from a top-level column to the leaf, and works out the levels.
func (p *piece) descend(steps []step) error {
	// Each level pair stands for a row of the current column, or with -1, ended above it.
	rows := make([]int32, p.column.Len())
	for i := range rows {
		rows[i] = int32(i)
	}
	p.rep, p.def = make([]byte, len(rows)), make([]byte, len(rows))
	var depth uint8
	for i, s := range steps {
		if i > 0 {
			if p.column.Type.Kind != vec.Struct {
				depth++
				rows = p.expand(rows, depth)
			}
			p.column = p.column.Child(s.child)
		}
		valid := p.column.Valid()
		for at, row := range rows {
			switch {
			case row < 0:
			case !valid.Has(int(row)) && s.required:
				return errRequired
			case !valid.Has(int(row)):
				rows[at] = -1
			case !s.required:
				p.def[at]++
			}
		}
	}
	return nil
}

// expand replaces the level pair of each list that has elements by one for each of them.
func (p *piece) expand(rows []int32, depth uint8) []int32 {
	offsets := p.column.Offsets()
	room := len(rows) + offsets[len(offsets)-1]
	elements, rep, def := make([]int32, 0, room), make([]byte, 0, room), make([]byte, 0, room)
	for at, row := range rows {
		if row < 0 || offsets[row] == offsets[row+1] {
			elements, rep, def = append(elements, -1), append(rep, p.rep[at]), append(def, p.def[at])
			continue
		}
		repeats := p.rep[at]
		for element := offsets[row]; element < offsets[row+1]; element++ {
			elements, rep, def = append(elements, int32(element)), append(rep, repeats), append(def, p.def[at]+1)
			repeats = depth
		}
	}
	p.rep, p.def = rep, def
	return elements
}

// physicalValues returns a column's values that are not NULL, as they are written. It may share the column's memory.
func physicalValues(c *vec.Column, width int) values {
	if c.Type.Kind == vec.Void {
		return makeValues(width, 0)
	}
	if c.NullCount() > 0 {
		c = c.Flat().Take(appendMarked(nil, c.Valid(), c.Len()))
	}
	switch t := c.Type; {
	case t.IsBytes():
		return values{data: c.Strings().Data, offsets: c.Strings().Offsets}
	case t.IsWide():
		return toBigEndian(vec.Values[vec.Int128](c), width)
	case t.Width() != width:
		return values{width: width, data: cast[byte](converted[int32](int64sOf(c)))}
	}
	return values{width: width, data: c.Raw()}
}
