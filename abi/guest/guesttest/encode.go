package guesttest

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"time"
	"unicode/utf8"

	"github.com/weft/weft/abi"
)

const secondsPerDay = 24 * 60 * 60

func toColumns(fields []abi.Field, rows [][]any) ([]abi.Column, error) {
	columns := emptyColumn(abi.Type{Children: fields}).Children
	for i, row := range rows {
		if len(row) != len(fields) {
			return nil, fmt.Errorf("row %d has %d values, not %d", i, len(row), len(fields))
		}
		for j, f := range fields {
			if err := appendValue(&columns[j], f.Type, row[j]); err != nil {
				return nil, fmt.Errorf("row %d, column %s: %w", i, f.Name, err)
			}
		}
	}
	return columns, nil
}

// normalise checks rows and gives each value the one Go type that results use.
func normalise(fields []abi.Field, rows [][]any) ([][]any, error) {
	columns, err := toColumns(fields, rows)
	if err != nil {
		return nil, err
	}
	normal := make([][]any, len(rows))
	for i := range normal {
		normal[i] = valuesAt(columns, fields, i)
	}
	return normal, nil
}

func emptyColumn(t abi.Type) abi.Column {
	c := abi.Column{Kind: t.Kind}
	if t.Kind == abi.String || t.Kind == abi.Binary || t.Kind == abi.Array || t.Kind == abi.Map {
		c.Offsets = []int32{0}
	}
	for _, f := range t.Children {
		c.Children = append(c.Children, emptyColumn(f.Type))
	}
	return c
}

func appendBit(bits []byte, i int, set bool) []byte {
	if i%8 == 0 {
		bits = append(bits, 0)
	}
	if set {
		bits[i/8] |= 1 << (i % 8)
	}
	return bits
}

func appendValue(c *abi.Column, t abi.Type, v any) error {
	ok := true
	switch {
	case t.Kind >= abi.Array:
		if err := appendNested(c, t, v); err != nil {
			return err
		}
	case t.Kind == abi.Boolean:
		set, isBool := v.(bool)
		c.Data, ok = appendBit(c.Data, c.Len, set), isBool || v == nil
	case v == nil:
		c.Data = append(c.Data, make([]byte, t.Kind.Width())...)
	default:
		var b []byte
		b, ok = scalarBytes(t, v)
		c.Data = append(c.Data, b...)
	}
	if !ok {
		return mismatch(t, v)
	}
	if c.Offsets != nil && c.Children != nil {
		c.Offsets = append(c.Offsets, int32(c.Children[0].Len))
	} else if c.Offsets != nil {
		c.Offsets = append(c.Offsets, int32(len(c.Data)))
	}
	c.Validity = appendBit(c.Validity, c.Len, v != nil)
	c.Len++
	return nil
}

func mismatch(t abi.Type, v any) error { return fmt.Errorf("%#v is not a value of type %s", v, t) }

func appendNested(c *abi.Column, t abi.Type, v any) error {
	// Each tuple has a value for each child.
	var tuples [][]any
	items, isList := v.([]any)
	entries, isMap := v.([][2]any)
	switch {
	case v == nil && t.Kind == abi.Struct:
		tuples = append(tuples, make([]any, len(t.Children)))
	case v == nil:
	case isList && t.Kind == abi.Struct && len(items) == len(t.Children):
		tuples = append(tuples, items)
	case isList && t.Kind == abi.Array:
		for _, item := range items {
			tuples = append(tuples, []any{item})
		}
	case isMap && t.Kind == abi.Map:
		for _, entry := range entries {
			tuples = append(tuples, entry[:])
		}
	default:
		return mismatch(t, v)
	}
	for _, tuple := range tuples {
		for i, item := range tuple {
			if err := appendValue(&c.Children[i], t.Children[i].Type, item); err != nil {
				return err
			}
		}
	}
	return nil
}

func scalarBytes(t abi.Type, v any) ([]byte, bool) {
	le, value := binary.LittleEndian, reflect.ValueOf(v)
	text, isText := v.(string)
	when, isTime := v.(time.Time)
	if value.CanInt() && (t.Kind == abi.Float32 || t.Kind == abi.Float64) {
		value = reflect.ValueOf(float64(value.Int()))
	}
	switch {
	case t.Kind >= abi.Int8 && t.Kind <= abi.Int64 && value.CanInt():
		n, unused := value.Int(), 64-8*t.Kind.Width()
		return le.AppendUint64(nil, uint64(n))[:t.Kind.Width()], n<<unused>>unused == n
	case t.Kind == abi.Float32 && value.CanFloat():
		return le.AppendUint32(nil, math.Float32bits(float32(value.Float()))), true
	case t.Kind == abi.Float64 && value.CanFloat():
		return le.AppendUint64(nil, math.Float64bits(value.Float())), true
	case t.Kind == abi.Decimal && isText:
		return decimalBytes(t, text)
	case t.Kind == abi.String && isText:
		return []byte(text), utf8.ValidString(text)
	case t.Kind == abi.Binary:
		b, ok := v.([]byte)
		return b, ok
	case t.Kind == abi.Date && isTime:
		return le.AppendUint32(nil, uint32(when.Unix()/secondsPerDay)), when.Unix()%secondsPerDay == 0
	case (t.Kind == abi.Timestamp || t.Kind == abi.TimestampNTZ) && isTime:
		return le.AppendUint64(nil, uint64(when.UnixMicro())), true
	}
	return nil, false
}

func powerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

func decimalBytes(t abi.Type, text string) ([]byte, bool) {
	r, ok := new(big.Rat).SetString(text)
	if !ok {
		return nil, false
	}
	r.Mul(r, new(big.Rat).SetInt(powerOfTen(t.Scale)))
	if !r.IsInt() || r.Num().CmpAbs(powerOfTen(t.Precision)) >= 0 {
		return nil, false
	}
	lo := new(big.Int).And(r.Num(), new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	hi := new(big.Int).Rsh(r.Num(), 64).Int64()
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, lo), uint64(hi)), true
}
