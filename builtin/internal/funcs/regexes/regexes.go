// Package regexes holds LIKE and the functions of regular expressions, which are written in Java's syntax.
package regexes

import (
	"bytes"
	"cmp"
	"context"
	"strings"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Functions returns the family.
func Functions() []expr.Function {
	return []expr.Function{
		declare("like(str, pattern[, escape]); str LIKE pattern [ESCAPE escape]", 2, 3,
			"Whether the whole string fits a pattern in which _ is any character and % is any text.", bindLike),
		declare("ilike(str, pattern[, escape]); str ILIKE pattern [ESCAPE escape]", 2, 3, "LIKE in any letter case.", bindILike),
		declare("rlike(str, regexp); str RLIKE regexp", 2, 2, "Whether the expression matches any part of the string.",
			bindRLike, "regexp", "regexp_like"),
		declare("regexp_extract(str, regexp[, group])", 2, 3, "A group, by default 1, of the first match, or an empty string.", bindExtract),
		declare("regexp_extract_all(str, regexp[, group])", 2, 3, "A group, by default 1, of every match.", bindExtractAll),
		declare("regexp_substr(str, regexp)", 2, 2, "The first match, or NULL if there is none or it is empty.", bindSubstr),
		declare("regexp_count(str, regexp)", 2, 2, "The number of matches.", bindCount),
		declare("regexp_instr(str, regexp[, group])", 2, 3, "The position of the first match, or 0. As in Spark, group has no effect.", bindInstr),
		declare("regexp_replace(str, regexp, replacement[, pos])", 3, 4,
			"The string with each match from pos on replaced. $1 and ${name} stand for groups.", bindReplace),
		declare("split(str, regexp[, limit])", 2, 3, "The parts between matches: at most limit of them, if that is positive.", bindSplit),
		declare("str_to_map(str[, pairRegexp[, keyRegexp]])", 1, 3,
			"A map from pairs parted by commas, each a key and a value parted by a colon.", bindStrToMap),
	}
}

// declare returns a function under the name that its signatures, parted by "; ", start with.
func declare(signatures string, least, most int, summary string, bind func(*expr.Binding) (*expr.Expr, error), aliases ...string) expr.Function {
	name, _, _ := strings.Cut(signatures, "(")
	return expr.Function{
		Name: name, Aliases: aliases, Family: "Patterns", Signatures: strings.Split(signatures, "; "), Summary: summary,
		MinArgs: least, MaxArgs: most, Bind: bind,
	}
}

// withDefault fills in the optional argument at position i.
func withDefault(b *expr.Binding, i int, kind vec.Kind, value any) {
	if len(b.Args) == i {
		b.Args = append(b.Args, expr.Lit(kind.Type(), value))
	}
}

// constantText returns the value of an argument that is a constant string. One that fails is left for the run, where
// no row may reach it.
func constantText(b *expr.Binding, i int) (string, bool) {
	value, err := b.Constant(i)
	text, ok := value.(string)
	return text, ok && err == nil
}

// knownPattern compiles argument i once if it is a constant, and otherwise returns nil.
func knownPattern(b *expr.Binding, i int) (*pattern, error) {
	source, ok := constantText(b, i)
	if !ok {
		return nil, nil
	}
	known, err := compile(source)
	if err != nil {
		return nil, b.Errorf(i, "%w", err)
	}
	return known, nil
}

// search matches each row's own pattern, within one call of a kernel.
type search struct {
	matcher
	sources  []string
	compiled map[string]*pattern
}

func newSearch(ctx context.Context, known *pattern, sources *vec.Column) *search {
	s := &search{matcher: matcher{pattern: known, ctx: ctx}}
	if known == nil {
		s.sources, s.compiled = kernel.Values[string](sources), map[string]*pattern{}
	}
	return s
}

func (s *search) start(row int, text string) (err error) {
	const mostKept = 256
	if s.sources != nil {
		source := s.sources[row]
		if s.pattern = s.compiled[source]; s.pattern == nil {
			if s.pattern, err = compile(source); err != nil {
				return err
			}
			if len(s.compiled) == mostKept {
				clear(s.compiled)
			}
			s.compiled[source] = s.pattern
		}
	}
	s.reset(text)
	return nil
}

// bindSearch binds a function of a string, a pattern, and further arguments of the kinds.
func bindSearch(b *expr.Binding, t vec.Type, kernelOf func(s *search) expr.Kernel, kinds ...vec.Kind) (*expr.Expr, error) {
	if err := coerce.Args(b, append([]vec.Kind{vec.String, vec.String}, kinds...)...); err != nil {
		return nil, err
	}
	known, err := knownPattern(b, 1)
	if err != nil {
		return nil, err
	}
	call := b.Call(t, func(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		s := newSearch(ctx, known, args[1])
		if known != nil && known.linear != nil {
			s.oneLine = known.backtracking != nil && !hasLineEnd(args[0].Strings())
			if p := known.program(); p != nil {
				s.automaton = p.automata.Get().(*automaton)
				defer p.automata.Put(s.automaton)
			}
		}
		return kernelOf(s)(ctx, args, rows)
	})
	call.Total = len(b.Args) == 2 && known != nil && known.backtracking == nil
	return call, nil
}

func hasLineEnd(texts *vec.Strings) bool {
	all := texts.Data[texts.Offsets[0]:texts.Offsets[texts.Len()]]
	return strings.ContainsFunc(lineEnds, func(end rune) bool { return bytes.ContainsRune(all, end) })
}

// bindValue is bindSearch for a result that is not nested, which compute makes from a matcher set to the row.
func bindValue[R kernel.Value](b *expr.Binding, kind vec.Kind, compute func(m *matcher, args []*vec.Column, row int) (R, error)) (*expr.Expr, error) {
	return bindSearch(b, kind.Type(), func(s *search) expr.Kernel {
		return kernel.Rows(kind.Type(), func(args []*vec.Column) func(int) (R, error) {
			texts := args[0].Strings()
			return func(row int) (result R, err error) {
				if err = s.start(row, texts.At(row)); err == nil {
					result, err = compute(&s.matcher, args, row)
				}
				if s.err != nil {
					err = s.err
				}
				return result, err
			}
		})
	}, vec.Int32)
}

// nestedRows returns a kernel whose function of a row adds the elements of an array or a map to out's children.
func nestedRows(t vec.Type, s *search, fill func(out *vec.Builder, args []*vec.Column, row int) error) expr.Kernel {
	return func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		out, texts, valid := vec.NewBuilder(t), args[0].Strings(), kernel.Valid(args...)
		for row := range rows {
			if !valid.Has(row) {
				out.AppendNull()
				continue
			}
			if err := s.start(row, texts.At(row)); err != nil {
				return nil, err
			}
			if err := fill(out, args, row); err != nil || s.err != nil {
				return nil, cmp.Or(s.err, err)
			}
			out.EndRow()
		}
		return out.Finish(), nil
	}
}
