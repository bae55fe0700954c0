package mysql

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/host/vec"
)

var (
	plainNumber = regexp.MustCompile(`^'-?\d+(\.\d+)?'$`)
	clockTime   = regexp.MustCompile(`^-?\d{2,3}:\d\d:\d\d(\.\d+)?$`)
	member      = regexp.MustCompile(`'((?:[^']|'')*)'`)
)

// fit reports whether a column keeps a row's value, which is given with its literal too. It looks only for the changes
// that the server makes without a word, even in strict mode.
type fit func(c *vec.Column, row int, literal []byte) bool

func always(*vec.Column, int, []byte) bool { return true }

// fitOf returns nil if the column does not take values of the type.
func (n native) fitOf(t vec.Type) fit {
	own, _ := n.weftType()
	switch {
	case t.Kind == vec.Void:
		return always
	case own.IsFloat():
		return n.floatFit(own, t)
	case own.IsNumeric() || n.name == "decimal" || n.name == "bit":
		return n.exactFit(t)
	case isMoment(own.Kind) && isMoment(t.Kind):
		return n.momentFit(t)
	case own.Kind == vec.Binary && t.IsBytes():
		return func(c *vec.Column, row int, _ []byte) bool {
			return n.name != "binary" || len(c.Strings().Bytes(row)) == n.size
		}
	case own.Kind == vec.String && t.Kind == vec.String:
		keeps := n.textFit()
		return func(c *vec.Column, row int, _ []byte) bool { return keeps(c.Strings().At(row)) }
	case (strings.HasSuffix(n.name, "char") || strings.HasSuffix(n.name, "text")) && (t.IsInteger() || t.Kind == vec.Decimal || t.Kind == vec.Date):
		return always
	}
	return nil
}

func (n native) exactFit(t vec.Type) fit {
	scale := max(n.scale, 0)
	switch {
	case n.name == "year" && t.IsInteger():
		return func(_ *vec.Column, _ int, literal []byte) bool { return len(literal) == 4 || string(literal) == "0" }
	case n.name == "year":
		return nil
	case t.IsInteger() || t.Kind == vec.Bool || t.Kind == vec.Decimal:
		return func(_ *vec.Column, _ int, literal []byte) bool {
			return places(literal) <= scale && (n.name != "bit" || literal[0] != '-')
		}
	case n.name == "bit":
		return nil
	case t.IsFloat():
		return func(_ *vec.Column, _ int, literal []byte) bool {
			number, _ := strconv.ParseFloat(string(literal), 64)
			return math.Abs(number) <= 1<<53 && places(textOf(number)) <= scale
		}
	case t.Kind == vec.String:
		return func(c *vec.Column, row int, literal []byte) bool {
			return plainNumber.Match(literal) && places(c.Strings().Bytes(row)) <= scale
		}
	}
	return nil
}

func (n native) floatFit(own, t vec.Type) fit {
	switch {
	case t.IsFloat() && t.Width() <= own.Width() && n.scale < 0:
		return always
	case !t.IsNumeric():
		return nil
	}
	return func(_ *vec.Column, _ int, literal []byte) bool {
		number, same := nearestFloat(string(literal), own.Width()*8)
		if t.IsFloat() {
			exact, _ := strconv.ParseFloat(string(literal), 64)
			same = own.Kind == vec.Float64 || float64(float32(exact)) == exact
		}
		return same && (n.scale < 0 || places(strconv.AppendFloat(nil, number, 'f', -1, own.Width()*8)) <= n.scale)
	}
}

func (n native) momentFit(t vec.Type) fit {
	if t.Kind == vec.Date {
		return always
	}
	step := decimal.Pow10Int64(6 - min(max(n.size, 0), 6))
	if n.name == "date" {
		step *= 24 * 60 * 60
	}
	return func(c *vec.Column, row int, _ []byte) bool { return vec.Values[int64](c)[row]%step == 0 }
}

func (n native) textFit() func(string) bool {
	var members []string
	unescape := strings.NewReplacer("''", "'", `\\`, `\`, `\n`, "\n", `\r`, "\r", `\0`, "\x00")
	for _, match := range member.FindAllStringSubmatch(n.text, -1) {
		members = append(members, unescape.Replace(match[1]))
	}
	switch n.name {
	case "char":
		return func(text string) bool { return !strings.HasSuffix(text, " ") }
	case "time":
		return func(text string) bool { return clockTime.MatchString(text) && places([]byte(text)) <= max(n.size, 0) }
	case "enum":
		return func(text string) bool { return slices.Contains(members, text) }
	case "set":
		return func(text string) bool {
			left := members
			for chosen := range strings.SplitSeq(text, ",") {
				at := slices.Index(left, chosen)
				if at < 0 {
					return text == ""
				}
				left = left[at+1:]
			}
			return true
		}
	}
	return func(string) bool { return true }
}
