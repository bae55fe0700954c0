package texts

import (
	"context"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func editFunctions() []expr.Function {
	text := vec.String.Type()
	return []expr.Function{
		declare("lpad(str, len[, pad])", 2, 3, "The string padded on the left, or cut, to len characters.", bindPad(true)),
		declare("rpad(str, len[, pad])", 2, 3, "The string padded on the right, or cut, to len characters.", bindPad(false)),
		declare("repeat(str, n)", 2, 2, "The string n times.", fallible(vec.String, kernel.Text2(text, repeat), vec.String, vec.Int32)),
		declare("space(n)", 1, 1, "A string of n spaces.", fallible(vec.String,
			kernel.Text1(text, func(dst []byte, n int32) ([]byte, error) { return repeat(dst, " ", n) }), vec.Int32)),
		declare("replace(str, search[, replacement])", 2, 3, "The string with each occurrence of search replaced, or removed.",
			func(b *expr.Binding) (*expr.Expr, error) {
				withDefaults(b, 3, stringLiteral(""))
				return fallible(vec.String, replaceColumn, vec.String)(b)
			}),
		declare("translate(str, from, to)", 3, 3, "The string with each character of from replaced by the one at its place in to, or removed.",
			total(vec.String, kernel.TextRows(text, translate), vec.String)),
		declare("overlay(str, replacement, pos[, len]); overlay(str PLACING replacement FROM pos [FOR len])", 3, 4,
			"The string with len characters at pos replaced; by default as many as the replacement has.", bindOverlay),
		declare("mask(str[, upperChar[, lowerChar[, digitChar[, otherChar]]]])", 1, 5,
			"The string with capitals as X, small letters as x and digits as n. NULL keeps a kind of character.", bindMask),
		declare("chr(n)", 1, 1, "The character with the code n modulo 256.", total(vec.String, kernel.Text1(text, chr), vec.Int64), "char"),
		declare("quote(str)", 1, 1, "The string in single quotes, with a backslash before each of its own.",
			fallible(vec.String, kernel.Text1(text, func(dst []byte, s string) ([]byte, error) {
				dst, err := replace(append(dst, '\''), s, "'", `\'`)
				return append(dst, '\''), err
			}), vec.String)),
	}
}

func bindPad(left bool) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		if b.Args[0].Type.Kind == vec.Binary {
			withDefaults(b, 3, expr.Lit(vec.Binary.Type(), []byte{0}))
		}
		withDefaults(b, 3, stringLiteral(" "))
		kind := bytesKind(b.Args[0], b.Args[2])
		return fallible(kind, kernel.TextRows(kind.Type(), func(args []*vec.Column) func([]byte, int) ([]byte, error) {
			values, lengths, pads := args[0].Strings(), vec.Values[int32](args[1]), kernel.Values[string](args[2])
			u := unitsOf(args[0], args[2])
			return func(dst []byte, row int) ([]byte, error) {
				return u.pad(dst, values.At(row), int(lengths[row]), pads[row], left)
			}
		}), kind, vec.Int32, kind)(b)
	}
}

func (u units) pad(dst []byte, s string, length int, pad string, left bool) ([]byte, error) {
	missing, size := length-u.count(s), u.count(pad)
	if missing <= 0 || size == 0 {
		return append(dst, s[:u.offset(s, length)]...), nil
	}
	if !left {
		dst, s = append(dst, s...), ""
	}
	dst, err := repeat(dst, pad, int32(missing/size))
	return append(append(dst, pad[:u.offset(pad, missing%size)]...), s...), err
}

func repeat(dst []byte, s string, n int32) ([]byte, error) {
	size := len(s) * int(max(n, 0))
	if err := checkRoom(dst, size); err != nil || size == 0 {
		return dst, err
	}
	start := len(dst)
	for dst = append(slices.Grow(dst, size), s...); len(dst) < start+size; {
		dst = append(dst, dst[start:min(len(dst), 2*start+size-len(dst))]...)
	}
	return dst, nil
}

func replace(dst []byte, s, search, replacement string) ([]byte, error) {
	for search != "" {
		before, after, found := strings.Cut(s, search)
		if !found {
			break
		}
		if err := checkRoom(dst, len(replacement)); err != nil {
			return nil, err
		}
		dst, s = append(append(dst, before...), replacement...), after
	}
	return append(dst, s...), nil
}

