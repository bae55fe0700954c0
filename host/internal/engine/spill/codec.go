package spill

import (
	"encoding/binary"

	"github.com/weft/weft/host/vec"
)

// appendColumn adds a column's bytes. Only the process that wrote them reads them, so they carry no version or type.
func appendColumn(dst []byte, c *vec.Column) []byte {
	c = c.Flat()
	if c.Type.Kind == vec.Void {
		return dst
	}
	if c.NullCount() == 0 {
		dst = append(dst, 0)
	} else {
		dst = append(dst, 1)
		for _, word := range c.Valid()[:(c.Len()+63)/64] {
			dst = binary.LittleEndian.AppendUint64(dst, word)
		}
	}
	switch {
	case c.Type.IsBytes():
		s := c.Strings()
		return append(appendLengths(dst, s.Offsets), s.Data[s.Offsets[0]:s.Offsets[c.Len()]]...)
	case !c.Type.IsNested():
		return append(dst, c.Raw()...)
	case c.Type.Kind != vec.Struct:
		dst = appendLengths(dst, c.Offsets())
	}
	for i := range c.Type.Fields {
		dst = appendColumn(dst, c.Child(i))
	}
	return dst
}

func appendLengths(dst []byte, offsets []int) []byte {
	for i, end := range offsets[1:] {
		dst = binary.AppendUvarint(dst, uint64(end-offsets[i]))
	}
	return dst
}

// decoder reads what appendColumn wrote. The columns share no memory with it.
type decoder []byte

func (d *decoder) take(count int) []byte {
	taken := (*d)[:count]
	*d = (*d)[count:]
	return taken
}

func (d *decoder) offsets(rows int) []int {
	offsets, data, at := make([]int, rows+1), *d, 0
	for row := range rows {
		length, size := uint64(data[at]), 1
		if length >= 0x80 {
			length, size = binary.Uvarint(data[at:])
		}
		offsets[row+1], at = offsets[row]+int(length), at+size
	}
	d.take(at)
	return offsets
}

func (d *decoder) column(t vec.Type, rows int) *vec.Column {
	if t.Kind == vec.Void {
		return vec.Nulls(t, rows).Flat()
	}
	var valid vec.Bitmap
	if d.take(1)[0] != 0 {
		valid = vec.NoneValid(rows)
		for i := range valid {
			valid[i] = binary.LittleEndian.Uint64(d.take(8))
		}
	}
	switch {
	case t.IsBytes():
		offsets := d.offsets(rows)
		return vec.NewStrings(t, vec.Strings{Offsets: offsets, Data: append([]byte{}, d.take(offsets[rows])...)}, valid)
	case t.Kind == vec.Struct:
		return vec.NewStruct(t, rows, valid, d.columns(t.Fields, rows))
	case t.IsNested():
		offsets := d.offsets(rows)
		return vec.NewList(t, offsets, valid, d.columns(t.Fields, offsets[rows])...)
	}
	c, raw := vec.NewRaw(t, rows, valid)
	copy(raw, d.take(len(raw)))
	return c
}

func (d *decoder) columns(schema vec.Schema, rows int) []*vec.Column {
	columns := make([]*vec.Column, len(schema))
	for i, field := range schema {
		columns[i] = d.column(field.Type, rows)
	}
	return columns
}
