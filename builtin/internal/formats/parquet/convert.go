package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/google/uuid"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/host/vec"
)

const microsPerDay = 86400e6

var errTimestampRange = errors.New("a timestamp is too far from 1970 to be held in microseconds")

// converter turns a leaf's physical values into columns of its stored type.
type converter struct {
	*leaf
	// cutNanos records that some timestamp lost digits.
	cutNanos bool
}

// column takes over v, which holds zeros or empty values under NULLs.
func (c *converter) column(v values, valid vec.Bitmap) (*vec.Column, error) {
	t := c.stored
	if t.Kind == vec.Void {
		if valid.Count(v.len()) > 0 {
			return nil, errors.New("a column of the NULL type holds a value")
		}
		return vec.Nulls(t, v.len()), nil
	}
	switch c.form {
	case formUnsigned:
		return c.unsigned(v, valid)
	case formInstant:
		return vec.New(t, cast[int64](v.data), valid), c.toMicros(cast[int64](v.data))
	case formInt96:
		return c.int96(v, valid)
	case formClock:
		return c.clock(v, valid)
	case formUUID:
		return uuids(v, valid), nil
	case formFloat16:
		return vec.New(t, mapped(cast[uint16](v.data), float16), valid), nil
	case formInterval:
		return intervals(v, valid)
	}
	return c.plain(v, valid)
}

func (c *converter) plain(v values, valid vec.Bitmap) (*vec.Column, error) {
	switch t := c.stored; t.Kind {
	case vec.Bool:
		return vec.New(t, cast[bool](v.data), valid), nil
	case vec.Int8:
		return narrowed[int8](t, cast[int32](v.data), valid)
	case vec.Int16:
		return narrowed[int16](t, cast[int32](v.data), valid)
	case vec.Int32, vec.Date:
		return vec.New(t, cast[int32](v.data), valid), nil
	case vec.Int64:
		return vec.New(t, cast[int64](v.data), valid), nil
	case vec.Float32:
		return vec.New(t, cast[float32](v.data), valid), nil
	case vec.Float64:
		return vec.New(t, cast[float64](v.data), valid), nil
	case vec.Decimal:
		return c.decimal(v, valid)
	case vec.String:
		text := v.strings()
		return vec.NewStrings(t, text, valid), checkText(text)
	}
	return vec.NewStrings(c.stored, v.strings(), valid), nil
}

type number interface {
	int8 | int16 | int32 | int64 | uint32 | float32 | float64
}

func converted[To int32 | int64 | float64, From number](from []From) []To {
	to := vec.Unset[To](len(from))
	for i, value := range from {
		to[i] = To(value)
	}
	return to
}

func mapped[To, From any](from []From, change func(From) To) []To {
	to := make([]To, len(from))
	for i, value := range from {
		to[i] = change(value)
	}
	return to
}

func narrowed[To int8 | int16 | int32, From int32 | int64](t vec.Type, from []From, valid vec.Bitmap) (*vec.Column, error) {
	to := make([]To, len(from))
	for i, value := range from {
		if to[i] = To(value); From(to[i]) != value {
			return nil, fmt.Errorf("the value %d does not fit its type %s", value, t)
		}
	}
	return vec.New(t, to, valid), nil
}

func (c *converter) unsigned(v values, valid vec.Bitmap) (*vec.Column, error) {
	if c.physical == meta.Int64 {
		wide := mapped(cast[uint64](v.data), func(value uint64) vec.Int128 { return vec.Int128{Lo: value} })
		return vec.New(c.stored, wide, valid), nil
	}
	return integers(c.stored, converted[int64](cast[uint32](v.data)), valid)
}

// integers returns a column of an integer type, if the values fit it.
func integers(t vec.Type, from []int64, valid vec.Bitmap) (*vec.Column, error) {
	switch t.Kind {
	case vec.Int8:
		return narrowed[int8](t, from, valid)
	case vec.Int16:
		return narrowed[int16](t, from, valid)
	case vec.Int32:
		return narrowed[int32](t, from, valid)
	}
	return vec.New(t, from, valid), nil
}

// int64s returns physical integers of either width.
func (v *values) int64s() []int64 {
	if v.width == 4 {
		return converted[int64](cast[int32](v.data))
	}
	return cast[int64](v.data)
}

func (c *converter) toMicros(instants []int64) error {
	switch c.unit {
	case time.Millisecond:
		for i, millis := range instants {
			if millis > math.MaxInt64/1000 || millis < math.MinInt64/1000 {
				return errTimestampRange
			}
			instants[i] = millis * 1000
		}
	case time.Nanosecond:
		for i, nanos := range instants {
			instants[i] = c.floorMicros(nanos)
		}
	}
	return nil
}

func (c *converter) floorMicros(nanos int64) int64 {
	rest := nanos % 1000
	c.cutNanos = c.cutNanos || rest != 0
	return nanos/1000 + rest>>63
}

func (c *converter) int96(v values, valid vec.Bitmap) (*vec.Column, error) {
	const epochDay, farthestDay = 2440588, math.MaxInt64 / int64(microsPerDay)
	micros := make([]int64, v.len())
	for i := range micros {
		value := v.data[i*int96Bytes:][:int96Bytes]
		nanos, day := int64(binary.LittleEndian.Uint64(value)), int64(int32(binary.LittleEndian.Uint32(value[8:])))
		if day < -farthestDay || day >= farthestDay+epochDay {
			return nil, errTimestampRange
		}
		// Spark's sum wraps when it writes the latest timestamps, and wrapping here undoes that.
		micros[i] = (day-epochDay)*microsPerDay + c.floorMicros(nanos)
	}
	return vec.New(c.stored, micros, valid), nil
}

func (c *converter) clock(v values, valid vec.Bitmap) (*vec.Column, error) {
	const layout = "15:04:05.999999999"
	text, day := vec.MakeStrings(v.len(), v.len()*len(layout)), int64(24*time.Hour/c.unit)
	for _, units := range v.int64s() {
		switch {
		case units < 0 || units > day:
			return nil, fmt.Errorf("the time %d is not within a day", units)
		case units == day:
			text.Append("24:00:00")
		default:
			text.Data = time.Unix(0, units*int64(c.unit)).UTC().AppendFormat(text.Data, layout)
			text.End()
		}
	}
	return vec.NewStrings(c.stored, text, valid), nil
}

func uuids(v values, valid vec.Bitmap) *vec.Column {
	text := vec.MakeStrings(v.len(), v.len()*36)
	for _, id := range cast[uuid.UUID](v.data) {
		text.Append(id.String())
	}
	return vec.NewStrings(vec.String.Type(), text, valid)
}

func float16(half uint16) float32 {
	sign, rest := uint32(half>>15)<<31, uint32(half&0x7fff)<<13
	if half&0x7c00 == 0x7c00 {
		return math.Float32frombits(sign | 0x7f800000 | rest)
	}
	// The bits are in place but for the exponent's bias, which a product mends for subnormal values too.
	return math.Float32frombits(sign|rest) * 0x1p112
}

func intervals(v values, valid vec.Bitmap) (*vec.Column, error) {
	out := make([]vec.Interval, v.len())
	for i, parts := range cast[[3]uint32](v.data) {
		if parts[0] > math.MaxInt32 || parts[1] > math.MaxInt32 {
			return nil, errors.New("an interval has too many months or days")
		}
		out[i] = vec.Interval{Months: int32(parts[0]), Days: int32(parts[1]), Micros: int64(parts[2]) * 1000}
	}
	return vec.New(vec.Calendar.Type(), out, valid), nil
}
