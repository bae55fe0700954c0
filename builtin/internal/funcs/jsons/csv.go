package jsons

import (
	"errors"
	"slices"
	"strings"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// dialect is the options that only from_csv and to_csv have.
type dialect struct {
	separator, quote, escape, nullText string
	trimLeft, trimRight                bool
}

func isCSV(b *expr.Binding) bool { return strings.HasSuffix(b.Name, "_csv") }

func (d *dialect) setText(name, value string) (known bool, err error) {
	into := map[string]*string{"sep": &d.separator, "delimiter": &d.separator, "quote": &d.quote, "escape": &d.escape, "nullvalue": &d.nullText}[name]
	switch {
	case into == nil:
		return false, nil
	case into == &d.separator:
		if value = strings.ReplaceAll(value, `\t`, "\t"); value == "" || strings.Contains(value, `\`) {
			err = errors.New(`it must not be empty, or hold a backslash other than in \t`)
		}
	case into != &d.nullText && len(value) != 1:
		err = errors.New("it must be one ASCII character")
	}
	*into = value
	return true, err
}

func isBlank(r rune) bool { return r <= ' ' }

func (d *dialect) trim(s string) string {
	if d.trimLeft {
		s = strings.TrimLeftFunc(s, isBlank)
	}
	if d.trimRight {
		s = strings.TrimRightFunc(s, isBlank)
	}
	return s
}

// cut returns the first field of a line, what follows its separator, and whether there was one.
func (d *dialect) cut(line string) (field, rest string, more bool) {
	for d.trimLeft && line != "" && line[0] <= ' ' && !strings.HasPrefix(line, d.separator) {
		line = line[1:]
	}
	if !strings.HasPrefix(line, d.quote) {
		field, rest, more = strings.Cut(line, d.separator)
		return d.trim(field), rest, more
	}
	var value []byte
	for i := 1; i < len(line); i++ {
		if line[i] == d.escape[0] && i+1 < len(line) && (line[i+1] == d.quote[0] || line[i+1] == d.escape[0]) {
			i++
		} else if line[i] == d.quote[0] {
			if field, rest, more = strings.Cut(line[i+1:], d.separator); strings.TrimFunc(field, isBlank) == "" {
				return string(value), rest, more
			}
			return d.quote + string(value) + d.quote + field, rest, more // Spark keeps the quotes around a stray one
		}
		value = append(value, line[i])
	}
	return string(value), "", false
}

func isFlatStruct(t vec.Type) bool {
	return t.Kind == vec.Struct && !slices.ContainsFunc(t.Fields, func(f vec.Field) bool { return f.Type.IsNested() })
}

// line appends a line of CSV as a struct. The field at corrupt has no place in the line.
func (r *reader) line(out *vec.Builder, t vec.Type, source string, corrupt int) {
	more := true
	r.damaged = false
	for i, field := range t.Fields {
		if i == corrupt || !more {
			r.damaged = r.damaged || i != corrupt
			out.Child(i).AppendNull()
			continue
		}
		value, isQuoted := "", strings.HasPrefix(r.csv.trim(source), r.csv.quote)
		if value, source, more = r.csv.cut(source); value == "" && r.csv.nullText != "" && field.Type.Kind == vec.String && isQuoted {
			out.Child(i).AppendString("")
		} else if value == "" || value == r.csv.nullText {
			out.Child(i).AppendNull()
		} else if !r.cell(out.Child(i), field.Type, value) {
			r.damaged = true
			out.Child(i).AppendNull()
		}
	}
	r.damaged = r.damaged || more
	out.EndRow()
}

func (r *reader) cell(out *vec.Builder, t vec.Type, s string) bool {
	switch {
	case t.IsBytes():
		out.AppendString(s)
		return true
	case t.Kind == vec.Bool:
		truth := strings.EqualFold(s, "true")
		return put(out, truth, truth || strings.EqualFold(s, "false"))
	case t.IsInteger():
		v, ok := textual.ParseInt(s)
		_, greatest := kernel.Range(t)
		return putInteger(out, t, v, ok && v <= greatest && strings.TrimFunc(s, isBlank) == s)
	case t.IsFloat():
		return fromNumber(out, t, s)
	}
	return r.fromText(out, t, s)
}

func bindToCSV(b *expr.Binding) (*expr.Expr, error) {
	from := b.Args[0].Type
	if !isFlatStruct(from) || from.Contains(vec.Binary) {
		return nil, coerce.Mismatch(b, 0, "a struct without nested or binary fields")
	}
	w, err := newWriter(b)
	if err != nil {
		return nil, err
	}
	t := vec.String.Type()
	return b.TotalCall(t, kernel.TextRows(t, func(args []*vec.Column) func([]byte, int) ([]byte, error) {
		cells := make([]printer, len(from.Fields))
		for i := range cells {
			cells[i] = w.cell(args[0].Child(i), i == 0)
		}
		return func(dst []byte, row int) ([]byte, error) {
			start := len(dst)
			for i, cell := range cells {
				if i > 0 {
					dst = append(dst, w.csv.separator...)
				}
				dst = cell(dst, row)
			}
			if len(dst) == start {
				return nil, kernel.ErrNull
			}
			return dst, nil
		}
	})), nil
}

func (w writer) cell(c *vec.Column, first bool) printer {
	d, valid, write := w.csv, c.Valid(), w.plain(c)
	var plain []byte
	return func(dst []byte, row int) []byte {
		if !valid.Has(row) {
			return append(dst, d.nullText...)
		}
		plain = write(plain[:0], row)
		s := d.trim(string(plain))
		if s != "" && !strings.Contains(s, d.separator) && !strings.Contains(s, d.quote) && !strings.ContainsAny(s, "\r\n") && (!first || s[0] != '#') {
			return append(dst, s...)
		}
		dst = append(dst, d.quote...)
		for i := range len(s) {
			if s[i] == d.quote[0] || s[i] == d.escape[0] {
				dst = append(dst, d.escape...)
			}
			dst = append(dst, s[i])
		}
		return append(dst, d.quote...)
	}
}
