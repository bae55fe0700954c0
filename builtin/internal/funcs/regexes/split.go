package regexes

import (
	"cmp"
	"context"
	"fmt"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// split appends the parts between the matches, as Java's String.split does: an empty match at the start makes no
// part. Spark adds that the empty pattern makes none at the end.
func (m *matcher) split(parts []string, limit int) []string {
	done := 0
	for count := 1; (limit <= 0 || count < limit) && m.next(); {
		if m.spans[1] > 0 && (m.source != "" || m.spans[0] < len(m.text)) {
			parts, done, count = append(parts, m.text[done:m.spans[0]]), m.spans[1], count+1
		}
	}
	return append(parts, m.text[done:])
}

func bindSplit(b *expr.Binding) (*expr.Expr, error) {
	withDefault(b, 2, vec.Int32, -1)
	t := vec.ArrayOf(vec.String.Type())
	return bindSearch(b, t, func(s *search) expr.Kernel {
		var parts []string
		return nestedRows(t, s, func(out *vec.Builder, args []*vec.Column, row int) error {
			parts = s.split(parts[:0], int(vec.Values[int32](args[2])[row]))
			for _, part := range parts {
				out.Child(0).AppendString(part)
			}
			return nil
		})
	}, vec.Int32)
}

func bindStrToMap(b *expr.Binding) (*expr.Expr, error) {
	withDefault(b, 1, vec.String, ",")
	withDefault(b, 2, vec.String, ":")
	if err := coerce.Args(b, vec.String); err != nil {
		return nil, err
	}
	known, err := knownPattern(b, 2)
	if err != nil {
		return nil, err
	}
	t := vec.MapOf(vec.String.Type(), vec.String.Type())
	return bindSearch(b, t, func(pairs *search) expr.Kernel {
		return func(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
			r := mapReader{pairs: pairs, keys: newSearch(ctx, known, args[2]), seen: map[string]bool{}}
			return nestedRows(t, pairs, r.fill)(ctx, args, rows)
		}
	})
}

type mapReader struct {
	pairs, keys    *search
	entries, parts []string
	seen           map[string]bool
}

func (r *mapReader) fill(out *vec.Builder, _ []*vec.Column, row int) error {
	clear(r.seen)
	r.entries = r.pairs.split(r.entries[:0], -1)
	for _, entry := range r.entries {
		if err := cmp.Or(r.keys.err, r.keys.start(row, entry)); err != nil {
			return err
		}
		r.parts = r.keys.split(r.parts[:0], 2)
		key := r.parts[0]
		if r.seen[key] {
			return fmt.Errorf("str_to_map: duplicate map key %.60q", key)
		}
		r.seen[key] = true
		if out.Child(0).AppendString(key); len(r.parts) == 2 {
			out.Child(1).AppendString(r.parts[1])
		} else {
			out.Child(1).AppendNull()
		}
	}
	return r.keys.err
}
