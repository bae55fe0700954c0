package avro

import (
	"encoding/binary"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/weft/weft/host/vec"
)

// encoder appends one row of a column.
type encoder func(dst []byte, row int) []byte

func appendBytes(dst, value []byte) []byte {
	return append(binary.AppendVarint(dst, int64(len(value))), value...)
}

// encode writes a column as a union of null and its type.
func encode(t vec.Type, c *vec.Column) (encoder, error) {
	const firstBranch, secondBranch = 0, 2
	if t.Kind == vec.Void {
		return func(dst []byte, _ int) []byte { return append(dst, firstBranch) }, nil
	}
	value, err := present(t, c)
	valid := c.Valid()
	return func(dst []byte, row int) []byte {
		if !valid.Has(row) {
			return append(dst, firstBranch)
		}
		return value(append(dst, secondBranch), row)
	}, err
}

func present(t vec.Type, c *vec.Column) (encoder, error) {
	switch {
	case t.IsNested():
		return nested(t, c)
	case t.IsBytes():
		values, valid := c.Strings(), c.Valid()
		for row := 0; t.Kind == vec.String && row < c.Len(); row++ {
			if valid.Has(row) && !utf8.Valid(values.Bytes(row)) {
				return nil, fmt.Errorf("%w; cast the column to binary to keep its bytes", errText)
			}
		}
		return func(dst []byte, row int) []byte { return appendBytes(dst, values.Bytes(row)) }, nil
	case t.IsWide():
		return fixed(c, appendDecimal), nil
	}
	switch t.Kind {
	case vec.Bool:
		return fixed(c, func(dst []byte, value bool) []byte {
			if value {
				return append(dst, 1)
			}
			return append(dst, 0)
		}), nil
	case vec.Float32:
		return fixed(c, func(dst []byte, f float32) []byte { return binary.LittleEndian.AppendUint32(dst, math.Float32bits(f)) }), nil
	case vec.Float64:
		return fixed(c, func(dst []byte, f float64) []byte { return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f)) }), nil
	case vec.Decimal:
		return fixed(c, func(dst []byte, value int64) []byte { return appendDecimal(dst, vec.Widen(value)) }), nil
	case vec.Int8:
		return integers[int8](c), nil
	case vec.Int16:
		return integers[int16](c), nil
	case vec.Int32, vec.Date:
		return integers[int32](c), nil
	}
	return integers[int64](c), nil
}

func fixed[T vec.Fixed](c *vec.Column, put func([]byte, T) []byte) encoder {
	values := vec.Values[T](c)
	return func(dst []byte, row int) []byte { return put(dst, values[row]) }
}

func integers[T int8 | int16 | int32 | int64](c *vec.Column) encoder {
	values := vec.Values[T](c)
	return func(dst []byte, row int) []byte { return binary.AppendVarint(dst, int64(values[row])) }
}

// appendDecimal uses the fewest bytes that keep the sign.
func appendDecimal(dst []byte, value vec.Int128) []byte {
	var digits [16]byte
	binary.BigEndian.PutUint64(digits[:], uint64(value.Hi))
	binary.BigEndian.PutUint64(digits[8:], value.Lo)
	first := 0
	for first < len(digits)-1 && int8(digits[first]) == int8(digits[first+1])>>7 {
		first++
	}
	return appendBytes(dst, digits[first:])
}

func nested(t vec.Type, c *vec.Column) (_ encoder, err error) {
	children := make([]encoder, len(t.Fields))
	for i, field := range t.Fields {
		if t.Kind == vec.Map && i == 0 {
			children[i], err = present(field.Type, c.Child(i))
		} else {
			children[i], err = encode(field.Type, c.Child(i))
		}
		if err != nil {
			return nil, err
		}
	}
	all := func(dst []byte, row int) []byte {
		for _, child := range children {
			dst = child(dst, row)
		}
		return dst
	}
	if t.Kind == vec.Struct {
		return all, nil
	}
	offsets := c.Offsets()
	return func(dst []byte, row int) []byte {
		if count := offsets[row+1] - offsets[row]; count > 0 {
			dst = binary.AppendVarint(dst, int64(count))
		}
		for item := offsets[row]; item < offsets[row+1]; item++ {
			dst = all(dst, item)
		}
		return append(dst, 0)
	}, nil
}
