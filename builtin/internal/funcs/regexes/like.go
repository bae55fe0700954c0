package regexes

import (
	"bytes"
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// anyCharacter stands for _ in a parsed pattern. No valid string holds this byte.
const anyCharacter = 0xFF

// likePattern is the segments between a pattern's % signs.
type likePattern struct {
	segments vec.Strings
	// plain says that no segment holds anyCharacter.
	plain bool
}

// parse reuses the pattern's memory.
func (p *likePattern) parse(source string, escape rune) error {
	p.segments, p.plain = vec.Strings{Offsets: append(p.segments.Offsets[:0], 0), Data: p.segments.Data[:0]}, true
	escaped := false
	for _, r := range source {
		switch {
		case escaped && r != '_' && r != '%' && r != escape:
			return fmt.Errorf("invalid LIKE pattern %.100q: the escape character cannot stand before %q", source, r)
		case !escaped && r == escape:
			escaped = true
		case !escaped && r == '%':
			p.segments.End()
		case !escaped && r == '_':
			p.segments.Data, p.plain = append(p.segments.Data, anyCharacter), false
		default:
			p.segments.Data, escaped = utf8.AppendRune(p.segments.Data, r), false
		}
	}
	if p.segments.End(); escaped {
		return fmt.Errorf("invalid LIKE pattern %.100q: it ends with the escape character", source)
	}
	return nil
}

// matches fixes the first and last segments to the ends, and takes each of the others at its first place.
func (p *likePattern) matches(text []byte) bool {
	last := p.segments.Len() - 1
	text, ok := p.cutPrefix(text, p.segments.Bytes(0))
	if !ok || last == 0 {
		return ok && len(text) == 0
	}
	text, ok = p.cutSuffix(text, p.segments.Bytes(last))
	for i := 1; ok && i < last; i++ {
		text, ok = p.cutThrough(text, p.segments.Bytes(i))
	}
	return ok
}

// matchAll first looks in all rows for the pattern's longest run of plain text, which often is all of it.
func (p *likePattern) matchAll(texts *vec.Strings) []bool {
	var longest []byte
	last, place := p.segments.Len()-1, 0
	for i := range last + 1 {
		for run := range bytes.SplitSeq(p.segments.Bytes(i), []byte{anyCharacter}) {
			if len(run) > len(longest) {
				longest, place = run, i
			}
		}
	}
	find := kernel.Contains
	if p.plain && place == 0 {
		find = kernel.StartsWith
	} else if p.plain && place == last {
		find = kernel.EndsWith
	}
	out := find(texts, longest)
	if !p.plain || last == 0 || len(longest) < p.segments.Size() {
		for row, possible := range out {
			out[row] = possible && p.matches(texts.Bytes(row))
		}
	}
	return out
}

func (p *likePattern) cutPrefix(text, segment []byte) ([]byte, bool) {
	if p.plain {
		return bytes.CutPrefix(text, segment)
	}
	for _, c := range segment {
		size := 1
		if len(text) == 0 || c != anyCharacter && c != text[0] {
			return nil, false
		} else if c == anyCharacter {
			_, size = utf8.DecodeRune(text)
		}
		text = text[size:]
	}
	return text, true
}

func (p *likePattern) cutSuffix(text, segment []byte) ([]byte, bool) {
	if p.plain {
		return bytes.CutSuffix(text, segment)
	}
	start := len(text)
	for range utf8.RuneCount(segment) {
		_, size := utf8.DecodeLastRune(text[:start])
		start -= size
	}
	_, ok := p.cutPrefix(text[start:], segment)
	return text[:start], ok
}

func (p *likePattern) cutThrough(text, segment []byte) ([]byte, bool) {
	if p.plain {
		_, after, found := bytes.Cut(text, segment)
		return after, found
	}
	for {
		if len(segment) > 0 && segment[0] != anyCharacter {
			at := bytes.IndexByte(text, segment[0])
			if at < 0 {
				return nil, false
			}
			text = text[at:]
		}
		if after, found := p.cutPrefix(text, segment); found || len(text) == 0 {
			return after, found
		}
		_, size := utf8.DecodeRune(text)
		text = text[size:]
	}
}

func bindILike(b *expr.Binding) (*expr.Expr, error) {
	err := coerce.Args(b, vec.String)
	for i := 0; err == nil && i < 2; i++ {
		b.Args[i], err = b.Env.Call(b.Args[i].Span, "lower", b.Args[i])
	}
	if err != nil {
		return nil, err
	}
	return b.Env.Call(b.Span, "like", b.Args...)
}

func bindLike(b *expr.Binding) (*expr.Expr, error) {
	if err := coerce.Args(b, vec.String); err != nil {
		return nil, err
	}
	escape, t := '\\', vec.Bool.Type()
	if len(b.Args) == 3 {
		text, _ := constantText(b, 2)
		if escape, _ = utf8.DecodeRuneInString(text); text != string(escape) {
			return nil, b.Errorf(2, "the escape must be one constant character")
		}
	}
	source, constant := constantText(b, 1)
	if !constant {
		return b.Call(t, kernel.Rows(t, func(args []*vec.Column) func(int) (bool, error) {
			texts, sources := args[0].Strings(), args[1].Strings()
			var p likePattern
			return func(row int) (bool, error) {
				err := p.parse(sources.At(row), escape)
				return err == nil && p.matches(texts.Bytes(row)), err
			}
		})), nil
	}
	var p likePattern
	if err := p.parse(source, escape); err != nil {
		return nil, b.Errorf(1, "%w", err)
	}
	return b.TotalCall(t, func(_ context.Context, args []*vec.Column, _ int) (*vec.Column, error) {
		return vec.New(t, p.matchAll(args[0].Strings()), args[0].Valid()), nil
	}), nil
}
