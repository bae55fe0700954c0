// Package jsons holds the functions that read and write JSON and CSV text.
package jsons

import (
	"context"
	"slices"
	"strings"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Functions returns the family.
func Functions() []expr.Function {
	declare := func(signature string, least, most int, bind func(*expr.Binding) (*expr.Expr, error), summary string) expr.Function {
		name, _, _ := strings.Cut(signature, "(")
		return expr.Function{Name: name, Family: "JSON and CSV", Signatures: []string{signature}, Summary: summary, MinArgs: least, MaxArgs: most, Bind: bind}
	}
	return []expr.Function{
		declare("get_json_object(json, path)", 2, 2, bindGet, "The text at a path such as '$.items[0].sku', or NULL."),
		declare("json_array_length(json)", 1, 1, bindLength, "The number of elements in a JSON array, or NULL for any other text."),
		declare("json_object_keys(json)", 1, 1, bindKeys, "The keys of a JSON object, or NULL for any other text."),
		declare("from_json(json, schema[, options])", 2, 3, bindReading, "The text as a struct, array or map. What does not fit is NULL."),
		declare("schema_of_json(json[, options])", 1, 2, bindSchemaOf, "The schema of a constant JSON text, as from_json takes it."),
		declare("from_csv(line, schema[, options])", 2, 3, bindReading, "A line of CSV as a struct. What does not fit is NULL."),
		declare("to_csv(struct[, options])", 1, 2, bindToCSV, "A struct as a line of CSV."),
		declare("to_json(value[, options])", 1, 2, bindToJSON, "A struct, array or map as JSON text."),
	}
}

// hasKey reports whether t holds a map whose key type passes the test.
func hasKey(t vec.Type, test func(vec.Type) bool) bool {
	return t.Kind == vec.Map && test(t.Key()) || slices.ContainsFunc(t.Fields, func(f vec.Field) bool { return hasKey(f.Type, test) })
}

// lenient returns a document for the functions that take no options.
func lenient() *document { return &document{syntax: syntax{singleQuotes: true, controls: true}} }

func bindGet(b *expr.Binding) (*expr.Expr, error) {
	if err := coerce.Args(b, vec.String); err != nil {
		return nil, err
	}
	t := vec.String.Type()
	return b.TotalCall(t, kernel.TextRows(t, func(args []*vec.Column) func([]byte, int) ([]byte, error) {
		d, sources, paths := lenient(), args[0].Strings(), kernel.Values[string](args[1])
		var (
			path   string
			steps  []step
			usable bool
		)
		return func(dst []byte, row int) ([]byte, error) {
			if paths[row] != path {
				path = paths[row]
				steps, usable = parsePath(path)
			}
			if usable && d.parse(sources.At(row)) {
				if dst, found := d.match(dst, 0, steps, bare); found {
					return dst[:len(dst)-1], nil
				}
			}
			return nil, kernel.ErrNull
		}
	})), nil
}

func bindLength(b *expr.Binding) (*expr.Expr, error) {
	return bindMembers(b, array, vec.Int32.Type(), func(d *document, out *vec.Builder) {
		var count int32
		for range d.within(0) {
			count++
		}
		vec.Append(out, count)
	})
}

func bindKeys(b *expr.Binding) (*expr.Expr, error) {
	return bindMembers(b, object, vec.ArrayOf(vec.String.Type()), func(d *document, out *vec.Builder) {
		for key := range d.within(0) {
			out.Child(0).AppendString(d.tokens[key].text())
		}
		out.EndRow()
	})
}

// bindMembers binds a function that is NULL unless the document is of one kind.
func bindMembers(b *expr.Binding, want kind, t vec.Type, add func(*document, *vec.Builder)) (*expr.Expr, error) {
	if k := b.Args[0].Type.Kind; k != vec.String && k != vec.Void {
		return nil, coerce.Mismatch(b, 0, "a string")
	}
	if err := coerce.Args(b, vec.String); err != nil {
		return nil, err
	}
	return b.TotalCall(t, func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		d, out, valid, sources := lenient(), vec.NewBuilder(t), args[0].Valid(), args[0].Strings()
		for row := range rows {
			if valid.Has(row) && d.parse(sources.At(row)) && d.tokens[0].kind == want {
				add(d, out)
			} else {
				out.AppendNull()
			}
		}
		return out.Finish(), nil
	}), nil
}
