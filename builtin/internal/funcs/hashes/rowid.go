package hashes

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Users store these keys, so the encoding, which docs/expressions.md gives, never changes.
const (
	rowIDVersion = 1
	rowIDBytes   = 16
)

type encoder = func(dst []byte, row int) []byte

func bindRowID(b *expr.Binding) (*expr.Expr, error) {
	for _, kind := range []vec.Kind{vec.Map, vec.Calendar} {
		if err := refuse(b, kind); err != nil {
			return nil, err
		}
	}
	t := vec.String.Type()
	return b.TotalCall(t, func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		encoders := make([]encoder, len(args))
		for i, arg := range args {
			encoders[i] = encode(arg)
		}
		out, message := vec.MakeStrings(rows, 2*rowIDBytes*rows), []byte{rowIDVersion}
		for row := range rows {
			message = appendAll(message[:1], encoders, row)
			sum := sha256.Sum256(message)
			out.Data = hex.AppendEncode(out.Data, sum[:rowIDBytes])
			out.End()
		}
		return vec.NewStrings(t, out, nil), nil
	}), nil
}

func appendAll(dst []byte, encoders []encoder, row int) []byte {
	for _, each := range encoders {
		dst = each(dst, row)
	}
	return dst
}

func encode(c *vec.Column) encoder {
	if c.Type.Kind == vec.Void {
		return func(dst []byte, _ int) []byte { return append(dst, 0) }
	}
	valid, value := c.Valid(), encodeValues(c)
	return func(dst []byte, row int) []byte {
		if !valid.Has(row) {
			return append(dst, 0)
		}
		return value(dst, row)
	}
}

func tagged(dst []byte, tag byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(append(dst, tag), uint64(n))
}

func encodeValues(c *vec.Column) encoder {
	switch t := c.Type; {
	case t.IsBytes():
		values := c.Strings()
		return func(dst []byte, row int) []byte {
			return append(tagged(dst, 's', int64(len(values.Bytes(row)))), values.Bytes(row)...)
		}
	case t.IsInteger() || t.Kind == vec.Decimal:
		values, text := kernel.Values[vec.Int128](c), []byte(nil)
		return func(dst []byte, row int) []byte {
			v, scale := trimmed(values[row], t.Scale)
			text = v.AppendDecimal(text[:0], scale)
			return append(tagged(dst, 'n', int64(len(text))), text...)
		}
	case t.Kind == vec.Array:
		offsets, element := c.Offsets(), encode(c.Child(0))
		return func(dst []byte, row int) []byte {
			dst = tagged(dst, 'a', int64(offsets[row+1]-offsets[row]))
			for i := offsets[row]; i < offsets[row+1]; i++ {
				dst = element(dst, i)
			}
			return dst
		}
	case t.Kind == vec.Struct:
		fields := children(c, encode)
		return func(dst []byte, row int) []byte { return appendAll(tagged(dst, 'r', int64(len(fields))), fields, row) }
	case t.Kind == vec.Float32:
		return encodeValues(vec.New(vec.Float64.Type(), kernel.Convert[float32, float64](vec.Values[float32](c)), nil))
	}
	values, tag := words(c), map[vec.Kind]byte{
		vec.Bool: 'b', vec.Float64: 'f', vec.Date: 'd', vec.Timestamp: 't', vec.TimestampNTZ: 'l', vec.YearMonth: 'm', vec.DayTime: 'i',
	}[c.Type.Kind]
	return func(dst []byte, row int) []byte { return tagged(dst, tag, values[row]) }
}
