package jsons

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/datepattern"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

type printer = func(dst []byte, row int) []byte

type writer struct {
	*options
	formatters map[vec.Kind]*datepattern.Formatter
}

func newWriter(b *expr.Binding) (writer, error) {
	o, err := readOptions(b, 1)
	if err != nil {
		return writer{}, err
	}
	patterns := map[vec.Kind]string{
		vec.Date: "yyyy-MM-dd", vec.Timestamp: "yyyy-MM-dd'T'HH:mm:ss.SSSXXX", vec.TimestampNTZ: "yyyy-MM-dd'T'HH:mm:ss.SSS",
	}
	maps.Copy(patterns, o.patterns)
	formatters, err := compileAll(patterns, datepattern.NewFormatter)
	return writer{o, formatters}, err
}

func bindToJSON(b *expr.Binding) (*expr.Expr, error) {
	if !b.Args[0].Type.IsNested() {
		return nil, coerce.Mismatch(b, 0, "a struct, an array or a map")
	}
	if hasKey(b.Args[0].Type, func(key vec.Type) bool {
		return key.IsNested() && !isFlatStruct(key) || key.Contains(vec.Binary) || key.Contains(vec.Calendar)
	}) {
		return nil, b.Errorf(0, "the keys of a map in %s cannot be written as text", b.Args[0].Type)
	}
	w, err := newWriter(b)
	if err != nil {
		return nil, err
	}
	t := vec.String.Type()
	return b.TotalCall(t, kernel.TextRows(t, func(args []*vec.Column) func([]byte, int) ([]byte, error) {
		write := w.column(args[0])
		if w.pretty {
			write = prettily(write)
		}
		return func(dst []byte, row int) ([]byte, error) { return write(dst, row), nil }
	})), nil
}

func (w writer) column(c *vec.Column) printer {
	if c.Type.Kind == vec.Void {
		return func(dst []byte, _ int) []byte { return append(dst, "null"...) }
	}
	return orNull(c, w.values(c))
}

func orNull(c *vec.Column, write printer) printer {
	valid := c.Valid()
	return func(dst []byte, row int) []byte {
		if !valid.Has(row) {
			return append(dst, "null"...)
		}
		return write(dst, row)
	}
}

func printing[T kernel.Value](c *vec.Column, write func([]byte, T) []byte) printer {
	values := kernel.Values[T](c)
	return func(dst []byte, row int) []byte { return write(dst, values[row]) }
}

func quoting(write printer) printer {
	var plain []byte
	return func(dst []byte, row int) []byte {
		plain = write(plain[:0], row)
		return appendQuoted(dst, plain)
	}
}

func (w writer) values(c *vec.Column) printer {
	switch c.Type.Kind {
	case vec.String:
		return printing(c, appendQuoted[string])
	case vec.Binary:
		return quoting(printing(c, func(dst []byte, v string) []byte { return base64.StdEncoding.AppendEncode(dst, []byte(v)) }))
	case vec.Float32:
		return printing(c, func(dst []byte, v float32) []byte { return appendFloat(dst, float64(v), 32) })
	case vec.Float64:
		return printing(c, func(dst []byte, v float64) []byte { return appendFloat(dst, v, 64) })
	case vec.Date, vec.Timestamp, vec.TimestampNTZ, vec.YearMonth, vec.DayTime, vec.Calendar:
		return quoting(w.plain(c))
	case vec.Array, vec.Map:
		return w.list(c)
	case vec.Struct:
		return w.record(c)
	}
	return stored(c)
}

