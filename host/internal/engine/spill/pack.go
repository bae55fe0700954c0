package spill

import "github.com/weft/weft/host/vec"

// Pack returns a column as bytes, which only the same release of weft may be given to Unpack.
func Pack(c *vec.Column) []byte { return appendColumn(nil, c) }

// Unpack returns the column, of this type and length, that Pack was given.
func Unpack(data []byte, t vec.Type, rows int) *vec.Column { return (*decoder)(&data).column(t, rows) }
