package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/weft/weft/builtin/internal/datepattern"
	"github.com/weft/weft/builtin/internal/formats/textfile"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

type writer struct {
	dialect
	schema          vec.Schema
	separator       string
	encoding        textfile.Encoding
	decimalComma    bool
	date, timestamp *datepattern.Formatter
	zone            *textual.Zone
	// special marks the bytes for which a field is quoted.
	special [256]bool
}

func create(out io.Writer, schema vec.Schema, options format.WriteOptions) (format.Writer, error) {
	w, err := newWriter(schema, options)
	if err != nil {
		return nil, err
	}
	head := []byte(w.encoding.Mark)
	if options.CSV.Header == nil || *options.CSV.Header {
		names := vec.Batch{Rows: 1}
		for _, field := range schema {
			names.Columns = append(names.Columns, vec.Of(vec.String.Type(), field.Name))
		}
		if head, err = w.rows(head, names); err != nil {
			return nil, err
		}
	}
	return textfile.NewWriter(out, options.Compression, textfile.Layout{Head: head, Rows: w.rows})
}

func newWriter(schema vec.Schema, options format.WriteOptions) (w *writer, err error) {
	for _, field := range schema {
		if field.Type.IsNested() {
			return nil, diag.Errorf(diag.Span{}, "CSV cannot hold the column %q, which is %s", field.Name, field.Type).
				WithHint("turn it into text with to_json, or leave it out")
		}
	}
	if len(schema) == 0 {
		return nil, errors.New("CSV needs at least one column")
	}
	csv := options.CSV
	csv.Delimiter = cmp.Or(csv.Delimiter, ",")
	w = &writer{
		schema: schema, separator: cmp.Or(unescaped(csv.RecordSeparator), "\n"), decimalComma: csv.Decimal == ",",
		zone: textual.NewZone(options.Settings.Zone),
	}
	if w.dialect, err = dialectOf(csv); err != nil {
		return nil, err
	}
	if strings.Contains(w.separator, w.delimiter) || strings.Contains(w.delimiter, w.separator) || strings.ContainsRune(w.separator, rune(w.quote)) {
		return nil, optionError("record_separator", errors.New("it cannot hold the delimiter or the quote"))
	}
	if w.date, err = formatter("date_format", csv.DateFormat); err != nil {
		return nil, err
	}
	if w.timestamp, err = formatter("timestamp_format", csv.TimestampFormat); err != nil {
		return nil, err
	}
	special := []byte{'\n', '\r', w.delimiter[0], w.separator[0]}
	if w.quote != none {
		if special = append(special, byte(w.quote)); len(schema) == 1 {
			special = append(special, detectedDelimiters...) // nothing else would show a reader that these are text
		}
	}
	for _, c := range special {
		w.special[c] = true
	}
	w.encoding, err = textfile.EncodingNamed(csv.Encoding)
	return w, err
}

func formatter(key, pattern string) (*datepattern.Formatter, error) {
	if pattern == "" {
		return nil, nil
	}
	f, err := datepattern.NewFormatter(pattern)
	if err != nil {
		return nil, optionError(key, err)
	}
	return f, nil
}

func (w *writer) speller(c *vec.Column) textfile.Speller {
	switch kind := c.Type.Kind; {
	case kind == vec.Date && w.date != nil:
		days := vec.Values[int32](c)
		return func(dst []byte, row int) []byte { return w.date.AppendDate(dst, days[row]) }
	case kind == vec.Timestamp && w.timestamp != nil:
		micros := vec.Values[int64](c)
		return func(dst []byte, row int) []byte { return w.timestamp.Append(dst, micros[row], w.zone) }
	case kind == vec.TimestampNTZ && w.timestamp != nil:
		micros := vec.Values[int64](c)
		return func(dst []byte, row int) []byte { return w.timestamp.AppendLocal(dst, micros[row]) }
	case c.Type.IsNumeric() && w.decimalComma:
		spell := textfile.Spell(c)
		return func(dst []byte, row int) []byte {
			start := len(dst)
			dst = spell(dst, row)
			if i := bytes.IndexByte(dst[start:], '.'); i >= 0 {
				dst[start+i] = ','
			}
			return dst
		}
	}
	return textfile.Spell(c)
}

