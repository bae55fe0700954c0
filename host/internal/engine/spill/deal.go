package spill

import (
	"bytes"
	"math/bits"
	"unsafe"

	"github.com/weft/weft/host/vec"
)

const mostParts = 1 << MostBits

// deal splits columns by the partition of each row. Its sources are one column of each batch.
type deal struct {
	parts  []uint8
	counts []int
}

func newDeal(parts []uint8, fanout int) *deal {
	var counts [mostParts]int
	for _, part := range parts {
		counts[part]++
	}
	return &deal{parts, counts[:fanout]}
}

// column returns each partition's rows, which may be nil where there are none.
func (d *deal) column(sources []*vec.Column) []*vec.Column {
	t := sources[0].Type
	width := t.Width()
	if width > 0 && isOneValue(sources) {
		return d.each(func(_, rows int) *vec.Column { return sources[0].Repeat(0, rows) })
	}
	if views := d.views(sources); views != nil {
		return views
	}
	if t.IsBytes() {
		return d.strings(sources)
	}
	if width == 0 {
		all, rows := vec.Concat(t, sources...), make([][]int32, len(d.counts))
		for row, part := range d.parts {
			rows[part] = append(rows[part], int32(row))
		}
		return d.each(func(part, _ int) *vec.Column { return all.Take(rows[part]) })
	}
	valid, raws := d.validity(sources), make([][]byte, len(d.counts))
	out := d.each(func(part, rows int) (c *vec.Column) {
		c, raws[part] = vec.NewRaw(t, rows, valid[part])
		return c
	})
	switch width {
	case 1:
		dealFixed[uint8](d, sources, raws)
	case 2:
		dealFixed[uint16](d, sources, raws)
	case 4:
		dealFixed[uint32](d, sources, raws)
	case 8:
		dealFixed[uint64](d, sources, raws)
	default:
		dealFixed[[2]uint64](d, sources, raws)
	}
	return out
}

func (d *deal) each(column func(part, rows int) *vec.Column) []*vec.Column {
	out := make([]*vec.Column, len(d.counts))
	for part, rows := range d.counts {
		if rows > 0 {
			out[part] = column(part, rows)
		}
	}
	return out
}

func isOneValue(sources []*vec.Column) bool {
	first, _ := sources[0].Constant()
	for _, c := range sources {
		if one, ok := c.Constant(); !ok || one.IsNull(0) || !bytes.Equal(one.Raw(), first.Raw()) {
			return false
		}
	}
	return true
}

func cast[T any](raw []byte) []T {
	var zero T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(raw))), len(raw)/int(unsafe.Sizeof(zero)))
}

func dealFixed[T any](d *deal, sources []*vec.Column, raws [][]byte) {
	var to [mostParts][]T
	var next [mostParts]int32
	for part, raw := range raws {
		to[part] = cast[T](raw)
	}
	parts := d.parts
	for _, c := range sources {
		values := cast[T](c.Raw())
		for row, part := range parts[:len(values)] {
			to[part][next[part]] = values[row]
			next[part]++
		}
		parts = parts[len(values):]
	}
}

// validity returns each partition's bitmap, which is nil if it has no NULL.
func (d *deal) validity(sources []*vec.Column) []vec.Bitmap {
	out := make([]vec.Bitmap, len(d.counts))
	var next [mostParts]int
	counted, first := 0, 0
	for _, c := range sources {
		for i, word := range c.Valid() {
			for nulls := ^word; nulls != 0; nulls &= nulls - 1 {
				row := 64*i + bits.TrailingZeros64(nulls)
				if row >= c.Len() {
					break
				}
				for ; counted < first+row; counted++ {
					next[d.parts[counted]]++
				}
				part := d.parts[counted]
				if out[part] == nil {
					out[part] = vec.AllValid(d.counts[part])
				}
				out[part].Clear(next[part])
			}
		}
		first += c.Len()
	}
	return out
}

// views deals only the codes if the sources are views of small dictionaries, and otherwise returns nil.
func (d *deal) views(sources []*vec.Column) []*vec.Column {
	var bases []*vec.Column
	entries, shifts := 0, make([]int32, len(sources))
	for i, c := range sources {
		base, _, ok := c.Encoded()
		if !ok {
			return nil
		}
		if len(bases) == 0 || bases[len(bases)-1] != base {
			bases, entries = append(bases, base), entries+base.Len()
		}
		shifts[i] = int32(entries - base.Len())
	}
	if entries > len(d.parts)/len(d.counts)/4 {
		return nil
	}
	var to [mostParts][]int32
	var next [mostParts]int32
	base, parts := vec.Concat(bases[0].Type, bases...), d.parts
	for part, rows := range d.counts {
		to[part] = vec.Unset[int32](rows)
	}
	for i, c := range sources {
		_, picks, _ := c.Encoded()
		shift := shifts[i]
		for row, part := range parts[:len(picks)] {
			to[part][next[part]] = (picks[row] + shift) | picks[row]>>31 // -1 stays
			next[part]++
		}
		parts = parts[len(picks):]
	}
	return d.each(func(part, _ int) *vec.Column { return base.View(to[part]) })
}

func (d *deal) strings(sources []*vec.Column) []*vec.Column {
	// Short values move as one block, which is cheaper than a call to copy; the slack takes the overrun.
	const block = 32
	var offsets [mostParts][]int
	var data [mostParts][]byte
	var sizes, next, written [mostParts]int
	for part, rows := range d.counts {
		offsets[part] = vec.Unset[int](rows + 1)
		offsets[part][0] = 0
	}
	parts := d.parts
	for _, c := range sources {
		from := c.Strings().Offsets
		for row, part := range parts[:c.Len()] {
			sizes[part] += from[row+1] - from[row]
			next[part]++
			offsets[part][next[part]] = sizes[part]
		}
		parts = parts[c.Len():]
	}
	for part := range d.counts {
		data[part] = vec.Unset[byte](sizes[part] + block)
	}
	parts = d.parts
	for _, c := range sources {
		from := *c.Strings()
		for row, part := range parts[:c.Len()] {
			start, end, to := from.Offsets[row], from.Offsets[row+1], data[part][written[part]:]
			if end-start <= block && start+block <= len(from.Data) {
				moved := [block]byte(from.Data[start:])
				*(*[block]byte)(to) = moved
			} else {
				copy(to, from.Data[start:end])
			}
			written[part] += end - start
		}
		parts = parts[c.Len():]
	}
	valid := d.validity(sources)
	return d.each(func(part, _ int) *vec.Column {
		return vec.NewStrings(sources[0].Type, vec.Strings{Offsets: offsets[part], Data: data[part][:sizes[part]]}, valid[part])
	})
}
