package texts

import (
	"context"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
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
	// A mapping that runs out of room resumes without knowing that a sigma ends a word. No letter more than triples.
	dst = slices.Grow(dst, 3*len(s)+utf8.UTFMax)
	dst, _, _ = transform.Append(c.mapping, dst, c.source) // case mappings copy what they cannot read
	return dst
}

// flipCase copies ASCII text, and changes the case of the letters from first, which is 'a' or 'A'. It reports whether
// the text was all ASCII.
func flipCase(out, text []byte, first byte) bool {
	const ones = 0x0101010101010101
	// The sums carry to a byte's top bit from the first letter on, and from past the last.
	fromFirst, pastLast := ones*uint64(0x80-first), ones*uint64(0x80-first-26)
	var seen uint64
	i := 0
	for out = out[:len(text)]; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i : i+8])
		binary.LittleEndian.PutUint64(out[i:i+8], word^((word+fromFirst)^(word+pastLast))&highBits>>2)
		seen |= word
	}
	for ; i < len(text); i++ {
		out[i], seen = flipped(text[i], first), seen|uint64(text[i])
	}
	return seen&highBits == 0
}

func flipped(c, first byte) byte {
	var flip byte
	if c-first < 26 {
		flip = 0x20
	}
	return c ^ flip
}

// alphabets holds the other case of each Latin, Greek and Cyrillic letter, as UTF-8 with its length in the last byte.
// The length is 0 for a letter whose mapping depends on those around it.
type alphabets [0x530][8]byte

func newAlphabets(mapping cases.Caser) *alphabets {
	var table alphabets
	for r := range table {
		if mapped := mapping.String(string(rune(r))); r != 'Σ' || mapped == "Σ" {
			table[r][7] = byte(copy(table[r][:7], mapped))
		}
	}
	return &table
}

// append gives up on text that needs the full mappings. Dst must have room for three times s, and 8 bytes.
func (table *alphabets) append(dst []byte, s string) (_ []byte, ok bool) {
	at := len(dst)
	dst = dst[:cap(dst)]
	for _, r := range s {
		switch {
		case int(r) < len(table) && table[r][7] != 0:
			*(*[8]byte)(dst[at:]) = table[r]
			at += int(table[r][7])
		case r >= 0x2000 && r < 0x2100, r >= 0x3000 && r < 0xA000, r >= 0xAC00 && r < 0xD800, r >= 0x1F000:
			// Punctuation, the scripts of East Asia and emoji have no case.
			at += utf8.EncodeRune(dst[at:], r)
		default:
			return nil, false
		}
	}
	return dst[:at], true
}

func changeCase(first byte, mapping func(language.Tag, ...cases.Option) cases.Caser) expr.Kernel {
	table := sync.OnceValue(func() *alphabets { return newAlphabets(mapping(language.Und)) })
	general := kernel.TextRows(vec.String.Type(), func(args []*vec.Column) func([]byte, int) ([]byte, error) {
		values, c, letters := args[0].Strings(), caser{mapping: mapping(language.Und)}, table()
		return func(dst []byte, row int) ([]byte, error) {
			if s := values.Bytes(row); isASCII(values.At(row)) {
				dst = append(dst, s...)
				flipCase(dst[len(dst)-len(s):], s, first)
				return dst, nil
			}
			dst = vec.Grow(dst, 3*len(values.At(row))+8)
			if out, ok := letters.append(dst, values.At(row)); ok {
				return out, nil
			}
			return c.append(dst, values.At(row)), nil
		}
	})
	return func(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		in := args[0].Strings()
		start, out := in.Offsets[0], vec.Strings{Offsets: in.Offsets, Data: vec.Unset[byte](in.Size())}
		if !flipCase(out.Data, in.Data[start:in.Offsets[rows]], first) {
			return general(ctx, args, rows)
		}
		if start != 0 {
			out.Offsets = vec.Unset[int](rows + 1)
			for i := range out.Offsets {
				out.Offsets[i] = in.Offsets[i] - start
			}
		}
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
				flipCase(dst[start:], dst[start:], 'A')
				dst[start] = flipped(dst[start], 'a')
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