func (w *writer) rows(dst []byte, batch vec.Batch) (_ []byte, err error) {
	spellers, valid := make([]textfile.Speller, len(batch.Columns)), make([]vec.Bitmap, len(batch.Columns))
	plain := make([]bool, len(batch.Columns))
	for i, c := range batch.Columns {
		spellers[i], valid[i], plain[i] = w.speller(c), c.Valid(), w.lacksSpecials(c)
	}
	from := len(dst)
	for row := range batch.Rows {
		for i, spell := range spellers {
			if i > 0 {
				dst = appendShort(dst, w.delimiter)
			}
			if start := len(dst); !valid[i].Has(row) {
				dst, err = w.appendNull(dst)
			} else if dst = spell(dst, row); (!plain[i] && w.hasSpecial(dst[start:])) || w.passesForNull(dst[start:]) {
				dst, err = w.quoted(dst, start)
			}
			if err != nil {
				return nil, fmt.Errorf("column %q: %w", w.schema[i].Name, err)
			}
		}
		dst = appendShort(dst, w.separator)
	}
	return w.encoding.Encode(dst, from)
}

func appendShort(dst []byte, text string) []byte {
	if len(text) == 1 {
		return append(dst, text[0])
	}
	return append(dst, text...)
}

func (w *writer) appendNull(dst []byte) ([]byte, error) {
	switch {
	case w.null != "" || len(w.schema) > 1:
		return append(dst, w.null...), nil
	case w.quote != none && !w.schema[0].Type.IsBytes():
		return append(dst, byte(w.quote), byte(w.quote)), nil // no value of the type is empty, so this is NULL too
	}
	return nil, errors.New(`a NULL in a file of one column would be a blank line, which readers skip; give it a text, as in csv = { null = "NULL" }`)
}

// lacksSpecials reports whether it is known of a whole column that no value has a special byte.
func (w *writer) lacksSpecials(c *vec.Column) bool {
	switch kind := c.Type.Kind; {
	case kind == vec.String:
		values := c.Strings()
		text := values.Data[values.Offsets[0]:][:values.Size()]
		for b, special := range &w.special {
			if special && bytes.IndexByte(text, byte(b)) >= 0 {
				return false
			}
		}
		return true
	case c.Type.IsNumeric() && !w.decimalComma, kind == vec.Bool,
		kind >= vec.Date && kind <= vec.TimestampNTZ && w.date == nil && w.timestamp == nil:
		return !w.hasSpecial([]byte("0123456789+-.:ETZ NaN Infinity true false"))
	}
	return false
}

func (w *writer) hasSpecial(field []byte) bool {
	for _, c := range field {
		if w.special[c] {
			return true
		}
	}
	return false
}

func (w *writer) passesForNull(field []byte) bool {
	return len(field) == 0 || string(field) == w.null || (len(w.schema) == 1 && len(bytes.TrimSpace(field)) == 0)
}

// quoted puts dst[start:] in quotes.
func (w *writer) quoted(dst []byte, start int) ([]byte, error) {
	field := dst[start:]
	if w.quote == none {
		if bytes.Index(append(field, w.delimiter...), []byte(w.delimiter)) == len(field) && !bytes.Contains(field, []byte(w.separator)) &&
			!bytes.ContainsAny(field, "\r\n") && len(field) > 0 && string(field) != w.null {
			return dst, nil
		}
		return nil, fmt.Errorf(`the value %s cannot be written without quotes, and csv.quote is ""`, textfile.Quote(field))
	}
	escape := byte(w.quote)
	if w.escape != none {
		escape = byte(w.escape)
	}
	if bytes.IndexByte(field, byte(w.quote)) < 0 && bytes.IndexByte(field, escape) < 0 {
		return append(slices.Insert(dst, start, byte(w.quote)), byte(w.quote)), nil
	}
	dst = append(dst, byte(w.quote))
	for _, c := range field {
		if int(c) == w.quote || c == escape {
			dst = append(dst, escape)
		}
		dst = append(dst, c)
	}
	return slices.Delete(append(dst, byte(w.quote)), start, start+len(field)), nil
}
