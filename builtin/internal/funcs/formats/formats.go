// Package formats holds the functions that write and read numbers by a format.
package formats

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Functions returns the family.
func Functions() []expr.Function {
	return []expr.Function{
		declare("to_char(value, format)", 2, 2, "A number as text by a format of 0, 9, comma, point, $, S, MI and PR; a date "+
			"or timestamp by a datetime pattern; or a binary value as 'hex', 'base64' or 'utf-8'.", bindToChar, "to_varchar"),
		declare("to_number(text, format)", 2, 2, "The decimal read by a number format, as to_char takes.", bindToNumber),
		declare("try_to_number(text, format)", 2, 2, "As to_number, but NULL for a text that does not match.", bindToNumber),
		declare("format_number(number, digits)", 2, 2,
			"The number in groups of thousands, rounded to some digits, or else by a pattern such as '#,##0.00'.", bindFormatNumber),
		declare("format_string(format, value, ...)", 1, expr.Variadic,
			"The values by a format of Java's, with the conversions s, b, c, d, o, x, e, f, g, a, t, n and %.", bindFormatString, "printf"),
	}
}

func declare(signature string, least, most int, summary string, bind func(*expr.Binding) (*expr.Expr, error), aliases ...string) expr.Function {
	name, _, _ := strings.Cut(signature, "(")
	return expr.Function{
		Name: name, Aliases: aliases, Family: "Strings", Signatures: []string{signature}, Summary: summary,
		MinArgs: least, MaxArgs: most, Bind: bind,
	}
}

// byFormat returns a reader of a column of formats, which compiles one only when it differs from the last.
func byFormat[T any](formats *vec.Column, compile func(string) (T, error)) func(row int) (T, error) {
	var (
		texts    = kernel.Values[string](formats)
		last     = -1
		compiled T
		err      error
	)
	return func(row int) (T, error) {
		if last < 0 || texts[row] != texts[last] {
			compiled, err = compile(texts[row])
			last = row
		}
		return compiled, err
	}
}

// splitDigits takes apart a plain number, without its sign and the zeros that add nothing.
func splitDigits(text []byte) (whole, fraction []byte) {
	whole, fraction, _ = bytes.Cut(bytes.TrimPrefix(text, []byte("-")), []byte("."))
	return bytes.TrimLeft(whole, "0"), bytes.TrimRight(fraction, "0")
}

// increment adds one to the last digit of an unsigned number, which may have a point.
func increment(text []byte) []byte {
	for i := len(text) - 1; i >= 0; i-- {
		switch text[i] {
		case '.':
		case '9':
			text[i] = '0'
		default:
			text[i]++
			return text
		}
	}
	text = append(text, 0)
	copy(text[1:], text)
	text[0] = '1'
	return text
}

// roundDigits shortens an unsigned plain number in place to at most some digits after the point.
func roundDigits(text []byte, digits int, halfEven bool) []byte {
	point := bytes.IndexByte(text, '.')
	if point < 0 || len(text)-point-1 <= digits {
		return text
	}
	kept, dropped := bytes.TrimSuffix(text[:point+1+digits], []byte(".")), bytes.TrimRight(text[point+1+digits:], "0")
	if len(dropped) == 0 || dropped[0] < '5' || (halfEven && string(dropped) == "5" && kept[len(kept)-1]%2 == 0) {
		return kept
	}
	return increment(kept)
}

func appendRepeated(dst []byte, c byte, count int) []byte {
	for range count {
		dst = append(dst, c)
	}
	return dst
}

// appendGrouped writes digits, with zeros before them up to a count, and a comma between groups unless their size is 0.
func appendGrouped(dst, digits []byte, fewest, size int) []byte {
	for left := max(len(digits), fewest); left > 0; left-- {
		if left > len(digits) {
			dst = append(dst, '0')
		} else {
			dst = append(dst, digits[len(digits)-left])
		}
		if size > 0 && left > 1 && (left-1)%size == 0 {
			dst = append(dst, ',')
		}
	}
	return dst
}

func appendShortest(dst []byte, v float64) []byte { return strconv.AppendFloat(dst, v, 'f', -1, 64) }
