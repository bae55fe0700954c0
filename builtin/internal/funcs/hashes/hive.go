package hashes

import (
	"context"

	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func bindHive(b *expr.Binding) (*expr.Expr, error) {
	if err := refuse(b, vec.Calendar); err != nil {
		return nil, err
	}
	t := vec.Int32.Type()
	return b.TotalCall(t, func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		out := make([]int32, rows)
		for _, arg := range args {
			for row, h := range hive(arg) {
				out[row] = 31*out[row] + h
			}
		}
		return vec.New(t, out, nil), nil
	}), nil
}

// hive returns the hash of each row, which is 0 for NULL.
func hive(c *vec.Column) []int32 {
	out := make([]int32, c.Len())
	if c.Type.Kind == vec.Void {
		return out
	}
	valid, hash := c.Valid(), hiveValues(c)
	for row := range out {
		if valid.Has(row) {
			out[row] = hash(row)
		}
	}
	return out
}

func hiveValues(c *vec.Column) func(row int) int32 {
	switch c.Type.Kind {
	case vec.String, vec.Binary:
		values := c.Strings()
		return func(row int) (h int32) {
			for _, b := range values.Bytes(row) {
				h = 31*h + int32(int8(b))
			}
			return h
		}
	case vec.Decimal:
		values := kernel.Values[vec.Int128](c)
		return func(row int) int32 { return hiveDecimal(trimmed(values[row], c.Type.Scale)) }
	case vec.Timestamp:
		values := words(c)
		return func(row int) int32 { return foldLong(values[row]/1e6<<30 | values[row]%1e6*1000) }
	case vec.Struct:
		fields := children(c, hive)
		return func(row int) (h int32) {
			for _, field := range fields {
				h = 31*h + field[row]
			}
			return h
		}
	case vec.Array, vec.Map:
		offsets, parts := c.Offsets(), children(c, hive)
		return func(row int) (h int32) {
			for i := offsets[row]; i < offsets[row+1]; i++ {
				if len(parts) == 1 {
					h = 31*h + parts[0][i]
				} else {
					h += parts[0][i] ^ parts[1][i]
				}
			}
			return h
		}
	}
	values := words(c)
	if c.Type.Width() == 8 {
		return func(row int) int32 { return foldLong(values[row]) }
	}
	return func(row int) int32 { return int32(values[row]) }
}

func foldLong(v int64) int32 { return int32(v>>32 ^ v) }

// trimmed drops the zeros at the end of a decimal's fraction.
func trimmed(v vec.Int128, scale int) (vec.Int128, int) {
	for ; scale > 0; scale-- {
		shorter, _ := decimal.Rescale(v, scale, scale-1, decimal.Down)
		if decimal.Compare(v, scale, shorter, scale-1) != 0 {
			break
		}
		v = shorter
	}
	return v, scale
}

// hiveDecimal is the hashCode of Java's BigDecimal.
func hiveDecimal(v vec.Int128, scale int) int32 {
	m := decimal.Abs(v)
	h := ((int32(m.Hi>>32)*31+int32(m.Hi))*31+int32(m.Lo>>32))*31 + int32(m.Lo)
	if v.Hi < 0 {
		h = -h
	}
	return 31*h + int32(scale)
}
