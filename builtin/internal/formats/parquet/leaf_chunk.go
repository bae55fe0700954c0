package parquet

import (
	"encoding/binary"
	"math"
	"math/bits"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/builtin/internal/formats/parquet/internal/pack"
	"github.com/weft/weft/host/vec"
)

// leafChunk is the values of one leaf in a row group, read where they lie: no view is flattened. Its memory serves one
// leaf after another.
type leafChunk struct {
	leaf   *outputLeaf
	pieces []piece
	// count is of the values that are not NULL. Fixed has them as they are written, unless they are strings.
	count int
	fixed []byte
	// The bounds so far, of integers and booleans, of wide decimals, or of strings.
	least, greatest         int64
	leastWide, greatestWide vec.Int128
	texts                   pack.Range

	// rows and valid hold those of the pieces; counting is 0, 1, 2 and so on.
	rows, counting []int32
	valid          vec.Bitmap
}

func (c *leafChunk) load(l *outputLeaf, batches []vec.Batch) (err error) {
	c.release()
	c.leaf, c.count, c.fixed, c.rows, c.valid = l, 0, c.fixed[:0], c.rows[:0], c.valid[:0]
	for _, batch := range batches {
		if c.pieces, err = shred(c.pieces, l, batch.Columns[l.steps[0].child]); err != nil {
			return err
		}
	}
	rows := 0
	for _, p := range c.pieces {
		rows += p.column.Len()
	}
	c.fixed, c.rows = pack.Reserve(c.fixed, rows*l.width), pack.Reserve(c.rows, rows)
	for i := range c.pieces {
		p := &c.pieces[i]
		if c.locate(p); l.width > 0 && len(p.rows) > 0 {
			c.addFixed(p)
		}
		c.count += len(p.rows)
	}
	return nil
}

// release lets go of the columns.
func (c *leafChunk) release() {
	clear(c.pieces)
	c.pieces, c.texts = c.pieces[:0], pack.Range{}
}

func (c *leafChunk) firstRows(count int) []int32 {
	for len(c.counting) < count {
		c.counting = append(c.counting, int32(len(c.counting)))
	}
	return c.counting[:count]
}

// locate finds a piece's values that are not NULL.
func (c *leafChunk) locate(p *piece) {
	count := p.column.Len()
	base, picks, isView := p.column.Encoded()
	if one, isConstant := p.column.Constant(); isConstant {
		c.rows, picks = extend(c.rows, count)
		clear(picks)
		base, isView = one, true
	}
	switch {
	case p.column.Type.Kind == vec.Void:
		p.base, p.valid = p.column, vec.NoneValid(count)
	case isView:
		p.base, p.rows = base, picks
		if valid := base.Valid(); valid != nil || anyNegative(picks) {
			c.rows, p.rows = extend(c.rows, count)
			c.valid, p.valid = extend(c.valid, (count+63)/64)
			p.rows = presentPicks(p.rows, p.valid, picks, valid)
		}
	case p.column.NullCount() == 0:
		p.base, p.rows, p.whole = p.column, c.firstRows(count), true
	default:
		p.base, p.valid = p.column, p.column.Valid()
		c.rows, p.rows = extend(c.rows, count)
		p.rows = appendMarked(p.rows[:0], p.valid, count)
	}
}

func anyNegative(picks []int32) bool {
	var a, b int32
	for ; len(picks) >= 4; picks = picks[4:] {
		a, b = a|picks[0]|picks[1], b|picks[2]|picks[3]
	}
	for _, pick := range picks {
		a |= pick
	}
	return a|b < 0
}

// presentPicks puts the picks that are not NULL in rows, and marks their places in present.
func presentPicks(rows []int32, present vec.Bitmap, picks []int32, valid vec.Bitmap) []int32 {
	count := 0
	for i := range present {
		var word uint64
		part := picks[64*i : min(64*i+64, len(picks))]
		for _, pick := range part {
			bit := uint64(^uint32(pick) >> 31)
			if row := uint(pick &^ (pick >> 31)); row>>6 < uint(len(valid)) {
				bit &= valid[row>>6] >> (row & 63)
			}
			rows[count], word = pick, word>>1|bit<<63
			count += int(bit)
		}
		present[i] = word >> (64 - len(part))
	}
	return rows[:count]
}

