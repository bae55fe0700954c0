package textfile

import (
	"encoding/base64"
	"strconv"

	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/vec"
)

// Speller appends the text of one row of a column. The row is not NULL.
type Speller func(dst []byte, row int) []byte

// Spell returns the text that Reading.Parse reads back exactly, for a column that is not nested.
func Spell(c *vec.Column) Speller {
	switch t := c.Type; t.Kind {
	case vec.Bool:
		return each(c, strconv.AppendBool)
	case vec.Int8:
		return integers[int8](c)
	case vec.Int16:
		return integers[int16](c)
	case vec.Int32:
		return integers[int32](c)
	case vec.Int64:
		return integers[int64](c)
	case vec.Float32:
		return each(c, func(dst []byte, f float32) []byte { return textual.AppendFloat(dst, float64(f), 32) })
	case vec.Float64:
		return each(c, appendDouble)
	case vec.Decimal:
		if t.IsWide() {
			return each(c, func(dst []byte, v vec.Int128) []byte { return v.AppendDecimal(dst, t.Scale) })
		}
		return each(c, func(dst []byte, v int64) []byte { return appendDecimal(dst, v, t.Scale) })
	case vec.String:
		values := c.Strings()
		return func(dst []byte, row int) []byte { return append(dst, values.Bytes(row)...) }
	case vec.Binary:
		values := c.Strings()
		return func(dst []byte, row int) []byte { return base64.StdEncoding.AppendEncode(dst, values.Bytes(row)) }
	case vec.Date:
		return each(c, appendDate)
	case vec.Timestamp:
		return each(c, func(dst []byte, micros int64) []byte { return append(appendLocal(dst, micros), 'Z') })
	case vec.TimestampNTZ:
		return each(c, appendLocal)
	case vec.YearMonth:
		return each(c, func(dst []byte, months int32) []byte { return textual.AppendInterval(dst, int64(months), t) })
	case vec.DayTime:
		return each(c, func(dst []byte, micros int64) []byte { return textual.AppendInterval(dst, micros, t) })
	case vec.Calendar:
		return each(c, textual.AppendCalendar)
	}
	return func(dst []byte, _ int) []byte { return dst } // void has only NULLs
}

func each[T vec.Fixed](c *vec.Column, spell func([]byte, T) []byte) Speller {
	values := vec.Values[T](c)
	return func(dst []byte, row int) []byte { return spell(dst, values[row]) }
}

func integers[T int8 | int16 | int32 | int64](c *vec.Column) Speller {
	values := vec.Values[T](c)
	return func(dst []byte, row int) []byte { return appendInteger(dst, int64(values[row])) }
}
