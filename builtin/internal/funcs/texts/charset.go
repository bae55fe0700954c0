package texts

import (
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func charsetFunctions() []expr.Function {
	text := vec.String.Type()
	return []expr.Function{
		declare("encode(str, charset)", 2, 2, "The string's bytes in UTF-8, UTF-16, UTF-16BE, UTF-16LE, UTF-32, US-ASCII or ISO-8859-1.",
			fallible(vec.Binary, kernel.Text2(vec.Binary.Type(), encode), vec.String)),
		declare("decode(bin, charset); decode(value, search, result[, search, result]...[, default])", 2, expr.Variadic,
			"The string that bytes spell in a charset; or the result for the first search that equals the value.", bindDecode),
		declare("is_valid_utf8(str)", 1, 1, "Whether the string is valid UTF-8.",
			total(vec.Bool, kernel.Map1(vec.Bool.Type(), utf8.ValidString), vec.String)),
		declare("make_valid_utf8(str)", 1, 1, "The string with U+FFFD for each invalid sequence.",
			total(vec.String, kernel.Text1(text, func(dst []byte, s string) ([]byte, error) { return appendValid(dst, s), nil }), vec.String)),
		declare("validate_utf8(str)", 1, 1, "The string, or an error if it is not valid UTF-8.",
			fallible(vec.String, kernel.Text1(text, validate), vec.String)),
		declare("try_validate_utf8(str)", 1, 1, "The string, or NULL if it is not valid UTF-8.",
			total(vec.String, kernel.Text1(text, orNull(validate)), vec.String)),
	}
}

func validate(dst []byte, s string) ([]byte, error) {
	if !utf8.ValidString(s) {
		return nil, malformed{"UTF-8", s}
	}
	return append(dst, s...), nil
}

// appendValid replaces each longest start of a character that is not completed, as Unicode recommends.
func appendValid(dst []byte, s string) []byte {
	if utf8.ValidString(s) {
		return append(dst, s...)
	}
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		for r == utf8.RuneError && size < len(s) && !utf8.FullRuneInString(s[:size+1]) {
			size++
		}
		dst, s = utf8.AppendRune(dst, r), s[size:]
	}
	return dst
}

// charset is an encoding in units of one width. That of UTF-8 is 0.
type charset struct {
	name                 string
	width                int
	greatest             rune
	littleEndian, marked bool
}

var charsets = [...]charset{
	{name: "UTF-8"},
	{name: "US-ASCII", width: 1, greatest: 0x7F},
	{name: "ISO-8859-1", width: 1, greatest: 0xFF},
	{name: "UTF-16", width: 2, greatest: utf8.MaxRune, marked: true},
	{name: "UTF-16BE", width: 2, greatest: utf8.MaxRune},
	{name: "UTF-16LE", width: 2, greatest: utf8.MaxRune, littleEndian: true},
	{name: "UTF-32", width: 4, greatest: utf8.MaxRune, marked: true},
}

const byteOrderMark = 0xFEFF

func charsetNamed(name string) (charset, error) {
	for _, c := range charsets {
		if strings.EqualFold(c.name, name) {
			return c, nil
		}
	}
	return charset{}, fmt.Errorf("the charset must be UTF-8, UTF-16, UTF-16BE, UTF-16LE, UTF-32, US-ASCII or ISO-8859-1, not %.40q", name)
}

func (c charset) appendUnit(dst []byte, unit rune) []byte {
	switch {
	case c.width == 1:
		return append(dst, byte(unit))
	case c.width == 4:
		return binary.BigEndian.AppendUint32(dst, uint32(unit))
	case c.littleEndian:
		return binary.LittleEndian.AppendUint16(dst, uint16(unit))
	}
	return binary.BigEndian.AppendUint16(dst, uint16(unit))
}

// unit returns the unit that s starts with, or -1 if s is too short.
func (c charset) unit(s string) (unit rune) {
	if len(s) < c.width {
		return -1
	}
	for i := range c.width {
		if c.littleEndian {
			i = c.width - 1 - i
		}
		unit = unit<<8 | rune(s[i])
	}
	return unit
}

func encode(dst []byte, s, name string) ([]byte, error) {
	c, err := charsetNamed(name)
	if err != nil || c.width == 0 {
		return appendValid(dst, s), err
	}
	if c.marked && c.width == 2 && s != "" {
		dst = c.appendUnit(dst, byteOrderMark)
	}
	for _, r := range s {
		if r > c.greatest {
			return nil, fmt.Errorf("encode: %s has no character %q", c.name, r)
		}
		if c.width == 2 && utf16.RuneLen(r) == 2 {
			var high rune
			high, r = utf16.EncodeRune(r)
			dst = c.appendUnit(dst, high)
		}
		dst = c.appendUnit(dst, r)
	}
	return dst, nil
}

func decode(dst []byte, data, name string) ([]byte, error) {
	c, err := charsetNamed(name)
	if err != nil {
		return nil, err
	}
	if c.width == 0 {
		return validate(dst, data)
	}
	s := data
	if c.marked {
		if c.littleEndian = (charset{width: c.width, littleEndian: true}).unit(s) == byteOrderMark; c.unit(s) == byteOrderMark {
			s = s[c.width:]
		}
	}
	for ; s != ""; s = s[c.width:] {
		r := c.unit(s)
		if c.width == 2 && utf16.IsSurrogate(r) {
			if pair := utf16.DecodeRune(r, c.unit(s[2:])); pair != utf8.RuneError {
				r, s = pair, s[2:]
			}
		}
		if r > c.greatest || !utf8.ValidRune(r) {
			return nil, malformed{c.name, data}
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst, nil
}

func bindDecode(b *expr.Binding) (*expr.Expr, error) {
	if len(b.Args) == 2 {
		return fallible(vec.String, kernel.Text2(vec.String.Type(), decode), vec.Binary, vec.String)(b)
	}
	var branches []*expr.Expr
	rest := b.Args[1:]
	for ; len(rest) >= 2; rest = rest[2:] {
		equal, err := b.Env.Call(b.Span, "<=>", b.Args[0], rest[0])
		if err != nil {
			return nil, err
		}
		branches = append(branches, equal, rest[1])
	}
	if len(rest) == 0 {
		rest = []*expr.Expr{expr.Lit(vec.String.Type(), nil)}
	}
	return b.Env.Call(b.Span, "case", append(branches, rest[0])...)
}
