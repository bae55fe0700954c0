package regexes

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// maxResultBytes bounds what regexp_replace makes for one batch.
const maxResultBytes = 1 << 30

func bindReplace(b *expr.Binding) (*expr.Expr, error) {
	withDefault(b, 3, vec.Int32, 1)
	if err := coerce.To(b, 3, vec.Int32.Type()); err != nil {
		return nil, err
	}
	value, err := b.Constant(3)
	if err != nil {
		return nil, err
	}
	position, given := value.(int32)
	if given && position < 1 {
		return nil, b.Errorf(3, "the position must be at least 1")
	}
	return bindSearch(b, vec.String.Type(), func(s *search) expr.Kernel {
		byRow := kernel.TextRows(vec.String.Type(), func(args []*vec.Column) func([]byte, int) ([]byte, error) {
			column, mask := kernel.Unspread(args[2])
			texts, replacements := args[0].Strings(), column.Strings()
			plain := isPlain(replacements)
			return func(dst []byte, row int) ([]byte, error) {
				text := texts.At(row)
				kept := utf16Offset(text, int(position)-1)
				if dst = append(dst, text[:kept]...); position > 1 && kept == len(text) {
					return dst, nil
				}
				if err := s.start(row, text[kept:]); err != nil {
					return nil, err
				}
				return s.replaceAll(dst, replacements.At(row&mask), plain)
			}
		})
		return func(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
			if one, constant := args[2].Constant(); constant && s.pattern != nil && position == 1 && isPlain(one.Strings()) {
				if out, ok := s.replaceSet(args[0].Strings(), one.Strings().Bytes(0)); ok {
					return vec.NewStrings(vec.String.Type(), out, kernel.Valid(args...)), nil
				}
			}
			return byRow(ctx, args, rows)
		}
	}, vec.String, vec.Int32)
}

// isPlain reports whether no replacement has anything to expand.
func isPlain(replacements *vec.Strings) bool {
	return !bytes.ContainsAny(replacements.Data[replacements.Offsets[0]:][:replacements.Size()], `$\`)
}

// utf16Offset returns the number of bytes in the first UTF-16 units of text, which is how Spark counts here.
func utf16Offset(text string, units int) int {
	for at, r := range text {
		if units <= 0 {
			return at
		}
		units -= utf16.RuneLen(r)
	}
	return len(text)
}

// replaceAll appends the text with its matches replaced.
func (m *matcher) replaceAll(dst []byte, replacement string, plain bool) (_ []byte, err error) {
	done := 0
	for m.next() {
		if dst = append(dst, m.text[done:m.spans[0]]...); plain {
			dst = append(dst, replacement...)
		} else if dst, err = m.expand(dst, replacement); err != nil {
			return nil, err
		}
		if done = m.spans[1]; len(dst) > maxResultBytes {
			return nil, fmt.Errorf("the result is too long: the limit is %d MiB for a batch of rows", maxResultBytes>>20)
		}
	}
	return append(dst, m.text[done:]...), m.err
}

// expand appends a replacement, in which $ starts a group's number or {name} and a backslash quotes.
func (m *matcher) expand(dst []byte, replacement string) ([]byte, error) {
	for rest := replacement; rest != ""; {
		c, group := rest[0], 0
		switch rest = rest[1:]; {
		case c != '$' && c != '\\':
			dst = append(dst, c)
			continue
		case c == '\\' && rest != "":
			dst, rest = append(dst, rest[0]), rest[1:]
			continue
		case rest != "" && rest[0]-'0' < 10:
			group, rest = groupNumber(rest, m.groups)
		case strings.HasPrefix(rest, "{") && strings.Contains(rest, "}"):
			var name string
			name, rest, _ = strings.Cut(rest[1:], "}")
			if group = m.names[name]; group == 0 {
				return nil, fmt.Errorf("the regular expression %.100q has no group named %q", m.source, name)
			}
		default:
			return nil, fmt.Errorf("invalid replacement %.100q: a literal %c needs a backslash before it", replacement, c)
		}
		text, err := m.group(group)
		if err != nil {
			return nil, err
		}
		dst = append(dst, text...)
	}
	return dst, nil
}
