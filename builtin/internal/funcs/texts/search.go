package texts

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func searchFunctions() []expr.Function {
	number := vec.Int32.Type()
	return []expr.Function{
		declare("contains(str, part)", 2, 2, "Whether part occurs in the string.", bindTest(strings.Contains, kernel.Contains)),
		declare("startswith(str, prefix)", 2, 2, "Whether the string starts with prefix.", bindTest(strings.HasPrefix, kernel.StartsWith)),
		declare("endswith(str, suffix)", 2, 2, "Whether the string ends with suffix.", bindTest(strings.HasSuffix, kernel.EndsWith)),
		declare("instr(str, part)", 2, 2, "The position of the first occurrence of part, or 0.",
			total(vec.Int32, kernel.Map2(number, func(s, part string) int32 { return locate(part, s, 1) }), vec.String)),
		declare("locate(part, str[, pos]); position(part IN str)", 2, 3, "The position of the first occurrence of part at or after pos, or 0.",
			bindLocate, "position"),
		declare("find_in_set(str, list)", 2, 2, "The place of the string in a comma-separated list, or 0.",
			total(vec.Int32, kernel.Map2(number, findInSet), vec.String)),
		declare("ascii(str)", 1, 1, "The code point of the first character, or 0.", total(vec.Int32, kernel.Map1(number, firstCode), vec.String)),
		declare("luhn_check(str)", 1, 1, "Whether the string is digits with a valid Luhn check digit.",
			total(vec.Bool, kernel.Map1(vec.Bool.Type(), luhnCheck), vec.String)),
	}
}

// bindTest takes a test of one row, and one of all rows against a constant.
func bindTest(test func(s, part string) bool, testAll func(*vec.Strings, []byte) []bool) binder {
	general := kernel.Map2(vec.Bool.Type(), test)
	return func(b *expr.Binding) (*expr.Expr, error) {
		return total(vec.Bool, func(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
			one, constant := args[1].Constant()
			if !constant {
				return general(ctx, args, rows)
			}
			out := testAll(args[0].Strings(), one.Strings().Bytes(0))
			return vec.New(vec.Bool.Type(), out, kernel.Valid(args...)), nil
		}, bytesKind(b.Args...))(b)
	}
}

func bindLocate(b *expr.Binding) (*expr.Expr, error) {
	withDefaults(b, 3, intLiteral(1))
	return total(vec.Int32, func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		parts, values, starts := kernel.Values[string](args[0]), args[1].Strings(), vec.Values[int32](args[2])
		out, valid, hasStart := make([]int32, rows), kernel.Valid(args[:2]...).Copy(rows), args[2].Valid()
		for row := range out {
			if hasStart.Has(row) {
				out[row] = locate(parts[row], values.At(row), int(starts[row]))
			} else {
				valid.Set(row) // Spark gives 0 for a NULL start, whatever the others are
			}
		}
		return vec.New(vec.Int32.Type(), out, valid), nil
	}, vec.String, vec.String, vec.Int32)(b)
}

func locate(part, s string, start int) int32 {
	if start < 1 {
		return 0
	}
	if part == "" {
		return 1
	}
	s = s[characters.offset(s, start-1):]
	at := strings.Index(s, part)
	if at < 0 {
		return 0
	}
	return int32(start + characters.count(s[:at]))
}

func findInSet(s, list string) int32 {
	var place int32
	for item := range strings.SplitSeq(list, ",") {
		if place++; item == s {
			return place
		}
	}
	return 0
}

func firstCode(s string) int32 {
	if s == "" {
		return 0
	}
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

func luhnCheck(s string) bool {
	sum := 0
	for i := range len(s) {
		digit := int(s[len(s)-1-i] - '0')
		if digit > 9 {
			return false
		}
		digit <<= i & 1
		sum += digit/10 + digit%10
	}
	return s != "" && sum%10 == 0
}
