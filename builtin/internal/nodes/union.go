package nodes

import (
	"slices"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func union() plan.Node {
	return plan.Node{
		Type:    "union",
		Summary: "Gives the rows of each input in turn, under the first one's columns.",
		Options: []plan.Option{
			{Name: "inputs", Kind: plan.Input, List: true, Required: true, Summary: "The nodes, the primary one first."},
			{Name: "distinct", Kind: plan.Flag, Summary: "Removes duplicate rows."},
			{Name: "mapping", Kind: plan.Any, Keyed: true, Summary: `Under an input's name, { primary_column = "its_column" }.`},
			{Name: "allow_missing", Kind: plan.Flag, Summary: "Gives NULL for a column that an input lacks."},
		},
		Build: buildUnion,
	}
}

func buildUnion(b plan.Builder) (*plan.Op, error) {
	items := b.Options().Get("inputs").Items()
	inputs, columns := make([]*plan.Op, len(items)), make([][]*expr.Expr, len(items))
	var errs diag.List
	errs.Add(checkMappedNodes(b.Options()))
	for i, item := range items {
		var err error
		if inputs[i], err = b.Input(item); err != nil {
			return nil, err
		}
		columns[i], err = matchedColumns(b.Options(), item, inputs[0].Schema, inputs[i].Schema)
		errs.Add(err)
	}
	if err := errs.Err(); err != nil {
		return nil, err
	}
	for position := range inputs[0].Schema {
		errs.Add(widenColumn(b, items, columns, position))
	}
	if err := errs.Err(); err != nil {
		return nil, err
	}
	names := inputs[0].Schema.Names()
	for i := range inputs {
		inputs[i] = plan.NewProject(inputs[i], names, columns[i])
	}
	all := plan.NewUnion(inputs...)
	if b.Options().Get("distinct").Bool() {
		return distinctRows(all, expr.Refs(all.Schema))
	}
	return all, nil
}

func checkMappedNodes(options plan.Value) error {
	var names []string
	for _, item := range options.Get("inputs").Items() {
		names = append(names, item.String())
	}
	var errs diag.List
	for _, member := range options.Get("mapping").Items() {
		_, isTable := member.Data.(plan.Members)
		switch {
		case member.Key == names[0]:
			errs.Add(diag.Errorf(member.KeySpan, "%q is the primary input, which takes no mapping", member.Key))
		case !slices.Contains(names, member.Key):
			errs.Add(diag.Errorf(member.KeySpan, "%q is not one of the inputs", member.Key).WithHint(diag.Suggest(member.Key, names[1:])))
		case !isTable:
			errs.Add(member.Errorf(`a mapping is a table, such as { primary_column = "its_column" }`))
		}
	}
	return errs.Err()
}

// matchedColumns returns an input's column for each of the primary's.
func matchedColumns(options, input plan.Value, primary, schema vec.Schema) ([]*expr.Expr, error) {
	var errs diag.List
	columns := make([]*expr.Expr, len(primary))
	mapping, _ := options.Get("mapping").Get(input.String()).Data.(plan.Members)
	for _, member := range mapping {
		to, err := columnAt(member.KeySpan, member.Key, primary)
		_, isText := member.Data.(diag.Text)
		switch {
		case err != nil:
		case columns[to.Index] != nil:
			err = diag.Errorf(member.KeySpan, "the column %q is mapped twice", to.Name)
		case !isText:
			err = member.Errorf("a column's name must be a string")
		default:
			columns[to.Index], err = columnAt(member.Span, member.String(), schema)
		}
		errs.Add(err)
	}
	if err := errs.Err(); err != nil {
		return nil, err
	}
	for i, field := range primary {
		switch position := schema.Index(field.Name); {
		case columns[i] != nil:
		case position >= 0:
			columns[i] = expr.Ref(schema, position)
		case options.Get("allow_missing").Bool():
			columns[i] = expr.Lit(vec.Void.Type(), nil)
		default:
			errs.Add(input.Errorf("%q has no column %q", input.String(), field.Name).
				WithHint("name its column in mapping, or set allow_missing = true"))
		}
	}
	return columns, errs.Err()
}

// widenColumn casts one column of every input to the type that holds them all.
func widenColumn(b plan.Builder, inputs []plan.Value, columns [][]*expr.Expr, position int) (err error) {
	var types []vec.Type
	var wide vec.Type
	for i, input := range inputs {
		types = append(types, columns[i][position].Type)
		common, ok := coerce.Common(b.Env().ANSI, types...)
		if !ok {
			return input.Errorf("the column %q is %s in %q, but %s before it, and no type holds both",
				columns[0][position].Name, types[i], input.String(), wide)
		}
		wide = common
	}
	for i, input := range inputs {
		column := *columns[i][position]
		column.Span = input.Span
		if columns[i][position], err = b.Env().Cast(&column, wide); err != nil {
			return err
		}
	}
	return nil
}
