package texts

import (
	"context"
	"errors"
	"math"
	"strings"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func sliceFunctions() []expr.Function {
	text := vec.String.Type()
	return []expr.Function{
		declare("length(str)", 1, 1, "The number of characters, or of bytes in a binary value.", bindLength(true, 1),
			"char_length", "character_length", "len"),
		declare("octet_length(str)", 1, 1, "The number of bytes.", bindLength(false, 1)),
		declare("bit_length(str)", 1, 1, "The number of bits.", bindLength(false, 8)),
		declare("substring(str, pos[, len]); substring(str FROM pos [FOR len])", 2, 3,
			"The part that starts at pos, which counts from the end if it is negative.", bindSubstring, "substr"),
		declare("left(str, len)", 2, 2, "The first len characters.", func(b *expr.Binding) (*expr.Expr, error) {
			return b.Env.Call(b.Span, "substring", b.Args[0], intLiteral(1), b.Args[1])
		}),
		declare("right(str, len)", 2, 2, "The last len characters.", total(vec.String, kernel.TextRows(text, right), vec.String, vec.Int32)),
		declare("trim(str); trim([BOTH | LEADING | TRAILING] [chars] FROM str)", 1, 2,
			"The string without spaces, or any of chars, at its ends.", bindTrim(strings.Trim, 0)),
		declare("btrim(str[, chars])", 1, 2, "The string without spaces, or any of chars, at its ends.", bindTrim(strings.Trim, 1)),
		declare("ltrim([chars, ]str)", 1, 2, "The string without spaces, or any of chars, at its start.", bindTrim(strings.TrimLeft, 0)),
		declare("rtrim([chars, ]str)", 1, 2, "The string without spaces, or any of chars, at its end.", bindTrim(strings.TrimRight, 0)),
		declare("substring_index(str, delim, count)", 3, 3, "What stands before the count-th delimiter, or after it from the end if count is negative.",
			total(vec.String, cutting(func(s, delimiter string, count int32) (string, error) {
				return substringIndex(s, delimiter, count), nil
			}), vec.String, vec.String, vec.Int32)),
		declare("split_part(str, delim, n)", 3, 3, "The n-th part between delimiters, from the end if n is negative, or an empty string.",
			fallible(vec.String, cutting(splitPart), vec.String, vec.String, vec.Int32)),
	}
}

func bindLength(inCharacters bool, factor int) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		return b.TotalCall(vec.Int32.Type(), func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
			values, out, u := args[0].Strings(), vec.Unset[int32](rows), units(!inCharacters) || unitsOf(args[0])
			for row, end := range values.Offsets[1:] {
				count := end - values.Offsets[row]
				if !u {
					count = u.count(values.At(row))
				}
				out[row] = int32(factor * count)
			}
			return vec.New(vec.Int32.Type(), out, args[0].Valid()), nil
		}), coerce.Arg(b, 0, vec.String, vec.Binary)
	}
}

func bindSubstring(b *expr.Binding) (*expr.Expr, error) {
	withDefaults(b, 3, intLiteral(math.MaxInt32))
	kind := bytesKind(b.Args[0])
	general := kernel.TextRows(kind.Type(), func(args []*vec.Column) func([]byte, int) ([]byte, error) {
		values, positions, lengths, u := args[0].Strings(), vec.Values[int32](args[1]), vec.Values[int32](args[2]), unitsOf(args[0])
		return func(dst []byte, row int) ([]byte, error) {
			return append(dst, u.substring(values.At(row), int(positions[row]), int(lengths[row]))...), nil
		}
	})
	return total(kind, func(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		position, fixedPosition := args[1].Constant()
		length, fixedLength := args[2].Constant()
		if !fixedPosition || !fixedLength || unitsOf(args[0]) == characters {
			return general(ctx, args, rows)
		}
		out := byteRanges(args[0].Strings(), int(vec.Values[int32](position)[0]), int(vec.Values[int32](length)[0]))
		return vec.NewStrings(kind.Type(), out, kernel.Valid(args...)), nil
	}, kind, vec.Int32)(b)
}