// plain prints a value that is not nested, without quotes.
func (w writer) plain(c *vec.Column) printer {
	formatter := w.formatters[c.Type.Kind]
	switch c.Type.Kind {
	case vec.Date:
		return printing(c, formatter.AppendDate)
	case vec.Timestamp:
		return printing(c, func(dst []byte, v int64) []byte { return formatter.Append(dst, v, w.zone) })
	case vec.TimestampNTZ:
		return printing(c, formatter.AppendLocal)
	case vec.YearMonth, vec.DayTime:
		return printing(c, func(dst []byte, v int64) []byte { return textual.AppendInterval(dst, v, c.Type) })
	case vec.Calendar:
		return printing(c, textual.AppendCalendar)
	}
	return stored(c)
}

// stored prints a value as Spark holds it, which for a map's key makes a date a count of days.
func stored(c *vec.Column) printer {
	switch c.Type.Kind {
	case vec.Void:
		return func(dst []byte, _ int) []byte { return dst }
	case vec.String:
		return printing(c, func(dst []byte, v string) []byte { return append(dst, v...) })
	case vec.Struct:
		return storedRow(c)
	case vec.Bool:
		return printing(c, strconv.AppendBool)
	case vec.Float32:
		return printing(c, func(dst []byte, v float32) []byte { return textual.AppendFloat(dst, float64(v), 32) })
	case vec.Float64:
		return printing(c, func(dst []byte, v float64) []byte { return textual.AppendFloat(dst, v, 64) })
	case vec.Decimal:
		return printing(c, func(dst []byte, v vec.Int128) []byte { return textual.AppendScientific(dst, v, c.Type.Scale) })
	}
	return printing(c, func(dst []byte, v int64) []byte { return strconv.AppendInt(dst, v, 10) })
}

func storedRow(c *vec.Column) printer {
	fields := make([]printer, len(c.Type.Fields))
	for i := range fields {
		fields[i] = orNull(c.Child(i), stored(c.Child(i)))
	}
	return func(dst []byte, row int) []byte {
		dst = append(dst, '[')
		for _, field := range fields {
			dst = append(field(dst, row), ',')
		}
		return closed(dst, ']')
	}
}

func (w writer) list(c *vec.Column) printer {
	offsets, value, brackets := c.Offsets(), w.column(c.Child(len(c.Type.Fields)-1)), "[]"
	var key printer
	if c.Type.Kind == vec.Map {
		key, brackets = quoting(stored(c.Child(0))), "{}"
	}
	return func(dst []byte, row int) []byte {
		dst = append(dst, brackets[0])
		for i := offsets[row]; i < offsets[row+1]; i++ {
			if key != nil {
				dst = append(key(dst, i), ':')
			}
			dst = append(value(dst, i), ',')
		}
		return closed(dst, brackets[1])
	}
}

func (w writer) record(c *vec.Column) printer {
	fields := make([]printer, len(c.Type.Fields))
	for i, field := range c.Type.Fields {
		key, valid, value := append(appendQuoted(nil, field.Name), ':'), c.Child(i).Valid(), w.column(c.Child(i))
		fields[i] = func(dst []byte, row int) []byte {
			if w.ignoreNulls && !valid.Has(row) {
				return dst
			}
			return append(value(append(dst, key...), row), ',')
		}
	}
	return func(dst []byte, row int) []byte {
		dst = append(dst, '{')
		for _, field := range fields {
			dst = field(dst, row)
		}
		return closed(dst, '}')
	}
}

func appendFloat(dst []byte, f float64, bits int) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return append(textual.AppendFloat(append(dst, '"'), f, bits), '"')
	}
	return textual.AppendFloat(dst, f, bits)
}

func appendQuoted[T string | []byte](dst []byte, s T) []byte {
	dst = append(dst, '"')
	for i := range len(s) {
		if c := s[i]; c == '"' || c == '\\' {
			dst = append(dst, '\\', c)
		} else if c >= ' ' {
			dst = append(dst, c)
		} else if letter := strings.IndexByte(escapedBytes, c); letter >= 0 {
			dst = append(dst, '\\', escapeLetters[letter])
		} else {
			dst = fmt.Appendf(dst, "\\u%04X", c)
		}
	}
	return append(dst, '"')
}
