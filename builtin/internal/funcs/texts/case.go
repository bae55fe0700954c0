package texts

import (
	"context"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/transform"

	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func caseFunctions() []expr.Function {
	return []expr.Function{
		declare("upper(str)", 1, 1, "The string in upper case.", total(vec.String, changeCase('a', cases.Upper), vec.String), "ucase"),
		declare("lower(str)", 1, 1, "The string in lower case.", total(vec.String, changeCase('A', cases.Lower), vec.String), "lcase"),
		declare("initcap(str)", 1, 1, "The string in lower case, with a capital at its start and after each space.",
			total(vec.String, kernel.TextRows(vec.String.Type(), initcap), vec.String)),
	}
}

// caser applies Unicode's full case mappings, in which one letter may become several. One goroutine uses it.
type caser struct {
	mapping cases.Caser
	source  []byte
}

func (c *caser) append(dst []byte, s string) []byte {
	c.source = append(c.source[:0], s...)
	dst, _, _ = transform.Append(c.mapping, dst, c.source) // case mappings copy what they cannot read
	return dst
}

// flipCase changes the case of the ASCII letters from first, which is 'a' or 'A'.
func flipCase(text []byte, first byte) {
	for i, c := range text {
		var flip byte
		if c-first < 26 {
			flip = 0x20
		}
		text[i] = c ^ flip
	}
}

func changeCase(first byte, mapping func(language.Tag, ...cases.Option) cases.Caser) expr.Kernel {
	general := kernel.TextRows(vec.String.Type(), func(args []*vec.Column) func([]byte, int) ([]byte, error) {
		values, c := args[0].Strings(), caser{mapping: mapping(language.Und)}
		return func(dst []byte, row int) ([]byte, error) {
			s := values.At(row)
			if !isASCII(s) {
				return c.append(dst, s), nil
			}
			dst = append(dst, s...)
			flipCase(dst[len(dst)-len(s):], first)
			return dst, nil
		}
	})
	return func(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		if !allASCII(args[0]) {
			return general(ctx, args, rows)
		}
		in := args[0].Strings()
		start := in.Offsets[0]
		out := vec.Strings{Offsets: make([]int, rows+1), Data: append([]byte{}, in.Data[start:in.Offsets[rows]]...)}
		for i := range out.Offsets {
			out.Offsets[i] = in.Offsets[i] - start
		}
		flipCase(out.Data, first)
		return vec.NewStrings(args[0].Type, out, args[0].Valid()), nil
	}
}

func initcap(args []*vec.Column) func([]byte, int) ([]byte, error) {
	values := args[0].Strings()
	lower, title := caser{mapping: cases.Lower(language.Und)}, caser{mapping: cases.Title(language.Und)}
	var lowered []byte
	return func(dst []byte, row int) ([]byte, error) {
		for word := range strings.SplitAfterSeq(values.At(row), " ") {
			if word != "" && isASCII(word) {
				start := len(dst)
				dst = append(dst, word...)
				flipCase(dst[start:start+1], 'a')
				flipCase(dst[start+1:], 'A')
				continue
			}
			// The whole word is lowered, since a sigma's form depends on the letters before it.
			_, size := utf8.DecodeRuneInString(word)
			lowered = lower.append(lowered[:0], word[:size])
			skip := len(lowered)
			lowered = lower.append(lowered[:0], word)
			dst = append(title.append(dst, word[:size]), lowered[skip:]...)
		}
		return dst, nil
	}
}
