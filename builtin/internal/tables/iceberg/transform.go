package iceberg

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/twmb/murmur3"

	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// transform is a partition field that is computed from a column. The values of a spec's transforms make up a
// table.Slot's Hidden: for each, four bytes that are 0 for NULL and otherwise its length plus one, then its binary form.
type transform struct {
	ice.PartitionField
	column int
	result vec.Type
}

const lengthBytes = 4

// transformsOf returns a spec's fields other than identity and void, or why weft cannot compute one from the columns.
func transformsOf(spec *ice.PartitionSpec, fields []ice.NestedField, schema vec.Schema) (list []transform, err error) {
	for _, field := range spec.Fields() {
		t := transform{field, slices.IndexFunc(fields, func(f ice.NestedField) bool { return f.ID == field.SourceID() }), vec.Int32.Type()}
		known := t.column >= 0 && len(field.SourceIDs) == 1 && field.Transform.CanTransform(fields[t.column].Type)
		switch kind := field.Transform.(type) {
		case ice.IdentityTransform, ice.VoidTransform:
			continue
		case ice.YearTransform, ice.MonthTransform, ice.HourTransform:
		case ice.DayTransform:
			t.result = vec.Date.Type()
		case ice.BucketTransform:
			known = known && kind.NumBuckets > 0
		case ice.TruncateTransform:
			if known = known && kind.Width > 0; known && !fields[t.column].Type.Equals(ice.Int32Type{}) {
				t.result = schema[t.column].Type
			}
		default:
			known = false
		}
		if !known {
			return nil, fmt.Errorf("its partition field %q has the transform %s, which weft cannot compute from a top-level column", field.Name, field.Transform)
		}
		list = append(list, t)
	}
	return list, nil
}

// keptTransforms returns the base's transforms, unless the change has other partition columns or lacks one of theirs.
func (c *change) keptTransforms() []transform {
	if len(c.base.transforms) == 0 {
		return nil
	}
	var sources []int
	for _, name := range c.definition.PartitionBy {
		sources = append(sources, c.fields[c.definition.Schema.Index(name)].ID)
	}
	list, err := transformsOf(c.base.spec, c.fields, c.definition.Schema)
	if err != nil || !slices.Equal(sources, identitySources(c.base.spec)) {
		return nil
	}
	return list
}

// dividing is a change to a table with transforms.
type dividing struct{ *change }

var _ table.Divider = dividing{}

func (d dividing) Divide(batch vec.Batch) *vec.Column {
	columns, encoders := make([]*vec.Column, len(d.transforms)), make([]encoder, len(d.transforms))
	for i, t := range d.transforms {
		columns[i] = batch.Columns[t.column].Flat()
		encoders[i] = t.encoder(columns[i])
	}
	names := vec.MakeStrings(batch.Rows, batch.Rows*len(encoders)*2*lengthBytes)
	var name []byte
	for row := range batch.Rows {
		name = name[:0]
		for i, encode := range encoders {
			start := len(name)
			if name = binary.LittleEndian.AppendUint32(name, 0); !columns[i].IsNull(row) {
				name = encode(name, row)
				binary.LittleEndian.PutUint32(name[start:], uint32(len(name)-start-lengthBytes+1))
			}
		}
		names.AppendBytes(name)
	}
	return vec.NewStrings(vec.Binary.Type(), names, nil)
}

// encoder appends the binary form of a row's value.
type encoder = func(dst []byte, row int) []byte

func appendInt(dst []byte, n int64) []byte { return binary.LittleEndian.AppendUint32(dst, uint32(n)) }

func (t transform) encoder(c *vec.Column) encoder {
	const microsPerHour = int64(time.Hour / time.Microsecond)
	switch kind := t.Transform.(type) {
	case ice.BucketTransform:
		hashed := hashedForm(c)
		return func(dst []byte, row int) []byte {
			start := len(dst)
			dst = hashed(dst, row)
			return appendInt(dst[:start], int64(murmur3.Sum32(dst[start:])&math.MaxInt32)%int64(kind.NumBuckets))
		}
	case ice.TruncateTransform:
		return truncated(c, int64(kind.Width))
	case ice.HourTransform:
		micros := integers(c)
		return func(dst []byte, row int) []byte { return appendInt(dst, floorDivide(micros[row], microsPerHour)) }
	}
	values, perDay := integers(c), 24*microsPerHour
	if c.Type.Kind == vec.Date {
		perDay = 1
	}
	_, daily := t.Transform.(ice.DayTransform)
	_, yearly := t.Transform.(ice.YearTransform)
	return func(dst []byte, row int) []byte {
		day := floorDivide(values[row], perDay)
		if daily {
			return appendInt(dst, day)
		}
		year, month, _ := time.Unix(day*24*60*60, 0).UTC().Date()
		if yearly {
			return appendInt(dst, int64(year-1970))
		}
		return appendInt(dst, int64(year-1970)*12+int64(month-time.January))
	}
}

