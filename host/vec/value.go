package vec

import (
	"encoding/hex"
	"fmt"
	"strings"
	"time"
)

// Entry is one key and value of a map.
type Entry struct{ Key, Value any }

// Value returns one row as a Go value, for constants, messages and tests; it is too slow for a row loop. NULL is nil,
// a fixed-width value has its kind's Go type, a string is a string, binary is []byte, an array or struct is []any, and
// a map is []Entry.
func (c *Column) Value(row int) any {
	if c.IsNull(row) {
		return nil
	}
	c, row = c.locate(row)
	items := []any{}
	switch c.Type.Kind {
	case String:
		return string(c.strings.Bytes(row))
	case Binary:
		return append([]byte{}, c.strings.Bytes(row)...)
	case Array:
		for i := c.offsets[row]; i < c.offsets[row+1]; i++ {
			items = append(items, c.children[0].Value(i))
		}
		return items
	case Map:
		entries := []Entry{}
		for i := c.offsets[row]; i < c.offsets[row+1]; i++ {
			entries = append(entries, Entry{c.children[0].Value(i), c.children[1].Value(i)})
		}
		return entries
	case Struct:
		for _, child := range c.children {
			items = append(items, child.Value(row))
		}
		return items
	}
	return c.values.at(row)
}

// Of returns a column of Go values, as AppendValue takes them.
func Of(t Type, values ...any) *Column {
	b := NewBuilder(t)
	for _, value := range values {
		b.AppendValue(value)
	}
	return b.Finish()
}

// AppendValue adds a Go value of the form that Column.Value returns; an int serves for any number. A value of another
// form is a fault in the program, and panics.
func (b *Builder) AppendValue(value any) {
	switch v := value.(type) {
	case nil:
		b.AppendNull()
	case string:
		b.AppendString(v)
	case []byte:
		b.AppendBytes(v)
	case []any:
		for i, item := range v {
			b.children[min(i, len(b.children)-1)].AppendValue(item)
		}
		b.EndRow()
	case []Entry:
		for _, entry := range v {
			b.children[0].AppendValue(entry.Key)
			b.children[1].AppendValue(entry.Value)
		}
		b.EndRow()
	case int:
		b.appendFixed(int64(v), int32(v), int16(v), int8(v), float64(v), float32(v), Widen(int64(v)))
	default:
		b.appendFixed(value)
	}
}

// appendFixed adds the first of the forms that has the builder's Go type.
func (b *Builder) appendFixed(forms ...any) {
	for _, form := range forms {
		if b.values != nil && b.values.appendValue(form) {
			b.rows++
			return
		}
	}
	panic(fmt.Sprintf("vec: a %T is not a value of type %s", forms[0], b.t))
}

// Text shows one row in a message, cut short if it is long. It is not a cast: timestamps are in UTC and strings quoted.
func (c *Column) Text(row int) string {
	const longest = 200
	text := valueText(c.Type, c.Value(row))
	if len(text) > longest {
		return strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return text
}

func valueText(t Type, value any) string {
	const clock = "2006-01-02 15:04:05.999999"
	if value == nil {
		return "NULL"
	}
	var parts []string
	switch t.Kind {
	case String:
		return "'" + value.(string) + "'"
	case Binary:
		return "X'" + hex.EncodeToString(value.([]byte)) + "'"
	case Decimal:
		if narrow, ok := value.(int64); ok {
			value = Widen(narrow)
		}
		return string(value.(Int128).AppendDecimal(nil, t.Scale))
	case Date:
		return time.Unix(int64(value.(int32))*86400, 0).UTC().Format(time.DateOnly)
	case Timestamp:
		return time.UnixMicro(value.(int64)).UTC().Format(clock) + "Z"
	case TimestampNTZ:
		return time.UnixMicro(value.(int64)).UTC().Format(clock)
	case Array:
		for _, item := range value.([]any) {
			parts = append(parts, valueText(t.Element(), item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case Map:
		for _, entry := range value.([]Entry) {
			parts = append(parts, valueText(t.Key(), entry.Key)+": "+valueText(t.Element(), entry.Value))
		}
	case Struct:
		for i, item := range value.([]any) {
			parts = append(parts, t.Fields[i].Name+": "+valueText(t.Fields[i].Type, item))
		}
	default:
		return fmt.Sprint(value)
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
