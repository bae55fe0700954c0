package mysql

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
)

// zeroTime is also the form in which the driver gives every date and time.
const zeroTime = "0000-00-00 00:00:00.000000"

// decode refuses any value that the column's type would change. It counts, by column, the zero dates that it reads as NULL.
func (d *server) decode(b *vec.Builder, column *database.Column, value any, zeros map[string]int) error {
	if appendValue(b, column.Type, value) {
		return nil
	}
	text := textOf(value)
	asText := fmt.Sprintf("types = { %q = \"string\" }", column.Name)
	switch kind := column.Type.Kind; {
	case !isMoment(kind) || len(text) < len("0000-00-00") || !strings.HasPrefix(zeroTime, string(text)):
		if !utf8.Valid(text) {
			asText = strings.Replace(asText, `"string" }`, `"binary" }`, 1)
		}
		return fmt.Errorf("%.70q cannot be read as %s without changing it; read the column as it is stored, with %s", text, column.Type, asText)
	case !d.zeroIsNull:
		return fmt.Errorf("%s is a zero date; add zero_dates=null to the URL to read it as NULL, or keep its text with %s", text, asText)
	}
	zeros[column.Name]++
	b.AppendNull()
	return nil
}

func isMoment(kind vec.Kind) bool {
	return kind == vec.Date || kind == vec.Timestamp || kind == vec.TimestampNTZ
}

func appendValue(b *vec.Builder, t vec.Type, value any) bool {
	switch t.Kind {
	case vec.String, vec.Binary:
		text := textOf(value)
		b.AppendBytes(text)
		return t.Kind == vec.Binary || utf8.Valid(text)
	case vec.Bool:
		if bit, ok := value.([]byte); ok && len(bit) == 1 && bit[0] <= 1 {
			value = int64(bit[0])
		}
		number, ok := integerOf(value)
		vec.Append(b, number == 1)
		return ok && (number == 0 || number == 1)
	case vec.Int8:
		return appendWhole[int8](b, value)
	case vec.Int16:
		return appendWhole[int16](b, value)
	case vec.Int32:
		return appendWhole[int32](b, value)
	case vec.Int64:
		return appendWhole[int64](b, value)
	case vec.Float32:
		number, ok := floatOf(value)
		vec.Append(b, float32(number))
		return ok && float64(float32(number)) == number
	case vec.Float64:
		number, ok := floatOf(value)
		vec.Append(b, number)
		return ok
	case vec.Decimal:
		return appendDecimal(b, t, textOf(value))
	}
	return isMoment(t.Kind) && appendMoment(b, t.Kind, textOf(value))
}

func textOf(value any) []byte {
	switch v := value.(type) {
	case []byte:
		return v
	case int64:
		return strconv.AppendInt(nil, v, 10)
	case float32:
		return strconv.AppendFloat(nil, float64(v), 'f', -1, 32)
	case float64:
		return strconv.AppendFloat(nil, v, 'f', -1, 64)
	}
	return fmt.Append(nil, value)
}

func integerOf(value any) (int64, bool) {
	if number, ok := value.(int64); ok {
		return number, true
	}
	whole, fraction, _ := bytes.Cut(textOf(value), []byte("."))
	number, err := strconv.ParseInt(string(whole), 10, 64)
	return number, err == nil && len(bytes.TrimRight(fraction, "0")) == 0
}

func appendWhole[T int8 | int16 | int32 | int64](b *vec.Builder, value any) bool {
	number, ok := integerOf(value)
	vec.Append(b, T(number))
	return ok && int64(T(number)) == number
}

func floatOf(value any) (float64, bool) {
	switch v := value.(type) {
	case float32:
		return float64(v), true
	case float64:
		return v, true
	}
	return nearestFloat(string(textOf(value)), 64)
}

// nearestFloat reports whether the float that is nearest to a plain number is also spelled as that number.
func nearestFloat(text string, bits int) (float64, bool) {
	if strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	number, err := strconv.ParseFloat(text, bits)
	return number, err == nil && strconv.FormatFloat(number, 'f', -1, bits) == text
}

// places counts a plain number's digits after the point, without the zeros at their end.
func places(number []byte) int {
	_, fraction, _ := bytes.Cut(number, []byte("."))
	return len(bytes.TrimRight(fraction, "0"))
}

func appendDecimal(b *vec.Builder, t vec.Type, text []byte) bool {
	unscaled, ok := textual.ParseDecimal(string(text), t)
	if t.IsWide() {
		vec.Append(b, unscaled)
	} else {
		vec.Append(b, int64(unscaled.Lo))
	}
	return ok && places(text) <= t.Scale && !bytes.ContainsAny(text, "eE")
}

// appendMoment adds nothing if it fails. The session's zone is UTC, so a TIMESTAMP and a DATETIME are read alike.
func appendMoment(b *vec.Builder, kind vec.Kind, text []byte) bool {
	var full [len(zeroTime)]byte
	copy(full[:], zeroTime)
	ok := copy(full[:], text) == len(text)
	for i, c := range &full {
		ok = ok && (c == zeroTime[i] || zeroTime[i] == '0' && c-'0' <= 9)
	}
	field := func(from, to int) (n int) {
		for _, digit := range full[from:to] {
			n = n*10 + int(digit-'0')
		}
		return n
	}
	year, month, day, hour, minute, second := field(0, 4), field(5, 7), field(8, 10), field(11, 13), field(14, 16), field(17, 19)
	clock := int64((hour*60+minute)*60+second)*textual.MicrosPerSecond + int64(field(20, 26))
	switch {
	case !ok || !textual.ValidDate(year, month, day) || hour > 23 || max(minute, second) > 59 || kind == vec.Date && clock != 0:
		return false
	case kind == vec.Date:
		vec.Append(b, int32(textual.Days(year, month, day)))
	default:
		vec.Append(b, textual.Days(year, month, day)*textual.MicrosPerDay+clock)
	}
	return true
}
