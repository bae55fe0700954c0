package sqlite

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
)

// decode refuses any value that the column's type would change, since SQLite lets a column hold anything.
func decode(b *vec.Builder, column *database.Column, value any) error {
	if appendValue(b, column.Type, value) {
		return nil
	}
	shown, holder := fmt.Sprintf("%.60q", textOf(value)), "string"
	if !utf8.ValidString(textOf(value)) {
		holder = "binary"
	}
	return fmt.Errorf("%s cannot be read as %s without changing it; read the column as it is stored, with types = { %q = %q }",
		shown, column.Type, column.Name, holder)
}

func appendValue(b *vec.Builder, t vec.Type, value any) bool {
	switch t.Kind {
	case vec.String, vec.Binary:
		text := textOf(value)
		b.AppendString(text)
		return t.Kind == vec.Binary || utf8.ValidString(text)
	case vec.Bool:
		flag, ok := textual.ParseBool(textOf(value))
		vec.Append(b, flag)
		return ok
	case vec.Int8:
		return appendInteger[int8](b, value)
	case vec.Int16:
		return appendInteger[int16](b, value)
	case vec.Int32:
		return appendInteger[int32](b, value)
	case vec.Int64:
		return appendInteger[int64](b, value)
	case vec.Float32:
		return appendFloat[float32](b, value)
	case vec.Float64:
		return appendFloat[float64](b, value)
	case vec.Decimal:
		return appendDecimal(b, t, textOf(value))
	case vec.Date, vec.Timestamp, vec.TimestampNTZ:
		return appendTime(b, t.Kind, value)
	}
	return false
}

func textOf(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case []byte:
		return string(v)
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		return string(textual.AppendFloat(nil, v, 64))
	}
	return fmt.Sprint(value)
}

func appendInteger[T int8 | int16 | int32 | int64](b *vec.Builder, value any) bool {
	number, ok := value.(int64)
	if f, isReal := value.(float64); isReal && f == math.Trunc(f) && math.Abs(f) <= float64(maxExactInteger) {
		number, ok = int64(f), true
	}
	vec.Append(b, T(number))
	return ok && int64(T(number)) == number
}

func appendFloat[T float32 | float64](b *vec.Builder, value any) bool {
	number, ok := value.(float64)
	if whole, isInteger := value.(int64); isInteger {
		number, ok = float64(whole), isExactReal(whole)
	}
	vec.Append(b, T(number))
	return ok && float64(T(number)) == number
}

func isExactReal(whole int64) bool {
	return float64(whole) < math.MaxInt64 && int64(float64(whole)) == whole
}

func appendDecimal(b *vec.Builder, t vec.Type, text string) bool {
	unscaled, ok := textual.ParseDecimal(text, t)
	if t.IsWide() {
		vec.Append(b, unscaled)
	} else {
		vec.Append(b, int64(unscaled.Lo))
	}
	return ok && (unscaled == vec.Int128{} && significant(text) == "" || significant(text) == significant(string(unscaled.AppendDecimal(nil, 0))))
}

// significant returns a number's digits, without the zeros at their ends. Rounding always changes them.
func significant(number string) string {
	if exponent := strings.IndexAny(number, "eE"); exponent >= 0 {
		number = number[:exponent]
	}
	return strings.Trim(strings.Replace(number, ".", "", 1), " +-0")
}

func appendTime(b *vec.Builder, kind vec.Kind, value any) bool {
	at, ok := value.(time.Time)
	if text, isText := value.(string); isText {
		at, ok = parseTime(text)
	}
	_, offset := at.Zone()
	if kind != vec.Date {
		vec.Append(b, at.UnixMicro())
		return ok && at.Nanosecond()%1000 == 0 && (kind == vec.Timestamp || offset == 0)
	}
	days, clock := textual.FloorDiv(at.UnixMicro(), textual.MicrosPerDay)
	vec.Append(b, int32(days))
	return ok && clock == 0 && offset == 0 && at.Nanosecond() == 0
}

// parseTime reads the forms that SQLite's own functions do, and Go's. As there, a time without a zone is in UTC.
func parseTime(text string) (time.Time, bool) {
	if day := len(time.DateOnly); len(text) > day && text[day] == 'T' {
		text = text[:day] + " " + text[day+1:]
	}
	for _, layout := range [...]string{
		time.DateTime, time.DateOnly, time.DateTime + "Z07:00", time.DateTime + " Z07:00", time.DateTime + "Z0700", time.DateTime + "Z07",
		"2006-01-02 15:04", "2006-01-02 15:04Z07:00", time.DateTime + " -0700 MST",
	} {
		if at, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}
