package formats

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// A width or a precision has at most four digits, which bounds what a format can make of one row.
var directiveShape = regexp.MustCompile(`^%(?:([1-9]\d{0,3})\$)?([-#+ 0,(<]*)([1-9]\d{0,3})?(?:\.(\d{1,4}))?` +
	`([sSbBcCdoxXeEfgGaAn%]|[tT][HIklMSLNpzZsQBbhAaCYyjmdeRTrDFc])`)

// allowedFlags is by conversion.
var allowedFlags = map[byte]string{'d': "-+ 0,(", 'f': "-#+ 0,(", 'e': "-#+ 0(", 'g': "-+ 0,(", 'a': "-#+ 0", 'o': "-#0", 'x': "-#0"}

// directive is some text and then a conversion, which is 0 at the end of a format.
type directive struct {
	before, flags         string
	conversion, field     byte // the field is the letter after %t
	upper                 bool
	arg, width, precision int // the precision is -1 if there is none
}

func (d *directive) has(flag byte) bool { return strings.IndexByte(d.flags, flag) >= 0 }

func compileDirectives(format string, args []vec.Type) (directives []directive, _ error) {
	for next, previous := 0, -1; ; {
		at := strings.IndexByte(format, '%')
		if at < 0 {
			return append(directives, directive{before: format}), nil
		}
		m := directiveShape.FindStringSubmatch(format[at:])
		if m == nil {
			return nil, fmt.Errorf("%.20q does not start with a supported conversion, such as %%s, %%05d or %%.2f", format[at:])
		}
		d := directive{before: format[:at], flags: m[2], conversion: strings.ToLower(m[5])[0], precision: -1}
		d.upper, d.field = d.conversion != m[5][0], m[5][len(m[5])-1]
		if d.width, _ = strconv.Atoi(m[3]); m[4] != "" {
			d.precision, _ = strconv.Atoi(m[4])
		}
		if d.conversion != '%' && d.conversion != 'n' {
			if position, _ := strconv.Atoi(m[1]); d.has('<') {
				d.arg = previous
			} else if d.arg = position - 1; position == 0 {
				d.arg, next = next, next+1
			}
			if previous = d.arg; d.arg < 0 || d.arg >= len(args) {
				return nil, fmt.Errorf("there is no value for %s", m[0])
			}
			if d.conversion == 't' && coerce.IsDateTime(args[d.arg]) {
				return nil, fmt.Errorf("%s takes a bigint of milliseconds: use date_format for a %s", m[0], args[d.arg])
			}
			if !converts(d.conversion, args[d.arg]) {
				return nil, fmt.Errorf("%s cannot write a value of type %s: cast it", m[0], args[d.arg])
			}
		}
		if !d.isConsistent() {
			return nil, fmt.Errorf("the flags, width and precision of %s do not go together", m[0])
		}
		directives, format = append(directives, d), format[at+len(m[0]):]
	}
}

func converts(conversion byte, t vec.Type) bool {
	switch {
	case t.Kind == vec.Void || conversion == 's' || conversion == 'b':
		return true
	case conversion == 't':
		return t.Kind == vec.Int64
	case strings.IndexByte("efga", conversion) >= 0:
		return t.IsFloat()
	}
	return isWhole(t)
}

// isWhole includes what Spark keeps as a count of days, months or microseconds, since it shows that count.
func isWhole(t vec.Type) bool {
	return t.IsInteger() || coerce.IsDateTime(t) || t.Kind == vec.YearMonth || t.Kind == vec.DayTime
}

func (d *directive) isConsistent() bool {
	return strings.Trim(d.flags, allowedFlags[d.conversion]+"-<") == "" &&
		(d.width > 0 || !strings.ContainsAny(d.flags, "-0")) && (!d.has('-') || !d.has('0')) && (!d.has('+') || !d.has(' ')) &&
		(d.precision < 0 || strings.IndexByte("sbefga", d.conversion) >= 0)
}

