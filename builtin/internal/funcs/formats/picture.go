package formats

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

var pictureShape = regexp.MustCompile(`^(MI|S)?(\$)?([09]+(?:,[09]+)*)?(\.)?([09]*)(PR|MI|S)?$`)

// picture is a number format of to_char and to_number.
type picture struct {
	text              string
	leading, trailing string   // signs
	groups            []string // of the whole part: one that starts with 0 has exactly its digits
	dollar, point     bool
	whole, scale      int // digits
}

func newPicture(text string) (*picture, error) {
	m := pictureShape.FindStringSubmatch(strings.NewReplacer("G", ",", "D", ".").Replace(strings.ToUpper(text)))
	if m == nil || m[3]+m[5] == "" || (m[1] != "" && m[1] == m[6]) {
		return nil, fmt.Errorf("%.80q is not a number format: write [MI|S][$]digits[.digits][PR|MI|S], "+
			"with 0 or 9 for a digit and commas between groups", text)
	}
	p := &picture{text: text, leading: m[1], dollar: m[2] != "", point: m[4] != "", scale: len(m[5]), trailing: m[6]}
	if m[3] != "" {
		p.groups = strings.Split(m[3], ",")
		p.whole = len(m[3]) - len(p.groups) + 1
	}
	return p, nil
}

// constantFormat returns the second argument, and whether it is not NULL.
func constantFormat(b *expr.Binding) (string, bool, error) {
	if err := coerce.Arg(b, 1, vec.String); err != nil {
		return "", false, err
	}
	value, err := b.Constant(1)
	text, ok := value.(string)
	return text, ok, err
}

func bindToChar(b *expr.Binding) (*expr.Expr, error) {
	if coerce.IsDateTime(b.Args[0].Type) {
		return b.Env.Call(b.Span, "date_format", b.Args...)
	}
	t := vec.String.Type()
	format, ok, err := constantFormat(b)
	if !ok {
		return expr.Lit(t, nil), err
	}
	if b.Args[0].Type.Kind == vec.Binary {
		return bindBinaryText(b, format)
	}
	if err := coerce.Arg(b, 0, vec.Decimal); err != nil {
		return nil, err
	}
	p, err := newPicture(format)
	if err != nil {
		return nil, b.Errorf(1, "%v", err)
	}
	scale := b.Args[0].Type.Scale
	return b.TotalCall(t, kernel.TextRows(t, func(args []*vec.Column) func([]byte, int) ([]byte, error) {
		values := kernel.Values[vec.Int128](args[0])
		var plain, out []byte
		return func(dst []byte, row int) ([]byte, error) {
			plain = values[row].AppendDecimal(plain[:0], scale)
			out = p.write(out[:0], plain)
			return append(dst, out...), nil
		}
	})), nil
}

func bindBinaryText(b *expr.Binding, format string) (*expr.Expr, error) {
	switch name := strings.ToLower(format); name {
	case "hex", "base64":
		return b.Env.Call(b.Span, name, b.Args[0])
	case "utf-8":
		return b.Env.Call(b.Span, "decode", b.Args...)
	}
	return nil, b.Errorf(1, "the format of a binary value must be 'hex', 'base64' or 'utf-8'")
}

// write fills an empty buffer.
func (p *picture) write(out, plain []byte) []byte {
	negative := plain[0] == '-'
	whole, fraction := splitDigits(plain)
	if len(whole) > p.whole || len(fraction) > p.scale {
		whole, fraction = bytes.Repeat([]byte("#"), p.whole), bytes.Repeat([]byte("#"), p.scale)
	}
	if negative && p.trailing == "PR" {
		out = append(out, '<')
	}
	if out = writeSign(out, p.leading, negative); p.dollar {
		out = append(out, '$')
	}
	if out = p.writeWhole(out, whole); p.point {
		if last := len(out) - 1; last >= 0 && out[last] == ' ' {
			out[last] = '0'
		}
		if out = append(out, '.'); p.scale == 0 {
			out[len(out)-1] = ' '
		}
		out = appendRepeated(append(out, fraction...), '0', p.scale-len(fraction))
	}
	return writeSign(out, p.trailing, negative)
}

func (p *picture) writeWhole(out, digits []byte) []byte {
	next := len(digits) - p.whole
	for i, group := range p.groups {
		if i > 0 && out[len(out)-1]-'0' <= 9 {
			out = append(out, ',')
		} else if i > 0 {
			out = writeBlank(out)
		}
		for range group {
			switch {
			case next >= 0:
				out = append(out, digits[next])
			case group[0] == '0':
				out = append(out, '0')
			default:
				out = writeBlank(out)
			}
			next++
		}
	}
	return out
}

