package casts

import (
	"context"
	"strconv"

	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/vec"
)

func (c cast) fromString() conversion {
	switch c.to.Kind {
	case vec.Bool:
		return checked(c, textual.ParseBool)
	case vec.Int8, vec.Int16, vec.Int32, vec.Int64:
		if c.ansi {
			return ranged(c, textual.ParseInt)
		}
		return ranged(c, textual.ParseIntTruncating)
	case vec.Float32:
		return checked(c, func(s string) (float32, bool) {
			v, ok := textual.ParseFloat(s, 32)
			return float32(v), ok
		})
	case vec.Float64:
		return checked(c, func(s string) (float64, bool) { return textual.ParseFloat(s, 64) })
	case vec.Decimal:
		return checked(c, func(s string) (vec.Int128, bool) { return textual.ParseDecimal(s, c.to) })
	case vec.Date:
		return checked(c, textual.ParseDate)
	case vec.Timestamp:
		zone, now := c.zone(), c.settings.Now.UnixMicro()
		return checkedWith(c, func() func(string) (int64, bool) { return (&textual.Timestamps{Zone: zone, Now: now}).Parse })
	case vec.TimestampNTZ:
		return checkedWith(c, func() func(string) (int64, bool) { return new(textual.Timestamps).ParseLocal })
	case vec.YearMonth, vec.DayTime:
		return checked(c.strict(), func(s string) (int64, bool) { return textual.ParseInterval(s, c.to) })
	case vec.Calendar:
		c.try = true
		return checked(c, textual.ParseCalendar)
	}
	return conversion{}
}

// rowWriter appends a row that is not NULL.
type rowWriter func(dst []byte, row int) []byte

// writer reads a column and returns the writer of its rows.
type writer func(column *vec.Column) rowWriter

func (c cast) toString() conversion {
	prepare := c.writer()
	return conversion{kernel: func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		write, valid, out := prepare(args[0]), args[0].Valid(), vec.MakeStrings(rows, 16*rows)
		for row := range rows {
			if valid.Has(row) {
				out.Data = write(out.Data, row)
			}
			out.End()
		}
		return vec.NewStrings(c.to, out, valid), nil
	}}
}

func writerOf[T kernel.Value](write func([]byte, T) []byte) writer {
	return func(column *vec.Column) rowWriter {
		values := kernel.Values[T](column)
		return func(dst []byte, row int) []byte { return write(dst, values[row]) }
	}
}

func (c cast) writer() writer {
	switch t := c.from; t.Kind {
	case vec.Bool:
		return writerOf(strconv.AppendBool)
	case vec.Int8, vec.Int16, vec.Int32, vec.Int64:
		return writerOf(func(dst []byte, v int64) []byte { return strconv.AppendInt(dst, v, 10) })
	case vec.Float32:
		return writerOf(func(dst []byte, v float32) []byte { return textual.AppendFloat(dst, float64(v), 32) })
	case vec.Float64:
		return writerOf(func(dst []byte, v float64) []byte { return textual.AppendFloat(dst, v, 64) })
	case vec.Decimal:
		if c.ansi {
			return writerOf(func(dst []byte, v vec.Int128) []byte { return v.AppendDecimal(dst, t.Scale) })
		}
		return writerOf(func(dst []byte, v vec.Int128) []byte { return textual.AppendScientific(dst, v, t.Scale) })
	case vec.String, vec.Binary:
		return writerOf(func(dst []byte, v string) []byte { return append(dst, v...) })
	case vec.Date:
		return writerOf(textual.AppendDate)
	case vec.Timestamp, vec.TimestampNTZ:
		zone := c.clockOf(t)
		return writerOf(func(dst []byte, v int64) []byte { return textual.AppendTimestamp(dst, v, zone) })
	case vec.YearMonth, vec.DayTime:
		return writerOf(func(dst []byte, v int64) []byte { return textual.AppendInterval(dst, v, t) })
	case vec.Calendar:
		return writerOf(textual.AppendCalendar)
	}
	return c.nestedWriter()
}

func (c cast) nestedWriter() writer {
	children := make([]writer, len(c.from.Fields))
	for i, field := range c.from.Fields {
		children[i] = c.between(field.Type, c.to).writer()
	}
	return func(column *vec.Column) rowWriter {
		parts := make([]rowWriter, len(children))
		for i, child := range children {
			parts[i] = orNull(column.Child(i).Valid(), child(column.Child(i)))
		}
		switch c.from.Kind {
		case vec.Array:
			return listed("[]", column.Offsets(), parts[0])
		case vec.Map:
			return listed("{}", column.Offsets(), joined(" -> ", parts))
		}
		fields := joined(", ", parts)
		return func(dst []byte, row int) []byte { return append(fields(append(dst, '{'), row), '}') }
	}
}

func orNull(valid vec.Bitmap, write rowWriter) rowWriter {
	return func(dst []byte, row int) []byte {
		if !valid.Has(row) {
			return append(dst, "null"...)
		}
		return write(dst, row)
	}
}

func joined(separator string, parts []rowWriter) rowWriter {
	return func(dst []byte, row int) []byte {
		for i, part := range parts {
			if i > 0 {
				dst = append(dst, separator...)
			}
			dst = part(dst, row)
		}
		return dst
	}
}

func listed(brackets string, offsets []int, element rowWriter) rowWriter {
	return func(dst []byte, row int) []byte {
		dst = append(dst, brackets[0])
		for i := offsets[row]; i < offsets[row+1]; i++ {
			if i > offsets[row] {
				dst = append(dst, ", "...)
			}
			dst = element(dst, i)
		}
		return append(dst, brackets[1])
	}
}
