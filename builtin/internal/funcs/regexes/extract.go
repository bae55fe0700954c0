package regexes

import (
	"unicode/utf16"

	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func bindRLike(b *expr.Binding) (*expr.Expr, error) {
	return bindValue(b, vec.Bool, func(m *matcher, _ []*vec.Column, _ int) (bool, error) { return m.matches(), nil })
}

func bindExtract(b *expr.Binding) (*expr.Expr, error) {
	withDefault(b, 2, vec.Int32, 1)
	return bindSearch(b, vec.String.Type(), func(s *search) expr.Kernel {
		return kernel.TextRows(vec.String.Type(), func(args []*vec.Column) func([]byte, int) ([]byte, error) {
			texts, groups := args[0].Strings(), vec.Values[int32](args[2])
			return func(dst []byte, row int) ([]byte, error) {
				if err := s.start(row, texts.At(row)); err != nil {
					return nil, err
				}
				if !s.next() {
					return dst, s.err
				}
				group, err := s.group(int(groups[row]))
				return append(dst, group...), err
			}
		})
	}, vec.Int32)
}

func bindSubstr(b *expr.Binding) (*expr.Expr, error) {
	return bindValue(b, vec.String, func(m *matcher, _ []*vec.Column, _ int) (string, error) {
		if !m.next() || m.spans[0] == m.spans[1] {
			return "", kernel.ErrNull
		}
		return m.group(0)
	})
}

func bindCount(b *expr.Binding) (*expr.Expr, error) {
	return bindValue(b, vec.Int32, func(m *matcher, _ []*vec.Column, _ int) (count int32, _ error) {
		for m.next() {
			count++
		}
		return count, nil
	})
}

// bindInstr counts UTF-16 units, as Spark does.
func bindInstr(b *expr.Binding) (*expr.Expr, error) {
	return bindValue(b, vec.Int32, func(m *matcher, _ []*vec.Column, _ int) (int32, error) {
		if !m.next() {
			return 0, nil
		}
		position := 1
		for _, r := range m.text[:m.spans[0]] {
			position += utf16.RuneLen(r)
		}
		return int32(position), nil
	})
}

func bindExtractAll(b *expr.Binding) (*expr.Expr, error) {
	withDefault(b, 2, vec.Int32, 1)
	t := vec.ArrayOf(vec.String.Type())
	return bindSearch(b, t, func(s *search) expr.Kernel {
		return nestedRows(t, s, func(out *vec.Builder, args []*vec.Column, row int) error {
			for index := int(vec.Values[int32](args[2])[row]); s.next(); {
				group, err := s.group(index)
				if err != nil {
					return err
				}
				out.Child(0).AppendString(group)
			}
			return nil
		})
	}, vec.Int32)
}
