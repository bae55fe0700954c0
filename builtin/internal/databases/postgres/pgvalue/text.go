package pgvalue

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/vec"
)

// PostgreSQL's dates run from 4714-11-24 BC to 5874897-12-31.
const (
	firstDay = -2440588
	lastDay  = 2145042905
)

var (
	errNUL        = errors.New("PostgreSQL's text cannot hold the character U+0000")
	errOutOfRange = errors.New("the date is outside PostgreSQL's range")
)

// encoder appends one row of a column, which is not NULL.
type encoder func(dst []byte, row int) ([]byte, error)

func encodeEach[T any](values []T, write func(dst []byte, value T) []byte) encoder {
	return func(dst []byte, row int) ([]byte, error) { return write(dst, values[row]), nil }
}

// integers reads a column of any kind that is held as integers.
func integers(c *vec.Column) func(row int) int64 {
	switch c.Type.Width() {
	case 1:
		return widened(vec.Values[int8](c))
	case 2:
		return widened(vec.Values[int16](c))
	case 4:
		return widened(vec.Values[int32](c))
	}
	return widened(vec.Values[int64](c))
}

func widened[T int8 | int16 | int32 | int64](values []T) func(int) int64 {
	return func(row int) int64 { return int64(values[row]) }
}

func decimals(c *vec.Column) func(row int) vec.Int128 {
	if c.Type.IsWide() {
		values := vec.Values[vec.Int128](c)
		return func(row int) vec.Int128 { return values[row] }
	}
	at := integers(c)
	return func(row int) vec.Int128 { return vec.Widen(at(row)) }
}

// textEncoder writes values as the server's input functions take them. The column's type must have a ColumnType.
func textEncoder(c *vec.Column) encoder {
	switch c.Type.Kind {
	case vec.Void:
		return nil
	case vec.Bool:
		return encodeEach(vec.Values[bool](c), strconv.AppendBool)
	case vec.Float32:
		return encodeEach(vec.Values[float32](c), func(dst []byte, f float32) []byte { return appendFloat(dst, float64(f), 32) })
	case vec.Float64:
		return encodeEach(vec.Values[float64](c), func(dst []byte, f float64) []byte { return appendFloat(dst, f, 64) })
	case vec.String, vec.Binary:
		return bytesText(c.Strings(), c.Type.Kind == vec.Binary)
	case vec.Date, vec.Timestamp, vec.TimestampNTZ:
		at := integers(c)
		return func(dst []byte, row int) ([]byte, error) { return appendTime(dst, at(row), c.Type.Kind) }
	case vec.YearMonth:
		return encodeEach(vec.Values[int32](c), func(dst []byte, months int32) []byte {
			return textual.AppendCalendar(dst, vec.Interval{Months: months})
		})
	case vec.DayTime:
		return encodeEach(vec.Values[int64](c), func(dst []byte, micros int64) []byte {
			return textual.AppendCalendar(dst, vec.Interval{Days: int32(micros / textual.MicrosPerDay), Micros: micros % textual.MicrosPerDay})
		})
	case vec.Calendar:
		return encodeEach(vec.Values[vec.Interval](c), textual.AppendCalendar)
	case vec.Array:
		return arrayText(c, textEncoder(c.Child(0)))
	}
	at := decimals(c)
	return func(dst []byte, row int) ([]byte, error) { return at(row).AppendDecimal(dst, c.Type.Scale), nil }
}

func appendFloat(dst []byte, f float64, bitSize int) []byte {
	if math.IsInf(f, 0) {
		return append(dst, infinity(f < 0)...)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bitSize)
}

func bytesText(values *vec.Strings, isBinary bool) encoder {
	return func(dst []byte, row int) ([]byte, error) {
		value := values.Bytes(row)
		if isBinary {
			return hex.AppendEncode(append(dst, `\x`...), value), nil
		} else if bytes.IndexByte(value, 0) >= 0 {
			return nil, errNUL
		}
		return append(dst, value...), nil
	}
}

func appendTime(dst []byte, value int64, kind vec.Kind) ([]byte, error) {
	days, clock := value, int64(0)
	if kind != vec.Date {
		days, clock = textual.FloorDiv(value, textual.MicrosPerDay)
	}
	if days < firstDay || days > lastDay {
		return nil, errOutOfRange
	}
	year, month, day := textual.Civil(days)
	era := ""
	if year < 1 {
		year, era = 1-year, " BC"
	}
	for least := 1000; year < least; least /= 10 {
		dst = append(dst, '0')
	}
	dst = append(strconv.AppendInt(dst, int64(year), 10), '-', '0'+byte(month/10), '0'+byte(month%10), '-', '0'+byte(day/10), '0'+byte(day%10))
	if kind != vec.Date {
		dst = appendClock(append(dst, ' '), clock)
	}
	if kind == vec.Timestamp {
		dst = append(dst, "+00"...)
	}
	return append(dst, era...), nil
}

// appendClock writes a time of day, and its fraction without trailing zeros.
func appendClock(dst []byte, micros int64) []byte {
	var room [32]byte
	return append(dst, textual.AppendLocal(room[:0], micros)[len("1970-01-01 "):]...)
}

func arrayText(c *vec.Column, element encoder) encoder {
	offsets, elements := c.Offsets(), c.Child(0)
	var text []byte
	return func(dst []byte, row int) (_ []byte, err error) {
		dst = append(dst, '{')
		for i := offsets[row]; i < offsets[row+1]; i++ {
			if i > offsets[row] {
				dst = append(dst, ',')
			}
			if elements.IsNull(i) {
				dst = append(dst, "NULL"...)
				continue
			}
			if text, err = element(text[:0], i); err != nil {
				return nil, err
			}
			dst = append(dst, '"')
			for _, b := range text {
				if b == '"' || b == '\\' {
					dst = append(dst, '\\')
				}
				dst = append(dst, b)
			}
			dst = append(dst, '"')
		}
		return append(dst, '}'), nil
	}
}

// QuoteText spells a string constant, whatever standard_conforming_strings says.
func QuoteText(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, `\`) {
		return "E" + strings.ReplaceAll(quoted, `\`, `\\`)
	}
	return quoted
}

// Literal spells the first value of a column. Text and NULL have no type, so they take that of what they meet.
func Literal(c *vec.Column) (string, error) {
	if c.IsNull(0) {
		return "NULL", nil
	}
	native, err := ColumnType(c.Type)
	if err != nil {
		return "", err
	}
	text, err := textEncoder(c)(nil, 0)
	switch {
	case err != nil:
		return "", err
	case c.Type.Kind == vec.String:
		return QuoteText(string(text)), nil
	}
	return fmt.Sprintf("%s::%s", QuoteText(string(text)), native), nil
}
