package extism

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/weft/weft/host/vec"
)

const (
	secondsPerDay = 24 * 60 * 60
	localLayout   = "2006-01-02T15:04:05.999999"
)

// jsonWriter writes rows as JSON objects, into a buffer that it reuses.
type jsonWriter struct {
	text    []byte
	invalid bool
}

// row takes values in the form of vec.Column.Value.
func (w *jsonWriter) row(schema vec.Schema, values []any) ([]byte, error) {
	w.text, w.invalid = w.text[:0], false
	if w.object(schema, values); w.invalid {
		return nil, errors.New("the row has a string that is not valid UTF-8, which JSON cannot hold")
	}
	return w.text, nil
}

func (w *jsonWriter) list(open, end byte, count int, item func(i int)) {
	w.text = append(w.text, open)
	for i := range count {
		if i > 0 {
			w.text = append(w.text, ',')
		}
		item(i)
	}
	w.text = append(w.text, end)
}

func (w *jsonWriter) object(fields []vec.Field, values []any) {
	w.list('{', '}', len(fields), func(i int) { w.member(fields[i].Name, fields[i].Type, values[i]) })
}

func (w *jsonWriter) member(name string, t vec.Type, value any) {
	w.quote(name)
	w.text = append(w.text, ':')
	w.value(t, value)
}

func (w *jsonWriter) value(t vec.Type, value any) {
	switch {
	case value == nil:
		w.text = append(w.text, "null"...)
	case t.Kind == vec.Struct:
		w.object(t.Fields, value.([]any))
	case t.Kind == vec.Array:
		items := value.([]any)
		w.list('[', ']', len(items), func(i int) { w.value(t.Element(), items[i]) })
	case t.Kind == vec.Map:
		entries := value.([]vec.Entry)
		w.list('{', '}', len(entries), func(i int) { w.member(w.key(t.Key(), entries[i].Key), t.Fields[1].Type, entries[i].Value) })
	default:
		if text, isString := scalarText(t, value); isString {
			w.quote(text)
		} else {
			w.text = append(w.text, text...)
		}
	}
}

// key returns a map's key as text, which for a nested one is its JSON.
func (w *jsonWriter) key(t vec.Type, key any) string {
	if !t.IsNested() {
		text, _ := scalarText(t, key)
		return text
	}
	var nested jsonWriter
	nested.value(t, key)
	w.invalid = w.invalid || nested.invalid
	return string(nested.text)
}

func (w *jsonWriter) quote(text string) {
	w.invalid = w.invalid || !utf8.ValidString(text)
	w.text = append(w.text, '"')
	for _, b := range []byte(text) {
		switch {
		case b == '"' || b == '\\':
			w.text = append(w.text, '\\', b)
		case b < ' ':
			w.text = fmt.Appendf(w.text, `\u%04x`, b)
		default:
			w.text = append(w.text, b)
		}
	}
	w.text = append(w.text, '"')
}

func scalarText(t vec.Type, value any) (text string, isString bool) {
	switch t.Kind {
	case vec.String:
		return value.(string), true
	case vec.Binary:
		return base64.StdEncoding.EncodeToString(value.([]byte)), true
	case vec.Date:
		return time.Unix(int64(value.(int32))*secondsPerDay, 0).UTC().Format(time.DateOnly), true
	case vec.Timestamp:
		return time.UnixMicro(value.(int64)).UTC().Format(time.RFC3339Nano), true
	case vec.TimestampNTZ:
		return time.UnixMicro(value.(int64)).UTC().Format(localLayout), true
	case vec.Float32:
		return floatText(float64(value.(float32)), 32)
	case vec.Float64:
		return floatText(value.(float64), 64)
	case vec.Decimal:
		wide, isWide := value.(vec.Int128)
		if !isWide {
			wide = vec.Widen(value.(int64))
		}
		return string(wide.AppendDecimal(nil, t.Scale)), false
	}
	return fmt.Sprint(value), false
}

func floatText(value float64, bits int) (text string, isString bool) {
	switch {
	case math.IsNaN(value):
		return "NaN", true
	case math.IsInf(value, 1):
		return "Infinity", true
	case math.IsInf(value, -1):
		return "-Infinity", true
	}
	return strconv.FormatFloat(value, 'g', -1, bits), false
}