// replaceColumn finds a constant in all rows at once, and copies what lies between its occurrences in whole runs.
func replaceColumn(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
	general := kernel.Text3(vec.String.Type(), replace)
	search, fixedSearch := args[1].Constant()
	with, fixedWith := args[2].Constant()
	if !fixedSearch || !fixedWith {
		return general(ctx, args, rows)
	}
	in, needle, replacement := args[0].Strings(), search.Strings().Bytes(0), with.Strings().Bytes(0)
	if len(needle) == 0 || len(needle) > kernel.MaxNeedle {
		return general(ctx, args, rows)
	}
	found := kernel.Find(in, needle)
	most := in.Size() + found.Count()*max(len(replacement)-len(needle), 0)
	if most > maxResultBytes {
		return general(ctx, args, rows)
	}
	data, offsets, padded := vec.Unset[byte](most+kernel.Slack), vec.Unset[int](rows+1), kernel.Padded(replacement)
	at, copied, from := 0, in.Offsets[0], in.Offsets[0]
	offsets[0] = 0
	for row, end := range in.Offsets[1:] {
		for next := found.Next(from, end); next >= 0; next = found.Next(copied, end) {
			at = kernel.Put(data, at, in.Data, copied, next)
			at, copied = kernel.Put(data, at, padded, 0, len(replacement)), next+len(needle)
		}
		offsets[row+1], from = at+end-copied, end
	}
	at += copy(data[at:], in.Data[copied:from])
	return vec.NewStrings(vec.String.Type(), vec.Strings{Offsets: offsets, Data: data[:at]}, kernel.Valid(args...)), nil
}

// translation maps characters to others, or to removed. Zero stands for no change.
type translation struct {
	from, to string
	ascii    [utf8.RuneSelf]rune
	others   map[rune]rune
}

const removed = -1

func (t *translation) set(from, to string) {
	clear(t.ascii[:])
	clear(t.others)
	t.from, t.to = from, to
	for _, r := range from {
		target, size := utf8.DecodeRuneInString(to)
		if to = to[size:]; size == 0 || target == 0 {
			target = removed
		}
		if r < utf8.RuneSelf && t.ascii[r] == 0 {
			t.ascii[r] = target
		} else if r >= utf8.RuneSelf && t.others[r] == 0 {
			t.others[r] = target
		}
	}
}

func translate(args []*vec.Column) func([]byte, int) ([]byte, error) {
	values, from, to := args[0].Strings(), kernel.Values[string](args[1]), kernel.Values[string](args[2])
	t := translation{others: map[rune]rune{}}
	return func(dst []byte, row int) ([]byte, error) {
		if from[row] != t.from || to[row] != t.to {
			t.set(from[row], to[row])
		}
		for _, r := range values.At(row) {
			var target rune
			if r < utf8.RuneSelf {
				target = t.ascii[r]
			} else {
				target = t.others[r]
			}
			if target == 0 {
				dst = utf8.AppendRune(dst, r)
			} else if target != removed {
				dst = utf8.AppendRune(dst, target)
			}
		}
		return dst, nil
	}
}

func bindOverlay(b *expr.Binding) (*expr.Expr, error) {
	withDefaults(b, 4, intLiteral(-1))
	if one, other := b.Args[0].Type.Kind, b.Args[1].Type.Kind; (one == vec.Binary) != (other == vec.Binary) {
		return nil, b.Errorf(1, "the value and its replacement must both be strings or both binary")
	}
	kind := bytesKind(b.Args[:2]...)
	return total(kind, kernel.TextRows(kind.Type(), func(args []*vec.Column) func([]byte, int) ([]byte, error) {
		values, replacements, u := args[0].Strings(), kernel.Values[string](args[1]), unitsOf(args[:2]...)
		positions, lengths := vec.Values[int32](args[2]), vec.Values[int32](args[3])
		return func(dst []byte, row int) ([]byte, error) {
			s, position, length := values.At(row), positions[row], lengths[row]
			if length < 0 {
				length = int32(u.count(replacements[row]))
			}
			dst = append(append(dst, u.substring(s, 1, int(position-1))...), replacements[row]...)
			return append(dst, u.substring(s, int(position+length), math.MaxInt32)...), nil
		}
	}), kind, kind, vec.Int32)(b)
}

func bindMask(b *expr.Binding) (*expr.Expr, error) {
	withDefaults(b, 5, stringLiteral("X"), stringLiteral("x"), stringLiteral("n"), expr.Lit(vec.String.Type(), nil))
	if err := coerce.Args(b, vec.String); err != nil {
		return nil, err
	}
	var masks [4]string
	for i := range masks {
		value, err := b.Constant(i + 1)
		if err != nil {
			return nil, err
		}
		if masks[i], _ = value.(string); value != nil && utf8.RuneCountInString(masks[i]) != 1 {
			return nil, b.Errorf(i+1, "argument %d must be one character, or NULL", i+2)
		}
	}
	compute := kernel.Text1(vec.String.Type(), func(dst []byte, s string) ([]byte, error) { return mask(dst, s, &masks), nil })
	return b.TotalCall(vec.String.Type(), onFirstArgument(compute)), nil
}

func mask(dst []byte, s string, masks *[4]string) []byte {
	for _, r := range s {
		with := masks[3]
		switch {
		case utf16.RuneLen(r) == 2: // Spark masks each half of a surrogate pair, as neither letter nor digit
			dst = append(dst, with...)
		case unicode.IsUpper(r):
			with = masks[0]
		case unicode.IsLower(r):
			with = masks[1]
		case unicode.IsDigit(r):
			with = masks[2]
		}
		if dst = append(dst, with...); with == "" {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

func chr(dst []byte, n int64) ([]byte, error) {
	if n < 0 {
		return dst, nil
	}
	return utf8.AppendRune(dst, rune(n&0xFF)), nil
}