func appendMarked(rows []int32, valid vec.Bitmap, count int) []int32 {
	for first := 0; first < count; first += 64 {
		for word := valid[first>>6] & (^uint64(0) >> max(first+64-count, 0)); word != 0; word &= word - 1 {
			rows = append(rows, int32(first+bits.TrailingZeros64(word)))
		}
	}
	return rows
}

func (c *leafChunk) addFixed(p *piece) {
	width, from := c.leaf.width, p.base.Type.Width()
	if from == 16 {
		c.addWide(vec.Values[vec.Int128](p.base), p.rows)
		return
	}
	var added []byte
	c.fixed, added = extend(c.fixed, len(p.rows)*width)
	switch raw := p.base.Raw(); {
	case p.whole && from == width:
		copy(added, raw)
	case width == 8:
		gatherAs(cast[int64](added), cast[int64](raw), p.rows)
	case width == 1:
		gatherAs(added, raw, p.rows)
	case from == 8:
		gatherAs(cast[int32](added), cast[int64](raw), p.rows)
	case from == 4:
		gatherAs(cast[int32](added), cast[int32](raw), p.rows)
	case from == 2:
		gatherAs(cast[int32](added), cast[int16](raw), p.rows)
	default:
		gatherAs(cast[int32](added), cast[int8](raw), p.rows)
	}
	var least, greatest int64
	switch c.leaf.physical {
	case meta.Boolean:
		least, greatest = integerBounds(added)
	case meta.Int32:
		least, greatest = integerBounds(cast[int32](added))
	case meta.Int64:
		least, greatest = integerBounds(cast[int64](added))
	}
	if c.count == 0 {
		c.least, c.greatest = least, greatest
	}
	c.least, c.greatest = min(c.least, least), max(c.greatest, greatest)
}

//go:noinline
func gatherAs[To, From uint8 | int8 | int16 | int32 | int64](into []To, from []From, rows []int32) {
	into = into[:len(rows)]
	for i, row := range rows {
		into[i] = To(from[row])
	}
}

func (c *leafChunk) addWide(unscaled []vec.Int128, rows []int32) {
	if c.count == 0 {
		c.leastWide, c.greatestWide = unscaled[rows[0]], unscaled[rows[0]]
	}
	width := c.leaf.width
	var added []byte
	c.fixed, added = extend(c.fixed, len(rows)*width)
	for i, row := range rows {
		value, to := unscaled[row], added[i*width:(i+1)*width]
		if value.Compare(c.leastWide) < 0 {
			c.leastWide = value
		} else if value.Compare(c.greatestWide) > 0 {
			c.greatestWide = value
		}
		binary.BigEndian.PutUint64(to, uint64(value.Hi)<<(8*uint(16-width)))
		binary.BigEndian.PutUint64(to[width-8:], value.Lo)
	}
}

// index gives each value a code, or returns false if plain values would serve better.
func (c *leafChunk) index(d *pack.Dictionary) bool {
	l := c.leaf
	if c.count == 0 || l.physical == meta.Boolean {
		return false
	}
	d.Reset(c.count)
	span := uint64(c.greatest - c.least)
	if l.t.IsFloat() {
		span = math.MaxUint64
	}
	switch {
	case l.physical == meta.FixedLenByteArray:
		return d.AddFixed(c.fixed, l.width)
	case l.width == 4:
		return pack.AddNumbers(d, cast[int32](c.fixed), span)
	case l.width == 8:
		return pack.AddNumbers(d, cast[int64](c.fixed), span)
	}
	for rest := c.pieces; len(rest) > 0; {
		base, shared, picks := rest[0].base, 0, 0
		for ; shared < len(rest) && rest[shared].base == base; shared++ {
			picks += len(rest[shared].rows)
		}
		add := d.AddStrings
		if base.Len() < picks {
			add = d.AddView
		}
		for _, p := range rest[:shared] {
			if !add(base.Strings(), p.rows) {
				return false
			}
		}
		rest = rest[shared:]
	}
	return true
}
