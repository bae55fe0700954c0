package align

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/lazy"
	"github.com/weft/weft/host/vec"
)

// lossless returns a value cast to a type, and the condition under which that loses nothing. The condition is nil if
// it always holds, and both are if it never does.
func lossless(c *calls, value *expr.Expr, to vec.Type) (cast, exact *expr.Expr) {
	from := value.Type
	if from.Kind == vec.Void {
		return expr.Lit(to, nil), nil
	}
	if !everyPart(from, to, related) {
		return nil, nil
	}
	try := calls{env: c.env, span: c.span}
	cast = try.tryCast(value, to)
	switch {
	case everyPart(from, to, widens):
	case from.Kind == vec.Binary:
		exact = try.call("is_valid_utf8", cast)
	case from.Kind == vec.String:
		if back := try.tryCast(cast, from); try.err == nil {
			exact = saysTheSame(value, back, to)
		}
	default:
		exact = try.call("<=>", try.tryCast(cast, from), value)
		// 2^63 casts to the greatest bigint, which casts to 2^63.
		if greatest := expr.Lit(vec.Int64.Type(), int64(math.MaxInt64)); from.Kind == vec.Int64 && to.IsFloat() {
			exact = try.call("and", exact, try.call("!=", value, greatest))
		} else if to.Kind == vec.Int64 && from.IsFloat() {
			exact = try.call("and", exact, try.call("!=", cast, greatest))
		}
	}
	if try.err != nil {
		return nil, nil
	}
	return cast, exact
}

// everyPart reports whether two types have one shape, with the same field names, and each pair of leaves passes a test.
func everyPart(from, to vec.Type, test func(from, to vec.Type) bool) bool {
	if from.Kind == vec.Void || from.Equal(to) {
		return true
	}
	if !from.IsNested() && !to.IsNested() {
		return test(from, to)
	}
	return from.Kind == to.Kind && slices.EqualFunc(from.Fields, to.Fields, func(f, t vec.Field) bool {
		return strings.EqualFold(f.Name, t.Name) && everyPart(f.Type, t.Type, test)
	})
}

// related rules out the casts that give a value another meaning, such as a number as seconds.
func related(from, to vec.Type) bool {
	isNumber := func(t vec.Type) bool { return t.IsNumeric() || t.Kind == vec.Bool }
	isTime := func(t vec.Type) bool { return t.Kind >= vec.Date && t.Kind <= vec.TimestampNTZ }
	return from.Kind == to.Kind || from.Kind == vec.String || to.Kind == vec.String ||
		(isNumber(from) && isNumber(to)) || (isTime(from) && isTime(to))
}

// widens reports whether every value of one type is one of another.
func widens(from, to vec.Type) bool {
	switch {
	case from.IsInteger() && to.IsInteger():
		return from.Kind <= to.Kind
	case to.Kind == vec.Float64:
		return from.Kind == vec.Float32 || (from.IsInteger() && from.Kind != vec.Int64)
	case from.Kind == vec.Decimal && to.Kind == vec.Decimal:
		return from.Scale <= to.Scale && from.Precision-from.Scale <= to.Precision-to.Scale
	case to.Kind == vec.String:
		// A timestamp's text has no zone, so it is ambiguous in the hour that clocks repeat.
		return from.Kind != vec.Binary && from.Kind != vec.Timestamp
	}
	return from.Kind == vec.String && to.Kind == vec.Binary
}

// saysTheSame compares a text with what it becomes when it is cast to a type and back.
func saysTheSame(written, back *expr.Expr, t vec.Type) *expr.Expr {
	same := strings.EqualFold
	switch {
	case t.IsNumeric():
		same = sameNumber
	case t.Kind == vec.Date:
		same = func(written, _ string) bool { return wholeDate().MatchString(written) }
	case t.Kind == vec.Timestamp:
		same = func(written, _ string) bool { return wholeInstant().MatchString(written) }
	case t.Kind == vec.TimestampNTZ:
		same = func(written, _ string) bool { return wholeWallTime().MatchString(written) }
	}
	kernel := func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		before, after := args[0].Flat(), args[1].Flat()
		texts, results, valid, out := before.Strings(), after.Strings(), after.Valid(), make([]bool, rows)
		for row := range out {
			if valid.Has(row) {
				text, result := texts.At(row), results.At(row)
				out[row] = text == result || same(strings.TrimSpace(text), result)
			}
		}
		return vec.New(vec.Bool.Type(), out, nil), nil
	}
	return &expr.Expr{
		Op: expr.Call, Type: vec.Bool.Type(), Name: "same_" + t.Kind.String(), Args: []*expr.Expr{written, back}, Kernel: kernel, Total: true,
	}
}

// Casts fill in a missing day, and drop a date's time, a wall time's zone and digits past the microsecond.
const (
	datePattern  = `^\d{4}-\d\d?-\d\d?`
	clockPattern = `[ T]\d\d?:\d\d?(:\d\d?(\.\d{0,6}0*)?)?`
)

var (
	wholeDate     = lazy.Regexp(datePattern + `([ T]00:00(:00(\.0*)?)?)?$`)
	wholeWallTime = lazy.Regexp(datePattern + `(` + clockPattern + `)?$`)
	wholeInstant  = lazy.Regexp(datePattern + `(` + clockPattern + `([ A-Z+-].*)?)?$`)
)

// sameNumber reports whether two texts spell one number. Leading zeros are part of a code, not of a number.
func sameNumber(written, back string) bool {
	if digits := strings.TrimLeft(written, "+-"); len(digits) > 1 && digits[0] == '0' && digits[1] >= '0' && digits[1] <= '9' {
		return false
	}
	digits, exponent, ok := significant(written)
	backDigits, backExponent, backOK := significant(back)
	return ok && backOK && digits == backDigits && (digits == "" || exponent == backExponent)
}

// significant returns a number's digits without zeros at either end, and the power of ten of the last.
func significant(number string) (digits string, exponent int, ok bool) {
	number = strings.TrimLeft(number, "+-")
	if at := strings.IndexAny(number, "eE"); at >= 0 {
		power, err := strconv.Atoi(number[at+1:])
		if err != nil {
			return "", 0, false
		}
		number, exponent = number[:at], power
	}
	whole, fraction, _ := strings.Cut(number, ".")
	all := whole + fraction
	digits = strings.TrimRight(all, "0")
	return strings.TrimLeft(digits, "0"), exponent - len(fraction) + len(all) - len(digits), strings.Trim(all, "0123456789") == ""
}
