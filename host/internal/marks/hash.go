package marks

import (
	"cmp"
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/weft/weft/host/vec"
)

// hash stands for a row. It is stored, so neither it nor what goes into it may change within a version of the mark.
type hash = xxh3.Uint128

func compareHashes(a, b hash) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}

func hashRows(batch vec.Batch) []hash {
	encode, hashes := rowEncoder(batch.Columns), make([]hash, batch.Rows)
	var bytes []byte
	for row := range hashes {
		bytes = encode(bytes[:0], row)
		hashes[row] = xxh3.Hash128(bytes)
	}
	return hashes
}

// encoder appends the bytes of a row. No row's bytes start with another's.
type encoder func(dst []byte, row int) []byte

func rowEncoder(columns []*vec.Column) encoder {
	present, valid := make([]encoder, len(columns)), make([]vec.Bitmap, len(columns))
	for i, column := range columns {
		present[i], valid[i] = valueEncoder(column), column.Valid()
	}
	return func(dst []byte, row int) []byte {
		for i, encode := range present {
			if valid[i].Has(row) {
				dst = encode(append(dst, 1), row)
			} else {
				dst = append(dst, 0)
			}
		}
		return dst
	}
}

// valueEncoder takes rows that are not NULL.
func valueEncoder(c *vec.Column) encoder {
	switch t := c.Type; {
	case t.Kind == vec.Void:
		return func(dst []byte, _ int) []byte { return dst }
	case t.IsBytes():
		texts := c.Strings()
		return func(dst []byte, row int) []byte { return appendSized(dst, texts.Bytes(row)) }
	case !t.IsNested():
		raw, width := c.Raw(), t.Width()
		return func(dst []byte, row int) []byte { return append(dst, raw[row*width:(row+1)*width]...) }
	}
	children := make([]*vec.Column, len(c.Type.Fields))
	for i := range children {
		children[i] = c.Child(i)
	}
	encode := rowEncoder(children)
	if c.Type.Kind == vec.Struct {
		return encode
	}
	offsets := c.Offsets()
	return func(dst []byte, row int) []byte {
		dst = binary.AppendUvarint(dst, uint64(offsets[row+1]-offsets[row]))
		for element := offsets[row]; element < offsets[row+1]; element++ {
			dst = encode(dst, element)
		}
		return dst
	}
}

func appendSized(dst, value []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(value))), value...)
}
