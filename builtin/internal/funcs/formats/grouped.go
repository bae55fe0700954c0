package formats

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// maxFraction is where Java stops writing the digits of a double.
const maxFraction = 340

// exactFraction digits after the point show any double exactly.
const exactFraction = 1074

const affixShape = `((?:[^#0,.;'¤‰]|'[^']*')*)`

var layoutShape = regexp.MustCompile(`^` + affixShape + `([#,]*[0,]*)(?:\.(0*)(#*))?(?:E(0+))?` + affixShape +
	`(?:;` + affixShape + `[#0,.]*(?:E0+)?` + affixShape + `)?$`)

// layout is a pattern of Java's DecimalFormat.
type layout struct {
	positive, negative        [2]string // what goes before and after
	group, fewestWhole        int
	fewest, most              int // digits after the point
	mostWhole, exponentDigits int // for a pattern with an exponent
	percent, alwaysHasPoint   bool
}

func thousands(digits int) layout {
	digits = min(digits, maxFraction)
	return layout{negative: [2]string{"-"}, group: 3, fewestWhole: 1, fewest: digits, most: digits}
}

func newLayout(pattern string) (layout, error) {
	m := layoutShape.FindStringSubmatch(cmp.Or(pattern, "#,##0"))
	if m == nil || m[2]+m[3]+m[4] == "" || strings.HasSuffix(m[2], ",") || strings.HasPrefix(m[6], "E") {
		return layout{}, fmt.Errorf("format_number: the pattern %.80q is not supported: write one such as '$#,##0.00;(#)'", pattern)
	}
	l := layout{fewestWhole: strings.Count(m[2], "0"), fewest: len(m[3]), most: len(m[3]) + len(m[4])}
	l.mostWhole, l.exponentDigits = len(m[2])-strings.Count(m[2], ","), len(m[5])
	if comma := strings.LastIndexByte(m[2], ','); comma >= 0 {
		l.group = len(m[2]) - comma - 1
	}
	hasPoint := strings.HasPrefix(m[0][len(m[1])+len(m[2]):], ".")
	if l.alwaysHasPoint = hasPoint && (l.most == 0 || m[2] == ""); hasPoint && l.fewestWhole+l.fewest == 0 {
		// Java reads #.## as 0.## and .## as .0#.
		l.fewestWhole, l.fewest = min(len(m[2]), 1), 1-min(len(m[2]), 1)
	}
	l.positive = [2]string{l.affix(m[1]), l.affix(m[6])}
	if l.negative = [2]string{l.affix(m[7]), l.affix(m[8])}; m[7]+m[8] == "" || l.negative == l.positive {
		l.negative = [2]string{"-" + l.positive[0], l.positive[1]}
	}
	return l, nil
}

// affix removes quotes, and notes a percent sign outside them.
func (l *layout) affix(text string) string {
	parts := strings.Split(strings.ReplaceAll(text, "''", "\x00"), "'")
	for i := 0; i < len(parts); i += 2 {
		l.percent = l.percent || strings.Contains(parts[i], "%")
	}
	return strings.ReplaceAll(strings.Join(parts, ""), "\x00", "'")
}

// write takes an unsigned plain number that is already rounded unless there is an exponent, or the sign of infinity.
func (l *layout) write(dst, plain []byte, negative bool) []byte {
	affixes := l.positive
	if negative {
		affixes = l.negative
	}
	if dst = append(dst, affixes[0]...); plain[0] > '9' {
		return append(append(dst, plain...), affixes[1]...)
	}
	if l.exponentDigits > 0 {
		return append(l.writeScientific(dst, plain), affixes[1]...)
	}
	whole, fraction := splitDigits(plain)
	hasFraction := len(fraction)+l.fewest > 0
	if dst = appendGrouped(dst, whole, l.fewestWhole, l.group); !hasFraction && len(whole)+l.fewestWhole == 0 {
		dst = append(dst, '0')
	}
	if hasFraction || l.alwaysHasPoint {
		dst = appendRepeated(append(append(dst, '.'), fraction...), '0', l.fewest-len(fraction))
	}
	return append(dst, affixes[1]...)
}

func bindFormatNumber(b *expr.Binding) (*expr.Expr, error) {
	var err error
	switch from := b.Args[0].Type; {
	case from.IsFloat() || from.Kind == vec.Void:
		err = coerce.Cast(b, 0, vec.Float64.Type())
	case from.IsNumeric():
		err = coerce.Arg(b, 0, vec.Decimal)
	default:
		err = coerce.Mismatch(b, 0, "a number")
	}
	if err != nil {
		return nil, err
	}
	if kind := b.Args[1].Type.Kind; kind != vec.Int32 && kind != vec.String && kind != vec.Void {
		return nil, coerce.Mismatch(b, 1, "an int or a string")
	}
	t := vec.String.Type()
	err = coerce.Arg(b, 1, vec.Int32, vec.String)
	return b.Call(t, kernel.TextRows(t, func(args []*vec.Column) func([]byte, int) ([]byte, error) {
		layoutAt, write := layouts(args[1]), numberWriter(args[0])
		return func(dst []byte, row int) ([]byte, error) {
			l, err := layoutAt(row)
			if err != nil {
				return nil, err
			}
			return write(dst, l, row), nil
		}
	})), err
}

func layouts(column *vec.Column) func(row int) (layout, error) {
	if column.Type.Kind == vec.String {
		return byFormat(column, newLayout)
	}
	digits := kernel.Values[int32](column)
	return func(row int) (layout, error) {
		if digits[row] < 0 {
			return layout{}, kernel.ErrNull
		}
		return thousands(int(digits[row])), nil
	}
}

func numberWriter(column *vec.Column) func(dst []byte, l layout, row int) []byte {
	var plain []byte
	if column.Type.Kind == vec.Decimal {
		values := kernel.Values[vec.Int128](column)
		return func(dst []byte, l layout, row int) []byte {
			if plain = values[row].AppendDecimal(plain[:0], column.Type.Scale); l.percent {
				plain = timesHundred(plain)
			}
			unsigned, negative := bytes.CutPrefix(plain, []byte("-"))
			if l.exponentDigits == 0 {
				unsigned = roundDigits(unsigned, l.most, true)
			}
			return l.write(dst, unsigned, negative)
		}
	}
	values := kernel.Values[float64](column)
	return func(dst []byte, l layout, row int) []byte {
		v := math.Abs(values[row])
		if l.percent {
			v *= 100
		}
		switch plain = appendShortest(plain[:0], v); {
		case math.IsNaN(v):
			return append(dst, "NaN"...)
		case math.IsInf(v, 0):
			plain = append(plain[:0], "∞"...)
		case l.exponentDigits > 0:
			// What looks like a tie in the shortest digits is decided by the exact value.
			if digits, _ := significant(plain); len(digits) == l.mostWhole+l.most+1 {
				plain = strconv.AppendFloat(plain[:0], v, 'f', exactFraction, 64)
			} else {
				plain = appendShortest(plain[:0], v)
			}
		default:
			if _, fraction := splitDigits(plain); len(fraction) > l.most {
				plain = strconv.AppendFloat(plain[:0], v, 'f', l.most, 64)
			}
		}
		return l.write(dst, plain, math.Signbit(values[row]))
	}
}

func timesHundred(plain []byte) []byte {
	point := bytes.IndexByte(plain, '.')
	if plain = append(plain, "00"...); point >= 0 {
		plain[point], plain[point+1], plain[point+2] = plain[point+1], plain[point+2], '.'
	}
	return plain
}
