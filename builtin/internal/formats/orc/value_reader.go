package orc

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/host/vec"
)

var errNotUTF8 = errors.New("a string is not UTF-8")

// valueReader opens a column's streams, and returns what reads its values.
func (c *columnReader) valueReader() func(count int) *vec.Column {
	switch c.kind {
	case kindBoolean:
		flags := seekable(c, newFlagRuns(c.stream(streamData)))
		return func(count int) *vec.Column { return vec.New(c.t, slices.Clone(flags.read(count)), nil) }
	case kindByte:
		bytes := seekable(c, byteRuns(c.stream(streamData)))
		return func(count int) *vec.Column { return rawColumn(c.t, bytes.read(count)) }
	case kindFloat, kindDouble:
		data := seekable(c, c.stream(streamData))
		return func(count int) *vec.Column { return rawColumn(c.t, data.take(count*c.t.Width())) }
	case kindShort, kindInt, kindLong, kindDate:
		return c.integerReader()
	case kindDecimal:
		return c.decimalReader()
	case kindTimestamp, kindInstant:
		return c.timestampReader()
	case kindList, kindMap:
		return c.listReader()
	case kindStruct:
		return c.readStructs
	}
	if c.hasDictionary() {
		return c.dictionaryReader()
	}
	data := seekable(c, c.stream(streamData))
	lengths := c.integers(streamLength, false)
	return func(count int) *vec.Column { return c.readStrings(data, lengths, count) }
}

func rawColumn(t vec.Type, data []byte) *vec.Column {
	column, memory := vec.NewRaw(t, len(data)/t.Width(), nil)
	copy(memory, data)
	return column
}

func (c *columnReader) integerReader() func(int) *vec.Column {
	data := c.integers(streamData, true)
	return func(count int) *vec.Column {
		values := data.read(count)
		if c.kind == kindDate && c.stripe.hybrid {
			for i, day := range values {
				values[i] = prolepticDay(day)
			}
		}
		column := integerColumn(c.t, values)
		if column == nil {
			c.in.fail(fmt.Errorf("a value does not fit its type, %s", c.t))
		}
		return column
	}
}

// integerColumn copies values, and returns nil if one does not fit.
func integerColumn(t vec.Type, values []int64) *vec.Column {
	switch t.Width() {
	case 1:
		return narrowed[int8](t, values)
	case 2:
		return narrowed[int16](t, values)
	case 4:
		return narrowed[int32](t, values)
	}
	return vec.New(t, slices.Clone(values), nil)
}

func narrowed[T int8 | int16 | int32](t vec.Type, values []int64) *vec.Column {
	out := make([]T, len(values))
	for i, value := range values {
		if out[i] = T(value); int64(out[i]) != value {
			return nil
		}
	}
	return vec.New(t, out, nil)
}

func (c *columnReader) readStrings(data *stream, lengths *runs[int64], count int) *vec.Column {
	values := vec.Strings{Offsets: c.offsetsOf(lengths.read(count), maxBatchBytes, "bytes")}
	size := values.Offsets[len(values.Offsets)-1]
	values.Data = data.appendTo(make([]byte, 0, min(size, maxBlockBytes)), size)
	if c.in.err == nil && c.t.Kind == vec.String && !allUTF8(&values) {
		c.in.fail(errNotUTF8)
	}
	return vec.NewStrings(c.t, values, nil)
}

func allUTF8(values *vec.Strings) bool {
	end := values.Offsets[values.Len()]
	for _, start := range values.Offsets {
		if start < end && !utf8.RuneStart(values.Data[start]) {
			return false
		}
	}
	return utf8.Valid(values.Data[values.Offsets[0]:end])
}

func (c *columnReader) dictionaryReader() func(int) *vec.Column {
	size := at(c.stripe.encodings, c.id).uint(2)
	if size > maxBatchElements {
		c.in.fail(fmt.Errorf("its dictionary has more than the limit of %d entries", maxBatchElements))
		return nil
	}
	entries := c.readStrings(c.stream(streamDictionary), integerRuns(c.stream(streamLength), c.encoding, false), int(size))
	data := c.integers(streamData, false)
	return func(count int) *vec.Column {
		codes := data.read(count)
		rows := make([]int32, len(codes))
		for i, code := range codes {
			if uint64(code) >= size {
				c.in.fail(damaged("a value lies outside its dictionary"))
				return nil
			}
			rows[i] = int32(code)
		}
		// Work on a view is done for each entry, which pays only if there are few.
		if len(rows) == 0 || (entries.Len() > len(rows) && !c.expandsTooFar(entries.Strings(), rows)) {
			return entries.Take(rows)
		}
		if c.expandsTooFar(entries.Strings(), rows) {
			c.in.fail(fmt.Errorf("%d rows hold more than the limit of %d bytes", len(rows), maxBatchBytes))
		}
		return entries.View(rows)
	}
}

func (c *columnReader) expandsTooFar(entries *vec.Strings, rows []int32) bool {
	if entries.Size()*len(rows) <= maxBatchBytes {
		return false
	}
	size := 0
	for _, row := range rows {
		size += len(entries.Bytes(int(row)))
	}
	return size > maxBatchBytes
}

func (c *columnReader) decimalReader() func(int) *vec.Column {
	data := seekable(c, c.stream(streamData))
	secondary := c.integers(streamSecondary, true)
	var values []vec.Int128
	return func(count int) *vec.Column {
		scales := secondary.read(count)
		values = resize(values, len(scales))
		for i, scale := range scales {
			value, ok := data.wideVarint()
			if ok && scale != int64(c.t.Scale) {
				value, ok = c.rescale(value, scale)
			}
			if !ok || !decimal.Fits(value, c.t.Precision) {
				c.in.fail(fmt.Errorf("a value does not fit its type, %s", c.t))
				return nil
			}
			values[i] = value
		}
		return decimalColumn(c.t, values)
	}
}

func (c *columnReader) rescale(value vec.Int128, scale int64) (vec.Int128, bool) {
	if scale < -vec.MaxPrecision || scale > vec.MaxPrecision || !decimal.Fits(value, vec.MaxPrecision) {
		return value, false
	}
	out, ok := decimal.Rescale(value, int(scale), c.t.Scale, decimal.Down)
	if ok && int(scale) > c.t.Scale && decimal.Compare(value, int(scale), out, c.t.Scale) != 0 {
		if !c.anyScale {
			return out, false
		}
		c.stripe.warnOnce(c.node, "it declares no scale, and digits after the sixth decimal place are dropped")
	}
	return out, ok
}

// wideVarint reads a zigzag number of up to 128 bits.
func (s *stream) wideVarint() (vec.Int128, bool) {
	var low, high uint64
	for shift := uint(0); shift < 128; shift += 7 {
		b := s.byte()
		part := uint64(b & 0x7f)
		if shift < 64 {
			low, high = low|part<<shift, part>>(64-shift)
		} else {
			high |= part << (shift - 64)
		}
		if b < 0x80 {
			sign := -(low & 1)
			return vec.Int128{Lo: (low>>1 | high<<63) ^ sign, Hi: int64(high>>1 ^ sign)}, shift < 126 || b < 4
		}
	}
	return vec.Int128{}, false
}

func decimalColumn(t vec.Type, values []vec.Int128) *vec.Column {
	if t.IsWide() {
		return vec.New(t, slices.Clone(values), nil)
	}
	out := make([]int64, len(values))
	for i, value := range values {
		out[i] = int64(value.Lo)
	}
	return vec.New(t, out, nil)
}