// byteRanges is substring in bytes, for every row.
func byteRanges(in *vec.Strings, position, length int) vec.Strings {
	length = max(length, 0)
	data, offsets := vec.Unset[byte](min(in.Size(), in.Len()*length)+kernel.Slack), vec.Unset[int](len(in.Offsets))
	at, start := 0, in.Offsets[0]
	offsets[0] = 0
	for row, end := range in.Offsets[1:] {
		from := start + max(position-1, 0)
		if position < 0 {
			from = end + position
		}
		at = kernel.Put(data, at, in.Data, min(max(from, start), end), min(max(from+length, start), end))
		offsets[row+1], start = at, end
	}
	return vec.Strings{Offsets: offsets, Data: data[:at]}
}

func right(args []*vec.Column) func([]byte, int) ([]byte, error) {
	values, lengths, u := args[0].Strings(), vec.Values[int32](args[1]), unitsOf(args[0])
	return func(dst []byte, row int) ([]byte, error) {
		s := values.At(row)
		return append(dst, s[u.offset(s, u.count(s)-int(lengths[row])):]...), nil
	}
}

// bindTrim takes the characters to remove from the argument at charsAt, if there are two.
func bindTrim(trim func(s, chars string) string, charsAt int) binder {
	text := vec.String.Type()
	return func(b *expr.Binding) (*expr.Expr, error) {
		compute := kernel.TextRows(text, func(args []*vec.Column) func([]byte, int) ([]byte, error) {
			values := args[0].Strings()
			return func(dst []byte, row int) ([]byte, error) {
				s := values.At(row)
				if s != "" && (s[0] == ' ' || s[len(s)-1] == ' ') {
					s = trim(s, " ")
				}
				return append(dst, s...), nil
			}
		})
		if len(b.Args) == 2 {
			compute = kernel.Map2(text, func(first, second string) string {
				if charsAt == 0 {
					return trim(second, first)
				}
				return trim(first, second)
			})
		}
		return total(vec.String, compute, vec.String)(b)
	}
}

// cutting is for a function that gives a part of a string. It copies each part at once, which spares the collector.
func cutting(cut func(s, delimiter string, n int32) (string, error)) expr.Kernel {
	return kernel.TextRows(vec.String.Type(), func(args []*vec.Column) func([]byte, int) ([]byte, error) {
		column, mask := kernel.Unspread(args[1])
		values, delimiters, counts := args[0].Strings(), column.Strings(), vec.Values[int32](args[2])
		return func(dst []byte, row int) ([]byte, error) {
			part, err := cut(values.At(row), delimiters.At(row&mask), counts[row])
			return append(dst, part...), err
		}
	})
}

// substringIndex lets delimiters overlap, as Spark does.
func substringIndex(s, delimiter string, count int32) string {
	if delimiter == "" || count == 0 {
		return ""
	}
	if count > 0 {
		at := -1
		for ; count > 0; count-- {
			next := strings.Index(s[at+1:], delimiter)
			if next < 0 {
				return s
			}
			at += 1 + next
		}
		return s[:at]
	}
	end := len(s) + 1
	for ; count < 0; count++ {
		at := strings.LastIndex(s[:end-1], delimiter)
		if at < 0 {
			return s
		}
		end = at + len(delimiter)
	}
	return s[end:]
}

func splitPart(s, delimiter string, n int32) (string, error) {
	switch {
	case n == 0:
		return "", errors.New("split_part: parts count from 1 or from -1, so 0 is not a valid index")
	case delimiter == "" && (n == 1 || n == -1):
		return s, nil
	case delimiter == "":
		return "", nil
	case n < 0:
		n += int32(strings.Count(s, delimiter)) + 2
	}
	for more := true; more && n > 0; n-- {
		var part string
		if part, s, more = strings.Cut(s, delimiter); n == 1 {
			return part, nil
		}
	}
	return "", nil
}
