package nodes

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

var pathStep = regexp.MustCompile("`(?:[^`]|``)+`|[^.]+")

// flattened gives a row for each element of the arrays that the source's flatten names, outer ones first.
func flattened(b plan.Builder, op *plan.Op) (_ *plan.Op, err error) {
	schema := op.Schema
	steps := func(item plan.Value) []string {
		if schema.Index(item.String()) >= 0 {
			return []string{item.String()}
		}
		return pathStep.FindAllString(item.String(), -1)
	}
	items := slices.Clone(b.Options().Get("flatten").Items())
	slices.SortStableFunc(items, func(a, b plan.Value) int { return cmp.Compare(len(steps(a)), len(steps(b))) })
	for _, item := range items {
		if op, err = flattenOne(b, op, item, steps(item)); err != nil {
			return nil, err
		}
	}
	return op, nil
}

func flattenOne(b plan.Builder, input *plan.Op, item plan.Value, steps []string) (*plan.Op, error) {
	positions, quoted, err := arrayAt(item, steps, input.Schema)
	if err != nil {
		return nil, err
	}
	array, err := b.Bind(diag.Text{Value: quoted, Span: item.Span}, expr.ScopeOf("", input.Schema), plan.Scalars)
	if err != nil {
		return nil, err
	}
	exploded := plan.NewExplode(input, plan.Explode{Collection: array, KeepEmpty: true}, []string{item.String()})
	columns, element := expr.Refs(input.Schema), expr.Ref(exploded.Schema, len(input.Schema))
	if len(positions) > 1 {
		element = withField(columns[positions[0]], quoted, positions[1:], element)
	}
	columns[positions[0]] = element
	return plan.NewProject(exploded, input.Schema.Names(), columns), nil
}

// arrayAt returns the positions of the column and the fields that lead to an array, and the path in backticks.
func arrayAt(item plan.Value, steps []string, schema vec.Schema) (positions []int, quoted string, _ error) {
	t, path := vec.Type{Kind: vec.Struct, Fields: schema}, make([]string, len(steps))
	for i, step := range steps {
		if t.Kind != vec.Struct {
			return nil, "", item.Errorf("%s is %s, not a struct", strings.Join(steps[:i], "."), t).
				WithHint("an array within an array needs the outer one in flatten too")
		}
		at := t.Fields.Index(bareName(step))
		if at < 0 {
			return nil, "", item.Errorf("unknown column %q", strings.Join(steps[:i+1], ".")).WithHint(diag.Suggest(step, t.Fields.Names()))
		}
		positions, path[i] = append(positions, at), "`"+strings.ReplaceAll(t.Fields[at].Name, "`", "``")+"`"
		t = t.Fields[at].Type
	}
	if t.Kind != vec.Array {
		return nil, "", item.Errorf("flatten takes arrays, and %q is %s", item.String(), t).
			WithHint("schema or types can give it a type; a split node takes a map")
	}
	return positions, strings.Join(path, "."), nil
}

// withField replaces a field at any depth of a struct. A NULL struct stays NULL.
func withField(whole *expr.Expr, path string, positions []int, value *expr.Expr) *expr.Expr {
	t := typeWith(whole.Type, positions, value.Type)
	return &expr.Expr{
		Op: expr.Call, Name: "with_field", Type: t, Args: []*expr.Expr{whole, expr.Lit(vec.String.Type(), path), value}, Total: true,
		Kernel: func(_ context.Context, args []*vec.Column, _ int) (*vec.Column, error) {
			return columnWith(args[0], t, positions, args[2]), nil
		},
	}
}

func typeWith(t vec.Type, positions []int, field vec.Type) vec.Type {
	if len(positions) == 0 {
		return field
	}
	t.Fields = slices.Clone(t.Fields)
	t.Fields[positions[0]].Type = typeWith(t.Fields[positions[0]].Type, positions[1:], field)
	return t
}

func columnWith(c *vec.Column, t vec.Type, positions []int, field *vec.Column) *vec.Column {
	if len(positions) == 0 {
		return field.Flat()
	}
	children := make([]*vec.Column, len(t.Fields))
	for i := range children {
		if children[i] = c.Child(i); i == positions[0] {
			children[i] = columnWith(children[i], t.Fields[i].Type, positions[1:], field)
		}
	}
	return vec.NewStruct(t, c.Len(), c.Valid(), children)
}