// hashedForm gives the bytes from which a bucket is chosen.
func hashedForm(c *vec.Column) encoder {
	switch {
	case c.Type.IsBytes():
		values := c.Strings()
		return func(dst []byte, row int) []byte { return append(dst, values.Bytes(row)...) }
	case c.Type.Kind == vec.Decimal:
		return func(dst []byte, row int) []byte { return append(dst, encodeDecimal(c.Value(row))...) }
	}
	values := integers(c)
	return func(dst []byte, row int) []byte { return binary.LittleEndian.AppendUint64(dst, uint64(values[row])) }
}

func truncated(c *vec.Column, width int64) encoder {
	switch {
	case c.Type.Kind == vec.String:
		values := c.Strings()
		return func(dst []byte, row int) []byte { return append(dst, firstRunes(values.At(row), width)...) }
	case c.Type.Kind == vec.Binary:
		values := c.Strings()
		return func(dst []byte, row int) []byte {
			value := values.Bytes(row)
			return append(dst, value[:min(int64(len(value)), width)]...)
		}
	case c.Type.IsWide():
		values, divisor := vec.Values[vec.Int128](c), big.NewInt(width)
		return func(dst []byte, row int) []byte {
			n := values[row].Big()
			floor, _ := vec.Int128FromBig(n.Sub(n, new(big.Int).Mod(n, divisor)))
			return append(dst, encodeDecimal(floor)...)
		}
	}
	values := integers(c)
	return func(dst []byte, row int) []byte {
		floor := floorDivide(values[row], width) * width
		switch c.Type.Kind {
		case vec.Decimal:
			return append(dst, encodeDecimal(floor)...)
		case vec.Int64:
			return binary.LittleEndian.AppendUint64(dst, uint64(floor))
		}
		return appendInt(dst, floor)
	}
}

func firstRunes(text string, count int64) string {
	for at := range text {
		if count--; count < 0 {
			return text[:at]
		}
	}
	return text
}

func floorDivide(n, divisor int64) int64 {
	if n%divisor < 0 {
		return n/divisor - 1
	}
	return n / divisor
}

func integers(c *vec.Column) []int64 {
	switch c.Type.Kind {
	case vec.Int8:
		return widenAll(vec.Values[int8](c))
	case vec.Int16:
		return widenAll(vec.Values[int16](c))
	case vec.Int32, vec.Date:
		return widenAll(vec.Values[int32](c))
	}
	return vec.Values[int64](c)
}

func widenAll[T int8 | int16 | int32](values []T) []int64 {
	wide := make([]int64, len(values))
	for i, value := range values {
		wide[i] = int64(value)
	}
	return wide
}

// hiddenOf returns the Hidden of a file's partition values, or "" if one is missing or has another type.
func hiddenOf(transforms []transform, values map[int]any) string {
	var name []byte
	for _, t := range transforms {
		stored, stated := values[t.FieldID]
		value, err := fromPartition(t.result, stored)
		if err != nil || !stated {
			return ""
		}
		if value == nil {
			name = appendInt(name, 0)
			continue
		}
		data := encodeBound(vec.Of(t.result, value))
		name = append(appendInt(name, int64(len(data)+1)), data...)
	}
	return string(name)
}

// readHidden adds the partition values that a Hidden stands for.
func readHidden(transforms []transform, hidden string, values map[int]any) (err error) {
	rest := []byte(hidden)
	for _, t := range transforms {
		if len(rest) < lengthBytes {
			return fmt.Errorf("it lacks a value for the partition field %q", t.Name)
		}
		length := int(binary.LittleEndian.Uint32(rest)) - 1
		if rest = rest[lengthBytes:]; length < 0 {
			continue
		}
		value, ok := decodeBound(t.result, rest[:min(length, len(rest))])
		if !ok || length > len(rest) {
			return fmt.Errorf("its value for the partition field %q is no %s", t.Name, t.result)
		}
		if values[t.FieldID], err = toPartition(t.result, value); err != nil {
			return err
		}
		rest = rest[length:]
	}
	return nil
}
