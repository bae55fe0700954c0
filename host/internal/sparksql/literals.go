package sparksql

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/weft/weft/host/vec"
)

// Type prints a type.
func Type(t vec.Type) string {
	if !t.IsNested() {
		return t.String()
	}
	parts := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		if parts[i] = Type(field.Type); t.Kind == vec.Struct {
			parts[i] = Quote(field.Name) + ": " + parts[i]
		}
	}
	// Spark reads <> as an operator.
	if len(parts) == 0 {
		return "struct< >"
	}
	return t.Kind.String() + "<" + strings.Join(parts, ", ") + ">"
}

// String prints a string literal. It is on one line, and holds nothing that Spark would take for a variable.
func String(value string) string {
	if !utf8.ValidString(value) {
		return fmt.Sprintf("CAST(X'%X' AS string)", value)
	}
	text := []byte{'\''}
	for i, r := range value {
		switch {
		case r == '\'' || r == '\\':
			text = append(text, '\\', byte(r))
		case r > 0xffff:
			text = fmt.Appendf(text, `\U%08X`, r)
		case !unicode.IsPrint(r) || strings.HasPrefix(value[i:], "${"):
			text = fmt.Appendf(text, `\u%04X`, r)
		default:
			text = utf8.AppendRune(text, r)
		}
	}
	return string(append(text, '\''))
}

func cast(sql string, t vec.Type) string { return "CAST(" + sql + " AS " + Type(t) + ")" }

// literal prints a value as vec.Column.Value gives it.
func (w *writer) literal(t vec.Type, value any) {
	items, _ := value.([]any)
	entries, _ := value.([]vec.Entry)
	switch {
	case t.Kind == vec.Void:
		w.put("NULL")
	case value == nil:
		w.put(cast("NULL", t))
	case t.Kind == vec.Struct:
		w.record(t, func(i int) { w.literal(t.Fields[i].Type, items[i]) })
	case !t.IsNested():
		w.put(scalar(t, value))
	case len(items)+len(entries) == 0:
		w.put(cast(t.Kind.String()+"()", t))
	default:
		w.put(t.Kind, "(")
		w.each(len(items), ", ", func(i int) { w.literal(t.Element(), items[i]) })
		w.each(len(entries), ", ", func(i int) {
			w.literal(t.Key(), entries[i].Key)
			w.put(", ")
			w.literal(t.Element(), entries[i].Value)
		})
		w.put(")")
	}
}

// record prints a struct of the type from its fields.
func (w *writer) record(t vec.Type, field func(i int)) {
	w.put("named_struct(")
	w.each(len(t.Fields), ", ", func(i int) {
		w.put(String(t.Fields[i].Name), ", ")
		field(i)
	})
	w.put(")")
}

func scalar(t vec.Type, value any) string {
	switch t.Kind {
	case vec.Int8:
		return fmt.Sprint(value, "Y")
	case vec.Int16:
		return fmt.Sprint(value, "S")
	case vec.Int64:
		return fmt.Sprint(value, "L")
	case vec.Float32:
		return floatLiteral(t, float64(value.(float32)))
	case vec.Float64:
		return floatLiteral(t, value.(float64))
	case vec.Decimal:
		return decimalLiteral(t, value)
	case vec.String:
		return String(value.(string))
	case vec.Binary:
		return fmt.Sprintf("X'%X'", value)
	case vec.Date, vec.Timestamp, vec.TimestampNTZ:
		return timeLiteral(t, value)
	case vec.YearMonth, vec.DayTime, vec.Calendar:
		return intervalLiteral(t, value)
	}
	return fmt.Sprint(value)
}

func floatLiteral(t vec.Type, value float64) string {
	text := strconv.FormatFloat(value, 'G', -1, 8*t.Width())
	switch {
	case math.IsInf(value, 0):
		text = strings.TrimPrefix(text, "+") + "inity"
	case t.Kind == vec.Float64 && !math.IsNaN(value) && text != "-0":
		return text + "D"
	}
	return cast(String(text), t)
}

func decimalLiteral(t vec.Type, value any) string {
	if narrow, ok := value.(int64); ok {
		value = vec.Widen(narrow)
	}
	text := string(value.(vec.Int128).AppendDecimal(nil, t.Scale))
	digits := len(strings.ReplaceAll(strings.TrimLeft(text, "-0."), ".", ""))
	if max(digits, t.Scale, 1) == t.Precision {
		return text + "BD"
	}
	return cast(text+"BD", t)
}

func timeLiteral(t vec.Type, value any) string {
	const clock = "2006-01-02 15:04:05.999999"
	common := func(at time.Time) bool { return at.Year() >= 1 && at.Year() <= 9999 }
	if days, ok := value.(int32); ok {
		if at := time.Unix(int64(days)*86400, 0).UTC(); common(at) {
			return "DATE '" + at.Format(time.DateOnly) + "'"
		}
		return fmt.Sprintf("date_from_unix_date(%d)", days)
	}
	switch at := time.UnixMicro(value.(int64)).UTC(); {
	case t.Kind == vec.TimestampNTZ:
		return "TIMESTAMP_NTZ '" + at.Format(clock) + "'"
	case common(at):
		return "TIMESTAMP '" + at.Format(clock) + "Z'"
	}
	return fmt.Sprintf("timestamp_micros(%dL)", value)
}

func intervalLiteral(t vec.Type, value any) string {
	const minute = 60_000_000
	seconds := func(micros int64) string { return string(vec.Widen(micros).AppendDecimal(nil, 6)) }
	var count int64
	switch value := value.(type) {
	case vec.Interval:
		hours := value.Micros / (60 * minute)
		text := fmt.Sprintf("make_interval(0, %d, 0, %d, %d, 0, %sBD)", value.Months, value.Days, hours%2e9, seconds(value.Micros%(60*minute)))
		if hours/2e9 != 0 { // The hours are an int.
			return fmt.Sprintf("(%s + make_interval(0, 0, 0, 0, %d))", text, hours/2e9*2e9)
		}
		return text
	case int32:
		count = int64(value)
	case int64:
		count = value
	}
	text := strconv.FormatInt(count/[...]int64{12, 1, 1440 * minute, 60 * minute, minute, 1}[t.To], 10)
	if t.To == vec.Second {
		text = seconds(count)
	}
	if text = fmt.Sprintf("INTERVAL '%s' %s", text, strings.ToUpper(t.To.String())); t.From != t.To {
		return cast(text, t)
	}
	return text
}