func bindFormatString(b *expr.Binding) (*expr.Expr, error) {
	if err := coerce.Arg(b, 0, vec.String); err != nil {
		return nil, err
	}
	t, types := vec.String.Type(), make([]vec.Type, len(b.Args)-1)
	for i, arg := range b.Args[1:] {
		switch types[i] = arg.Type; {
		case arg.Type.IsFloat() || isWhole(arg.Type) || arg.Type.Kind == vec.Void:
		case arg.Type.Kind == vec.Binary || !coerce.IsAtomic(arg.Type):
			return nil, coerce.Mismatch(b, i+1, "a string, number or boolean")
		default:
			if err := coerce.Cast(b, i+1, t); err != nil {
				return nil, err
			}
		}
	}
	if value, err := b.Constant(0); err == nil && value != nil {
		if _, err := compileDirectives(fmt.Sprint(value), types); err != nil {
			return nil, b.Errorf(0, "%v", err)
		}
	}
	zone := b.Env.Zone
	return b.Call(t, func(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		return kernel.TextRows(t, func([]*vec.Column) func([]byte, int) ([]byte, error) {
			return printer(args, types, zone)
		})(ctx, args[:1], rows) // Only a NULL format gives NULL.
	}), nil
}

func printer(args []*vec.Column, types []vec.Type, zone *time.Location) func([]byte, int) ([]byte, error) {
	directivesAt := byFormat(args[0], func(format string) ([]directive, error) { return compileDirectives(format, types) })
	values := make([]operand, len(types))
	for i, t := range types {
		values[i] = newOperand(args[i+1], t)
	}
	var field []byte
	return func(dst []byte, row int) ([]byte, error) {
		directives, err := directivesAt(row)
		if err != nil {
			return nil, fmt.Errorf("format_string: %w", err)
		}
		for i := range directives {
			d := &directives[i]
			switch field = field[:0]; d.conversion {
			case 0:
			case 'n':
				field = append(field, '\n')
			case '%':
				field = append(field, '%')
			default:
				if field, err = d.convert(field, &values[d.arg], row, zone); err != nil {
					return nil, err
				}
			}
			dst = d.pad(append(dst, d.before...), field)
		}
		return dst, nil
	}
}

// operand is a column of values to format, in the one slice that suits its type.
type operand struct {
	kind   vec.Kind
	valid  vec.Bitmap
	mask   uint64 // the bits of a whole number
	wholes []int64
	floats []float64
	texts  []string
}

func newOperand(column *vec.Column, t vec.Type) operand {
	o := operand{kind: t.Kind, valid: column.Valid(), mask: math.MaxUint64}
	switch {
	case t.Kind == vec.Void:
	case t.Kind == vec.Float32:
		o.floats = kernel.Convert[float32, float64](kernel.Values[float32](column))
	case t.Kind == vec.Float64:
		o.floats = kernel.Values[float64](column)
	case isWhole(t):
		if o.wholes = kernel.Values[int64](column); t.IsInteger() {
			_, greatest := kernel.Range(t)
			o.mask = uint64(greatest)<<1 | 1
		}
	default:
		o.texts = kernel.Values[string](column)
	}
	return o
}

func (d *directive) pad(dst, field []byte) []byte {
	if d.upper {
		field = cases.Upper(language.Und).Bytes(field)
	}
	blanks := d.width - utf8.RuneCount(field)
	for _, c := range field {
		if c >= 0xf0 { // Java counts such a character twice.
			blanks--
		}
	}
	if d.has('-') {
		return appendRepeated(append(dst, field...), ' ', blanks)
	}
	return append(appendRepeated(dst, ' ', blanks), field...)
}

