package json

import (
	"encoding/binary"
	"io"
	"math/bits"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/formats/textfile"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

func create(w io.Writer, schema vec.Schema, options format.WriteOptions) (format.Writer, error) {
	return textfile.NewWriter(w, options.Compression, textfile.Layout{
		Rows: func(dst []byte, batch vec.Batch) ([]byte, error) {
			object := objects(schema, batch.Columns)
			for row := range batch.Rows {
				dst = append(object(dst, row), '\n')
			}
			return dst, nil
		},
	})
}

func objects(fields vec.Schema, columns []*vec.Column) textfile.Speller {
	keys, members := make([][]byte, len(fields)), make([]textfile.Speller, len(fields))
	for i, field := range fields {
		if i > 0 {
			keys[i] = []byte{','}
		}
		keys[i], members[i] = append(appendString(keys[i], []byte(field.Name)), ':'), values(field.Type, columns[i])
	}
	return func(dst []byte, row int) []byte {
		dst = append(dst, '{')
		for i, member := range members {
			dst = member(append(dst, keys[i]...), row)
		}
		return append(dst, '}')
	}
}

// values spells every row of a column, NULLs too.
func values(t vec.Type, c *vec.Column) textfile.Speller {
	spell, valid := present(t, c), c.Valid()
	if valid == nil {
		return spell
	}
	return func(dst []byte, row int) []byte {
		if !valid.Has(row) {
			return append(dst, "null"...)
		}
		return spell(dst, row)
	}
}

func present(t vec.Type, c *vec.Column) textfile.Speller {
	switch t.Kind {
	case vec.String:
		texts := c.Strings()
		if all := texts.Data[texts.Offsets[0]:][:texts.Size()]; plainPrefix(all) == len(all) {
			return func(dst []byte, row int) []byte { return append(append(append(dst, '"'), texts.Bytes(row)...), '"') }
		}
		return func(dst []byte, row int) []byte { return appendString(dst, texts.Bytes(row)) }
	case vec.Struct:
		children := make([]*vec.Column, len(t.Fields))
		for i := range children {
			children[i] = c.Child(i)
		}
		return objects(t.Fields, children)
	case vec.Array:
		return lists(c, '[', ']', values(t.Element(), c.Child(0)))
	case vec.Map:
		return lists(c, '{', '}', entries(values(t.Key(), c.Child(0)), values(t.Element(), c.Child(1))))
	}
	spell := textfile.Spell(c)
	quoted := func(dst []byte, row int) []byte { return append(spell(append(dst, '"'), row), '"') }
	switch {
	case t.IsFloat():
		return func(dst []byte, row int) []byte {
			if number := spell(dst, row); number[len(number)-1] <= '9' {
				return number
			}
			return quoted(dst, row) // NaN or an infinity
		}
	case t.IsNumeric() || t.Kind == vec.Bool:
		return spell
	}
	return quoted
}

func lists(c *vec.Column, opening, closing byte, element textfile.Speller) textfile.Speller {
	offsets := c.Offsets()
	return func(dst []byte, row int) []byte {
		dst = append(dst, opening)
		for i := offsets[row]; i < offsets[row+1]; i++ {
			if i > offsets[row] {
				dst = append(dst, ',')
			}
			dst = element(dst, i)
		}
		return append(dst, closing)
	}
}

// entries puts a key that is not a string in one.
func entries(key, value textfile.Speller) textfile.Speller {
	var text []byte
	return func(dst []byte, i int) []byte {
		if text = key(text[:0], i); text[0] == '"' {
			dst = append(dst, text...)
		} else {
			dst = appendString(dst, text)
		}
		return value(append(dst, ':'), i)
	}
}

// plainPrefix returns how many bytes at the start of text are ASCII that needs no escape.
func plainPrefix(text []byte) (length int) {
	for ; length+8 <= len(text); length += 8 {
		word := binary.LittleEndian.Uint64(text[length:])
		if stops := stopsIn(word) | word&highBits; stops != 0 {
			return length + bits.TrailingZeros64(stops)>>3
		}
	}
	for length < len(text) && text[length]-' ' < utf8.RuneSelf-' ' && text[length] != '"' && text[length] != '\\' {
		length++
	}
	return length
}

func appendString(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	start := 0
	for i := 0; i < len(text); i++ {
		if text[i] < utf8.RuneSelf {
			if i += plainPrefix(text[i:]); i == len(text) {
				break
			}
		}
		c := text[i]
		if _, size := utf8.DecodeRune(text[i:]); size > 1 {
			i += size - 1
			continue
		}
		dst, start = append(dst, text[start:i]...), i+1
		switch {
		case c == '\n':
			dst = append(dst, `\n`...)
		case c == '\r':
			dst = append(dst, `\r`...)
		case c == '\t':
			dst = append(dst, `\t`...)
		case c < ' ':
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		case c < utf8.RuneSelf:
			dst = append(dst, '\\', c)
		default:
			dst = utf8.AppendRune(dst, utf8.RuneError) // JSON has no way to hold a byte that is not UTF-8
		}
	}
	return append(append(dst, text[start:]...), '"')
}
