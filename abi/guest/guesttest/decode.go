package guesttest

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/weft/weft/abi"
)

func valuesAt(columns []abi.Column, fields []abi.Field, i int) []any {
	values := make([]any, len(fields))
	for j, f := range fields {
		values[j] = valueAt(&columns[j], f.Type, i)
	}
	return values
}

func valueAt(c *abi.Column, t abi.Type, i int) any {
	if c.IsNull(i) {
		return nil
	}
	switch t.Kind {
	case abi.Boolean:
		return c.Data[i/8]>>(i%8)&1 == 1
	case abi.String:
		return string(c.Data[c.Offsets[i]:c.Offsets[i+1]])
	case abi.Binary:
		return append([]byte{}, c.Data[c.Offsets[i]:c.Offsets[i+1]]...)
	case abi.Struct:
		return valuesAt(c.Children, t.Children, i)
	case abi.Array:
		items := []any{}
		for j := c.Offsets[i]; j < c.Offsets[i+1]; j++ {
			items = append(items, valuesAt(c.Children, t.Children, int(j))...)
		}
		return items
	case abi.Map:
		entries := [][2]any{}
		for j := c.Offsets[i]; j < c.Offsets[i+1]; j++ {
			entries = append(entries, [2]any(valuesAt(c.Children, t.Children, int(j))))
		}
		return entries
	}
	width := t.Kind.Width()
	return fixedValue(t, c.Data[i*width:(i+1)*width])
}

func fixedValue(t abi.Type, b []byte) any {
	var padded [16]byte
	copy(padded[:], b)
	bits, unused := binary.LittleEndian.Uint64(padded[:]), max(64-8*len(b), 0)
	n := int64(bits) << unused >> unused
	switch t.Kind {
	case abi.Float32:
		return float64(math.Float32frombits(uint32(bits)))
	case abi.Float64:
		return math.Float64frombits(bits)
	case abi.Date:
		return time.Unix(n*secondsPerDay, 0).UTC()
	case abi.Timestamp, abi.TimestampNTZ:
		return time.UnixMicro(n).UTC()
	case abi.Decimal:
		unscaled := big.NewInt(int64(binary.LittleEndian.Uint64(padded[8:])))
		unscaled.Lsh(unscaled, 64).Add(unscaled, new(big.Int).SetUint64(bits))
		return new(big.Rat).SetFrac(unscaled, powerOfTen(t.Scale)).FloatString(t.Scale)
	}
	return int(n)
}

func rank(high bool) int {
	if high {
		return 1
	}
	return 0
}

func compareInOrder(o abi.Order, t abi.Type, a, b any) int {
	reverse := o.Descending
	if a == nil || b == nil {
		reverse = o.NullsLast
	}
	if reverse {
		return compare(t, b, a)
	}
	return compare(t, a, b)
}

// compare orders two results of valueAt as Spark does: NULL first and NaN last.
func compare(t abi.Type, a, b any) int {
	if a == nil || b == nil {
		return rank(a != nil) - rank(b != nil)
	}
	switch a := a.(type) {
	case bool:
		return rank(a) - rank(b.(bool))
	case int:
		return cmp.Compare(a, b.(int))
	case float64:
		return cmp.Or(rank(math.IsNaN(a))-rank(math.IsNaN(b.(float64))), cmp.Compare(a, b.(float64)))
	case []byte:
		return bytes.Compare(a, b.([]byte))
	case time.Time:
		return a.Compare(b.(time.Time))
	case []any:
		b := b.([]any)
		for i := range min(len(a), len(b)) {
			if c := compare(t.Children[min(i, len(t.Children)-1)].Type, a[i], b[i]); c != 0 {
				return c
			}
		}
		return len(a) - len(b)
	}
	if t.Kind == abi.Decimal {
		x, _ := new(big.Rat).SetString(a.(string))
		y, _ := new(big.Rat).SetString(b.(string))
		return x.Cmp(y)
	}
	return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
}