// convert fills an empty buffer.
func (d *directive) convert(out []byte, o *operand, row int, zone *time.Location) ([]byte, error) {
	isNull := o.kind == vec.Void || !o.valid.Has(row)
	switch {
	case d.conversion == 'b':
		out = strconv.AppendBool(out, !isNull && (o.kind != vec.Bool || o.texts[row] == "true"))
	case isNull:
		out = append(out, "null"...)
	case d.conversion == 'c':
		if code := o.wholes[row]; code < 0 || code > utf8.MaxRune {
			return nil, fmt.Errorf("format_string: %d is not a character", code)
		}
		return utf8.AppendRune(out, rune(o.wholes[row])), nil
	case d.conversion == 'o' || d.conversion == 'x':
		return d.unsigned(out, uint64(o.wholes[row])&o.mask), nil
	case d.conversion == 'd':
		var buffer [20]byte
		digits, negative := bytes.CutPrefix(strconv.AppendInt(buffer[:0], o.wholes[row], 10), []byte("-"))
		return d.signed(out, digits, nil, negative, true), nil
	case d.conversion == 't':
		return appendClock(out, d.field, time.UnixMilli(o.wholes[row]).In(zone))
	case d.conversion == 'g':
		return d.general(out, o.floats[row]), nil
	case d.conversion == 'a':
		return d.hexadecimal(out, o.floats[row]), nil
	case d.conversion != 's':
		return d.float(out, o.floats[row]), nil
	case o.texts != nil:
		out = append(out, o.texts[row]...)
	case o.wholes != nil:
		out = strconv.AppendInt(out, o.wholes[row], 10)
	case o.kind == vec.Float32:
		out = textual.AppendFloat(out, o.floats[row], 32)
	default:
		out = textual.AppendFloat(out, o.floats[row], 64)
	}
	return d.shorten(out), nil
}

// shorten counts as Java does, where half of a character of two units shows as a question mark.
func (d *directive) shorten(text []byte) []byte {
	for at, left := 0, d.precision; left >= 0 && at < len(text); {
		_, size := utf8.DecodeRune(text[at:])
		if left == 0 {
			return text[:at]
		}
		if left -= 1 + size/4; left < 0 {
			return append(text[:at], '?')
		}
		at += size
	}
	return text
}

func (d *directive) unsigned(out []byte, v uint64) []byte {
	base, prefix := 16, "0x"
	if d.conversion == 'o' {
		base, prefix = 8, "0"
	}
	if d.has('#') {
		out = append(out, prefix...)
	}
	var buffer [22]byte
	digits := strconv.AppendUint(buffer[:0], v, base)
	if d.has('0') {
		out = appendRepeated(out, '0', d.width-len(out)-len(digits))
	}
	return append(out, digits...)
}

func (d *directive) signed(out, whole, tail []byte, negative, finite bool) []byte {
	closing, group := "", 0
	switch {
	case negative && d.has('('):
		out, closing = append(out, '('), ")"
	case negative:
		out = append(out, '-')
	case d.has('+'):
		out = append(out, '+')
	case d.has(' ') && finite:
		out = append(out, ' ')
	}
	size := len(out) + len(whole) + len(tail) + len(closing)
	if d.has(',') && finite {
		group, size = 3, size+(len(whole)-1)/3
	}
	if d.has('0') && finite {
		out = appendRepeated(out, '0', d.width-size)
	}
	return append(append(appendGrouped(out, whole, 0, group), tail...), closing...)
}

// float rounds the shortest digits half up, as Java does, rather than the exact value.
func (d *directive) float(out []byte, v float64) []byte {
	if math.IsNaN(v) {
		return append(out, "NaN"...)
	}
	if math.IsInf(v, 0) {
		return d.signed(out, []byte("Infinity"), nil, v < 0, false)
	}
	var buffer, tailBuffer [64]byte
	precision, exponent := d.precision, 0
	if precision < 0 {
		precision = 6
	}
	plain, power, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], math.Abs(v), d.conversion, -1, 64), []byte("e"))
	if d.conversion == 'e' {
		exponent, _ = strconv.Atoi(string(power))
	}
	whole, fraction, _ := bytes.Cut(roundDigits(plain, precision, false), []byte("."))
	tail := tailBuffer[:0]
	if precision > 0 || d.has('#') {
		tail = appendRepeated(append(append(tail, '.'), fraction...), '0', precision-len(fraction))
	}
	if d.conversion == 'e' {
		tail, whole = fmt.Appendf(tail, "e%+03d", exponent+len(whole)-1), whole[:1]
	}
	return d.signed(out, whole, tail, math.Signbit(v), true)
}
