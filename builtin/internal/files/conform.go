package files

import (
	"context"
	"fmt"

	"github.com/weft/weft/builtin/internal/funcs/casts"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// Conform returns a file's rows under a table's schema. Columns and fields match by name, those that the file lacks
// are NULL, and a type is cast only if no value changes unnoticed.
func Conform(ctx context.Context, settings expr.Settings, name string, rows format.Dataset, schema vec.Schema) (format.Dataset, error) {
	own := rows.Schema()
	if own.Equal(schema) {
		return rows, nil
	}
	for _, field := range schema {
		if i := own.Index(field.Name); i >= 0 && !fits(own[i].Type, field.Type) {
			return nil, fmt.Errorf("%s: column %q is stored as %s, which cannot be read as %s", name, field.Name, own[i].Type, field.Type)
		}
	}
	settings.ANSI = true
	u := &union{schema: schema, parts: []*part{{name: name, dataset: rows}}}
	return u, u.bind(expr.NewEnv(ctx, settings, casts.Functions()), format.ReadOptions{})
}

func fits(from, to vec.Type) bool {
	if !from.IsNested() || from.Kind != to.Kind {
		wider, ok := widen(from, to)
		return (ok && wider.Equal(to)) || (from.IsInteger() && to.IsInteger())
	}
	for i, field := range to.Fields {
		if from.Kind == vec.Struct {
			i = from.Fields.Index(field.Name)
		}
		if i >= 0 && !fits(from.Fields[i].Type, field.Type) {
			return false
		}
	}
	return true
}