// writeBlank keeps a sign next to the digits that follow it.
func writeBlank(out []byte) []byte {
	out = append(out, ' ')
	for i := len(out) - 1; i > 0 && strings.IndexByte("+-<", out[i-1]) >= 0; i-- {
		out[i-1], out[i] = ' ', out[i-1]
	}
	return out
}

// writeSign keeps the sign next to the digits before it.
func writeSign(out []byte, style string, negative bool) []byte {
	sign := byte('-')
	switch {
	case style == "":
		return out
	case style != "S" && !negative:
		if style == "PR" {
			out = append(out, ' ')
		}
		return append(out, ' ')
	case style == "PR":
		sign = '>'
	case !negative:
		sign = '+'
	}
	at := len(bytes.TrimRight(out, " "))
	out = append(out, ' ')
	out[at] = sign
	return out
}

func bindToNumber(b *expr.Binding) (*expr.Expr, error) {
	if err := coerce.Arg(b, 0, vec.String); err != nil {
		return nil, err
	}
	format, ok, err := constantFormat(b)
	if !ok {
		return expr.Lit(vec.DecimalOf(10, 0), nil), err
	}
	p, err := newPicture(format)
	if err != nil {
		return nil, b.Errorf(1, "%v", err)
	}
	if p.whole+p.scale > vec.MaxPrecision {
		return nil, b.Errorf(1, "the format has more than %d digits", vec.MaxPrecision)
	}
	t, lenient := vec.DecimalOf(p.whole+p.scale, p.scale), b.Name == "try_to_number"
	call := b.Call(t, kernel.Try2(t, func(text, _ string) (vec.Int128, error) {
		value, ok := p.read(text, t)
		switch {
		case ok:
			return value, nil
		case lenient:
			return value, kernel.ErrNull
		}
		return value, fmt.Errorf("to_number: %.80q does not match the format %.80q: try_to_number gives NULL instead", text, p.text)
	}))
	call.Total = lenient
	return call, nil
}

func (p *picture) read(s string, t vec.Type) (value vec.Int128, ok bool) {
	var opened, closed, found bool
	if p.trailing == "PR" {
		s, opened = strings.CutPrefix(s, "<")
	}
	s, negative := readSign(s, p.leading)
	if s, found = strings.CutPrefix(s, "$"); found != p.dollar {
		return value, false
	}
	var buffer [vec.MaxPrecision + 2]byte
	digits := buffer[:1]
	if digits, s, ok = readGroups(digits, s, p.groups); !ok {
		return value, false
	}
	empty := len(digits) == 1
	if rest, found := strings.CutPrefix(s, "."); found && p.point {
		digits = append(digits, '.')
		before := len(digits)
		if digits, s = readDigits(digits, rest); len(digits)-before > p.scale || (p.scale == 0 && s != rest) {
			return value, false
		}
		empty = empty && len(digits) == before
	}
	s, flipped := readSign(s, p.trailing)
	if s, closed = strings.CutPrefix(s, ">"); s != "" || empty || opened != closed {
		return value, false
	}
	if digits[0] = '+'; negative != flipped != closed {
		digits[0] = '-'
	}
	return textual.ParseDecimal(string(digits), t)
}

func readSign(s, style string) (rest string, negative bool) {
	if style != "S" && style != "MI" {
		return s, false
	}
	if rest, ok := strings.CutPrefix(s, "+"); ok && style == "S" {
		return rest, false
	}
	return strings.CutPrefix(s, "-")
}

// readDigits passes over spaces, as Spark does.
func readDigits(digits []byte, s string) (_ []byte, rest string) {
	for i, c := range s {
		if c >= '0' && c <= '9' {
			digits = append(digits, byte(c))
		} else if !unicode.IsSpace(c) {
			return digits, s[i:]
		}
	}
	return digits, ""
}

// readGroups matches the text's groups of digits to the format's, from the right.
func readGroups(digits []byte, s string, groups []string) (_ []byte, rest string, ok bool) {
	if len(groups) == 0 {
		return digits, s, true
	}
	missing := len(groups) - 1 - strings.Count(s, ",")
	for i, group := range groups {
		before := len(digits)
		if i >= missing {
			if i > missing {
				s = strings.TrimPrefix(s, ",")
			}
			digits, s = readDigits(digits, s)
		}
		if n := len(digits) - before; missing < 0 || n > len(group) || (group[0] == '0' && n < len(group)) {
			return digits, s, false
		}
	}
	return digits, s, true
}
